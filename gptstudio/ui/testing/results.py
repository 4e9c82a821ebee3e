"""Tests as rows and models as columns, with all that the selected one has done beside them."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QGuiApplication, QIcon, QKeyEvent

from gptstudio.formats.json_values import as_text
from gptstudio.formats.problems import cut
from gptstudio.results.json_values import preview
from gptstudio.saved_runs.values import object_in
from gptstudio.saved_runs.verdicts import Attempt, Replies, Verdict
from gptstudio.ui.background import timer
from gptstudio.ui.calls.call_item import duration_text, input_line
from gptstudio.ui.results.diff_view import diff_pieces
from gptstudio.ui.results.table import Grid
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import home_relative, styled, tooltip
from gptstudio.ui.widgets.plain_text import Piece, is_return
from gptstudio.ui.widgets.tree import AT_END, Index

_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_LONGEST_SHOWN = 50_000
_LONGEST_NAME = 80
_ICON_AND_PADDING = 48


class _Field(NamedTuple):
    title: str
    width: int
    """In characters."""
    text: Callable[[Verdict], str]
    size: Callable[[Verdict], float] | None = None
    """What a field of numbers is sorted by."""


def _name(verdict: Verdict) -> str:
    test = verdict.test
    return f"{test.file.name} {test.title}" if test.fault and not test.row else test.title


def _status(verdict: Verdict) -> str:
    return f"{verdict.passes:,}/{verdict.runs:,}" if verdict.runs > 1 else verdict.status


def short_input(verdict: Verdict) -> str:
    """One argument needs no name, which would be the same in each row."""
    arguments = object_in(given := verdict.shown.input[:2000])
    return " ".join(as_text(*arguments.values()).split()) if len(arguments) == 1 else input_line(given)


def _score(verdict: Verdict) -> float:
    scores = [each.score for each in verdict.attempts if each.score is not None]
    return sum(scores) / len(scores) if scores else 0


_TEST = _Field("Test", 28, _name)
_VERDICT = _Field("Verdict", 14, _status, lambda verdict: verdict.passes / verdict.runs)
_INPUT = _Field("Input", 32, short_input)
_OF_A_MODEL = (
    _Field("Answer", 30, lambda verdict: verdict.shown.output.strip()),
    _Field("Calls", 20, lambda verdict: ", ".join(call.tool for call in verdict.shown.calls)),
    _Field("Reason", 30, lambda verdict: verdict.shown.reason),
    _Field("Score", 8, lambda verdict: "" if verdict.shown.score is None else f"{_score(verdict):.3g}", _score),
    _Field(
        "Tokens", 9, lambda each: f"{each.usage.tokens:,}" * bool(each.usage.tokens), lambda each: each.usage.tokens
    ),
    _Field("Cost", 11, lambda verdict: verdict.usage.price, lambda verdict: verdict.usage.cost or 0),
    _Field("Time", 9, lambda verdict: duration_text(verdict.seconds), lambda verdict: verdict.seconds),
)


class _Model(QAbstractTableModel):
    """The verdicts come row by row. The same field of all models stands side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.verdicts: list[Verdict] = []
        self.models: Sequence[str] = ("",)
        self.columns: list[tuple[_Field, int]] = []
        self.order: list[int] = []
        """The place of each shown row's first verdict."""
        self.states: dict[int, str] = {}
        """How those stand that have no verdict yet. Any other has not run."""
        self.arrows: dict[int, str] = {}

    def place_at(self, index: Index) -> int:
        return self.order[index.row()] + self.columns[index.column()][1]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation is Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        field, model = self.columns[section]
        if role == _Role.TextAlignmentRole and field.size and field is not _VERDICT:
            return AT_END
        name = self.models[model] if field is _VERDICT or (field in _OF_A_MODEL and len(self.models) > 1) else ""
        title = name if name and field is _VERDICT else " · ".join(filter(None, [field.title, name]))
        return title + self.arrows.get(section, "") if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        field, place = self.columns[index.column()][0], self.place_at(index)
        verdict = self.verdicts[place]
        if role == _Role.DisplayRole:
            if verdict.attempts or field is _TEST:
                return preview(field.text(verdict))
            return self.states.get(place, "not run") if field is _VERDICT else None
        if role == _Role.DecorationRole and field is _VERDICT:
            return self._picture(place)
        if role == _Role.TextAlignmentRole and field.size and field is not _VERDICT:
            return AT_END
        if role == _Role.ToolTipRole and field is _TEST:
            return tooltip(f"{verdict.test.title}\n{home_relative(verdict.test.file)}:{verdict.test.line}")
        return (
            tooltip(field.text(verdict)) if role == _Role.ToolTipRole and verdict.attempts and not field.size else None
        )

    def _picture(self, place: int) -> QIcon:
        if (verdict := self.verdicts[place]).attempts:
            return icon("failure", "error") if verdict.fault else icon("success", "green")
        pictures = {"running": icon("running", "accent"), "waiting": icon("clock", "faint")}
        return pictures.get(self.states.get(place, "")) or icon("stopped")


class ResultsGrid(Grid):
    """Only the cells in view are ever turned into text. A column shows once some row has something in it."""

    picked = Signal()
    opened = Signal()

    def __init__(self) -> None:
        super().__init__(self._copy)
        self._model = _Model()
        self._model.setParent(self)
        self._empty: set[int] = set()
        self._only_failures = False
        self._repaint = timer(self, self.viewport().update, 150)
        styled(self, "result").setAccessibleName("Tests")
        self.setModel(self._model)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalHeader().sortIndicatorChanged.connect(self.arrange)
        self.selectionModel().currentChanged.connect(self.picked)
        self.doubleClicked.connect(self.opened)

    @property
    def verdicts(self) -> list[Verdict]:
        return self._model.verdicts

    @property
    def place(self) -> int | None:
        return self._model.place_at(index) if (index := self.currentIndex()).isValid() else None

    def show_verdicts(self, verdicts: list[Verdict], models: Sequence[str]) -> None:
        model, places = self._model, range(len(models) or 1)
        is_alike = bool(model.columns) and list(model.models) == list(models or ("",))
        model.beginResetModel()
        model.verdicts, model.models, model.states, model.order = verdicts, models or ("",), {}, []
        model.columns = [(_TEST, 0), *((_VERDICT, each) for each in places), (_INPUT, 0)]
        model.columns += [(field, each) for field in _OF_A_MODEL for each in places]
        model.endResetModel()
        self._empty = {
            number
            for number, (field, own) in enumerate(model.columns)
            if number > len(places)
            and not any(each.attempts and field.text(each) for each in verdicts[own :: len(places)])
        }
        for number, (field, _) in enumerate(model.columns):
            self.setColumnHidden(number, False)
            if not is_alike:
                heading = self.fontMetrics().horizontalAdvance(str(model.headerData(number, Qt.Orientation.Horizontal)))
                self.setColumnWidth(number, max(field.width * self.fontMetrics().horizontalAdvance("x"), heading + 36))
            self.setColumnHidden(number, number in self._empty)
        if not is_alike:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._widen_names()
        self.arrange()

    def _widen_names(self) -> None:
        """Only the longest few are measured, since a table may have many thousands of rows."""
        longest = heapq.nlargest(5, map(_name, self.verdicts), key=len)
        needed = max((self.fontMetrics().horizontalAdvance(name[:_LONGEST_NAME]) for name in longest), default=0)
        self.setColumnWidth(0, max(self.columnWidth(0), needed + _ICON_AND_PADDING))

    def show_state(self, place: int, state: str) -> None:
        self._model.states[place] = state
        if self.verdicts[place].attempts:
            self.verdicts[place] = self.verdicts[place]._replace(attempts=())
        self._repaint_soon()

    def show_verdict(self, place: int, verdict: Verdict) -> None:
        self.verdicts[place] = verdict
        self._show_columns_of(place)
        self._repaint_soon()

    def end_states(self) -> None:
        self._model.states = {}
        self.viewport().update()

    def show_only_failures(self, is_wanted: bool) -> None:
        self._only_failures = is_wanted
        self.arrange()

    def arrange(self) -> None:
        """Filter and sort the rows. The selected one stays selected, if it is still shown."""
        model, header, width = self._model, self.horizontalHeader(), len(self._model.models)
        order = list(range(0, len(model.verdicts), width))
        if self._only_failures:
            order = [
                at for at in order if any(each.attempts and each.fault for each in model.verdicts[at : at + width])
            ]
        model.arrows = {}
        if 0 <= (number := header.sortIndicatorSection()) < len(model.columns):
            is_falling, (field, offset) = (
                header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder,
                model.columns[number],
            )
            order.sort(key=lambda at: _sort_key(field, model.verdicts[at + offset]), reverse=is_falling)
            model.arrows = {number: " ↓" if is_falling else " ↑"}
        header.viewport().update()
        if order != model.order:
            place, column, top = self.place, self.currentIndex().column(), self.verticalScrollBar().value()
            model.layoutAboutToBeChanged.emit()
            self.selectionModel().reset()
            model.order = order
            model.layoutChanged.emit()
            row = order.index(first) if place is not None and (first := place - place % width) in order else 0
            self._select(row, max(column, 0))
            self.verticalScrollBar().setValue(top)
            self.picked.emit()

    def select(self, place: int) -> None:
        model = place % len(self._model.models)
        if place - model in self._model.order:
            self._select(self._model.order.index(place - model), 1 + model)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def _repaint_soon(self) -> None:
        """Painting for each row would take longer than replaying it."""
        if not self._repaint.isActive():
            self._repaint.start()

    def _select(self, row: int, column: int) -> None:
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(self._model.index(row, column), flags.ClearAndSelect)

    def _show_columns_of(self, place: int) -> None:
        verdict, model = self.verdicts[place], place % len(self._model.models)
        for number in list(self._empty) if verdict.attempts else ():
            field, own = self._model.columns[number]
            if own == model and field.text(verdict):
                self._empty.remove(number)
                self.setColumnHidden(number, False)

    def _copy(self) -> None:
        if (place := self.place) is not None:
            field = self._model.columns[self.currentIndex().column()][0]
            QGuiApplication.clipboard().setText(field.text(self.verdicts[place]))


def _sort_key(field: _Field, verdict: Verdict) -> Any:
    """The digits at the end of a text count as a number, so that row 10 follows row 9."""
    if field.size:
        return field.size(verdict) if verdict.attempts else -1
    text = field.text(verdict)[:200].casefold()
    return text.rstrip("0123456789"), len(text), text


def described(attempt: Attempt) -> list[Piece]:
    """What is wrong with a run, and then all that it did."""
    source = {Replies.REPLAYED: "Answer, replayed", Replies.RECORDED: "Answer, now recorded"}
    parts = {
        source.get(attempt.replies or Replies.LIVE, "Answer"): attempt.output,
        "Calls": "\n".join(map(str, attempt.calls)),
        "Reasons": "\n".join(each for each in attempt.reasons if each not in attempt.fault),
        "Input": attempt.input if attempt.input != "{}" else "",
    }
    pieces = [*diff_pieces(attempt.detail), ("\n\n", "text")] if attempt.detail else []
    for title, text in parts.items():
        if text.strip():
            pieces += [(f"{title}\n", "muted"), (f"{cut(text.rstrip(), _LONGEST_SHOWN)}\n\n", "text")]
    return pieces
