"""Telling the changes on disk that bear on tools from the rest, such as a running tool's output."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.library.collection import Collection, CollectionKind
from gptstudio.library.files import INDEX_NAME, SUFFIX, TESTS_SUFFIX, is_gone, read_text, stamp_of
from gptstudio.library.walking import is_passed_over, walk

# A file can be named by a #! line, a directive that is not prose, or a member of an index or of metadata.
_NAMING_LINE = re.compile(r'(?im)^(?:#!|[ \t"]*+(?!desc|param|arg)[\w !-]++"?:).*')
_WORD_BREAK = re.compile(r"""[\s/\\,:="']+""")


def identity_of(path: Path | str) -> object:
    """What a path leads to. That is another after a move or a repointed link, but not after an edit."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mode


class ChangeFilter:
    """The filter of one root. The system says only that a folder has changed, so it compares the folder's listings."""

    def __init__(self) -> None:
        self._collection: Collection | None = None
        self._words: set[str] = set()
        self._known: dict[Path, set[str]] = {}
        """The names in each folder that are, or lead to, what the last scan found."""
        self._listings: dict[Path, dict[str, object]] = {}

    def sift(
        self, collection: Collection, files: set[Path], folders: set[Path], watched: Mapping[str, object]
    ) -> tuple[bool, list[Path]]:
        """Whether changes at these paths call for a scan, and the new folders that they have brought."""
        if collection.path in files or any(file in collection.files for file in files):
            self._listings = {folder: names for folder, names in self._listings.items() if folder not in folders}
            return True, []
        self._learn(collection)
        matters = any(self._counts(file.name) for file in files)
        new: list[Path] = []
        for folder in folders:
            others: list[str] = []
            matters |= self._has_changed(folder, others)
            if collection.kind is not CollectionKind.FILE:
                for other in others:
                    if watched.get(other) != identity_of(other) and not is_passed_over(Path(other)):
                        matters |= any(self._counts(file.name) for file in walk(Path(other), [], new))
        for folder in new:
            self._listings.setdefault(folder, {})
        return matters, new

    def _counts(self, name: str) -> bool:
        return _is_read(name) or name.rpartition(" ")[2] in self._words

    def _has_changed(self, folder: Path, others: list[str]) -> bool:
        """Whether the names that count are not as last time. The subfolders with no tools are added to `others`."""
        known, listing = self._known.get(folder, set()), dict[str, object]()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if _is_read(entry.name):
                        listing[entry.name] = stamp_of(Path(entry))
                    elif entry.name in known or (entry.is_symlink() and os.path.isdir(entry)):  # noqa: PTH112
                        listing[entry.name] = identity_of(entry.path)
                    else:
                        if self._counts(entry.name):  # A check asks only whether it is there.
                            listing[entry.name] = None
                        if entry.is_dir(follow_symlinks=False):
                            others.append(entry.path)
        except OSError:
            return bool(self._listings.pop(folder, True) or known) or not is_gone(folder)
        before, self._listings[folder] = self._listings.get(folder), listing
        return listing != before or not known <= listing.keys()

    def _learn(self, collection: Collection) -> None:
        if collection is not self._collection:
            self._collection, self._known = collection, defaultdict(set)
            for path in (*collection.files, *(Path(problem.path) for problem in collection.unreadable)):
                while path.name and path.name not in self._known[path.parent]:
                    self._known[path.parent].add(path.name)
                    path = path.parent
            if (words := _words_in([collection.path / INDEX_NAME, *collection.files])) != self._words:
                self._words, self._listings = words, {}


def _is_read(name: str) -> bool:
    return name == INDEX_NAME or name.lower().endswith((SUFFIX, TESTS_SUFFIX))


def _words_in(files: Iterable[Path]) -> set[str]:
    """The words by which these files may name others, such as a script or an icon."""
    words: set[str] = set()
    for file in files:
        with suppress(FileError):
            words.update(_WORD_BREAK.split(" ".join(_NAMING_LINE.findall(read_text(file).text))))
    return words
