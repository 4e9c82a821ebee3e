"""A place is where the window can go."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.files import registry_of


class Place(NamedTuple):
    """A file, and perhaps a tool or a line in it. A built-in's path is its bare name."""

    path: Path
    tool: int | None = None
    line: int | None = None
    member: str = ""
    """The name of a tool that the MCP server of that block has."""


def file_label(path: Path) -> str:
    """Most files are called tool.gpt, and many folders credential, so a file is named from its registry on."""
    return _ending(path, _depth(path))


def file_labels(paths: Iterable[Path]) -> dict[Path, str]:
    """Labels for one list. Files that lie alike in two registries gain folders until they differ."""
    depths = {path: _depth(path) for path in set(paths)}
    while True:
        labels = {path: _ending(path, depth) for path, depth in depths.items()}
        counts = Counter(labels.values())
        if not (alike := [path for path in labels if counts[labels[path]] > 1]):
            return labels
        depths |= {path: depths[path] + 1 for path in alike}


def _depth(path: Path) -> int:
    return max(len(path.parts) - len(registry_of(path).parts), 2)


def _ending(path: Path, depth: int) -> str:
    return Path(*path.parts[-depth:]).as_posix()
