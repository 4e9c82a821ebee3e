"""A tool's other files: which files a tool names, and which tool uses a file."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.spans import Span
from gptstudio.language.document import Document, Tool
from gptstudio.library.files import (
    FOLDER_DEFAULTS,
    INDEX_NAME,
    RECORDINGS_SUFFIX,
    TESTS_SUFFIX,
    absolute,
    is_file,
    is_tool_file,
)

GO_PROGRAM = "bin/gptscript-go-tool"
_NAME = r"""[^\s"'$`\\;,|&<>*()\0]+"""
_OWN_FILE = re.compile(rf'\$(?:\{{GPTSCRIPT_TOOL_DIR\}}|GPTSCRIPT_TOOL_DIR)"?/({_NAME})')
_FOLDERS_ABOVE = 6
_ENTRIES_LOOKED_AT = 2000
_FILES_READ = 50


class NamedFile(NamedTuple):
    """A `${GPTSCRIPT_TOOL_DIR}/NAME` in a body."""

    span: Span
    name_span: Span
    path: Path

    @property
    def source(self) -> Path:
        """The file to edit: for a Go tool's program, the one that it is built from."""
        return self.path.parents[1] / "main.go" if self.path.as_posix().endswith(GO_PROGRAM) else self.path


class FileUser(NamedTuple):
    path: Path
    document: Document
    number: int

    def names(self, file: Path) -> bool:
        return any(each.source == file for each in named_files(self.document.tools[self.number], self.path.parent))


def named_files(tool: Tool, folder: Path) -> Iterator[NamedFile]:
    start = tool.body.span.start
    for match in _OWN_FILE.finditer(tool.body.text):
        whole, name = (Span(start + match.start(group), start + match.end(group)) for group in (0, 1))
        yield NamedFile(whole, name, absolute(folder / match[1]))


def can_be_named(name: str) -> bool:
    """Whether a path can follow `${GPTSCRIPT_TOOL_DIR}/` as it is."""
    return bool(re.fullmatch(_NAME, name))


def attachments_of(file: Path) -> list[Path]:
    """The tests and recordings that lie beside a file of tools. A folder has none."""
    beside = (file.parent / (file.name + suffix) for suffix in (TESTS_SUFFIX, RECORDINGS_SUFFIX))
    return list(filter(is_file, beside)) if is_file(file) else []


def user_of(file: Path, read: Callable[[Path], Document], last: FileUser | None) -> FileUser | None:
    """The tool that a script or the like belongs to. Where several have as good a claim, the last one used wins."""
    if last and last.names(file):
        return last
    for folder in islice(file.parents, _FOLDERS_ABOVE):
        documents = {path: read(path) for path in _tool_files_in(folder)}
        tools = [FileUser(path, each, number) for path, each in documents.items() for number in range(len(each.tools))]
        if naming := next((tool for tool in tools if tool.names(file)), None):
            return naming
        # A file such as tool.gpt.tests.yaml is of its own file. Any other is of the file that stands for the folder.
        owners = [tool for tool in tools if file.name.startswith(tool.path.name)]
        owners = owners or [tool for tool in tools if tool.path.name in FOLDER_DEFAULTS]
        if last and last.path.parent == folder and (not owners or last.path in (tool.path for tool in owners)):
            return last if owners or folder == file.parent else None
        if owners or is_file(folder / INDEX_NAME):
            return next(iter(owners), None)
    return None


def _tool_files_in(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            paths = sorted(filter(is_tool_file, map(Path, islice(entries, _ENTRIES_LOOKED_AT))))
    except OSError:
        return []
    return sorted(paths, key=lambda path: path.name not in FOLDER_DEFAULTS)[:_FILES_READ]
