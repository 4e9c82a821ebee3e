"""The files that a path publishes, and the part of them that the user has chosen to serve."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.library.files import INDEX_NAME, absolute, file_for, is_file, is_folder, is_tool_file
from gptstudio.library.index import AUTH_PROVIDERS, MODEL_PROVIDERS, read_index
from gptstudio.library.resolver import listed
from gptstudio.library.tool_ref import file_title
from gptstudio.library.walking import walk


class Published(NamedTuple):
    key: str
    """Its key in an index. A file that no index lists has its path from the folder that is served."""
    name: str
    file: Path


class Scope(NamedTuple):
    """What the user has asked to serve."""

    paths: Sequence[Path]
    only: Sequence[str] = ()
    """Keys of entries, or paths of their files. With none, all are served."""
    by_entry: bool = False
    folder: Path = Path()
    """Where a relative path in `only` may start, beside each of the paths."""

    @property
    def name(self) -> str:
        """That of the one registry, folder or file. Several have none in common, and go by ours."""
        [first, *others] = [file_title(path) if is_tool_file(path) else path.name for path in self.paths]
        return first if first and not others else "gptstudio"

    def entries(self) -> list[Published]:
        return [entry for path in self.paths for entry in _entries_of(path)]

    def chosen(self, entries: list[Published]) -> list[Published]:
        wanted = {entry for word in self.only for entry in self._named(word, entries)}
        return [entry for entry in entries if entry in wanted] if self.only else entries

    def faults(self, entries: list[Published]) -> list[str]:
        """A message for each word of `only` that names none of the entries."""
        known = f"the choice is: {listed([entry.key for entry in entries])}" if entries else "there are none"
        unknown = (word for word in self.only if not self._named(word, entries))
        return [f"--only {word}: there is no such entry or file to serve; {known}" for word in unknown]

    def _named(self, word: str, entries: list[Published]) -> list[Published]:
        if by_key := [entry for entry in entries if entry.key == word]:
            return by_key
        files = [file_for(absolute(start / word)) for start in (*self.paths, self.folder)]
        return [entry for entry in entries if entry.file in files]


def _entries_of(path: Path) -> list[Published]:
    """This reads no tool. What cannot be read has no entries, and a scan tells why."""
    if not is_folder(path):
        return [Published(path.name, file_title(path), path)] if is_file(path) else []
    if not is_file(path / INDEX_NAME):
        files = filter(is_file, filter(SOURCES.is_listed, walk(path, [])))
        return [Published(file.relative_to(path).as_posix(), file_title(file), file) for file in files]
    with suppress(FileError):
        sections = (each for each in read_index(path / INDEX_NAME) if each.key not in (MODEL_PROVIDERS, AUTH_PROVIDERS))
        return [Published(each.key, each.key, each.file) for part in sections for each in part.entries if each.file]
    return []
