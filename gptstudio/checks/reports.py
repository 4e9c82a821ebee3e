"""Findings in the formats that other programs read."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from gptstudio.checks.findings import Finding
from gptstudio.formats.problems import printable, short_path
from gptstudio.library.local_copies import checkout_of
from gptstudio.version import __version__

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}


def as_line(finding: Finding) -> str:
    path, line, column, _, severity, code, message, _ = finding
    return f"{printable(short_path(path))}:{line}:{column}: {severity.value} {code} {message}"


def as_json(finding: Finding) -> dict[str, object]:
    return {
        "file": str(finding.path),
        "line": finding.line,
        "column": finding.column,
        "severity": finding.severity.value,
        "code": finding.code,
        "message": finding.message,
        "fix": finding.fix.title if finding.fix else None,
    }


def as_annotation(finding: Finding) -> str:
    """A workflow command of GitHub Actions, which puts the finding beside its line."""
    file = _in_checkout(finding.path).as_posix().translate(str.maketrans(_IN_PROPERTY))
    properties = f"file={file},line={finding.line},col={finding.column},title={finding.code}"
    return f"::{finding.severity.value} {properties}::{finding.message.translate(str.maketrans(_IN_MESSAGE))}"


def as_sarif(findings: Sequence[Finding]) -> dict[str, object]:
    levels = {finding.code: finding.severity.value for finding in findings}
    rules = [{"id": code, "defaultConfiguration": {"level": level}} for code, level in sorted(levels.items())]
    run = {
        "tool": {"driver": {"name": "gptstudio", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, object]:
    path = _in_checkout(finding.path)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = {"startLine": finding.line, "startColumn": finding.column}
    return {
        "ruleId": finding.code,
        "level": finding.severity.value,
        "message": {"text": _as_plain_text(finding.message)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }


def _as_plain_text(message: str) -> str:
    """SARIF reads `[a](b)` as a link, and `{0}` as the place of an argument."""
    message = re.sub(r"[][\\]", r"\\\g<0>", message) if "](" in message else message
    return re.sub(r"\{\d+\}", r"{\g<0>}", message)


def _in_checkout(path: Path) -> Path:
    """A pull request knows a file by its path from the top of the repository, whatever the working folder is."""
    return path.relative_to(top) if (top := checkout_of(path.parent)) else Path(short_path(path))
