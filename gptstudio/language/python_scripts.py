"""Where a file has Python: all of a .py file, or the bodies of a .gpt file that are scripts."""

import re
import shlex
from pathlib import Path

from gptstudio.formats.spans import Span
from gptstudio.language.body import Body, program_words
from gptstudio.language.document import Document


def is_python_file(path: Path) -> bool:
    return path.suffix.lower() in (".py", ".pyw")


def starts_python(body: Body) -> bool:
    return bool(re.fullmatch(r"python(3(\.\d+)?)?", body.interpreter))


def scripts_in(path: Path, document: Document) -> list[Span]:
    """A body's span has its `#!` line, which is a comment to Python."""
    if is_python_file(path):
        return [Span(0, len(document.text))]
    return [tool.body.span for tool in document.tools if _is_script(tool.body)]


def script_at(path: Path, document: Document, offset: int) -> Span | None:
    if is_python_file(path):
        return Span(0, len(document.text))
    body = next((tool.body for tool in document.tools if tool.body.span.touches(offset)), None)
    is_within = body and offset > body.span.start + len(body.first_line) and _is_script(body)
    return body.span if body and is_within else None


def _is_script(body: Body) -> bool:
    """Where the first line names a program of its own, the lines below are that program's data."""
    if not (starts_python(body) and body.script):
        return False
    try:
        options = program_words(shlex.split(body.command))[1:]
    except ValueError:
        return False
    return all(option.startswith("-") and not option.startswith(("-c", "-m")) for option in options)
