"""Finding a file or a tool by a few letters of its name, among all that are open."""

import heapq
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.library.files import FOLDER_DEFAULTS, is_file, is_folder, is_tool_file, read_text
from gptstudio.library.tool_folders import attachments_of, named_files
from gptstudio.library.walking import walk

T = TypeVar("T")
_WORD_BREAK = re.compile(r"[\W_]+")


def files_of(roots: Iterable[Path], first: Iterable[Path] = ()) -> Iterator[Path]:
    """Each file once. A tool.gpt brings its folder with it, and any other file its companions."""
    seen: set[str] = set()
    for group in (first, *map(_files_of, roots)):
        for path in group:
            if (name := str(path)) not in seen:
                seen.add(name)
                yield path


def companions_of(file: Path) -> list[Path]:
    """The files that a .gpt file's tools name, and its tests."""
    try:
        tools = SOURCES.read(file, read_text(file).text).tools if is_tool_file(file) else ()
    except FileError:
        tools = ()
    named = (each.source for tool in tools for each in named_files(tool, file.parent))
    return list(filter(is_file, dict.fromkeys([*named, *attachments_of(file)])))


def _files_of(root: Path) -> Iterator[Path]:
    if is_folder(root) or root.name in FOLDER_DEFAULTS:
        yield from walk(root if is_folder(root) else root.parent, [])
    else:
        yield from (root, *companions_of(root))


def best_matches(named: Iterable[tuple[T, str, str]], text: str, limit: int = 60) -> list[T]:
    """Each item comes with its name and its other words. Those that match every word of `text`, the best first."""
    words = text.casefold().split()
    ranked = (
        ((rank, len(name)) if words else (), item)
        for item, name, about in named
        if (rank := _rank(name.casefold(), about, words)) is not None
    )
    return [item for _, item in heapq.nsmallest(limit, ranked, key=lambda pair: pair[0])]


def _rank(name: str, about: str, words: list[str]) -> int | None:
    total = 0
    for word in words:
        letters = iter(name)
        if all(letter in letters for letter in word):
            parts = _WORD_BREAK.split(name)
            starts_part = any(part.startswith(word) for part in parts)
            initials = "".join(part[:1] for part in parts)
            total += (name.startswith(word), starts_part, initials.startswith(word), word in name, True).index(True)
        elif word in about.casefold():
            total += 5
        else:
            return None
    return total
