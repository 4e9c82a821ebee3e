from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from gptstudio.ui.guidance.editor_help import EditorHelp
from gptstudio.ui.widgets.diff_view import DiffView
from tests.support.driver import LEFT

LIBRARY = "Name: Kit\nShare Tools: Saw\n---\nName: Saw\nDescription: Cuts wood\n#!/bin/sh\n---\n!metadata:Saw:icon\nx\n"
USER = "Name: Builder\r\nTools: saw from ../kit, ../kit\r\n#!sys.call Saw fast\r\n"


def registry(app, write, work):
    write("index.yaml", "tools:\n  kit: {reference: ./kit}\n  user: {reference: ./user}\n")
    paths = write("kit/tool.gpt", LIBRARY), write("user/tool.gpt", USER)
    app.open(work)
    return paths


def point_of(app, word):
    cursor = app.page.edit.document().find(word)
    cursor.setPosition(cursor.selectionStart() + 1)
    return app.page.edit.cursorRect(cursor).center()


def test_a_finding_is_marked_listed_and_fixed_with_a_click(app):
    app.open_text("Name: greet\nDescripton: Greets\n\n#!/bin/sh\necho hi")
    problems = app.window.bench.problems
    app.until(lambda: problems.findings and app.page.edit.gutter.problem_lines)
    assert (list(app.page.edit.gutter.problem_lines), app.window.bottom.tabText(2)) == ([2], "Problems (1)")
    app.press("Ctrl+5")
    app.click_button("Fix", problems)
    app.until(lambda: not problems.findings)
    assert (app.page.buffer.text().split("\n")[1], app.page.edit.gutter.problem_lines) == ("Description: Greets", {})


def test_the_whole_registry_is_checked_and_a_key_fixes_the_line(app, write, work):
    write("a.gpt", "Name: a\nTools: helpr\nGo.\n---\nName: helper\n#!/bin/sh\necho $ARG_X")
    write("b.gpt", "Name: b\nParam: x: 1\n#!/bin/sh\necho $ARG_X")
    app.open(work)
    problems = app.window.bench.problems
    app.until(lambda: problems.findings)
    assert {finding.path.name for finding in problems.findings} == {"a.gpt"}
    app.press("Ctrl+5")
    app.click_item(problems.list.topLevelItem(0))
    app.press("Alt+Return")
    app.until(lambda: "Tools: helper" in app.page.buffer.text())
    app.window.bench.settings_dialog.general.for_gptscript.setChecked(True)
    app.until(lambda: "b.gpt" in {finding.path.name for finding in problems.findings})


def test_completion_as_one_types(app):
    app.open_text("Name: a\nParam: my-file: 1\n#!/bin/sh", "Name: Helper")
    popup = app.page.findChild(EditorHelp).popup
    app.press("End")
    for typed in ("\ncont", "hel"):
        app.type(typed)
        app.until(popup.isVisible)
        QTest.keyClick(popup, Qt.Key.Key_Return)
        app.activate(app.window)
    assert app.page.buffer.text().startswith("Name: a\nContext: Helper\nParam")


def test_hover_definition_and_usages(app, write, work):
    library, user = registry(app, write, work)
    app.open(user)
    viewport, point = app.page.edit.viewport(), point_of(app, "saw from")
    QApplication.sendEvent(viewport, QHelpEvent(QEvent.Type.ToolTip, point, viewport.mapToGlobal(point)))
    assert "Saw (command)\nCuts wood" in QToolTip.text()
    QToolTip.hideText()
    QTest.mouseClick(viewport, LEFT, Qt.KeyboardModifier.ControlModifier, point)
    app.until(lambda: app.page.buffer.path == library)
    assert (app.page.edit.line, app.selected) == (4, ["Saw"])
    app.activate(app.window)
    app.press("Shift+F12")
    usages = app.window.bench.guide.usages
    app.until(usages.isVisible)
    assert [(place.path, place.line) for place in usages.places] == [(library, 2), (user, 2)]
    app.click_item(usages.topLevelItem(1))
    app.press("End", "F12")
    assert (app.page.buffer.path, app.page.edit.line) == (library, 1)


def test_a_rename_reaches_two_files_after_its_preview(app, write, work):
    library, user = registry(app, write, work)
    app.pick("work", "Tools", "kit", "Saw")
    app.press("F2")
    app.dialog()
    app.type("a, b")
    app.answer("OK")
    assert "could not name that" in app.dialog().banner.text
    app.type("Hand Saw")
    app.answer("OK")
    assert "+Tools: Hand Saw from ../kit, ../kit" in app.dialog().findChild(DiffView).text()
    assert user.read_bytes() == USER.encode()
    app.answer("Rename")
    assert library.read_text() == LIBRARY.replace("Saw", "Hand Saw")
    assert user.read_bytes() == USER.replace("Saw", "Hand Saw").replace("saw from", "Hand Saw from").encode()


def test_any_tool_is_found_by_letters_or_description(app, write, work):
    registry(app, write, work)
    for text, title in (("bldr", "Builder"), ("wood", "Saw")):
        app.press("Ctrl+P")
        app.dialog()
        app.type(f"{text}\n")
        app.until(lambda title=title: app.window.bench.run_pane.title.text() == title)
        app.activate(app.window)


def test_the_graph_labels_its_edges_and_opens_a_tool(app, write, work):
    library, user = registry(app, write, work)
    app.open(user)
    app.window.tool_tabs.setCurrentWidget(app.window.tool_tabs.graph)
    graph = app.window.tool_tabs.graph.pane
    canvas = app.until(lambda: graph.canvas)
    assert [(row.depth, row.edge, row.title) for row in canvas.rows] == [
        (0, "", "Builder"),
        (1, "Tools", "Saw"),
        (1, "Tools", "Kit"),
        (2, "Share Tools", "Saw"),
    ]
    app.click(canvas.nodes[1])
    assert (app.page.buffer.path, app.page.edit.line) == (library, 4)


def test_a_rename_that_one_file_cannot_take_changes_none(app, write):
    legacy = write("u.gpt", b"# caf\xe9\nTools: saw from ./k.gpt")
    path = app.open_text("Name: saw", name="k.gpt")
    app.press("F2")
    app.dialog().form.fields["Name"].set_value("piła")
    app.answer("OK")
    app.answer("Rename")
    assert "u.gpt: Windows-1252 has no character 'ł', so nothing was changed" in app.answer("Cancel")
    assert (path.read_text(), b"saw from" in legacy.read_bytes(), app.page.buffer.is_modified) == (
        "Name: saw\n",
        True,
        False,
    )
