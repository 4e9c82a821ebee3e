"""Finding and replacing a text in all the files that are open in the tree."""

import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import regex

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.encoding import BinaryError, EncodingError, decode
from gptstudio.formats.problems import FileError, short_path
from gptstudio.formats.spans import Span
from gptstudio.guidance.search import files_of
from gptstudio.language.changes import FileChange
from gptstudio.library.examples import is_example
from gptstudio.library.files import read_bytes

MATCH_LIMIT = 10_000
FILE_SIZE_LIMIT = 2 * 2**20
REPLACED_FILES_LIMIT = 1000
_PATTERN_SECONDS = 2
_REPEATS_LIMIT = 1_000_000
_BATCH_SECONDS = 0.03
_BATCH_MATCHES = 250
_BEFORE, _AFTER = 40, 200


class SearchError(Exception):
    """The search, or the replacement, cannot be made as it was asked for."""


class Query(NamedTuple):
    text: str
    minds_case: bool = False
    is_whole_word: bool = False
    is_pattern: bool = False
    only_in: str = ""
    """Names or wildcards of files and folders, with commas between them. Empty stands for all."""

    def compiled(self) -> "regex.Pattern[str]":
        source = self.text if self.is_pattern else regex.escape(self.text)
        counts = regex.findall(r"\{0*([1-9]\d{0,9})", source) if self.is_pattern else []
        if math.prod(map(int, counts)) > _REPEATS_LIMIT:  # Compiling writes each repeat out.
            raise SearchError(f"this expression repeats more than the limit of {_REPEATS_LIMIT:,} times")
        source = rf"(?<!\w)(?:{source})(?!\w)" if self.is_whole_word else source
        try:
            return regex.compile(source, regex.MULTILINE | (0 if self.minds_case else regex.IGNORECASE))
        except (regex.error, OverflowError, RecursionError) as error:
            raise SearchError(f"this is not a regular expression: {error}") from None

    def covers(self, path: Path, roots: Iterable[Path]) -> bool:
        """The folders above a root do not count: they are the same for all its files."""
        if not (names := [name for each in self.only_in.split(",") if (name := each.strip(" /").casefold())]):
            return True
        above = next((root.parent for root in roots if root in path.parents), path.parent.parent)
        shown = f"/{path.relative_to(above).as_posix().casefold()}/"
        return any(fnmatchcase(shown, f"*/{name}/*") for name in names)


class Match(NamedTuple):
    line: int
    span: Span
    before: str
    found: str
    after: str
    """These three are what a list shows of the match's line."""


class FileMatches(NamedTuple):
    path: Path
    matches: list[Match]


class Search:
    """One pass over the files, which goes on at each call. `texts` stand in for the disk, and come first."""

    def __init__(self, query: Query, roots: Iterable[Path], texts: Mapping[Path, str]) -> None:
        self._query = query
        self._texts = texts
        self._found = self._find(list(roots))
        self.is_done = False
        self.match_count = 0
        self.unread: list[Path] = []
        """The files that are too large or could not be read. Those that are not text do not count."""

    @property
    def is_cut(self) -> bool:
        return self.match_count > MATCH_LIMIT

    def more(self) -> list[FileMatches]:
        """The next few files with matches. The very first is given as soon as it is found."""
        batch: list[FileMatches] = []
        before, deadline = self.match_count, time.monotonic() + _BATCH_SECONDS
        for path, text, matches in self._found:
            batch += [FileMatches(path, list(_described(text, matches)))] if matches else []
            if (batch and not before) or self.match_count - before >= _BATCH_MATCHES or time.monotonic() > deadline:
                return batch
        self.is_done = True
        return batch

    def changes(self, replacement: str) -> list[FileChange]:
        """What replaces every match, apart from those in the installed examples."""
        changes = []
        for path, text, matches in self._found:
            if matches and not is_example(path):
                edits = [TextEdit(Span(*match.span()), self._expanded(match, replacement)) for match in matches]
                changes.append(FileChange(path, text, edits))
            if self.is_cut or len(changes) > REPLACED_FILES_LIMIT:
                limits = f"{MATCH_LIMIT:,} matches in {REPLACED_FILES_LIMIT:,} files"
                raise SearchError(f"at most {limits} can be replaced at once; narrow the search")
        return changes

    def _expanded(self, match: "regex.Match[str]", replacement: str) -> str:
        try:
            return match.expand(replacement) if self._query.is_pattern else replacement
        except (regex.error, IndexError) as error:
            raise SearchError(f"the replacement does not fit the expression: {error}") from None

    def _find(self, roots: list[Path]) -> Iterator[tuple[Path, str, list["regex.Match[str]"]]]:
        pattern = self._query.compiled()
        seen = set(map(os.path.realpath, self._texts))  # Links may lead to one file by several paths.
        for path in files_of(roots, self._texts):
            text = self._text_of(path) if self._query.covers(path, roots) else ""
            try:
                found = pattern.finditer(text, concurrent=True, timeout=_PATTERN_SECONDS)
                matches = list(islice(filter(lambda each: each[0], found), MATCH_LIMIT + 1 - self.match_count))
            except TimeoutError:
                raise SearchError(f"this expression takes too long on {short_path(path)}") from None
            if matches and path not in self._texts:
                if (real := os.path.realpath(path)) in seen:
                    continue
                seen.add(real)
            self.match_count += len(matches)
            yield path, text, matches
            if self.is_cut:
                return

    def _text_of(self, path: Path) -> str:
        if path in self._texts:
            return self._texts[path]
        try:
            text = decode(read_bytes(path, FILE_SIZE_LIMIT)).text
        except BinaryError:
            return ""
        except (EncodingError, FileError):
            self.unread.append(path)
            return ""
        return "" if "\0" in text else text


def _described(text: str, matches: list["regex.Match[str]"]) -> Iterator[Match]:
    line, counted_to = 1, 0
    for match in matches:
        start, end = match.span()
        line, counted_to = line + text.count("\n", counted_to, start), start
        _, newline, before = text[max(start - _BEFORE, 0) : start].rpartition("\n")
        before = before.lstrip() if newline or start <= _BEFORE else f"…{before}"
        shown = text[start : start + _AFTER].partition("\n")[0]
        yield Match(line, Span(start, end), before, shown[: end - start], shown[end - start :])
