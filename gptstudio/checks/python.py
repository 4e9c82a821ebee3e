"""Syntax errors and undefined names, by ruff."""

import json
import re
import subprocess
from functools import lru_cache
from pathlib import Path
from threading import Event

from ruff import find_ruff_bin

from gptstudio.checks.findings import Code, Finding, error, warning
from gptstudio.formats.spans import Span
from gptstudio.language.document import Document
from gptstudio.language.python_scripts import scripts_in

_SYNTAX = error("python-syntax")
_UNDEFINED = warning("python-undefined-name")
_UNCHECKED = warning("python-not-checked")
_NAME_RULES = ("F821", "F823")
_RULES = ",".join([*_NAME_RULES, "F701", "F702", "F706", "F707"])
# A project's settings could hide errors. The tool's Python is not known, so the syntax of any recent one is allowed.
_OPTIONS = f"check --isolated --no-cache --select {_RULES} --target-version py314 --output-format json -"
_SECONDS = 20
_SHORT = 20_000


def check_python(path: Path, document: Document, stop: Event) -> list[Finding]:
    findings = []
    for script in scripts_in(path, document):
        if stop.is_set():
            break
        try:
            text = script.of(document.text)
            faults = (_cached_faults if len(text) < _SHORT else _faults)(text)
        except (OSError, subprocess.SubprocessError) as failure:
            faults = [(Span(0, 1), _UNCHECKED, f"ruff could not check this script: {failure}")]
        for span, code, message in faults:
            start, end = script.start + span.start, script.start + span.end
            column = start - document.line_starts[(line := document.line_of(start)) - 1] + 1
            findings.append(Finding(path, line, column, Span(start, end), code.severity, code.name, message, None))
    return findings


def _faults(text: str) -> list[tuple[Span, Code, str]]:
    output = subprocess.run(
        [find_ruff_bin(), *_OPTIONS.split(), "--exit-zero"],
        input=text.encode(errors="replace"),
        capture_output=True,
        check=True,
        timeout=_SECONDS,
        env={},  # One of its variables would have it write to a file.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ).stdout
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
    faults = []
    for each in json.loads(output):
        start, end = (starts[at["row"] - 1] + at["column"] - 1 for at in (each["location"], each["end_location"]))
        if not text[start:end].strip():  # What is missing has no width, so the character before it is marked.
            end = len(text[:start].rstrip())
            start = max(end - 1, 0)
        faults.append((Span(start, end), _UNDEFINED if each["code"] in _NAME_RULES else _SYNTAX, each["message"]))
    return faults


# A file may have hundreds of scripts, of which an edit changes one.
_cached_faults = lru_cache(2048)(_faults)
