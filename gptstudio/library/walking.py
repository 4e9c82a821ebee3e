"""Going through a folder, past what is not the user's own work."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import Problem, cause_of
from gptstudio.storage.scan_cache import looking_at

DEPTH_LIMIT = 100
_LISTED = 20_000
_SKIPPED = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", "site-packages"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


class Listing(NamedTuple):
    """The names in one folder, in order."""

    folders: list[str]
    files: list[str]
    is_cut: bool = False


def listing_of(folder: Path) -> Listing:
    """A folder that cannot be read is empty. Those that a walk skips by their names are left out."""
    looking_at(folder)
    try:
        with os.scandir(folder) as scan:
            entries = sorted(islice(scan, _LISTED), key=lambda entry: entry.name.casefold())
    except OSError:
        entries = []
    listing = Listing([], [], len(entries) == _LISTED)
    for entry in entries:
        if entry.name not in _SKIPPED:
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
            (listing.folders if is_folder else listing.files).append(entry.name)
    return listing


def is_passed_over(folder: Path) -> bool:
    """Whether a walk from above would leave this folder out."""
    return folder.name in _SKIPPED or any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS)


def is_within_walk(path: Path, root: Path) -> bool:
    """Whether a walk of `root` would come to this path."""
    below = path.parents[: len(path.parts) - len(root.parts) - 1]
    return path.is_relative_to(root) and (path == root or not any(map(is_passed_over, below)))


def walk(root: Path, unreadable: list[Problem], entered: list[Path] | None = None) -> Iterator[Path]:
    """The user's own files below a folder, in order. Links are followed, but each folder is read once."""
    seen: set[str] = set()
    starts = [str(root)]

    def note(error: OSError) -> None:
        looking_at(error.filename)
        unreadable.append(Problem(Path(error.filename), cause_of(error)))

    # Linked folders wait their turn, so that a file is found at its real place if it has one here.
    for start in starts:
        real_start = os.path.realpath(start)
        for folder, folders, files in os.walk(start, onerror=note):
            looking_at(here := Path(folder))
            # Resolving a path takes a look at each of its parts. `os.walk` enters no link, but for Windows's junctions.
            real = os.path.realpath(folder) if os.name == "nt" else real_start + folder.removeprefix(start)
            if real in seen or (seen and _ENVIRONMENT_MARKS.intersection(files + folders)):
                folders.clear()
                continue
            seen.add(real)
            if entered is not None:
                entered.append(here)
            if folders and folder.count(os.sep) - str(root).count(os.sep) >= DEPTH_LIMIT:
                unreadable.append(Problem(here, f"folders are nested deeper than the limit of {DEPTH_LIMIT}"))
                folders.clear()
            folders[:] = sorted(set(folders) - _SKIPPED, key=str.casefold)
            links = filter(os.path.islink, (os.path.join(folder, name) for name in folders))  # noqa: PTH118
            starts += [link for link in links if not Path(real).is_relative_to(os.path.realpath(link))]
            yield from map(here.joinpath, sorted(files, key=str.casefold))
