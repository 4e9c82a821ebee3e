"""An index.yaml, held against the tools that lie around it."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gptstudio.checks.checked import CheckedIndex
from gptstudio.checks.declarations import index_check
from gptstudio.checks.findings import Code, Finding, Fix, error, warning
from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import Problem
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import did_you_mean
from gptstudio.library.files import FOLDER_DEFAULTS, absolute, path_from
from gptstudio.library.index import AUTH_PROVIDERS, MODEL_PROVIDERS, TOOLS, USUAL_SECTIONS
from gptstudio.library.index_edits import register_each
from gptstudio.library.outline import ToolKind
from gptstudio.library.tool_ref import file_title

_SECTIONS: dict[str, str] = {ToolKind.MODEL_PROVIDER: MODEL_PROVIDERS, ToolKind.AUTH_PROVIDER: AUTH_PROVIDERS}


@index_check(error("bad-index"))
def malformed_index(index: CheckedIndex, code: Code) -> Iterator[Finding]:
    problems = [index.problem, *(section.problem for section in index.sections)]
    problems += [entry.problem for entry in index.entries if not entry.reference]
    for problem in filter(None, problems):
        yield index.finding(code, index.line(problem.line), problem.cause)


@index_check(warning("misspelt-section"))
def miscased_sections(index: CheckedIndex, code: Code) -> Iterator[Finding]:
    usual = {key.lower(): key for key in USUAL_SECTIONS}
    for section in index.sections:
        if (key := usual.get(section.key.lower(), section.key)) != section.key:
            message = f"letter case counts here, so '{section.key}' is not the section '{key}'"
            yield index.finding(code, index.line(section.line), message)


@index_check(error("missing-tool"), warning("unregistered-tool"))
def entries_against_files(index: CheckedIndex, missing: Code, unregistered: Code) -> Iterator[Finding]:
    """A tool that a mistyped entry was meant for is not reported a second time, as unregistered."""
    mistyped = set()
    for entry in index.entries:
        if entry.problem and entry.reference:
            near = index.closest_path(entry.reference, index.root)
            mistyped |= {absolute(index.root / near)} if near else set()
            yield _missing(index, missing, entry.reference, entry.problem, near)
    if not index.problem:
        forgotten = [file for file in _forgotten(index) if _place(file) not in mistyped]
        fixes = _registrations(index, forgotten)
        for file in forgotten:
            reference = path_from(index.root, _place(file))
            message = f"the tool at '{reference}' is not registered, and no other tool uses it"
            yield index.finding(unregistered, index.line(1), message, fixes.get(file))


def _missing(index: CheckedIndex, code: Code, reference: str, problem: Problem, near: str | None) -> Finding:
    span, fix = index.line(problem.line), None
    if (line := span.of(index.text)).count(reference) == 1:
        start = span.start + line.index(reference)
        span = Span(start, start + len(reference))
        fix = index.respelling(span, near)
    return index.finding(code, span, problem.cause + did_you_mean(near), fix)


def _forgotten(index: CheckedIndex) -> Iterator[Path]:
    """The unlisted files that lie where registered tools do. What is inside a tool's folder is that tool's business."""
    known = cache(lambda: index.referenced | set(map(os.path.realpath, index.registered)))
    places = {_place(file) for file in index.registered}
    tool_folders = {file.parent for file in index.tool_files if file.name in FOLDER_DEFAULTS}
    homes = {index.root} | ({place.parent for place in places} - tool_folders)
    for file in index.tool_files:
        place = _place(file)
        if (
            place not in places
            and place != index.root
            and place.parent in homes
            and os.path.realpath(file) not in known()
        ):
            places.add(place)
            yield file


def _registrations(index: CheckedIndex, forgotten: list[Path]) -> dict[Path, Fix]:
    taken = {(section.key, entry.key) for section in index.sections for entry in section.entries}
    wanted: dict[str, dict[str, Path]] = {}
    for file in forgotten:
        section, key = _SECTIONS.get(index.tool_files[file], TOOLS), file_title(file)
        if (section, key) not in taken:
            wanted.setdefault(section, {})[key] = file
    fixes: dict[Path, Fix] = {}
    for section, files in wanted.items():
        references = {key: path_from(index.root, _place(file)) for key, file in files.items()}
        try:
            edits = register_each(index.text, index.path, section, references)
        except EditError:
            continue
        fixes |= {files[key]: index.fix(f"Register '{key}' under {section}", *edits[key]) for key in files}
    return fixes


def _place(file: Path) -> Path:
    """What an index would name: the file, or the folder that it stands for."""
    return file.parent if file.name in FOLDER_DEFAULTS else file
