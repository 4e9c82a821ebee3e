"""The Compare pane: a column for each run, with the differences marked."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import Signal

from gptstudio.history.comparison import Cost, Piece, Row, compared, models_of
from gptstudio.history.records import PastRun
from gptstudio.ui.calls.call_item import duration_text
from gptstudio.ui.debugger.markup import MarkupView, cell, escaped, span, table
from gptstudio.ui.results.page import Page
from gptstudio.ui.widgets.basic import ElidedLabel, column, framed, icon_button, row
from gptstudio.ui.widgets.find_bar import TextFindBar

_TITLE_PERCENT = 14


class ComparisonPane(Page):
    close_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._summary = ElidedLabel("")
        self._view = MarkupView("The runs side by side")
        self.find_bar = find_bar = TextFindBar(self._view)
        find = icon_button("search", "Find in the comparison", find_bar.begin)
        close = icon_button("close", "Close the comparison", self.close_requested.emit)
        header = framed(row(self._summary, find, close, margins=(10, 3, 6, 3), spacing=2), "header")
        self.setLayout(column(header, self.banner, self._view, find_bar, spacing=0))
        self.setFocusProxy(self._view)

    def show_waiting(self, models: Sequence[str], stop: Callable[[], None]) -> None:
        self._summary.clear()
        self._view.show_markup("")
        self.banner.say(f"Waiting for {', '.join(models)}…", actions={"Stop": stop})

    async def show_runs(self, runs: Sequence[PastRun]) -> None:
        rows = await asyncio.to_thread(compared, runs)
        differing = ", ".join(each.title.lower() for each in rows if each.differs)
        self._summary.setText(f"What differs: {differing}." if differing else "The runs had the same input and result.")
        self.banner.say("")
        self._view.show_markup(_markup(runs, rows))


def _markup(runs: Sequence[PastRun], rows: Sequence[Row]) -> str:
    def line(title: str, cells: Sequence[str], style: str = "ruled") -> list[str]:
        width = f"{(100 - _TITLE_PERCENT) // len(runs)}%"
        return [cell(title, style, width=f"{_TITLE_PERCENT}%"), *(cell(each, style, width=width) for each in cells)]

    lines = [line("", [_heading(run) for run in runs], "")]
    for title, cells, differs in rows:
        texts = [_marked(pieces, "other" if place else "first") for place, pieces in enumerate(cells)]
        lines.append(line(span(f"{title}\N{NO-BREAK SPACE}≠", "heading") if differs else span(title, "muted"), texts))
    costs = [Cost.of(run) for run in runs]
    if any(cost.tokens for cost in costs):
        lines.append(line(span("Tokens", "muted"), list(_tokens(costs))))
    times = [escaped(duration_text(cost.seconds)) + _change(costs[0].seconds, cost.seconds) for cost in costs]
    return table([*lines, line(span("Time", "muted"), times)])


def _heading(run: PastRun) -> str:
    name = " · ".join(filter(None, [run.calls[0].name, models_of(run)]))
    return span(name, "heading") + span(time.strftime("\n%Y-%m-%d %X", time.localtime(run.started)), "muted")


def _marked(pieces: Sequence[Piece], style: str) -> str:
    return "".join(span(text, style) if differs else escaped(text) for text, differs in pieces) or span("none", "muted")


def _tokens(costs: Sequence[Cost]) -> Iterator[str]:
    first = sum(costs[0].tokens or ())
    for tokens, _ in costs:
        yield f"{tokens.sent:,} in, {tokens.received:,} out{_change(first, sum(tokens))}" if tokens else ""


def _change(first: float, other: float) -> str:
    percent = round(100 * (other - first) / first) if first else 0
    return span(f"  {percent:+,}%", "warning") if percent else ""
