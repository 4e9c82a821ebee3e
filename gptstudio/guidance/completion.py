"""What could be typed next."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import line_start
from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.kinds.builtins import builtin_tools
from gptstudio.language.body import BodyKind
from gptstudio.language.dependencies import written_in
from gptstudio.language.directives import MODELS, Directive, ValueKind
from gptstudio.language.document import Document, Entry, Tool
from gptstudio.language.variables import spellings
from gptstudio.library.files import absolute, is_tool_file, path_from, stamp_of
from gptstudio.library.remotes import download_of

_TYPES = ("tool", "context", "input", "output", "agent", "credential")
_OWN_VARIABLES = ("GPTSCRIPT_INPUT", "GPTSCRIPT_CONTEXT", "GPTSCRIPT_TOOL_DIR", "GPTSCRIPT_WORKSPACE_DIR")
_QUICK_TO_READ = 2**18
_MOST_NEIGHBOURS = 200


class Completion(NamedTuple):
    typed: str = ""
    """The text just before the cursor, which a choice replaces."""
    choices: tuple[str, ...] = ()
    is_likely: bool = True
    """Whether choices are wanted unasked: not if the user may well be writing prose, correcting a word, or done."""


def complete(path: Path, document: Document, offset: int, models: Callable[[], list[str]] = list) -> Completion:
    """`models` gives those that services have listed."""
    if not document.is_gpt:
        return Completion()
    completion = _complete(path, document, offset, models)
    is_within_a_word = re.match(r"\w", document.text[offset : offset + 1])
    # A folder is a whole reference, and Return after it must not pick one of its files.
    return completion._replace(is_likely=False) if is_within_a_word or completion.typed.endswith("/") else completion


def _complete(path: Path, document: Document, offset: int, models: Callable[[], list[str]]) -> Completion:
    text = document.text
    before = text[line_start(text, offset) : offset]
    block = next((block for block in document.blocks if block.span.start <= offset <= block.span.end), None)
    if block and not isinstance(block, Tool):
        return Completion()
    entry = next((each for each in reversed(block.header) if each.key_span.end <= offset), None) if block else None
    entry = entry if entry and line_start(text, offset) <= max(entry.value_span.end, entry.key_span.end) else None
    if block and (variable := re.search(r"\$\{(\w*)$", before)):
        return matching(
            variable[1], _variables(block, is_in_header=bool(entry), is_closed=text.startswith("}", offset))
        )
    # A Model line alone makes no tool yet, as in a file that has just been begun with one.
    is_first_line = not block and before.lower().startswith("model:")
    if is_first_line or (entry and entry.directive in MODELS):
        return matching(before.partition(":")[2].lstrip(), (_seen_from(path, each) for each in models()))
    if entry:
        return _value(path, document, entry, offset)
    is_in_header = not block or not block.body.text or offset - len(before) <= block.body.span.start
    if is_in_header and re.fullmatch(r"[A-Za-z ]*", before):
        above = text[: offset - len(before)].rpartition("\n")[0].rpartition("\n")[2]
        completion = matching(before, (f"{directive.label}: " for directive in Directive))
        return completion._replace(is_likely=bool(before.strip()) and (bool(above.strip()) or offset == len(before)))
    return Completion()


def _variables(tool: Tool, *, is_in_header: bool, is_closed: bool) -> list[str]:
    if is_in_header:
        names = [parameter.name.strip() for parameter in tool.parameters]
    elif tool.body.kind in (BodyKind.PROMPT, BodyKind.ECHO):
        names = []
    else:
        names = [*(spellings(parameter.name).upper for parameter in tool.parameters), *_OWN_VARIABLES]
    return [name if is_closed else f"{name}}}" for name in names]


def _value(path: Path, document: Document, entry: Entry, offset: int) -> Completion:
    _, has_from, typed = document.text[entry.key_span.end : offset].rpartition(",")[2].rpartition(" from ")
    typed = typed.lstrip()
    if entry.directive is Directive.TYPE:
        return matching(typed, _TYPES)
    if entry.directive.takes is ValueKind.BOOLEAN:
        return matching(typed, ("true", "false"))
    if not entry.directive.has_references:
        return Completion()
    if source := re.match(r"[\w.-]* +from +([^\s,]+)", document.text[offset : entry.value_span.end]):
        return matching(typed.rpartition("|")[2], operation_names(path, source[1]))
    operations = [] if has_from else operation_references(path, document)
    own = [tool.name for tool in document.tools if tool.name and entry not in tool.header]
    completion = matching(typed, [*own, *_paths(path, typed), *operations, *builtin_tools()])
    return completion._replace(is_likely=bool(typed))


def _seen_from(file: Path, model: str) -> str:
    """A model with the path of its provider, if it has one, made relative: a file should work wherever it is moved."""
    start, joint, source = model.rpartition(" from ")
    return start + joint + path_from(file.parent, Path(source)) if Path(source).is_absolute() else model


def _paths(file: Path, typed: str) -> list[str]:
    folder = typed[: typed.rfind("/") + 1] or ("./" if typed in ("", ".") else "")
    with suppress(OSError, ValueError), os.scandir(file.parent / folder) as entries:
        near = (entry for entry in entries if (folder + entry.name).lower().startswith(typed.lower()))
        found = [
            entry.name
            for entry in near
            if not entry.name.startswith(".")
            and (entry.is_dir() or is_tool_file(Path(entry)) or is_document(Path(entry)))
        ]
        return [folder + name for name in sorted(found) if file.parent / folder / name != file]
    return []


def matching(typed: str, choices: Iterable[str]) -> Completion:
    matches = tuple(choice for choice in choices if choice.lower().startswith(typed.lower()))
    # Return must still start a new line once the word is whole.
    return Completion() if typed.lower() in map(str.lower, matches) else Completion(typed, matches)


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
