from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton, QToolTip

from tests.support.widgets import LEFT, as_html, shown

LIBRARY = "Name: Kit\nShare Tools: Saw\n---\nName: Saw\nDescription: Cuts wood\n#!/bin/sh\n---\n!metadata:Saw:icon\nx\n"
USER = "Name: Builder\r\nTools: saw from ../kit, ../kit\r\n#!sys.call Saw fast\r\n"


def registry(app, write, work):
    write("index.yaml", "tools:\n  kit: {reference: ./kit}\n  user: {reference: ./user}\n")
    paths = write("kit/tool.gpt", LIBRARY), write("user/tool.gpt", USER)
    app.open(work)
    return paths


def places(app, name):
    """The file and the line of each row of a list."""
    return [(Path(as_html(row.toolTip(1))), int(row.text(1).rpartition(":")[2])) for row in app.rows(name)]


def point_of(app, word):
    cursor = app.editor.document().find(word)
    cursor.setPosition(cursor.selectionStart() + 1)
    return app.editor.cursorRect(cursor).center()


def test_a_finding_is_marked_listed_and_fixed_with_a_click(app):
    app.open_text("Name: greet\nDescripton: Greets\n\n#!/bin/sh\necho hi")
    app.until(lambda: "Problems (1)" in app.tab_titles("Panes about runs and problems"))
    app.expect(lambda: app.marked_lines()[1], {2})
    app.press("Ctrl+5")
    app.click("Fix", problems := app.front_pane("Problems"))
    app.says("No problems.", problems)
    assert (app.text.split("\n")[1], app.marked_lines()[1]) == ("Description: Greets", set())


def test_the_whole_registry_is_checked_and_a_key_fixes_the_line(app, write, work):
    write("a.gpt", "Name: a\nTools: helpr\nGo.\n---\nName: helper\n#!/bin/sh\necho $ARG_X")
    write("b.gpt", "Name: b\nParam: x: 1\n#!/bin/sh\necho $ARG_X")
    app.open(work)
    app.press("Ctrl+5")
    assert {path.name for path, _ in app.until(lambda: places(app, "Problems"))} == {"a.gpt"}
    app.click_row(app.rows("Problems")[0])
    app.press("Alt+Return")
    app.until(lambda: "Tools: helper" in app.text)
    app.click("Warn of what works here but not under gptscript", app.settings())
    app.until(lambda: "b.gpt" in {path.name for path, _ in places(app, "Problems")})


def test_completion_as_one_types(app):
    app.open_text("Name: a\nParam: my-file: 1\n#!/bin/sh", "Name: Helper")
    app.press("End")
    for typed in ("\ncont", "hel"):
        app.type(typed)
        popup = app.until(QApplication.activePopupWidget)
        assert popup.accessibleName() == "Completions"
        QTest.keyClick(popup, Qt.Key.Key_Return)
        app.activate(app.window)
    assert app.text.startswith("Name: a\nContext: Helper\nParam")


def test_hover_definition_and_usages(app, write, work):
    library, user = registry(app, write, work)
    app.open(user)
    viewport, point = app.editor.viewport(), point_of(app, "saw from")
    QApplication.sendEvent(viewport, QHelpEvent(QEvent.Type.ToolTip, point, viewport.mapToGlobal(point)))
    assert "Saw (command)\nCuts wood" in QToolTip.text()
    QToolTip.hideText()
    QTest.mouseClick(viewport, LEFT, Qt.KeyboardModifier.ControlModifier, point)
    app.until(lambda: app.path == library)
    assert (app.line, app.selected) == (4, ["Saw"])
    app.activate(app.window)
    app.press("Shift+F12")
    app.expect(lambda: places(app, "Usages"), [(library, 2), (user, 2)])
    app.click_row(app.rows("Usages")[1])
    app.press("End", "F12")
    assert (app.path, app.line) == (library, 1)


def test_a_rename_reaches_two_files_after_its_preview(app, write, work):
    library, user = registry(app, write, work)
    app.pick("work", "Tools", "kit", "Saw")
    app.press("F2")
    app.dialog()
    app.type("a, b")
    app.answer("OK")
    app.says("could not name that", app.dialog())
    app.type("Hand Saw")
    app.answer("OK")
    assert "+Tools: Hand Saw from ../kit, ../kit" in app.value("Details", app.dialog())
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
        app.expect(lambda: app.title, title)
        app.activate(app.window)


def test_the_users_tools_come_before_the_examples(launch):
    app = launch()
    app.open_text("Name: Greet the World\n#!sys.echo", "Name: other\n#!sys.echo")
    assert [row.text(0) for row in app.rows("Tools")[:2]] == ["tool.gpt", "Examples"]
    app.go_to(4)
    app.press("Ctrl+P")
    app.dialog()
    app.type("greet\n")
    app.expect(lambda: app.title, "Greet the World")


def test_the_graph_labels_its_edges_and_opens_a_tool(app, write, work):
    library, user = registry(app, write, work)
    app.open(user)
    nodes = app.until(lambda: shown(app.pane("Graph"), QPushButton))
    indents = sorted({node.x() for node in nodes})
    assert [(indents.index(node.x()), node.accessibleDescription(), node.text().strip()) for node in nodes] == [
        (0, "", "Builder"),
        (1, "Tools, Share Tools · used by 2", "Saw"),
        (1, "Tools", "Kit"),
    ]
    app.click(nodes[1])
    assert (app.path, app.line) == (library, 4)


def test_a_rename_that_one_file_cannot_take_changes_none(app, write):
    (locked := write("u.gpt", "Tools: saw from ./k.gpt")).chmod(0o444)
    path = app.open_text("Name: saw", name="k.gpt")
    app.press("F2")
    app.dialog()
    app.paste_over("Name", "piła")
    app.answer("OK")
    app.answer("Rename")
    assert "u.gpt: the file is read-only, so nothing was changed" in app.answer("Cancel")
    assert (path.read_text(), b"saw from" in locked.read_bytes(), app.is_modified) == (
        "Name: saw\n",
        True,
        False,
    )
