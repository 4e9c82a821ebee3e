"""Finding the tools of the tree that lack nothing, while the tree is to show only those."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject

from gptstudio.formats.problems import FileError
from gptstudio.library.outline import FileOutline, ToolKind
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import Readiness, TreeRows
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.needs.surveyor import Surveyor

_SETTLING_MS = 700
_SECONDS_BETWEEN_NEWS = 0.5
_HELPERS = (ToolKind.CONTEXT, ToolKind.FILTER)


class ReadyTools(QObject):
    def __init__(
        self, surveyor: Surveyor, registries: OpenRegistries, documents: OpenDocuments, rows: TreeRows
    ) -> None:
        super().__init__(surveyor)
        self._surveyor = surveyor
        self._registries = registries
        self._documents = documents
        self._rows = rows
        self._tasks = Tasks(self)
        self._timer = timer(self, self._start, _SETTLING_MS)
        for changed in (surveyor.outdated, registries.changed):
            changed.connect(lambda: self._timer.start())

    def follow(self, is_on: bool) -> None:
        self._tasks.cancel_all()
        self._rows.show_readiness(Readiness({}, is_whole=False) if is_on else None)
        self._start()

    def _start(self) -> None:
        if self._tasks.is_running("read"):  # Begun anew at each change, a long survey might never end.
            self._timer.start()
        elif self._rows.readiness:
            self._tasks.start(self._read(is_first=not self._rows.readiness.is_whole), replacing="read")

    async def _read(self, *, is_first: bool) -> None:
        """The first survey fills the tree as it goes. A later one leaves the tree alone until it is done."""
        survey, texts = await self._surveyor.survey(), self._documents.texts()
        ready: dict[Path, frozenset[int]] = {}
        told = time.monotonic()
        for path, outline in self._registries.outlines().items():
            with suppress(FileError):
                reports = await survey.of_file(self._surveyor.request_for(path, texts))
                numbers = frozenset(number for number, report in enumerate(reports) if report.is_ready)
                if _is_worth_showing(outline, numbers):
                    ready[path] = numbers
            if is_first and time.monotonic() - told > _SECONDS_BETWEEN_NEWS:
                self._rows.show_readiness(Readiness(dict(ready), is_whole=False))
                told = time.monotonic()
        self._rows.show_readiness(Readiness(ready, is_whole=True))


def _is_worth_showing(outline: FileOutline, ready: frozenset[int]) -> bool:
    """Most files have a context of fixed text. It is always ready, but of no use while none of their tools is."""
    served = {number for number, tool in enumerate(outline.tools) if tool.kind not in _HELPERS}
    return bool(ready & served if served else ready)
