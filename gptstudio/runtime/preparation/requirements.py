"""A Python tool's list of requirements, with the files that it includes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.files import absolute, is_file, read_text
from gptstudio.library.program import LoadedTool

_NAME = "requirements.txt"
_INCLUDE = r"(?m)^[ \t]*(-[rc]|--requirement|--constraint)[ \t=]*(?!\w+://)([^\s#][^#\n]*?)[ \t]*(?:#.*)?$"
_QUOTES = "\"'"


class Requirements(NamedTuple):
    texts: list[str]
    """The list itself and then each file that it includes, or nothing if it names no package."""
    folder: Path
    owner: str
    """The name of the tool or the folder that the list belongs to."""

    @classmethod
    def of(cls, tool: LoadedTool) -> "Requirements":
        folder, metadata = tool.folder, tool.tool.metadata
        if _NAME in metadata:
            text, owner = metadata[_NAME], tool.title
        else:
            files = filter(is_file, (folder / "requirements-gptscript.txt", folder / _NAME))
            text, owner = next((read_text(file).text for file in files), ""), folder.name
        is_empty = not (text and re.search(r"(?m)^[ \t]*[^#\s]", text))
        return cls([] if is_empty else [text, *_included(text, folder, set())], folder, owner)

    @property
    def lines(self) -> list[str]:
        """The packages and the indexes that it names, with no login."""
        lines = (
            re.sub(r"(?<!\S)#.*|(?<=://)[^/\s]*@|--hash\S*|\\$", "", each)
            for text in self.texts
            for each in text.splitlines()
        )
        return [line.strip() for line in lines if line.strip()]

    @property
    def names_a_path(self) -> bool:
        return self._has(r"(?:[/\\]|\.whl|\.zip|\.tar|(?<!\S)\.)")

    @property
    def names_an_index(self) -> bool:
        return self._has(r"(?<!\S)(?:-i\b|--index-url)")

    @property
    def needs_git(self) -> bool:
        return self._has(r"git\+")

    @property
    def movable_text(self) -> str:
        """The list as it must be written in another folder."""

        def from_anywhere(match: re.Match[str]) -> str:
            return f'{match[1]} "{(self.folder / match[2].strip(_QUOTES)).as_posix()}"'

        return re.sub(_INCLUDE, from_anywhere, self.texts[0])

    def _has(self, pattern: str) -> bool:
        """Whether any line matches before its comment."""
        return any(re.search(rf"(?m)^[^#\n]*{pattern}", text) for text in self.texts)


def _included(text: str, folder: Path, seen: set[Path]) -> Iterator[str]:
    for match in re.finditer(_INCLUDE, text):
        if (path := absolute(folder / match[2].strip(_QUOTES))) not in seen:
            seen.add(path)
            yield (included := read_text(path).text)
            yield from _included(included, path.parent, seen)
