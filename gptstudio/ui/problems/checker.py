"""The checker keeps the findings for all that is open up to date, off the UI thread."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from threading import Event

from PySide6.QtCore import QObject, Signal

from gptstudio.checks.findings import Finding
from gptstudio.checks.runner import cached_check, check_path
from gptstudio.language.document import Document
from gptstudio.language.python_scripts import is_python_file, scripts_in
from gptstudio.library.files import INDEX_NAME, is_own_yaml
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.reports import Reports
from gptstudio.ui.background import Tasks


def _check_own_yaml(path: Path, texts: Mapping[Path, str]) -> list[Finding]:
    from gptstudio.guidance.own_yaml import check_file

    return check_file(path, texts[path], texts)


async def _check_python(path: Path, document: Document) -> list[Finding]:
    def check() -> list[Finding]:
        if not scripts_in(path, document):
            return []
        from gptstudio.checks.python import check_python

        return check_python(path, document, stop)

    stop = Event()
    try:
        return await asyncio.to_thread(check)
    finally:
        stop.set()


class BackgroundChecker(QObject):
    changed = Signal()

    def __init__(
        self, registries: OpenRegistries, documents: OpenDocuments, reports: Reports, for_gptscript: Callable[[], bool]
    ) -> None:
        super().__init__(documents)
        self._registries = registries
        self._documents = documents
        self._reports = reports
        self._for_gptscript = for_gptscript
        self._tasks = Tasks(self)
        self._on_disk: dict[Path, list[Finding]] = {root: [] for root in registries.collections}
        """The roots of the launch count as known, so their checks wait longer: the others' trees are still to come."""
        self._in_buffers: dict[Path, list[Finding]] = {}
        self.findings: list[Finding] = []
        reports.changed.connect(self._gather)
        registries.scanned.connect(self._check_root)
        registries.removed.connect(self._forget_roots)
        documents.parsed.connect(self._check_buffer)
        documents.added.connect(self._check_buffer)
        documents.closed.connect(lambda buffer: self._forget(buffer.path))
        documents.moved.connect(self._forget)
        self._check_buffers()

    def check_all(self) -> None:
        for root in self._registries.collections:
            self._check_root(root)

    async def check(self, path: Path) -> list[Finding]:
        """The findings of one file, as the editor has it now."""
        if is_own_yaml(path) and path in (texts := self._documents.texts()):
            return await asyncio.to_thread(_check_own_yaml, path, texts)
        findings = await self._in_thread(partial(check_path, path, self._documents.texts()))
        return [finding for finding in findings if finding.path == path]

    async def _in_thread(self, check: Callable[..., list[Finding]]) -> list[Finding]:
        """Cancelling stops the thread too, or quick saves in a huge registry would pile up work that nobody wants."""
        stop, for_gptscript = Event(), self._for_gptscript()
        copies = self._registries.local_copies()
        try:
            return await asyncio.to_thread(check, copies, for_gptscript=for_gptscript, stop=stop)
        finally:
            stop.set()

    def _check_root(self, root: Path) -> None:
        async def check() -> None:
            await asyncio.sleep(pause)
            self._on_disk[root] = await self._in_thread(partial(cached_check, root))
            self._gather()

        # One change on the disk is often the first of several. A new root waits only for its tree to be painted.
        pause = 0.2 if root in self._on_disk else 0.05
        self._on_disk.setdefault(root, [])
        self._tasks.start(check(), replacing=("root", root))
        self._check_buffers()

    def _check_buffers(self) -> None:
        for buffer in self._documents.buffers:
            self._check_buffer(buffer)

    def _check_buffer(self, buffer: Buffer) -> None:
        async def check() -> None:
            await asyncio.sleep(0.4)  # A line that is half typed is nearly always wrong.
            document = buffer.document
            findings = await self.check(buffer.path) if is_ours else []
            findings += await _check_python(buffer.path, document)
            if buffer in self._documents.buffers and buffer.document is document and not buffer.is_stale:
                self._in_buffers[buffer.path] = findings
                buffer.checked.emit(findings)
                self._gather()

        is_ours = buffer.is_tool_source or buffer.path.name == INDEX_NAME or is_own_yaml(buffer.path)
        if not buffer.is_read_only and (is_ours or is_python_file(buffer.path)):
            self._tasks.start(check(), replacing=buffer.path)

    def _gather(self) -> None:
        scanned = (finding for root in self._registries.collections for finding in self._on_disk.get(root, ()))
        found = [finding for finding in scanned if finding.path not in self._in_buffers]
        found += [finding for each in self._in_buffers.values() for finding in each]
        found += self._reports.findings
        findings = sorted(dict.fromkeys(found), key=lambda each: (each.severity.value, each.path, each.span))
        if findings != self.findings:
            self.findings = findings
            self.changed.emit()

    def _forget_roots(self) -> None:
        for root in self._on_disk.keys() - self._registries.collections.keys():
            self._tasks.cancel(("root", root))
            del self._on_disk[root]
        self._gather()

    def _forget(self, path: Path) -> None:
        self._tasks.cancel(path)
        self._in_buffers.pop(path, None)
        self._gather()
