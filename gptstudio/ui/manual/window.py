"""The manual's window: its pages, a search through them, and the one that is being read."""

import re
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QListWidget, QTextEdit, QWidget

from gptstudio.storage.folders import resource
from gptstudio.ui.results.markdown import MarkdownView
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import column, framed, label, row, search_edit
from gptstudio.ui.widgets.focus import Dialog

FOLDER = resource().with_name("docs")
_ORDER = (
    *("tutorial", "window", "format", "inputs", "running", "registries", "editing", "credentials"),
    *("environments", "prompts", "openapi", "mcp", "sandbox", "debugging", "testing", "serving", "teams", "providers"),
    *("sdk", "desktop", "command-line", "python-api", "checks", "limits", "storage", "performance", "architecture"),
)


class Page(NamedTuple):
    title: str
    text: str


def read_pages() -> dict[str, Page]:
    """By the names of their files, in the order in which a user comes to need them. The reference is last."""
    texts = {f"{name}.md": (FOLDER / f"{name}.md").read_text("utf-8") for name in _ORDER}
    return {name: Page(text.partition("\n")[0].removeprefix("# "), text) for name, text in texts.items()}


def anchor_of(heading: str) -> str:
    """What follows the `#` in a link to a heading, as GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class ManualWindow(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("GPT Studio Manual")
        self.setWindowFlag(Qt.WindowType.WindowMinMaxButtonsHint)
        self.resize(parent.size().boundedTo(parent.screen().availableSize()) * 0.9)
        self._pages = read_pages()
        self._search = search_edit("Search the manual", "Search the manual")
        self._nothing = label("No page has these words.", "muted", wraps=True)
        self._nothing.hide()
        self._list = QListWidget()
        self._list.setAccessibleName("Pages")
        self._list.addItems([page.title for page in self._pages.values()])
        self._view = MarkdownView("Page", pictures=FOLDER)
        side = framed(column(self._search, self._nothing, self._list, margins=8))
        side.setFixedWidth(self._list.sizeHintForColumn(0) + 64)
        self.setLayout(row(side, self._view, spacing=0))

        self._list.currentRowChanged.connect(self._show_page)
        self._view.link_clicked.connect(self._follow)
        self._search.textChanged.connect(self._filter)
        self._search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self._search.setFocus)
        self._list.setCurrentRow(0)

    def bring_up(self, link: str = "") -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self._follow(link)

    def _follow(self, link: str) -> None:
        name, _, anchor = link.partition("#")
        if name in self._pages:
            self._search.clear()
            self._list.setCurrentRow(list(self._pages).index(name))
        blocks = map(self._view.document().findBlockByNumber, range(self._view.document().blockCount()))
        headings = (block for block in blocks if block.blockFormat().headingLevel())
        if heading := next((block for block in headings if anchor_of(block.text()) == anchor), None):
            top = self._view.document().documentLayout().blockBoundingRect(heading).top()
            self._view.verticalScrollBar().setValue(round(top))

    def _show_page(self, number: int) -> None:
        self._view.show_markdown(list(self._pages.values())[number].text, keeps_breaks=False)
        self._mark_matches()

    def _filter(self, sought: str) -> None:
        words = sought.casefold().split()
        has_words = [all(word in page.text.casefold() for word in words) for page in self._pages.values()]
        for number, is_wanted in enumerate(has_words):
            self._list.setRowHidden(number, not is_wanted)
        self._nothing.setVisible(not any(has_words))
        if any(has_words) and not has_words[self._list.currentRow()]:
            self._list.setCurrentRow(has_words.index(True))
        self._mark_matches()

    def _mark_matches(self) -> None:
        marks = []
        for word in self._search.text().split():
            found = QTextCursor()
            while not (found := self._view.document().find(word, found)).isNull():
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = found
                mark.format.setBackground(colour("match"))
        self._view.setExtraSelections(sorted(marks, key=lambda mark: mark.cursor.position()))
        self._view.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if places := [QTextCursor(mark.cursor) for mark in self._view.extraSelections()]:
            here = self._view.textCursor().position()
            self._view.setTextCursor(next((place for place in places if place.position() > here), places[0]))
            bar = self._view.verticalScrollBar()
            bar.setValue(bar.value() + self._view.cursorRect().top() - self._view.height() // 3)
