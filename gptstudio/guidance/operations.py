"""The tools of the other kinds of document that a file could refer to. These are asked for at each keystroke."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.dependencies import written_in
from gptstudio.language.document import Document
from gptstudio.library.files import absolute, stamp_of
from gptstudio.library.remotes import download_of

_QUICK_TO_READ = 2**18
_MOST_NEIGHBOURS = 200


def operation_references(path: Path, document: Document) -> list[str]:
    """`OPERATION from SOURCE`, for the documents that a file names already and the short ones beside it."""
    named = [dependency.reference.source for _, dependency in written_in(document)]
    sources = {_file_of(path, source): source for source in [*_short_neighbours(path), *named]}
    return [f"{name} from {source}" for source in sources.values() for name in operation_names(path, source)]


def operation_names(path: Path, source: str) -> list[str]:
    """Those of the document that a file names so. An address has none until a run has fetched it."""
    file = _file_of(path, source)
    return _names(file, stamp_of(file)) if is_document(file) else []


def is_document(file: Path) -> bool:
    return SOURCES.may_hold_tools(file) and "\0" not in str(file) and _is_one(file, stamp_of(file))


def _file_of(path: Path, source: str) -> Path:
    with suppress(FileError):
        if "://" in source and (download := download_of(source)):
            return download
    return absolute(path.parent / source)


def _short_neighbours(path: Path) -> list[str]:
    with suppress(OSError):
        files = sorted(each for each in path.parent.iterdir() if each.suffix and SOURCES.may_hold_tools(each))
        short = (each for each in files[:_MOST_NEIGHBOURS] if each.is_file() and each.stat().st_size < _QUICK_TO_READ)
        return [f"./{each.name}" for each in short]
    return []


@lru_cache(1024)
def _is_one(file: Path, _stamp: object) -> bool:
    return SOURCES.holds_tools(file)


@lru_cache(64)
def _names(file: Path, _stamp: object) -> list[str]:
    with suppress(FileError):
        return SOURCES.read(file, SOURCES.read_text(file).text, Document).names
    return []
