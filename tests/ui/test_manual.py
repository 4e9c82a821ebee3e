import re

import pytest
from PySide6.QtWidgets import QDialog, QListWidget, QTableView, QTextBrowser

from gptstudio.storage.folders import resource
from tests.support.widgets import shown

CHECKOUT = resource().parent
PAGES = sorted((CHECKOUT / "docs").glob("*.md"))


def prose_of(file):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", file.read_text("utf-8"))


def anchors_in(file):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(file))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def listed(pages):
    return [pages.item(row).text() for row in range(pages.count()) if not pages.isRowHidden(row)]


@pytest.fixture
def manual(app):
    app.click("Tutorial")
    dialog = app.until(lambda: next(iter(shown(app.window, QDialog)), None))
    app.activate(dialog)
    return app.find("Pages", QListWidget, dialog), app.find("Page", QTextBrowser, dialog)


def test_every_link_leads_somewhere():
    for file in (*PAGES, *CHECKOUT.glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", prose_of(file))):
            target = file.parent / name if name else file
            assert target.is_file(), (file.name, name)
            assert not anchor or anchor in anchors_in(target), (file.name, name, anchor)
            assert file not in PAGES or target.parent == file.parent, "the app has only the folder docs"


def test_the_readme_lists_every_page():
    table = (CHECKOUT / "README.md").read_text("utf-8").partition("\n## Manual\n")[2]
    linked = re.findall(r"\]\(docs/(.+?)\)", table)
    assert sorted(linked) == [page.name for page in PAGES]


def test_every_page_shows_whole(manual):
    pages, view = manual
    assert (pages.count(), pages.currentItem().text()) == (len(PAGES), "Tutorial")
    assert view.document().resource(2, "tutorial-tool.png").width() > 100
    for row in range(pages.count()):
        pages.setCurrentRow(row)
        assert view.toPlainText().startswith(pages.item(row).text())
        assert "characters are shown.\n" not in view.toPlainText() + "\n"


def test_a_link_opens_its_page_at_its_heading(app, manual):
    pages, view = manual
    view.anchorClicked.emit("running.md#differences-from-gptscript")
    assert pages.currentItem().text() == "Running scripts"
    assert view.verticalScrollBar().value() > view.verticalScrollBar().maximum() / 2


def test_a_search_leaves_the_pages_with_its_words_and_marks_them(app, manual):
    pages, view = manual
    app.fill(app.field("Search the manual", view.window()), "postgresTABLEprefix")
    assert (listed(pages), view.textCursor().selectedText()) == (["Writing a provider"], "postgresTablePrefix")
    app.type(" zebra")
    assert (listed(pages), app.is_saying("No page has these words", view.window())) == ([], True)


def opening_of(page):
    return (CHECKOUT / "docs" / page).read_text("utf-8").partition("\n## ")[0]


def test_the_steps_that_open_the_page_on_editing(app):
    steps = r"Press (\S+), type `(.+?)`, and press (\w+)\.\n2\. Put the cursor on `(.+?)`, and press (\w+)"
    finder, tool, confirm, script, follow = re.search(steps, opening_of("editing.md")).groups()
    app.menu("Help", "Open the Examples")
    app.rest()
    app.press(finder)
    app.dialog()
    app.type(tool)
    app.press(confirm)
    app.expect(lambda: app.title, tool)
    app.activate(app.window)
    app.focus(app.editor).setTextCursor(app.editor.document().find(script))
    app.press("Left", "Right", follow)
    app.expect(lambda: app.path.name, script)
    assert app.title == tool


def test_the_example_that_opens_the_page_on_the_window(app):
    steps = r"(?s)\ngptstudio (\S+)\n.*Press (\S+), and .* starts with `(.+?)`"
    path, keys, first = re.search(steps, opening_of("window.md")).groups()
    app.open(CHECKOUT / path)
    app.expect(lambda: app.title, "Planets")
    app.run(lambda: app.press(keys))
    table = app.until(lambda: next(iter(shown(app.window, QTableView)), None))
    app.expect(lambda: table.model().index(0, 0).data(), first)
