"""Nothing is lost: not to another program, a crash, or the end of the day."""

import shutil
import subprocess
import sys

from PySide6.QtWidgets import QSplitter

from gptstudio.storage.drafts import read_drafts
from gptstudio.ui import theme
from gptstudio.ui.actions import Command
from gptstudio.ui.widgets.diff_view import DiffView
from tests.support.processes import eventually

TYPES_AND_WAITS = """
from gptstudio.cli import main
from gptstudio.ui.navigation import Navigation
opens = Navigation.open
def open_and_type(self, paths):
    opens(self, paths)
    self.parent().current.edit.insertPlainText("# typed\\n")
Navigation.open = open_and_type
main()
"""


def test_changes_on_disk_show_in_the_tree_and_in_a_clean_editor(app, write, work):
    path = write("a/tool.gpt", "Name: old\n")
    app.open(work, path)
    app.qtbot.wait(20)
    write("a/tool.gpt", "Name: new\r\n")
    write("b/deep/more.gpt", "Name: more")
    app.until(lambda: app.labels("work") == ["a", "b"] and app.selected == ["new"])
    assert (app.page.buffer.is_modified, app.page.buffer.saved.newline) == (False, "\r\n")
    path.unlink()
    app.until(lambda: "no longer on disk" in app.page.banner.text)
    assert app.page.buffer.text() == "Name: new\n"


def test_a_conflict_offers_compare_keep_and_reload(app):
    path = app.open_text("Name: a")
    app.qtbot.wait(20)
    app.type("# mine\n")
    path.write_text("Name: theirs\n")
    app.until(lambda: "has changed on disk" in app.page.banner.text)
    app.click_button("Compare")
    assert "-Name: theirs\n+# mine\n+Name: a" in app.dialog().findChild(DiffView).text()
    app.answer("Close")
    app.click_button("Reload")
    assert (app.page.buffer.text(), app.page.buffer.is_modified) == ("Name: theirs\n", False)
    app.press("Ctrl+2", "Ctrl+Z")
    path.write_text("Name: theirs again\n")
    app.until(lambda: "has changed on disk" in app.page.banner.text)
    app.click_button("Keep Mine")
    app.press("Ctrl+S")
    app.until(lambda: path.read_text() == "# mine\nName: a\n")


def test_unsaved_text_survives_a_sigkill(launch, write):
    path = write("tool.gpt", "Name: a\n")
    with subprocess.Popen([sys.executable, "-c", TYPES_AND_WAITS, path], stderr=subprocess.DEVNULL) as process:
        drafts = eventually(read_drafts, seconds=30)
        process.kill()
    assert drafts
    app = launch()
    assert (app.page.buffer.text(), "recovered" in app.page.banner.text) == ("# typed\nName: a\n", True)
    assert path.read_text() == "Name: a\n"
    app.press("Ctrl+Q")
    app.answer("Discard")
    assert read_drafts() == []


def test_a_draft_of_a_file_that_has_since_changed_or_never_existed(launch):
    first = launch()
    first.press("Ctrl+N")
    first.type("# new\n")
    path = first.open_text("Name: a")
    first.type("# mine\n")
    first.until(lambda: len(read_drafts()) == 2)
    path.write_text("theirs")
    editors = launch().window.editors
    assert "has changed on disk" in editors.page_of(path).banner.text
    assert sorted(page.buffer.text()[:6] for page in editors.pages) == ["# mine", "# new\n"]


def test_tabs_layout_preferences_and_recent_files_come_back(launch):
    first = launch()
    paths = [first.open_text("Name: a\n\nbody", name=name) for name in ("a.gpt", "b.gpt")]
    first.open(paths[0])
    first.press("Down", "Down")
    first.window.findChild(QSplitter, "splitConsole").moveSplitter(300, 1)
    general = first.window.bench.settings_dialog.general
    general.theme.setCurrentText("Dark")
    general.font_size.setCurrentText("15")
    assert first.window.bench.console.panel.view.font().pointSize() == 15
    first.wait(first.window.shut_down())
    app = launch()
    assert ([page.buffer.path for page in app.window.editors.pages], app.page.buffer.path, app.page.edit.line) == (
        paths,
        paths[0],
        3,
    )
    assert app.window.findChild(QSplitter, "splitConsole").sizes()[0] < 350
    assert (theme.colours(), app.page.edit.font().pointSize()) == (theme.DARK, 15)
    app.window.recent.aboutToShow.emit()
    app.window.recent.actions()[1].trigger()
    assert app.page.buffer.path == paths[1]


def test_help(app):
    app.press("Ctrl+/")
    assert "Run Ctrl+Return" in app.answer("Close")
    app.window.commands[Command.ABOUT].trigger()
    assert "GPT Studio 0." in app.answer("Close")


def test_an_empty_folder_is_watched_and_so_is_the_place_of_one_that_is_gone(app, write, work):
    (work / "kit/empty").mkdir(parents=True)
    app.open(work / "kit")
    app.qtbot.wait(20)
    write("kit/empty/tool.gpt", "Name: a")
    app.until(lambda: app.labels("kit") == ["empty"])
    shutil.rmtree(work / "kit")
    app.until(lambda: not app.labels("kit"))
    app.qtbot.wait(20)
    write("kit/back.gpt", "Name: b")
    app.until(lambda: app.labels("kit") == ["back.gpt"])
