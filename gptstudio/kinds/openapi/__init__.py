"""OpenAPI documents, 2.0 to 3.1: a nameless bundle, then a tool for each operation.

This module only tells whether a text may be one. The reader loads with the first that does.
"""

import re
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.encoding import SavedText
from gptstudio.formats.problems import FileError
from gptstudio.language.document import Document
from gptstudio.library.files import API_LINE_LIMIT, API_SIZE_LIMIT, TooLargeError, is_tool_file, read_text

SUFFIXES = (".json", ".yaml", ".yml")
_VERSION = r"""["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]"""
_PREAMBLE = r"(?:\s|#(?!!).*|---)*+"


def read(path: Path, text: str) -> Document | None:
    if not _may_be_one(path, text):
        return None
    from gptstudio.kinds.openapi.document import read_api

    # A README may quote a document. That it is no valid YAML does not make it a broken one.
    return read_api(path, text, is_meant=path.suffix.lower() in SUFFIXES or _opens_as_one(text))


def unread(path: Path, text: str) -> Document | None:
    """What stands for a long document, with no tools yet, while a thread reads it."""
    if not _may_be_one(path, text):
        return None
    from gptstudio.kinds.openapi.document import ApiText

    return ApiText(text)


def read_source(path: Path) -> SavedText:
    """The text of a file that may hold tools. A document may be larger than any other."""
    try:
        return read_text(path)
    except TooLargeError:
        if is_tool_file(path) or not _may_be_one(path, (saved := read_text(path, API_SIZE_LIMIT, API_LINE_LIMIT)).text):
            raise
        return saved


def is_document(path: Path) -> bool:
    """Whether a file looks like a document. This is quick, and may be wrong about one that holds an example."""
    with suppress(FileError):
        return path.suffix.lower() in (*SUFFIXES, "") and _may_be_one(path, read_source(path).text)
    return False


def _may_be_one(path: Path, text: str) -> bool:
    if is_tool_file(path) and not _opens_as_one(text):
        return False
    if "openapi" not in text and "swagger" not in text:
        return False
    return bool(re.match(_PREAMBLE + _VERSION, text) or re.search(rf"(?m)(?:^|\r|[{{,]\s*+){_VERSION}", text))


def _opens_as_one(text: str) -> bool:
    return bool(re.match(rf'{_PREAMBLE}(?:\{{\s*+"|{_VERSION})', text))
