"""A tool's other files."""

import os
from pathlib import Path

import pytest
from PySide6.QtCore import QFileSystemWatcher
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from tests.support.widgets import menu_item, rows_of, texts

TOOL = "Name: Count\nParam: word: A word\n\n#!/usr/bin/env python3 ${GPTSCRIPT_TOOL_DIR}/main.py\n"
CALLER = "Name: Caller\nTools: ../count\n\n#!sys.call ../count\n"
TESTS = "version: 1\ntests:\n  - name: one\n    tool: Count\n    expect: {contains: new}\n"
INDEX = "tools:\n  count:\n    reference: ./count\n  caller:\n    reference: ./caller\n"
COUNT = ("work", "Tools", "count")


@pytest.fixture
def tool(app, write, work, home):
    (home / ".local/share").mkdir(parents=True, exist_ok=True)
    for name, text in {
        "index.yaml": INDEX,
        "README.md": "",
        "caller/tool.gpt": CALLER,
        "count/main.py": "print('old')\n",
        "count/lib/util.py": "",
        "count/node_modules/left/index.js": "",
        "count/tool.gpt.tests.yaml": TESTS,
    }.items():
        write(name, text)
    path = write("count/tool.gpt", TOOL)
    app.open(work)
    return path


def name_it(app, name):
    app.dialog()
    app.fill("Name", name)
    app.answer("OK")


def status(app):
    return app.window.statusBar().currentMessage()


def test_the_tree_has_a_tools_files_and_follows_the_disk(app, tool, write):
    assert app.labels(*COUNT) == ["lib", "main.py", "tool.gpt.tests.yaml"]
    assert app.labels("work")[-2:] == ["index.yaml", "README.md"]
    app.pick(*COUNT, "lib", "util.py")
    assert (app.path.name, app.title, app.selected) == ("util.py", "Count", ["util.py"])
    app.rest()
    write("count/lib/more.py")
    app.expect(lambda: app.labels(*COUNT, "lib"), ["more.py", "util.py"])


def test_nothing_in_a_folder_is_watched_while_it_moves_and_it_is_afterwards(app, tool, write, work, monkeypatch):
    """Windows would refuse the move."""

    def watched_in(folder):
        watcher = app.window.findChild(QFileSystemWatcher)
        return [path for path in (*watcher.directories(), *watcher.files()) if Path(path).is_relative_to(folder)]

    held, rename = [], Path.rename
    monkeypatch.setattr(Path, "rename", lambda old, new: (held.append(watched_in(old)), rename(old, new)))
    app.until(lambda: watched_in(work / "count/lib"))
    app.pick_from_menu(app.item(*COUNT, "lib"), "Rename or Move…")
    name_it(app, "parts")
    app.expect(lambda: held, [[]])
    app.rest()
    write("count/parts/more.py")
    app.expect(lambda: app.labels(*COUNT, "parts"), ["more.py", "util.py"])


def test_nothing_looks_into_node_modules(app, write, work, monkeypatch):
    def noting(path):
        listed.append(str(path))
        return scandir(path)

    listed, scandir = [], os.scandir
    write("node_modules/left/tool.gpt", "Name: Left")
    write("index.js")
    monkeypatch.setattr(os, "scandir", noting)
    app.open(work)
    assert "index.js" in app.labels("work")
    app.press("Ctrl+P")
    app.dialog()
    app.type("index.js\n")
    app.until(lambda: app.files == ["index.js"])
    assert (str(work) in listed, [path for path in listed if "node_modules" in path]) == (True, [])


def test_a_script_is_reached_by_f12_and_saved_for_each_kind_of_run(app, tool):
    app.open(tool)
    app.go_to(4)
    app.press("End", "F12")
    assert (app.path.name, app.title, app.selected) == ("main.py", "Count", ["main.py"])
    app.edit("old", "first")
    assert (app.run().strip(), status(app), app.is_modified) == ("first", "Saved main.py for this run.", False)
    app.edit("first", "second")
    app.pick("work", "Tools", "caller")
    assert app.run().strip() == "second"
    app.pick(*COUNT, "main.py")
    app.edit("second", "new")
    app.press("Ctrl+T")
    app.says("1 passed")


def test_a_missing_script_is_made_and_shows_below_its_lone_file(app, write):
    app.open(write("count.gpt", TOOL))
    app.go_to(4)
    app.press("End", "F12")
    app.answer("Make It")
    app.expect(lambda: app.path.name, "main.py")
    app.type("print(7)")
    assert app.run().strip() == "7"
    app.expect(lambda: app.labels("count.gpt"), ["Count", "main.py"])
    assert "main.py" not in [row.text(0) for row in rows_of(app.tree)]


def test_a_file_without_a_suffix_is_a_script_only_if_a_tool_names_it(app, write):
    write("tool.gpt", TOOL.replace("main.py", "count"))
    for name, title in (("count", "Count"), ("other", "other")):
        app.open(write(name, "#!/usr/bin/env python3\nprint(1)\n"))
        assert app.title == title


def test_a_run_does_not_overwrite_another_programs_change_or_save_other_files(app, tool, work):
    app.open(work / "README.md")
    app.type("typed")
    app.open(script := tool.with_name("main.py"))
    app.edit("old", "mine")
    script.write_text("print('theirs')\n")
    assert app.run().strip() == "theirs"
    app.says("main.py was not saved: another program has changed it too")
    assert (work / "README.md").read_text() == ""


def test_an_image_opens_as_one_and_leaves_no_error(app, work):
    (image := QImage(30, 20, QImage.Format.Format_RGB32)).fill(0)
    image.save(str(work / "icon.png"))
    app.open(work / "icon.png")
    app.says("PNG, 30 by 20 pixels", app.page)
    assert len(texts(app.page)) == 1
    app.rest()
    assert "Problems" in app.tab_titles("Panes about runs and problems")
    app.says("No tool uses this file")
    app.press("Ctrl+F", "F2")
    name_it(app, "logo.png")
    app.expect(lambda: (app.files, app.fields(app.page)), (["logo.png"], {}))


def test_a_file_is_made_and_a_taken_name_is_refused(app, tool):
    app.pick(*COUNT)
    app.press("Ctrl+1", "Escape", "Shift+F10")
    menu_item(popup := app.until(QApplication.activePopupWidget), "New File…").trigger()
    popup.close()
    name_it(app, "main.py")
    app.says("exists already", app.dialog())
    name_it(app, "data/words.txt")
    app.expect(lambda: (app.path, app.selected), (tool.parent / "data/words.txt", ["words.txt"]))
    assert tool.with_name("main.py").read_text() == "print('old')\n"


def test_a_move_mends_references_keeps_unsaved_text_and_is_one_step_to_undo(app, tool, work):
    app.pick(*COUNT, "main.py")
    app.edit("old", "unsaved")
    app.pick_from_menu(app.item(*COUNT), "Rename or Move Its Folder…")
    name_it(app, "text/tally")
    assert "+Tools: ../text/tally" in app.value("Details", app.dialog())
    app.answer("Move")
    app.expect(lambda: app.path, work / "text/tally/main.py")
    assert (work / "index.yaml").read_text() == INDEX.replace("./count", "./text/tally")
    app.pick("work", "Tools", "caller")
    assert app.run().strip() == "unsaved"
    app.menu("Edit", "Undo the Last Change Across Files")
    assert ((work / "index.yaml").read_text(), app.text, tool.read_text()) == (INDEX, CALLER, TOOL)
    app.until(lambda: not (work / "text").exists())
    app.menu("Go", "Back")
    assert app.path == work / "count/main.py"


@pytest.mark.parametrize(("typed", "name"), [("count.py", "count.py"), ("lib/", "lib/main.py")])
def test_f2_in_a_script_moves_it_and_no_file_that_is_only_named_like_it(app, tool, write, typed, name):
    other = write("count/main.py.orig")
    app.pick(*COUNT, "main.py")
    app.press("F2")
    name_it(app, typed)
    app.answer("Move")
    app.expect(lambda: (app.selected, tool.read_text()), ([name.split("/")[-1]], TOOL.replace("main.py", name)))
    assert other.exists()


def test_a_duplicated_tool_is_registered_keeps_its_references_and_leaves_its_packages_behind(app, tool, work):
    app.pick_from_menu(app.item("work", "Tools", "caller"), "Duplicate…")
    name_it(app, "more/second")
    app.expect(lambda: app.files and app.text, CALLER.replace("../", "../../"))
    app.pick_from_menu(app.item(*COUNT), "Duplicate…")
    name_it(app, "other")
    app.expect(lambda: app.labels("work", "Tools", "other"), ["lib", "main.py", "tool.gpt.tests.yaml"])
    assert (app.path, (work / "other/node_modules").exists()) == (work / "other/tool.gpt", False)


def test_the_trash_says_who_uses_a_script_and_closes_its_tab(app, tool):
    app.pick(*COUNT, "main.py")
    app.menu("File", "This File", "Move File to Trash…")
    assert "still used by 1 file: count/tool.gpt" in app.answer("Move to Trash")
    app.expect(lambda: ("main.py" in app.labels(*COUNT), app.files), (False, []))


def test_a_run_does_not_bring_back_a_trashed_script_whose_tab_is_unsaved(app, tool):
    app.pick(*COUNT, "main.py")
    app.edit("old", "new")
    app.menu("File", "This File", "Move File to Trash…")
    app.answer("Move to Trash")
    app.until(lambda: not tool.with_name("main.py").exists())
    app.pick(*COUNT)
    app.run()
    app.says("main.py was not saved: it has been deleted")
    assert (tool.with_name("main.py").exists(), app.has_unsaved_files) == (False, True)


def test_a_rename_reaches_the_calls_that_another_files_tests_expect(app, tool, write):
    expecting = "version: 1\ntests:\n  - {name: a, expect: {calls: [Count]}}\n"
    write("agent.gpt", "Tools: Count from ./count\n\nGo.")
    write("namesake.gpt", "Tools: Count from ./count as other\n\nGo.\n---\nName: Count\n\nGo.")
    tests = [write(f"{name}.gpt.tests.yaml", expecting) for name in ("agent", "namesake")]
    app.open(tool)
    app.press("F2")
    name_it(app, "Tally")
    app.answer("Rename")
    app.expect(lambda: [each.read_text() for each in tests], [expecting.replace("Count", "Tally"), expecting])


def test_undoing_a_rename_takes_back_the_tests_too(app, tool):
    tests = tool.with_name("tool.gpt.tests.yaml")
    app.open(tool)
    app.press("F2")
    name_it(app, "Tally")
    app.answer("Rename")
    app.expect(tests.read_text, TESTS.replace("Count", "Tally"))
    app.focus(app.editor)
    app.press("Ctrl+Z")
    assert (tool.read_text(), tests.read_text(), app.is_modified) == (TOOL, TESTS, False)
    app.menu("Edit", "Redo")
    assert "tool: Tally" in tests.read_text()


def test_a_move_asks_first_if_a_file_that_names_it_cannot_be_read(app, tool, write):
    write("old.gpt", b"Tools: ./count\nCaf\xe9")
    app.pick_from_menu(app.item(*COUNT), "Rename or Move Its Folder…")
    name_it(app, "tally")
    app.says("References may break in 1 file that cannot be read:\nold.gpt:2", app.dialog())
    app.answer("Cancel")
    assert tool.exists()
