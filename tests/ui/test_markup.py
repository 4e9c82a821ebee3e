"""Whatever a file or a tool says is shown as it is written, in every widget of the window."""

import json
import re

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLabel, QTabBar, QWidget

from tests.support.browser import browser_for
from tests.support.models import Says, calls
from tests.support.widgets import as_caption, as_html

MARK = "<i>q&z"
"""Read as markup it loses its tag, as a caption its `&`, and escaped once too often it gains entities."""


def as_guessed(text):
    return as_html(text) if GuiQt.mightBeRichText(text) else text


def items_of(model, parent=None):
    within = [parent] if parent else []
    for row in range(model.rowCount(*within)):
        yield from (model.index(row, column, *within) for column in range(model.columnCount(*within)))
        yield from items_of(model, model.index(row, 0, *within))


def texts_of(thing):
    """As Qt would draw them."""
    yield as_guessed(thing.toolTip()) if isinstance(thing, QWidget) else ""
    if isinstance(thing, QLabel):
        reading = {Qt.TextFormat.PlainText: str, Qt.TextFormat.RichText: as_html}.get(thing.textFormat(), as_guessed)
        yield as_caption(reading(thing.text())) if thing.buddy() else reading(thing.text())
    elif isinstance(thing, QAbstractButton | QAction):
        yield as_caption(thing.text())
    elif isinstance(thing, QTabBar):
        for index in range(thing.count()):
            yield from (as_caption(thing.tabText(index)), as_guessed(thing.tabToolTip(index)))
    elif isinstance(thing, QAbstractItemView) and thing.inherits("QTreeWidget"):
        for index in items_of(thing.model()):
            yield from (index.data() or "", as_guessed(index.data(Qt.ItemDataRole.ToolTipRole) or ""))


def kind_of(thing):
    if isinstance(thing, QAbstractItemView):
        return thing.accessibleName()
    if isinstance(thing, QLabel) and thing.textFormat() is Qt.TextFormat.RichText:
        return "label with links"
    return next(kind.__name__ for kind in type(thing).__mro__ if kind.__module__.startswith("PySide6"))


def assert_all_is_text(app):
    """Gives the kinds of widget that show the mark."""
    kinds = set()
    for thing in app.window.findChildren(QObject):
        for text in map(str.lower, texts_of(thing)):
            assert not re.search("q&*z|&lt;|&amp;", text.replace(MARK, "")), (thing, text)
            kinds |= {kind_of(thing)} if MARK in text else set()
    return kinds


def visit_every_pane(app):
    for title in app.pane_titles():
        app.pane(title)
        app.rest()


def test_names_descriptions_and_output_stay_text(app, write, work):
    variable = dict.fromkeys(["name", "friendlyName", "description"], MARK)
    meta = json.dumps(dict.fromkeys(["description", "link", "icon"], MARK) | {"envVars": [variable]})
    write(
        f"{MARK}/index.yaml",
        f"'{MARK}':\n  '{MARK}': {{reference: './{MARK}.gpt'}}\n  gone: {{reference: '{MARK}'}}\nother {MARK}:",
    )
    write(
        f"{MARK}/{MARK}.gpt.tests.yaml", f"version: 1\ntests:\n- {{name: '{MARK}', expect: {{output: 'not {MARK}'}}}}"
    )
    app.open(work / MARK)
    app.open_text(
        f"Name: {MARK}\nDescription: {MARK}\nParam: {MARK}: {MARK}\nMetadata: {MARK}: {MARK}\nTools: {MARK} provider\n"
        f"#!/bin/sh\necho '{MARK}'; echo '{MARK}' >&2; exit 3",
        f"Name: {MARK} provider\nModel Provider: true\nMetadata: providerMeta: {meta}\n#!sys.daemon '{MARK}'",
        f"Name: broken\nTools: {MARK} providr, {MARK}",
        name=f"{MARK}/{MARK}.gpt",
    )
    app.pane("Problems")
    app.until(lambda: app.rows("Problems"))
    app.run()
    app.press("Ctrl+T")
    app.says("1 failed", app.front_pane("Tests"))
    app.menu("Go", "Find Usages")
    app.until(lambda: app.rows("Usages"))
    app.command("File", "Open Recent", "Clear This List")
    kinds = set()
    for line in (1, 9, 14):
        app.go_to(line)
        visit_every_pane(app)
        kinds |= assert_all_is_text(app)

    popup = app.context_menu(app.item(MARK, MARK, MARK))
    assert_all_is_text(app)
    popup.close()

    app.activate(app.window)
    app.go_to(1)
    app.paste("# unsaved\n")
    for command in (
        ("Go", "Go to Tool or File…"),
        ("Edit", "Rename Tool…"),
        ("Run", "Save as Test…"),
        ("File", "New Tool from a Template…"),
        ("File", "Close"),
    ):
        app.menu(*command)
        dialog = app.dialog()
        assert_all_is_text(app)
        dialog.reject()
        app.activate(app.window)
    app.settings("Registries")
    assert_all_is_text(app)
    assert kinds >= {"QLabel", "label with links", "QPushButton", "QAction", "QTabBar", "Tools", "Problems", "Usages"}


def test_what_a_tool_asks_stays_text(app, model):
    model.script = [calls(("exec", {"command": f"echo '{MARK}'"})), Says(MARK)]
    app.open_text(f"Name: {MARK}\nTools: sys.exec\nHi")
    app.press("Ctrl+Return")
    dialog = app.dialog()
    assert_all_is_text(app)
    dialog.reject()
    app.finish()
    assert_all_is_text(app)


def test_only_web_links_open(app):
    others = '[a](file:///etc/hosts) <a href="file:///etc/hosts">b</a> [c](mailto:a@b) [d](javascript:x) ftp://e'
    meta = json.dumps({"link": "file:///etc", "description": f"{others} [docs](https://example.com/a)"})
    app.open_text(f"Name: p\nModel Provider: true\nMetadata: providerMeta: {meta}")
    with browser_for("https", "file", "mailto", "javascript", "ftp") as browser:
        for label in app.window.findChildren(QLabel):
            for address in re.findall(r'<a href="(.*?)"', label.text()):
                label.linkActivated.emit(address)
    assert browser.opened == ["https://example.com/a"]
    assert not any(label.openExternalLinks() for label in app.window.findChildren(QLabel))
