"""Nothing is lost: not to another program, a crash, or the end of the day."""

import shutil
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QLabel, QSplitter

from gptstudio.storage.drafts import read_drafts
from gptstudio.storage.in_use import once_free
from tests.support.processes import eventually

TYPES_AND_WAITS = """
from tests.support.program import run_program, when
from tests.support.widgets import named

run_program(lambda window: when(lambda: named(window, "Editor"), lambda edit: edit.insertPlainText("# typed\\n")))
"""


def test_changes_on_disk_show_in_the_tree_and_in_a_clean_editor(app, write, work):
    path = write("a/tool.gpt", "Name: old\n")
    app.open(work, path)
    write("a/tool.gpt", "Name: new\r\n")
    write("b/deep/more.gpt", "Name: more")
    app.until(lambda: app.labels("work") == ["a", "b"] and app.selected == ["new"])
    assert (app.is_modified, app.says("UTF-8", app.window.statusBar()).split()[-1]) == (False, "CRLF")
    once_free(path.unlink)
    app.says("no longer on disk", app.page)
    assert app.text == "Name: new\n"


def test_a_conflict_offers_compare_keep_and_reload(app):
    path = app.open_text("Name: a")
    app.type("# mine\n")
    path.write_text("Name: theirs\n")
    app.says("has changed on disk", app.page)
    app.click("Compare")
    assert "-Name: theirs\n+# mine\n+Name: a" in app.value("Details", app.dialog())
    app.answer("Close")
    app.click("Reload")
    assert (app.text, app.is_modified) == ("Name: theirs\n", False)
    app.press("Ctrl+2", "Ctrl+Z")
    path.write_text("Name: theirs again\n")
    app.says("has changed on disk", app.page)
    app.click("Keep Mine")
    app.press("Ctrl+S")
    app.until(lambda: path.read_text() == "# mine\nName: a\n")


def test_unsaved_text_survives_a_sigkill(launch, write):
    path = write("tool.gpt", "Name: a\n")
    with subprocess.Popen([sys.executable, "-c", TYPES_AND_WAITS, path], stderr=subprocess.DEVNULL) as process:
        drafts = eventually(read_drafts, seconds=60)
        process.kill()
    assert drafts
    app = launch()
    assert (app.text, app.is_saying("recovered", app.page)) == ("# typed\nName: a\n", True)
    assert path.read_text() == "Name: a\n"
    app.press("Ctrl+Q")
    app.answer("Discard")
    assert read_drafts() == {}


def test_a_draft_of_a_file_that_has_since_changed_or_never_existed(launch):
    first = launch()
    first.press("Ctrl+N")
    first.type("# new\n")
    path = first.open_text("Name: a")
    first.type("# mine\n")
    first.until(lambda: len(read_drafts()) == 2)
    path.write_text("theirs")
    app = launch()
    assert sorted(app.files) == ["Untitled.gpt ●", "tool.gpt ●"]
    app.says("has changed on disk", app.pane("tool.gpt"))
    assert app.text.startswith("# mine\n")
    app.pane("Untitled.gpt")
    assert app.text.startswith("# new\n")


def test_tabs_layout_preferences_and_recent_files_come_back(launch):
    first = launch()
    paths = [first.open_text("Name: a\n\n#!sys.echo\nbody", name=name) for name in ("a.gpt", "b.gpt")]
    first.open(paths[0])
    first.press("Down", "Down")
    first.run()
    first.window.findChildren(QSplitter)[1].moveSplitter(300, 1)
    sizes = first.window.findChildren(QSplitter)[1].sizes()
    first.settings()
    first.choose("Theme", "Dark")
    first.choose("Size", "15")
    assert first.output_view.font().pointSize() == 15
    first.quit()
    app = launch()
    assert (app.files, app.path, app.line) == (["a.gpt", "b.gpt"], paths[0], 3)
    app.press("Ctrl+3")
    app.turn()
    assert app.window.findChildren(QSplitter)[1].sizes()[0] == pytest.approx(sizes[0], abs=20)
    assert (app.window.palette().window().color().lightness() < 64, app.editor.font().pointSize()) == (True, 15)
    app.menu("File", "Open Recent", str(paths[1]))
    assert app.path == paths[1]


def test_help(app):
    app.press("Ctrl+Shift+K")
    assert "Run Ctrl+Return" in " ".join(label.text() for label in app.dialog().findChildren(QLabel))
    app.answer("Close")
    app.menu("Help", "About GPT Studio")
    assert "GPT Studio 0." in app.answer("Close")


def test_an_empty_folder_is_watched_and_so_is_the_place_of_one_that_is_gone(app, write, work):
    (work / "kit/empty").mkdir(parents=True)
    app.open(work / "kit")
    write("kit/empty/tool.gpt", "Name: a")
    app.until(lambda: app.labels("kit") == ["empty"])
    shutil.rmtree(work / "kit")
    app.until(lambda: not app.labels("kit"))
    app.turn()
    write("kit/back.gpt", "Name: b")
    app.until(lambda: app.labels("kit") == ["back.gpt"])


def test_the_second_view_comes_back_until_it_is_closed(app, launch):
    app.open_text("Name: left", name="a.gpt")
    app.menu("View", "Split the Editor")
    app.open_text("Name: right", name="b.gpt")
    app.quit()
    again = launch()
    assert (again.value("Editor", again.find("Second view")), again.title) == ("Name: left\n", "right")
    again.click("Close the second view")
    again.quit()
    assert not launch().command("View", "Split the Editor").isChecked()
