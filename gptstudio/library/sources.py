"""Sources: the kinds of file that stand for tools.

A source reads a file into a `Document`, as the parser does a .gpt file. It may give many tools, each with its own
`schema`. Whatever lists, offers or runs tools then treats them like any other.
"""

from collections.abc import Callable
from pathlib import Path

from gptstudio.kinds import openapi
from gptstudio.language.document import Document
from gptstudio.language.parser import parse
from gptstudio.library.files import is_tool_file

Source = Callable[[Path, str], Document | None]
"""A source gives the tools in a file's text, or None for a file of another kind. It runs and fetches nothing."""

SOURCES: list[Source] = [openapi.read]


def read_document(path: Path, text: str, otherwise: Callable[[str], Document] = parse) -> Document:
    """A file's tools, by the first source that knows its kind."""
    return next(filter(None, (read(path, text) for read in SOURCES)), None) or otherwise(text)


def holds_tools(path: Path) -> bool:
    """Whether a file is a .gpt file, or by a quick look at its text an OpenAPI document."""
    return is_tool_file(path) or openapi.is_document(path)
