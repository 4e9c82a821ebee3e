"""The one table of what can be found. Scripts depend on these words, so none is ever changed."""

from enum import Enum


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"


class Code(Enum):
    UNREADABLE = "unreadable"
    BAD_VALUE = "bad-value"
    BAD_PARAMETER = "bad-parameter"
    NAMELESS_TOOL = "nameless-tool"
    REPEATED_TOOL = "repeated-tool"
    MISPLACED_GLOBAL = "misplaced-global"
    DIVIDER_IN_SCRIPT = "divider-in-script"

    MISSPELT_DIRECTIVE = "misspelt-directive"
    SWALLOWED_DIRECTIVE = "swallowed-directive"
    SWALLOWED_SCRIPT = "swallowed-script"
    DROPPED_LINE = "dropped-line"
    DROPPED_BLOCK = "dropped-block"
    MISSED_DIVIDER = "missed-divider"

    BAD_REFERENCE = "bad-reference"
    UNKNOWN_REFERENCE = "unknown-reference"
    BROKEN_TARGET = "broken-target"
    UNKNOWN_PARAMETER = "unknown-parameter"
    IGNORED_ARGUMENT = "ignored-argument"
    UNREFERENCED_DAEMON = "unreferenced-daemon"
    UNREFERENCED_CALL = "unreferenced-call"
    CYCLE = "cycle"

    REPEATED_PARAMETER = "repeated-parameter"
    COLLIDING_PARAMETER = "colliding-parameter"
    PROTECTED_PARAMETER = "protected-parameter"
    UNKNOWN_VARIABLE = "unknown-variable"

    ORPHAN_METADATA = "orphan-metadata"
    MISSPELT_METADATA = "misspelt-metadata"
    BAD_PROVIDER_META = "bad-provider-meta"
    BAD_PROVIDER_VARIABLE = "bad-provider-variable"
    CREDENTIAL_MISMATCH = "credential-mismatch"

    BAD_INDEX = "bad-index"
    MISSPELT_SECTION = "misspelt-section"
    MISSING_TOOL = "missing-tool"
    UNREGISTERED_TOOL = "unregistered-tool"

    GPTSCRIPT_VARIABLE = "gptscript-variable"
    GPTSCRIPT_ENCODING = "gptscript-encoding"
    GPTSCRIPT_COMMA = "gptscript-comma"
    GPTSCRIPT_BUILTIN = "gptscript-builtin"
    GPTSCRIPT_MODEL = "gptscript-model"

    @property
    def is_about_gptscript(self) -> bool:
        """Whether it marks what works here, but not under gptscript."""
        return self.value.startswith("gptscript-")

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.is_about_gptscript or self in _WARNINGS else Severity.ERROR


# These still run, though hardly as their author meant.
_WARNINGS = {
    Code.MISSPELT_DIRECTIVE,
    Code.SWALLOWED_DIRECTIVE,
    Code.SWALLOWED_SCRIPT,
    Code.DROPPED_LINE,
    Code.DROPPED_BLOCK,
    Code.MISSED_DIVIDER,
    Code.IGNORED_ARGUMENT,
    Code.REPEATED_PARAMETER,
    Code.COLLIDING_PARAMETER,
    Code.PROTECTED_PARAMETER,
    Code.UNKNOWN_VARIABLE,
    Code.ORPHAN_METADATA,
    Code.MISSPELT_METADATA,
    Code.BAD_PROVIDER_VARIABLE,
    Code.CREDENTIAL_MISMATCH,
    Code.MISSPELT_SECTION,
    Code.UNREGISTERED_TOOL,
}
