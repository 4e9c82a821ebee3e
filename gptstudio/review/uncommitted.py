"""Which files, tools and lines differ from the last commit."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from enum import StrEnum
from pathlib import Path

from gptstudio.formats.edits import common_ends
from gptstudio.formats.encoding import EncodingError, decode
from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document, Tool
from gptstudio.library.files import read_bytes, stamp_of
from gptstudio.library.local_copies import checkout_of
from gptstudio.library.walking import listing_of
from gptstudio.review.git import LINK, SUBMODULE, GitError, Repository, TreeFile

# Matching lines takes quadratic time at worst. Past this, all between the first change and the last is marked.
_MOST_MATCHED = 5000


class Edit(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    REMOVED = "removed"


class LastCommit:
    """The files of HEAD as it was when this was made. Raises `GitError`."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._git_folder = repository.git_folder()
        self._stamp = stamp_of(self._git_folder)
        self._files: dict[Path, TreeFile] = {}
        self._is_ignored: dict[Path, bool] = {}
        self._texts: dict[Path, str | None] = {}
        self._verdicts: dict[Path, tuple[object, bool]] = {}
        with suppress(GitError):  # There is no commit yet.
            self._files = {repository.top / each.path: each for each in repository.files("HEAD")}

    @property
    def is_current(self) -> bool:
        """Whatever moves HEAD makes a lock file in git's folder."""
        return stamp_of(self._git_folder) == self._stamp

    def files_in(self, folders: set[Path]) -> list[Path]:
        """Those that it has, and the new ones that git does not ignore."""
        present = (folder / name for folder in folders for name in listing_of(folder).files)
        new = [path for path in present if self.is_new(path)]
        ignored = self._repository.ignores(unknown := [path for path in new if path not in self._is_ignored])
        self._is_ignored |= {path: path in ignored for path in unknown}
        committed = (path for path in self._files if path.parent in folders)
        return [*committed, *(path for path in new if not self._is_ignored[path])]

    def is_new(self, path: Path) -> bool:
        return path not in self._files and checkout_of(path.parent) == self._repository.top

    def text(self, path: Path) -> str | None:
        """A file's committed text, if it has one."""
        if path not in self._texts:
            self._texts[path] = None
            if (file := self._files.get(path)) and file.mode not in (LINK, SUBMODULE):
                with suppress(EncodingError, GitError):
                    self._texts[path] = decode(self._repository.contents([file])[file.id]).text
        return self._texts[path]

    def differs_on_disk(self, path: Path) -> bool:
        """This asks git nothing, and reads a file only if it has been touched."""
        file, stamp = self._files.get(path), stamp_of(path)
        if not (file and stamp) or file.mode in (LINK, SUBMODULE):
            return False
        if self._verdicts.get(path, (None,))[0] != stamp:
            self._verdicts[path] = stamp, not _is_blob(path, file.id)
        return self._verdicts[path][1]


def _is_blob(path: Path, object_id: str) -> bool:
    try:
        data = read_bytes(path)
    except FileError:
        return True
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    forms = (b"blob %d\0%b" % (len(each), each) for each in (data, data.replace(b"\r\n", b"\n")))
    return any(hashlib.new(algorithm, each, usedforsecurity=False).hexdigest() == object_id for each in forms)


def edits_in(
    commit: LastCommit, files: Iterable[Path], texts: Mapping[Path, str]
) -> Iterator[tuple[Path, int | None, Edit]]:
    """Each of those files that differs, then the numbers of its tools that do. `texts` stand in for the disk."""
    for path in files:
        real = Path(os.path.realpath(path))
        if commit.is_new(real):
            yield path, None, Edit.NEW
        elif (path in texts or commit.differs_on_disk(real)) and (old := commit.text(real)) is not None:
            with suppress(FileError):
                if old != (new := texts[path] if path in texts else SOURCES.read_text(path).text):
                    yield path, None, Edit.CHANGED
                    yield from ((path, number, edit) for number, edit in _tool_edits(path, old, new))


def _tool_edits(path: Path, old: str, new: str) -> Iterator[tuple[int, Edit]]:
    def essence(document: Document, tool: Tool) -> object:
        written = document.text[tool.start : tool.span.end].strip()
        return written, tool.values, tool.metadata, tool.route, tool.schema and tool.schema()

    if SOURCES.holds_tools(path):
        before, after = SOURCES.read(path, old), SOURCES.read(path, new)
        for number, tool in enumerate(after.tools):
            if (index := before.index_named(tool.name)) is None:
                yield number, Edit.NEW
            elif essence(before, before.tools[index]) != essence(after, tool):
                yield number, Edit.CHANGED


def line_edits(old: str, new: str) -> dict[int, Edit]:
    """By the numbers of the new text's lines, from 1. A removal is at the line that follows it."""
    before, after = old.split("\n"), new.split("\n")
    head, tail = common_ends(before, after)
    before, middle = before[head : len(before) - tail], after[head : len(after) - tail]
    if max(len(before), len(middle)) > _MOST_MATCHED and before and middle:
        return dict.fromkeys(range(head + 1, head + len(middle) + 1), Edit.CHANGED)
    edits = {}
    for tag, _, _, start, end in SequenceMatcher(None, before, middle).get_opcodes():
        if tag == "delete":
            edits[min(head + start + 1, len(after))] = Edit.REMOVED
        elif tag != "equal":
            edits |= dict.fromkeys(
                range(head + start + 1, head + end + 1), Edit.NEW if tag == "insert" else Edit.CHANGED
            )
    return edits
