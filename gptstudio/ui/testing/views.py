"""The other views of a run of the tests: a row's calls, the tools that were picked, and what has changed."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QTreeWidgetItem, QWidget

from gptstudio.history.store import History
from gptstudio.results.reading import Reading
from gptstudio.results.tables import Table
from gptstudio.saved_runs.comparison import Change, Comparison, Pick, definition_changes, picks
from gptstudio.saved_runs.reports import Definition, Definitions, Heading, read_calls, read_report
from gptstudio.saved_runs.verdicts import Verdict
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.call_item import CallItem, items_of, moment_text
from gptstudio.ui.calls.call_list import CallList
from gptstudio.ui.calls.call_panel import CallPanel
from gptstudio.ui.calls.call_views import CallViews
from gptstudio.ui.results.diff_view import DiffView
from gptstudio.ui.results.table import TableView
from gptstudio.ui.style.icons import icon
from gptstudio.ui.testing.results import short_input
from gptstudio.ui.widgets.basic import STRETCH, ElidedLabel, button, column, framed, label, row, show_text, splitter
from gptstudio.ui.widgets.plain_text import TintedText
from gptstudio.ui.widgets.tree import AT_END, Tree

_MOST_RUNS = 20
_MOST_EXAMPLES = 50
_ACROSS = Qt.Orientation.Horizontal


class ReportBox(QComboBox):
    """The runs of the tests that history has kept, the newest first."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.headings: Sequence[Heading] = ()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(20)
        self.setMinimumWidth(80)

    @property
    def number(self) -> int | None:
        return self.headings[self.currentIndex()].number if self.currentIndex() >= 0 else None

    def show_headings(self, headings: Sequence[Heading], number: int | None) -> None:
        self.headings = headings
        self.clear()
        self.addItems(list(map(_title, headings)))
        self.setCurrentIndex(next((at for at, each in enumerate(headings) if each.number == number), -1))
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)


def _title(heading: Heading) -> str:
    done = heading.passed + heading.failed
    count = f"{heading.passed:,}/{done:,}" + ", stopped" * (done < heading.planned)
    models = f"{len(heading.models)} models" if len(heading.models) > 1 else "".join(heading.models)
    return " · ".join(filter(None, [moment_text(heading.started, with_seconds=True), count, models]))


class CallsView(QFrame):
    """The runs of one row, in the same inspector as the console has."""

    def __init__(self, history: History, views: CallViews) -> None:
        super().__init__()
        self._history = history
        self._tasks = Tasks(self)
        self._items: list[CallItem] = []
        self._remark = label(role="muted", wraps=True)
        self._remark.setContentsMargins(12, 6, 12, 2)
        self._list = CallList("The calls of the test")
        self._list.currentItemChanged.connect(self._show_current)
        self._list.menu_entries = lambda: (
            views.actions_for(item) if isinstance(item := self._list.currentItem(), CallItem) else {}
        )
        self._panel = CallPanel(views)
        left = framed(column(self._remark, self._list, spacing=0))
        self.setLayout(column(splitter(_ACROSS, {left: 360, self._panel: 540}, self._panel)))
        self.setFocusProxy(self._list)

    def show_verdict(self, verdict: Verdict | None) -> None:
        self.let_go()
        self._tasks.start(self._open(verdict), replacing="open")

    def let_go(self) -> None:
        self._tasks.cancel("open")
        self._panel.show_call(None)
        self._list.clear()
        for item in self._items:
            item.discard()
            item.call.spool.close()
        self._items = []

    async def _open(self, verdict: Verdict | None) -> None:
        if not (verdict and verdict.attempts):
            show_text(self._remark, "Select a test that has run.")
            return
        attempts = sorted(verdict.attempts, key=lambda each: not each.fault)[:_MOST_RUNS]
        for attempt in attempts:
            if attempt.kept and (past := await read_calls(self._history, attempt.kept)) and past.calls:
                self._items += (items := items_of(past))
                if verdict.runs > 1:
                    items[0].setText(0, f"{items[0].text(0)} · {'failed' if attempt.fault else 'passed'}")
                self._list.addTopLevelItem(items[0])
        if not self._items:
            show_text(self._remark, "It made no call, or history has not kept its calls. Settings has history's size.")
            return
        more = f": {len(attempts)} of {verdict.runs:,} runs, failures first" * (verdict.runs > len(attempts))
        show_text(self._remark, verdict.title + more)
        self._list.expandAll()
        self._list.setCurrentItem(self._items[0])

    def _show_current(self) -> None:
        item = self._list.currentItem()
        if isinstance(item, CallItem):
            self._panel.show_call(item, item.outcome.message if item.outcome else "")


class _Description(QWidget):
    def __init__(self, role: str, edit: Callable[[Definition], None]) -> None:
        super().__init__()
        self._role = role
        self._definition: Definition | None = None
        self._title = ElidedLabel("name")
        self._edit = button("Edit", lambda: edit(self._definition) if self._definition else None, icon("edit"), "quiet")
        self._edit.setAccessibleName(f"Edit the {role.lower()} tool")
        self._text = TintedText(f"The description of the {role.lower()} tool", "field")
        self.setLayout(column(row(self._title, self._edit), self._text, spacing=2))

    def show_tool(self, title: str, definition: Definition | None) -> None:
        self._definition = definition
        self._title.setText(f"{self._role}: {title or 'no tool'}")
        self._edit.setEnabled(bool(definition))
        missing = "It has no description." if definition else "No model was offered it." if title else ""
        self._text.show_pieces(
            [(definition.description, "text") if definition and definition.description else (missing, "muted")]
        )


class PicksView(QFrame):
    """Expected tools against called ones. Beside a pair are the descriptions that the model had to choose by."""

    def __init__(self, edit: Callable[[Definition], None]) -> None:
        super().__init__()
        self._picks: list[Pick] = []
        self._definitions: Definitions = {}
        self._list = Tree("Expected and called tools", ["Expected", "Called", "Runs"], is_flat=True)
        self._list.stretch(1)
        self._list.currentItemChanged.connect(self._show_current)
        self._sides = _Description("Expected", edit), _Description("Called", edit)
        self._examples = TintedText("The runs of this pair", "field")
        right = framed(
            column(row(*self._sides, spacing=10), self._examples, margins=(10, 4, 10, 10), spacing=8), "page"
        )
        self.setLayout(column(splitter(_ACROSS, {self._list: 360, right: 540}, right)))
        self.setFocusProxy(self._list)

    def show_verdicts(self, verdicts: Sequence[Verdict], definitions: Definitions) -> None:
        self._list.clear()
        self._picks, self._definitions = picks(verdicts), definitions
        for pick in self._picks:
            item = QTreeWidgetItem(self._list, [pick.expected, pick.called or "(no tool)", f"{len(pick.verdicts):,}"])
            item.setIcon(0, icon("success", "green") if pick.is_right else icon("failure", "error"))
            item.setTextAlignment(2, AT_END)
        if first := self._list.topLevelItem(0):
            self._list.setCurrentItem(first)

    def _show_current(self) -> None:
        if (at := self._list.currentIndex().row()) < 0:
            return
        pick = self._picks[at]
        for side, title in zip(self._sides, (pick.expected, pick.called), strict=True):
            namesakes = [each for each in self._definitions.values() if each.title == title and each.parameters]
            own_file = str(pick.verdicts[0].test.tool_file)
            side.show_tool(title, min(namesakes, key=lambda each: each.source != own_file, default=None))
        runs = Counter((each.title, short_input(each)) for each in pick.verdicts)
        pieces = []
        for (title, input_), count in runs.most_common(_MOST_EXAMPLES):
            pieces += [(f"{input_[:300]}  ", "text"), (f"{title}{f' × {count}' * (count > 1)}\n", "muted")]  # noqa: RUF001
        more = len(runs) - _MOST_EXAMPLES
        self._examples.show_pieces([*pieces, (f"And {more:,} more." * (more > 0), "muted")])


class ChangesView(QFrame):
    """Any earlier run against the one that the pane shows."""

    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history
        self._tasks = Tasks(self)
        self._after: tuple[Sequence[Verdict], Definitions] = (), {}
        self._before = ReportBox("Compare with")
        self._before.activated.connect(self._compare)
        self._sentences = label(wraps=True)
        self._rows = TableView()
        self._rows.grid.setAccessibleName("Changed rows")
        self._diff = DiffView(role="code")
        self._diff.setAccessibleName("Changed definitions")
        self._diff.setPlaceholderText("The models saw the same prompts and tools in both runs.")
        choice = row(label("Compared with", "muted"), self._before, STRETCH)
        left = framed(column(column(choice, self._sentences, margins=(12, 6, 12, 6)), self._rows, spacing=0))
        right = framed(column(self._diff), "page")
        self.setLayout(column(splitter(_ACROSS, {left: 540, right: 360}, left)))
        self.setFocusProxy(self._before)

    def show_run(
        self, own: Heading, verdicts: Sequence[Verdict], definitions: Definitions, every: Sequence[Heading]
    ) -> None:
        """It begins with the last run before that one, of the same models if there is one."""
        others = [each for each in every if each.number != own.number]
        like = partial(_unlikeness, own)
        self._after = list(verdicts), definitions
        self._before.show_headings(others, min(others, key=like).number if others else None)
        self._compare()

    def _compare(self) -> None:
        async def compare() -> None:
            if not (number := self._before.number) or not (before := await read_report(self._history, number)):
                self._sentences.setText("There is no other run of these tests to compare with.")
                return
            sentences, table = await asyncio.to_thread(_compared, before.verdicts, self._after[0])
            self._sentences.setText(sentences)
            self._rows.show_reading(Reading(table=table))
            self._diff.show_text(definition_changes(before.definitions, self._after[1]))

        self._tasks.start(compare(), replacing="compare")


def _unlikeness(own: Heading, other: Heading) -> tuple[bool, ...]:
    return other.number > own.number, list(other.models) != list(own.models), other.planned == 1 < own.planned


def _compared(before: Sequence[Verdict], after: Sequence[Verdict]) -> tuple[str, Table]:
    def cells(change: Change) -> dict[str, str]:
        old, new = change
        word = change.word + ", within chance" * change.is_within_chance
        texts = (
            word,
            new.test.title,
            new.model,
            short_input(new),
            old.status,
            new.status,
            new.fault or old.fault,
        )
        return {title: text for title, text in zip(titles, texts, strict=True) if text}

    titles = "Change", "Test", "Model", "Input", "Before", "After", "Failure"
    comparison = Comparison.of(before, after)
    rows = list(map(cells, comparison.changes))
    return "\n".join(comparison.sentences()), Table([each for each in titles if any(each in row for row in rows)], rows)
