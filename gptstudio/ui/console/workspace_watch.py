"""Finds out what each of the window's runs has done to its workspace."""

import asyncio
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from gptstudio.results.workspace import Changes, Snapshot
from gptstudio.runtime.events import Call
from gptstudio.runtime.run import Run
from gptstudio.secrets.masking import Secrets
from gptstudio.ui.app.runs import RunController
from gptstudio.ui.background import Tasks


class RunFiles(NamedTuple):
    changes: Changes
    secrets: Secrets
    """A file may hold the run's secrets, which its preview must not show."""


class WorkspaceWatch(QObject):
    changed = Signal()

    def __init__(self, runs: RunController) -> None:
        super().__init__(runs)
        self._runs = runs
        self._tasks = Tasks(self)
        self._seen: set[Call] = set()
        self._snapshots: dict[Run, Snapshot] = {}
        self.files: dict[Call, RunFiles] = {}
        """Of the finished runs that have changed anything, by their first calls."""
        runs.changed.connect(self._follow)
        runs.discarding.connect(self._forget)

    def _follow(self) -> None:
        """A run is kept before its task has had a turn, so the snapshot comes first."""
        for call, run in self._runs.kept.items():
            if call not in self._seen and (workspace := run.request.workspace):
                self._seen.add(call)
                self._snapshots[run] = Snapshot(run.request.folder / workspace)
            if run.calls[call] and (snapshot := self._snapshots.pop(run, None)):
                self._tasks.start(self._compare(run, snapshot), replacing=call)

    async def _compare(self, run: Run, snapshot: Snapshot) -> None:
        if (changes := await asyncio.to_thread(snapshot.changes)).files:
            self.files[run.call] = RunFiles(changes, run.secrets)
            self.changed.emit()

    def _forget(self, run: Run) -> None:
        self._tasks.cancel(run.call)
        self._seen.discard(run.call)
        self._snapshots.pop(run, None)
        self.files.pop(run.call, None)
