"""Keeping the marks of the tree and the gutter up with edits and commits."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gptstudio.library.collection import Collection
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME
from gptstudio.review.git import GitError, Repository
from gptstudio.review.uncommitted import Edit, LastCommit, edits_in, line_edits
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.gutter_marks import GutterMarks, Stripe
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import Badge, TreeRows
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.place import Place

_TINTS = {Edit.NEW: "green", Edit.CHANGED: "blue", Edit.REMOVED: "error"}
_SETTLING_MS = 500
_POLLING_MS = 1500
_Stripes = dict[Path, dict[int, Stripe]]


class Tracker(QObject):
    changed = Signal()
    """Which roots are in git may have changed, or what their last commit is."""

    def __init__(
        self, registries: OpenRegistries, documents: OpenDocuments, rows: TreeRows, gutter: GutterMarks
    ) -> None:
        super().__init__(registries)
        self._registries = registries
        self._documents = documents
        self._rows = rows
        self._gutter = gutter
        self._tasks = Tasks(self)
        self.commits: dict[Path, LastCommit] = {}
        """The last commit of each root that is in git."""
        self._settling = timer(self, self._start, _SETTLING_MS)
        for signal in (
            registries.removed,
            registries.folders_changed,
            documents.parsed,
            documents.added,
            documents.closed,
        ):
            signal.connect(self.refresh_soon)
        # Commits are made elsewhere, and change nothing that the window watches.
        self._polling = timer(self, self._poll, _POLLING_MS, repeats=True)
        self._polling.start()

    def refresh_soon(self) -> None:
        self._settling.start()

    def _poll(self) -> None:
        if not (self._settling.isActive() or all(each.is_current for each in self.commits.values())):
            self._start()

    def _start(self) -> None:
        if self._tasks.is_running("read"):  # A commit's caches are for one thread at a time.
            self.refresh_soon()
        else:
            self._tasks.start(self._read(), replacing="read")

    async def _read(self) -> None:
        roots = {root: each for root, each in self._registries.collections.items() if each and not is_example(root)}
        commits = await asyncio.to_thread(_last_commits, list(roots), self.commits)
        marks, stripes = await asyncio.to_thread(_marks, roots, commits, self._documents.texts())
        self._rows.show_edits(marks)
        self._gutter.show_stripes(stripes)
        if commits != self.commits:
            self.commits = commits
            self.changed.emit()


def _last_commits(roots: list[Path], known: Mapping[Path, LastCommit]) -> dict[Path, LastCommit]:
    commits = {}
    for root in roots:
        with suppress(GitError):
            kept = known.get(root)
            commits[root] = kept if kept and kept.is_current else LastCommit(Repository.around(_real(root)))
    return commits


def _marks(
    roots: Mapping[Path, Collection], commits: Mapping[Path, LastCommit], texts: Mapping[Path, str]
) -> tuple[dict[Place, Badge], _Stripes]:
    marks: dict[Place, Badge] = {}
    stripes: _Stripes = {}
    for root, commit in commits.items():
        tool_files = roots[root].files
        folders = {_real(file.parent): file.parent for file in tool_files}
        beside = [folders[file.parent] / file.name for file in commit.files_in(set(folders))]
        opened = [path for path in texts if path.is_relative_to(root) or path in tool_files or path in beside]
        index = [root / INDEX_NAME] if roots[root].sections else []
        # Any other file that the commit lacks may be one that git ignores.
        files = [*tool_files, *index, *beside, *(path for path in opened if not commit.is_new(_real(path)))]
        for path, number, edit in edits_in(commit, dict.fromkeys(files), texts):
            marks[Place(path, number)] = Badge(edit.value, _TINTS[edit])
        for path in opened:
            if (old := commit.text(_real(path))) is not None:
                edits = line_edits(old, texts[path]).items()
                stripes[path] = {line: Stripe(_TINTS[edit], edit is Edit.REMOVED) for line, edit in edits}
    return marks, stripes


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
