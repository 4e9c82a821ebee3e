"""Telling the findings that are new from those that a revision had already."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gptstudio.checks.findings import Finding
from gptstudio.checks.runner import check_path
from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document
from gptstudio.library.local_copies import LocalCopies
from gptstudio.review.snapshot import Snapshot, Warn, snapshot

# These parts of a message change with what is around a mistake, while the mistake stays.
_CIRCUMSTANCES = r"(?<=line )\d+|(?<=:)\d+(?=:)|; did you mean .*|, which has: .*|, only: .*"
_LONGEST_LINE = 1000


class _Mistake(NamedTuple):
    """What is known of a finding but its position."""

    what: tuple[str, str]
    file: str
    tool: str
    line: str
    has_moved: bool
    """Whether its file is on one side only."""


_SAMENESS: list[Callable[[_Mistake], object]] = [
    lambda each: each,
    lambda each: (each.what, each.file, each.tool),
    lambda each: (each.what, each.file),
    lambda each: (each.what, each.line, each.tool or each.has_moved or each.file),
    lambda each: (each.what, each.line, each.has_moved or each.file),
]
"""Ever looser ways of being the same: moved within a tool, edited, in another tool, or moved with its tool or file."""


def new_findings(
    findings: list[Finding], root: Path, revision: str, copies: LocalCopies, warn: Warn = lambda _: None
) -> list[Finding]:
    """Of the findings in `root`, the new ones. Each old one excuses one at most. Raises `GitError`."""
    with snapshot(root, revision, copies, warn) as base:
        before = check_path(base.path, {}, base.copies) if findings and base.path.exists() else []
        old = _mistakes(before, base.path, root, base)
        new = _mistakes(findings, root, base.path, base)
    for key_of in _SAMENESS:
        waiting = defaultdict[object, list[Finding]](list)
        for finding, mistake in old.items():
            waiting[key_of(mistake)].append(finding)
        for finding, mistake in list(new.items()):
            if same := waiting[key_of(mistake)]:
                del old[same.pop()], new[finding]
    return list(new)


def _mistakes(findings: Iterable[Finding], root: Path, other_root: Path, base: Snapshot) -> dict[Finding, _Mistake]:
    @cache
    def document_of(path: Path) -> Document:
        with suppress(FileError):
            return SOURCES.read(path, SOURCES.read_text(path).text)
        return Document("")

    def mistake(finding: Finding) -> _Mistake:
        message = base.as_in_work_tree(finding.message).replace(f"{Path.cwd()}{os.sep}", "")
        document = document_of(finding.path)
        index = document.index_at(finding.line)
        start = document.line_starts[min(finding.line, len(document.line_starts)) - 1]
        return _Mistake(
            (finding.code, re.sub(_CIRCUMSTANCES, "", message)),
            file := os.path.relpath(finding.path, root),
            "" if index is None else document.tools[index].name,
            document.text[start : start + _LONGEST_LINE].partition("\n")[0].strip(),
            not (other_root / file).exists(),
        )

    return {finding: mistake(finding) for finding in findings}
