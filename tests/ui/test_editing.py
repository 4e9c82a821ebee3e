"""What any editor has."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTabBar, QTreeWidget

from tests.support.widgets import menu_item, shown

LONG = "".join(f"line {number}\n" for number in range(1, 101))


def shown_lines(app):
    blocks = map(app.editor.document().findBlockByNumber, range(app.editor.blockCount()))
    return [block.text() for block in blocks if block.isVisible()]


def pick_from_tab(app, index, title):
    bar = app.find("Open files", QTabBar)
    point = bar.tabRect(index).topLeft() + QPoint(6, 6)
    QApplication.sendEvent(bar, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, bar.mapToGlobal(point)))
    menu_item(popup := app.until(QApplication.activePopupWidget), title).trigger()
    popup.close()
    app.activate(app.window)


def test_a_comment_is_in_the_language_at_the_cursor(app):
    app.open_text("Name: a\nDescription: d\n#!/usr/bin/env node\n  go()", "Name: b\n\nA prompt.")
    before = app.text
    for line, commented in ((2, "# Description: d"), (4, "  // go()")):
        app.go_to(line)
        app.press("Ctrl+/")
        assert app.text.split("\n")[line - 1] == commented
        app.press("Ctrl+/")
        assert app.text == before
    app.go_to(before.split("\n").index("A prompt.") + 1)
    app.press("Ctrl+/")
    assert (app.text, "no comments" in app.window.statusBar().currentMessage()) == (before, True)


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("main.py", "def f():\nif x:\nreturn 1\ny\nz", "def f():\n    if x:\n        return 1\n    y\n    z"),
        ("main.py", "def f():\nx\n\ny", "def f():\n    x\n\n    y"),
        ("main.go", "func f() {\nx()\n}", "func f() {\n\tx()\n}"),
        ("a.yaml", "a:\nb: 1\nc: 2", "a:\n  b: 1\n  c: 2"),
        ("notes.txt", "Note:\nplain", "Note:\nplain"),
    ],
)
def test_return_indents_as_the_language_does(app, write, name, typed, expected):
    app.open(write(name))
    app.focus(app.editor)
    app.type(typed)
    assert app.text == expected


def test_lines_are_indented_moved_duplicated_and_commented_each_as_one_step(app, write):
    app.open(write("main.py", "a = '🙂'\nb\nc"))
    app.go_to(1)
    app.press("Shift+Down", "Shift+End")
    steps = {
        "Tab": "    a = '🙂'\n    b\nc",
        "Alt+Down": "c\n    a = '🙂'\n    b",
        "Ctrl+/": "c\n    # a = '🙂'\n    # b",
        "Backtab": "c\n# a = '🙂'\n# b",
        "Ctrl+Shift+D": "c\n# a = '🙂'\n# b\n# a = '🙂'\n# b",
    }
    for key, text in steps.items():
        app.press(key)
        assert app.text == text
    for text in [*reversed(steps.values()), "a = '🙂'\nb\nc"]:
        assert app.text == text
        app.press("Ctrl+Z")


def test_a_bracket_finds_its_partner_past_those_in_quotes(app, write):
    app.open(write("main.py", "(a, ')',\n  [b]\n)"))
    app.go_to(1)
    assert sorted(each.cursor.selectedText() for each in app.editor.extraSelections()) == ["", "(", ")"]
    app.press("Ctrl+Shift+B")
    assert app.line == 3


def test_a_tool_folds_and_opens_when_the_cursor_enters_it(app):
    app.open_text("Name: a\n#!/bin/sh\necho a", "Name: b\n#!/bin/sh\necho b")
    text = app.text
    app.go_to(3)
    app.menu("Edit", "Lines", "Fold or Unfold")
    assert ("echo a" in shown_lines(app), "echo b" in shown_lines(app), app.line) == (False, True, 1)
    assert (app.text, app.is_modified) == (text, False)
    app.press("Ctrl+G")
    app.dialog()
    app.type("3\n")
    app.expect(lambda: (app.line, shown_lines(app)), (3, text.split("\n")))
    app.activate(app.window)
    app.menu("Edit", "Lines", "Fold or Unfold")
    app.press("Alt+Down")
    assert shown_lines(app) == app.text.split("\n") != text.split("\n")


def test_the_palette_puts_the_best_match_first_and_runs_it(app, write):
    app.open(write("main.py", "a"))
    app.press("Ctrl+Shift+P")
    dialog = app.dialog()
    app.type("dupl line")
    app.expect(lambda: dialog.findChild(QTreeWidget).topLevelItem(0).text(0), "Edit: Duplicate Line")
    app.press("Return")
    app.expect(lambda: app.text, "a\na")


def test_back_and_forward_follow_jumps(app, write):
    app.open(first := write("a.txt", LONG))
    app.go_to(60)
    app.open(second := write("b.txt", LONG))
    for command, place in (("Back", (first, 60)), ("Back", (first, 1)), ("Forward", (first, 60))):
        app.menu("Go", command)
        assert (app.path, app.line) == place
    app.menu("Go", "Forward")
    assert app.path == second


def test_the_second_view_keeps_its_file_and_shares_its_text(app, write):
    app.open(write("a.txt", "one"))
    app.press("Ctrl+\\")
    side = app.find("Editor", QPlainTextEdit, app.find("Second view"))
    app.focus(side)
    app.type("x")
    assert [each.toPlainText() for each in shown(app.page, QPlainTextEdit)] == ["xone"]
    app.open(write("b.txt", "two"))
    assert (side.toPlainText(), shown(app.page, QPlainTextEdit)[0].toPlainText()) == ("xone", "two")
    app.focus(side)
    app.press("Ctrl+S")
    app.expect(lambda: app.has_unsaved_files, False)
    app.click("Close the second view")
    assert app.text == "two"


def test_tabs_tell_their_folders_and_come_back_after_closing(app):
    paths = [app.open_text("Name: a\nDescription: d", name=f"{folder}/tool.gpt") for folder in "abc"]
    assert app.files == ["a/tool.gpt", "b/tool.gpt", "c/tool.gpt"]
    app.go_to(2)
    pick_from_tab(app, 0, "Close Others")
    app.expect(lambda: app.files, ["tool.gpt"])
    assert app.window.windowTitle().startswith("a/tool.gpt")
    app.press("Ctrl+Shift+W")
    assert (app.path, app.line) == (paths[2], 2)
