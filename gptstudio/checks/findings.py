"""What a check reports. The editor imports this to show a finding, so it loads no check."""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.spans import Span


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"


class Code(NamedTuple):
    """A kind of finding. Scripts depend on its name, which therefore never changes."""

    name: str
    severity: Severity


def error(name: str) -> Code:
    """The code of a mistake that keeps something from running."""
    return Code(name, Severity.ERROR)


def warning(name: str) -> Code:
    """The code of a mistake that lets a tool run, though hardly as its author meant."""
    return Code(name, Severity.WARNING)


class Fix(NamedTuple):
    title: str
    path: Path
    edits: tuple[TextEdit, ...]
    """The edits refer to the LF text of `path` as it was checked."""


class Finding(NamedTuple):
    path: Path
    line: int
    """Lines count from 1, as do columns."""
    column: int
    span: Span
    severity: Severity
    code: str
    message: str
    fix: Fix | None

    @property
    def is_about_gptscript(self) -> bool:
        """Whether this finding marks what works here, but not under gptscript."""
        return self.code.startswith("gptscript-")
