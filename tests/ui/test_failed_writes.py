"""Whatever writes a user's files leaves them whole when it fails, and loses no text."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from gptstudio.library.examples import EXAMPLES
from gptstudio.storage.folders import documents_folder
from gptstudio.ui.actions import Command
from tests.support.folders import contents, full_disk

ROOM = 100_000
PADDING = f"# {'x' * 97}\n" * (ROOM // 100)

DIES_WHILE_SAVING = f"""
import asyncio, resource, signal, sys
from pathlib import Path
from gptstudio.storage.drafts import read_drafts
from gptstudio.ui.app import application
from gptstudio.ui.window import MainWindow

async def main():
    window = MainWindow()
    window.navigation.open([Path(sys.argv[1])])
    window.editors.current.edit.insertPlainText("# typed\\n")
    while not read_drafts():
        await asyncio.sleep(0.05)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The system now kills it at the byte that is one too many.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, ({ROOM}, {ROOM}))
    await window.editors.current.save()

with application() as loop:
    loop.run_until_complete(main())
"""


def test_saving_on_a_full_disk_can_be_tried_again(app, work):
    path = app.open_text(f"Name: a\n{PADDING}")
    before = contents(work)
    app.type("# typed\n")
    with full_disk(ROOM):
        app.press("Ctrl+S")
        assert app.until(lambda: app.page.banner.text).startswith("tool.gpt: not saved: file too large")
        app.until(lambda: "would not survive a crash" in app.window.banner.text)
    assert (contents(work), app.page.buffer.is_modified) == (before, True)
    app.press("Ctrl+S")
    app.until(lambda: path.read_bytes() == b"# typed\n" + before[path])


def test_a_folder_that_is_gone_is_made_again_unless_a_file_has_its_place(app):
    path = app.open_text("Name: a", name="kit/tool.gpt")
    app.type("# typed\n")
    shutil.rmtree(path.parent)
    path.parent.write_text("in the way")
    app.until(lambda: "no longer on disk" in app.page.banner.text)
    app.press("Ctrl+S")
    app.until(lambda: "not saved: not a directory" in app.page.banner.text)
    assert path.parent.read_text() == "in the way"
    path.parent.unlink()
    app.press("Ctrl+S")
    app.until(lambda: not app.page.buffer.is_modified)
    assert path.read_text() == "# typed\nName: a\n"


def test_a_kill_in_mid_write_loses_nothing_and_what_it_leaves_is_cleared(launch, write, work):
    path = write("tool.gpt", old := f"Name: a\n{PADDING}")
    done = subprocess.run([sys.executable, "-c", DIES_WHILE_SAVING, path], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGXFSZ
    (half_written,) = set(work.iterdir()) - {path}
    assert (half_written.stat().st_size, path.read_text()) == (ROOM, old)
    os.utime(half_written, (0, 0))
    app = launch()
    app.press("Ctrl+S")
    app.until(lambda: not app.page.buffer.is_modified)
    assert contents(work) == {path: f"# typed\n{old}".encode()}


@pytest.mark.parametrize("is_index_open", [False, True])
@pytest.mark.parametrize("command", [Command.NEW_TOOL, Command.NEW_MODEL_PROVIDER])
def test_a_new_tool_that_the_index_cannot_take_leaves_nothing_behind(app, write, work, command, is_index_open):
    index = write("index.yaml", f"{PADDING}tools:\n")
    app.open(work)
    if is_index_open:
        app.window.editors.open(index)
    before = contents(work)
    app.window.commands[command].trigger()
    dialog = app.dialog()
    app.type("Acme")
    with full_disk(ROOM):
        app.click_button("OK", dialog)
    assert dialog.banner.text == f"{index}: file too large"
    assert (contents(work), app.window.editors.has_unsaved()) == (before, False)
    app.answer("OK")
    assert "reference: ./acme" in index.read_text()


def test_a_rename_on_a_full_disk_changes_no_file(app, write, work):
    write("u.gpt", f"Tools: saw from ./k.gpt\n{PADDING}")
    app.open_text("Name: saw", name="k.gpt")
    before = contents(work)
    app.press("F2")
    app.dialog().form.fields["Name"].set_value("axe")
    app.answer("OK")
    with full_disk(ROOM):
        app.answer("Rename")
        assert "u.gpt: file too large, so nothing was changed" in app.answer("Cancel")
    assert (contents(work), app.window.editors.has_unsaved()) == (before, False)


def test_half_a_copy_of_the_examples_is_not_left(app):
    app.open(EXAMPLES / "countdown" / "tool.gpt")
    app.type("# typed\n")
    with full_disk(max(path.stat().st_size for path in EXAMPLES.rglob("*.gpt")) - 1):
        app.press("Ctrl+S")
        app.until(lambda: "not saved: file too large" in app.page.banner.text)
    assert not documents_folder().exists()
