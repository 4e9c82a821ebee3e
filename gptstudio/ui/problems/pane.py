"""The Problems pane lists every finding for all that is open, each with its fix if it has one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QStackedWidget

from gptstudio.checks.findings import Finding, Severity
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place
from gptstudio.ui.problems.checker import BackgroundChecker
from gptstudio.ui.results.place_list import PlaceList, PlaceRow
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import button, sentence, tooltip
from gptstudio.ui.widgets.notices import Hint

_SHOWN = 500


class ProblemsPane(QStackedWidget):
    def __init__(
        self,
        checker: BackgroundChecker,
        documents: OpenDocuments,
        go: Callable[[Place], None],
        say: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._checker = checker
        self._say = say
        self._documents = documents
        self._go = go
        self._tasks = Tasks(self)
        self.findings: list[Finding] = []
        self.list = PlaceList("Problems", go)
        self.addWidget(Hint("success", "No problems. Files are checked as you type."))
        self.addWidget(self.list)
        self.setFocusProxy(self.list)
        checker.changed.connect(self._show)
        self._show()

    def fix_here(self) -> None:
        """Apply the first fix on the cursor's line."""
        if buffer := self._documents.current:
            here = (each for each in self.findings if (each.path, each.line) == (buffer.path, buffer.line))
            if finding := next((each for each in here if each.fix), None):
                self._fix(finding)
            else:
                self._say("There is no fix on this line.")

    def _show(self) -> None:
        findings = self._checker.findings
        before, self.findings = self.findings, findings
        if list(map(_look, findings[:_SHOWN])) != list(map(_look, before[:_SHOWN])):
            self.list.show_rows([self._row(finding) for finding in findings[:_SHOWN]])
        self.setCurrentIndex(int(bool(findings)))

    def _row(self, finding: Finding) -> PlaceRow:
        picture = icon("failure", "error") if finding.severity is Severity.ERROR else icon("warning", "amber")
        fix = None
        if finding.fix:
            fix = button("Fix", partial(self._fix, finding), role="link")
            fix.setToolTip(tooltip(finding.fix.title))
            fix.setAccessibleDescription(finding.fix.title)
        return PlaceRow(picture, sentence(finding.message), Place(finding.path, line=finding.line), finding.code, fix)

    def _fix(self, finding: Finding) -> None:
        async def fix() -> None:
            """The text may have moved on since the finding, so its edits come from a fresh check."""
            self._go(Place(finding.path, line=finding.line))
            if finding.fix and finding.fix.path != finding.path:
                self._go(Place(finding.fix.path))
            texts = self._documents.texts()
            alike = (
                each
                for each in await self._checker.check(finding.path)
                if (each.code, each.message) == (finding.code, finding.message) and each.fix
            )
            fresh = min(alike, key=lambda each: abs(each.line - finding.line), default=None)
            if (
                fresh
                and fresh.fix
                and texts == self._documents.texts()
                and (buffer := self._documents.find(fresh.fix.path))
            ):
                buffer.apply(list(fresh.fix.edits))
                self._say(f"{fresh.fix.title}.")

        self._tasks.start(fix(), replacing="fix")


def _look(finding: Finding) -> object:
    """A finding without its offsets, which each keystroke above it changes."""
    return finding.path, finding.line, finding.code, finding.message, finding.fix and finding.fix.title
