"""An output view with what acts on it: find, wrap, copy and save."""

import asyncio
import re
from collections.abc import Iterator

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QWidget

from gptstudio.formats.problems import limit_in_words
from gptstudio.runtime.spool import LIMIT
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.transcript import Position, Transcript
from gptstudio.ui.calls.typesetter import Line
from gptstudio.ui.calls.view import OutputView
from gptstudio.ui.results.page import Page, give_menu, save_pieces
from gptstudio.ui.widgets.basic import column, framed, icon_button, row, styled
from gptstudio.ui.widgets.find_bar import FindBar
from gptstudio.ui.widgets.notices import Banner

Match = tuple[Position, Position]
COPY_LIMIT = 128 * 2**20


async def find(transcript: Transcript, pattern: re.Pattern[str], start: Position, *, backwards: bool) -> Match | None:
    """The nearest match from `start` on, or before it, going round at the end."""
    before, after = (transcript.first, start.line + 1), (start.line, transcript.end)
    for lap, lines in enumerate((before, after) if backwards else (after, before)):
        for first, batch in transcript.batches(*lines, backwards=backwards):
            matches = _matches(transcript, pattern, first, batch)
            found = [match for match in matches if lap or (match[0] < start) == backwards]
            if found:
                return found[-1 if backwards else 0]
            await asyncio.sleep(0)
    return None


def _matches(transcript: Transcript, pattern: re.Pattern[str], first: int, lines: list[Line]) -> Iterator[Match]:
    for number, line in enumerate(lines, first):
        length = len(line.text)
        text = line.text + transcript.line(number + 1).text if line.is_broken else line.text
        for match in pattern.finditer(text):
            if match.start() < length:
                end = (
                    Position(number, match.end())
                    if match.end() <= length
                    else Position(number + 1, match.end() - length)
                )
                yield Position(number, match.start()), end


class OutputPanel(QFrame):
    def __init__(self, *heading: QWidget) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self.view = OutputView()
        self.view.copy_requested.connect(self.copy)
        self.view.refreshed.connect(self._note_loss)
        self.banner = Banner(margins=(8, 8, 8, 2))
        self.find_bar = FindBar(self.view)
        self.find_bar.changed.connect(lambda: self._find(self.view.selection[0], backwards=False))
        self.find_bar.stepped.connect(lambda back: self._find(self.view.selection[0 if back else 1], backwards=back))
        self.wrap = icon_button(
            "wrap", "Wrap long lines", lambda: self.view.set_wrapping(self.wrap.isChecked()), checkable=True
        )
        self.wrap.setChecked(True)
        actions = {"Copy": self.copy, "Select All": self.view.selectAll, "Find…": self.begin_find, "Save…": self.save}
        give_menu(self.view, actions)
        self._page: Page | None = None
        self._own_tools: list[QWidget] = [
            icon_button("search", "Find in the output", self.begin_find),
            self.wrap,
            icon_button("copy", "Copy the selection, or all of the output", self.copy),
            icon_button("save", "Save the output as text", self.save),
        ]
        self._page_tools = row(*self._own_tools, spacing=2)
        self.tools = row(*heading, self._page_tools, margins=(8, 3, 6, 3), spacing=2)
        self.header_rows = column(self.tools, spacing=0)
        header = framed(self.header_rows, "header")
        header.setMinimumWidth(290)  # Whatever it says at the moment, so that the splitters need not hear of it.
        self.rows = column(header, self.banner, self.view, self.find_bar, spacing=0)
        self.rows.setStretchFactor(self.view, 1)
        styled(self, "page").setLayout(self.rows)
        self.setFocusProxy(self.view)

    def show_transcript(self, transcript: Transcript) -> None:
        if transcript is not self.view.transcript:
            self._tasks.cancel("find")
            self.banner.say("")
            self.view.show_transcript(transcript)

    def show_page(self, page: Page | None) -> None:
        """Put a page and its buttons in place of the text, or with None bring that back."""
        if page is self._page:
            return
        leaving, coming = self._page or self.view, page or self.view
        focused = self.window().focusWidget()
        had_focus = focused and (leaving.isAncestorOf(focused) or self.find_bar.isAncestorOf(focused))
        if page and not page.parent():
            self.rows.insertWidget(self.rows.indexOf(self.view), page, 1)
            for tool in page.tools:
                self._page_tools.addWidget(tool)
        coming.show()
        self.setFocusProxy(coming)
        if had_focus:
            coming.setFocus()
        for part in (leaving, self.find_bar, *(self._page.tools if self._page else self._own_tools)):
            part.hide()
        for tool in page.tools if page else self._own_tools:
            tool.show()
        self._page = page

    def begin_find(self) -> None:
        if bar := self._page.find_bar if self._page else self.find_bar:
            bar.begin()

    def copy(self) -> None:
        start, end = self.view.selection
        self._tasks.start(self._copy(self._text(start, end) if start != end else self._whole_text()), replacing="copy")

    def save(self) -> None:
        self._tasks.start(save_pieces(self.banner, "Save Output", "output.txt", map(str.encode, self._whole_text())))

    def _text(self, start: Position, end: Position) -> Iterator[str]:
        return self.view.transcript.text(start, end)

    def _whole_text(self) -> Iterator[str]:
        return self._text(Position(0), Position(self.view.transcript.end))

    async def _copy(self, pieces: Iterator[str]) -> None:
        parts, size = [], 0
        for piece in pieces:
            parts.append(piece)
            if (size := size + len(piece)) > COPY_LIMIT:
                self.banner.say("That is too much for the clipboard. Save it instead.")
                return
            await asyncio.sleep(0)
        QGuiApplication.clipboard().setText("".join(parts))

    def _find(self, start: Position, *, backwards: bool) -> None:
        self.view.sought = pattern = self.find_bar.pattern
        self.view.viewport().update()
        self.find_bar.tally.setText("Searching…" if pattern else "")

        async def search() -> None:
            if pattern:
                match = await find(transcript := self.view.transcript, pattern, start, backwards=backwards)
                self.find_bar.tally.setText(f"Line {transcript.number_of(match[0].line):,}" if match else "No matches")
                if match:
                    self.view.select(*match)
                    self.view.reveal(match[0])

        self._tasks.start(search(), replacing="find")

    def _note_loss(self) -> None:
        if self.view.transcript.spool.start and not self.banner.text:
            self.banner.say(f"The oldest part of this output is gone. At most {limit_in_words(LIMIT)} is kept.")
