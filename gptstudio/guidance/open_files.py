"""All the files of what is open in the tree."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.library.files import FOLDER_DEFAULTS, is_file, is_folder, is_tool_file, read_text
from gptstudio.library.tool_folders import attachments_of, named_files
from gptstudio.library.walking import walk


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
