"""Completions and definitions. The process that finds them starts with the first question."""

import asyncio
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NamedTuple

from gptstudio.formats.spans import Span
from gptstudio.guidance.completion import Completion
from gptstudio.guidance.python.packages import import_folders
from gptstudio.language.document import Document
from gptstudio.language.python_scripts import is_python_file
from gptstudio.library.program import LoadedTool
from gptstudio.storage.folders import cache_folder

_NO_CONSOLE = 0x08000000 if sys.platform == "win32" else 0


class AnalysisError(Exception):
    pass


class Cursor(NamedTuple):
    path: Path
    document: Document
    script: Span
    offset: int
    tool: LoadedTool | None
    """The tool whose packages the script has."""

    @property
    def before(self) -> str:
        return self.document.text[self.script.start : self.offset]


class Analyser:
    """Its questions raise `AnalysisError`. One that is cancelled while it waits its turn is never asked."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "python-analyser")
        self._worker: Popen[bytes] | None = None
        self._is_closed = False

    async def complete(self, cursor: Cursor) -> Completion:
        typed = re.split(r"\W", cursor.before[-200:])[-1]
        names = await self._found("completions", cursor)
        # Return must still start a new line once the word is whole.
        return Completion() if typed in names else Completion(typed, tuple(names))

    async def definition(self, cursor: Cursor) -> tuple[Path, int] | None:
        """A file and a line in it."""
        if not (found := await self._found("definitions", cursor)):
            return None
        (path, line), above = found[0], cursor.document.line_of(cursor.script.start) - 1
        return (Path(path), line) if path else (cursor.path, above + line)

    async def close(self) -> None:
        self._is_closed = True
        if worker := self._worker:
            worker.kill()
        await asyncio.wrap_future(self._thread.submit(self._end_worker))
        self._thread.shutdown()

    async def _found(self, wants: str, cursor: Cursor) -> list[Any]:
        if self._is_closed:
            return []
        return await asyncio.wrap_future(self._thread.submit(self._ask, wants, cursor))

    def _ask(self, wants: str, cursor: Cursor) -> list[Any]:
        lines = re.split(r"\r\n?|\n", cursor.before)
        question = {
            "wants": wants,
            "text": cursor.script.of(cursor.document.text),
            "path": str(cursor.path) if is_python_file(cursor.path) else None,
            "line": len(lines),
            "column": len(lines[-1]),
            "folders": list(map(str, import_folders(cursor.path, cursor.tool))),
            "cache": str(cache_folder() / "jedi"),
        }
        try:
            worker = self._worker = self._worker or _start_worker()
            assert worker.stdin
            assert worker.stdout
            worker.stdin.write(json.dumps(question).encode() + b"\n")
            worker.stdin.flush()
            answer = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self._end_worker()
            raise AnalysisError("jedi has stopped, or has taken too long; try again") from None
        if "error" in answer:
            raise AnalysisError(f"jedi could not read this code: {answer['error']}")
        return list(answer["found"])

    def _end_worker(self) -> None:
        if worker := self._worker:
            self._worker = None
            with suppress(OSError), worker:
                worker.kill()


def _start_worker() -> Popen[bytes]:
    """It starts away from any tool's folder, to which a relative PYTHONPATH would otherwise lead."""
    arguments = ["--analyse-python"] if getattr(sys, "frozen", False) else ["-P", Path(__file__).with_name("worker.py")]
    (folder := cache_folder() / "jedi").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, *map(str, arguments)]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=folder, creationflags=_NO_CONSOLE)
