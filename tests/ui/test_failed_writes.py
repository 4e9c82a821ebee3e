"""Whatever writes a user's files leaves them whole when it fails, and loses no text."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from gptstudio.library.examples import EXAMPLES
from gptstudio.storage.folders import documents_folder
from tests.support.folders import contents, full_disk

ROOM = 100_000
PADDING = f"# {'x' * 97}\n" * (ROOM // 100)

DIES_WHILE_SAVING = f"""
import resource, signal
from gptstudio.storage.drafts import read_drafts
from tests.support.program import run_program, when
from tests.support.widgets import menu_item, named

def save(window):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The system now kills it at the byte that is one too many.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, ({ROOM}, {ROOM}))
    menu_item(window.menuBar(), "File", "Save").trigger()

def type_and_save(window):
    when(lambda: named(window, "Editor"), lambda editor: editor.insertPlainText("# typed\\n"))
    when(read_drafts, lambda _: save(window))

run_program(type_and_save)
"""


def test_saving_on_a_full_disk_can_be_tried_again(app, work):
    path = app.open_text(f"Name: a\n{PADDING}")
    before = contents(work)
    app.type("# typed\n")
    with full_disk(ROOM):
        app.press("Ctrl+S")
        assert app.says("not saved", app.page).startswith("tool.gpt: not saved: file too large")
        app.says("would not survive a crash")
    assert (contents(work), app.is_modified) == (before, True)
    app.press("Ctrl+S")
    app.until(lambda: path.read_bytes() == b"# typed\n" + before[path])


def test_a_folder_that_is_gone_is_made_again_unless_a_file_has_its_place(app):
    path = app.open_text("Name: a", name="kit/tool.gpt")
    app.type("# typed\n")
    shutil.rmtree(path.parent)
    path.parent.write_text("in the way")
    app.says("no longer on disk", app.page)
    app.press("Ctrl+S")
    app.says("not saved: not a directory", app.page)
    assert path.parent.read_text() == "in the way"
    path.parent.unlink()
    app.save()
    assert path.read_text() == "# typed\nName: a\n"


def test_a_kill_in_mid_write_loses_nothing_and_what_it_leaves_is_cleared(launch, write, work):
    path = write("tool.gpt", old := f"Name: a\n{PADDING}")
    done = subprocess.run([sys.executable, "-c", DIES_WHILE_SAVING, path], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGXFSZ
    (half_written,) = set(work.iterdir()) - {path}
    assert (half_written.stat().st_size, path.read_text()) == (ROOM, old)
    os.utime(half_written, (0, 0))
    app = launch()
    app.save()
    assert contents(work) == {path: f"# typed\n{old}".encode()}


@pytest.mark.parametrize("is_index_open", [False, True])
@pytest.mark.parametrize("template", ["Python project", "Model provider for an OpenAI-compatible gateway"])
def test_a_new_tool_that_the_index_cannot_take_leaves_nothing_behind(app, write, work, template, is_index_open):
    index = write("index.yaml", f"{PADDING}tools:\n")
    app.open(work)
    if is_index_open:
        app.pick("work", "index.yaml")
    before = contents(work)
    app.menu("File", "New Tool from a Template…")
    dialog = app.dialog()
    app.type("Acme")
    app.choose("Template", template)
    with full_disk(ROOM):
        app.click("OK", dialog)
    assert app.says("too large", dialog) == f"{index}: file too large"
    assert (contents(work), app.has_unsaved_files) == (before, False)
    app.answer("OK")
    assert "reference: ./acme" in index.read_text()


def test_a_rename_on_a_full_disk_changes_no_file(app, write, work):
    write("u.gpt", f"Tools: saw from ./k.gpt\n{PADDING}")
    app.open_text("Name: saw", name="k.gpt")
    before = contents(work)
    app.press("F2")
    app.dialog()
    app.fill("Name", "axe")
    app.answer("OK")
    with full_disk(ROOM):
        app.answer("Rename")
        assert "u.gpt: file too large, so nothing was changed" in app.answer("Cancel")
    assert (contents(work), app.has_unsaved_files) == (before, False)


def test_half_a_copy_of_the_examples_is_not_left(app):
    app.open(EXAMPLES / "countdown" / "tool.gpt")
    app.type("# typed\n")
    with full_disk(max(path.stat().st_size for path in EXAMPLES.rglob("*.gpt")) - 1):
        app.press("Ctrl+S")
        app.says("not saved: file too large", app.page)
    assert not documents_folder().exists()
