"""The list of what a tool lacks. It takes no room when nothing is missing, except on a bundle's page."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from gptstudio.formats.problems import Problem, printable
from gptstudio.library.resolver import listed
from gptstudio.runtime.needs import Need, NeedKind, Remedy
from gptstudio.ui.place import file_label
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, discard, framed, label, row, show_text, tooltip
from gptstudio.ui.widgets.foldout import Foldout
from gptstudio.ui.widgets.names import name_label
from gptstudio.ui.widgets.notices import Picture

if TYPE_CHECKING:
    from gptstudio.needs.survey import Report

_ROWS_AT_FIRST = 4
_MOST_ROWS = 50
_LOOKS = {
    NeedKind.PROGRAM: ("command", "The program {}"),
    NeedKind.REMOTE: ("http", "{}"),
    NeedKind.PACKAGES: ("bundle", "{}"),
    NeedKind.SERVER: ("http", "A server {}"),
    NeedKind.CREDENTIAL: ("credential", "The credential “{}”"),
    NeedKind.VARIABLE: ("settings", "A value for {}"),
    NeedKind.MODEL: ("prompt", "A service for {}"),
}
_BUTTONS = {
    Remedy.USER: "How?",
    Remedy.FETCH: "Fetch",
    Remedy.PREPARE: "Install",
    Remedy.ASK: "Set Up…",
    Remedy.PROVIDER_SETTINGS: "Set…",
    Remedy.REGISTRY_SETTINGS: "Set…",
    Remedy.ENVIRONMENT: "Set…",
    Remedy.MODEL_SETTINGS: "Set Up…",
}


class _Row(QWidget):
    def __init__(self, picture: QIcon, text: str, caption: str, action: Callable[[], object]) -> None:
        super().__init__()
        text = printable(text)[:300]
        self.label = name_label(text)
        self.button = button(caption, action)
        self.button.setAccessibleName(f"{caption.rstrip('…?')}: {text}")
        line = row(Picture(picture), self.label, self.button, spacing=8)
        line.setStretch(1, 1)
        self.lines = column(line, spacing=2)
        self.setLayout(self.lines)


class NeedsView(QWidget):
    fix_requested = Signal(object)
    show_requested = Signal(object)
    """The user wants to see the place of this problem."""
    unlock_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._report: Report | None = None
        self._shown: object = None
        self._rows: list[QWidget] = []
        self._buttons: dict[object, QPushButton] = {}
        self._busy: set[object] = set()
        self._is_unfolded = False
        self._lists_all = False
        self._listed: set[object] = set()
        self._read: set[object] = set()
        self._list = column(margins=(6, 0, 4, 4))
        self._summary = ElidedLabel("", Qt.TextElideMode.ElideRight)
        self._foldout = Foldout("This tool still needs", self._list, self._summary)
        self._foldout.heading.clicked.connect(self._note_click)
        self._lacking = framed(column(self._foldout, margins=4), "info")
        self._met = label(role="muted", wraps=True)
        self.setLayout(column(self._lacking, self._met, spacing=8))
        self.setAccessibleName("Needs")
        self.hide()

    def show_report(self, report: "Report | None", *, lists_all: bool = False) -> None:
        """The rows are made anew only if they would differ, so that the focus and an open advice stay."""
        self._report, self._lists_all = report, lists_all
        met = _met_needs(report) if report and lists_all else ""
        self._is_unfolded &= bool(report)
        missing, problems = (report.missing, _elsewhere(report)) if report else ([], [])
        is_unsure = bool(report and report.is_unsure)
        if (
            shown := ([need.key for need in missing], problems, is_unsure, self._is_unfolded, met, lists_all)
        ) == self._shown:
            return
        self._shown = shown
        self._listed = {*(need.key for need in missing), *problems}
        self._foldout.heading.setChecked(lists_all or is_unsure or not self._listed <= self._read)
        names = [*(str(each) for each in problems), *(_short_name(need) for need in missing[:_MOST_ROWS])]
        self._summary.setText(printable(", ".join(names))[:300])
        for old in self._rows:
            discard(old)
        self._buttons.clear()
        limit = _MOST_ROWS if self._is_unfolded or len(missing) == _ROWS_AT_FIRST + 1 else _ROWS_AT_FIRST
        self._rows = [*map(self._problem_row, problems), *map(self._need_row, missing[:limit])]
        if len(missing) > limit:
            self._rows.append(more := button(f"{len(missing) - limit:,} more", self._unfold, role="quiet"))
            more.setEnabled(not self._is_unfolded)
        if is_unsure:
            text = "The keyring may hold what is missing."
            self._rows.append(_Row(icon("info"), text, "Look There", self.unlock_requested.emit))
        for each in self._rows:
            self._list.addWidget(each)
        self._line_up_buttons()
        show_text(self._met, met)
        self._lacking.setVisible(bool(self._rows))
        self.setVisible(bool(self._rows or met))

    def mark_read(self) -> None:
        """What is listed now takes one line, from now on and for any tool."""
        self._read |= self._listed
        self._foldout.heading.setChecked(False)

    def show_busy(self, need: Need, *, is_busy: bool) -> None:
        (self._busy.add if is_busy else self._busy.discard)(need.key)
        if pressed := self._buttons.get(need.key):
            pressed.setEnabled(not is_busy)

    def _need_row(self, need: Need) -> _Row:
        picture, words = _LOOKS[need.kind]
        advice = label(need.advice, "muted", wraps=True)
        made = _Row(
            icon(picture), words.format(_short_name(need)), _BUTTONS[need.remedy], lambda: self._press(need, advice)
        )
        made.setToolTip(tooltip(need.advice))
        advice.setContentsMargins(24, 0, 0, 2)
        advice.hide()
        made.lines.addWidget(advice)
        made.button.setEnabled(need.key not in self._busy)
        self._buttons[need.key] = made.button
        return made

    def _problem_row(self, problem: Problem) -> _Row:
        path = Path(problem.path)
        text = str(problem._replace(path=file_label(path)))
        made = _Row(icon("warning", "error"), text, "Show", lambda: self.show_requested.emit(problem))
        made.button.setEnabled(path.is_absolute())
        return made

    def _note_click(self, is_open: bool) -> None:
        self._read = self._read - self._listed if is_open else self._read | self._listed

    def _press(self, need: Need, advice: QLabel) -> None:
        if need.remedy is Remedy.USER:
            advice.setVisible(advice.isHidden())
        elif self._report:  # The row may have been made for another tool that lacks the same.
            self.fix_requested.emit(next(each for each in self._report.missing if each.key == need.key))

    def _unfold(self) -> None:
        self._is_unfolded = True
        self.show_report(self._report, lists_all=self._lists_all)
        list(self._buttons.values())[_ROWS_AT_FIRST].setFocus(Qt.FocusReason.OtherFocusReason)

    def _line_up_buttons(self) -> None:
        buttons = [each.button for each in self._rows if isinstance(each, _Row)]
        width = max((each.sizeHint().width() for each in buttons), default=0)
        for each in buttons:
            each.setMinimumWidth(width)


def _short_name(need: Need) -> str:
    """A program in the tool's own folder is named from that folder on."""
    folder, program = Path(need.tool.source).parent, Path(need.name)
    is_own = program.is_absolute() and folder in program.parents
    return program.relative_to(folder.parent).as_posix() if is_own else need.name


def _met_needs(report: "Report") -> str:
    met = listed([printable(_short_name(need))[:300] for need in report.needs if need.is_met])
    if report.is_ready:
        return f"It has all that it needs: {met}." if met else "It needs nothing to be set up."
    return f"What it has already: {met}." if met else ""


def _elsewhere(report: "Report") -> list[Problem]:
    """The first fault in another file. The editor marks those in the tool's own."""
    return [problem for problem in report.problems if str(problem.path) != report.tool.source][:1]
