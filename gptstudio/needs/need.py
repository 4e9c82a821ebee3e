"""A need, and the report of all that one tool has."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from gptstudio.formats.problems import Problem
from gptstudio.library.tool_ref import ToolRef


class Kind(StrEnum):
    """The kinds of need, in the order in which they are best seen to."""

    PROGRAM = auto()
    REMOTE = auto()
    PACKAGES = auto()
    CREDENTIAL = auto()
    VARIABLE = auto()
    MODEL = auto()


class Remedy(Enum):
    """Who can meet a need."""

    USER = auto()
    """Only the user can, outside GPT Studio."""
    FETCH = auto()
    PREPARE = auto()
    ASK = auto()
    """The form of a declared credential."""
    PROVIDER_SETTINGS = auto()
    REGISTRY_SETTINGS = auto()
    ENVIRONMENT = auto()
    MODEL_SETTINGS = auto()


class Need(NamedTuple):
    kind: Kind
    name: str
    is_met: bool
    remedy: Remedy
    tool: ToolRef
    """The tool that has the need itself, which may be several references away."""
    advice: str = ""
    """How to meet the need, in words that hold in the window and at a terminal."""
    identity: object = None
    """What tells two needs of one name apart."""

    @property
    def key(self) -> tuple[Kind, str, object]:
        """The same value for one need, whichever tool has it."""
        return self.kind, self.name, self.identity


class Report(NamedTuple):
    tool: ToolRef
    title: str
    needs: list[Need]
    problems: list[Problem]
    """The faults that keep the tool from loading. What lies behind one is not among the needs."""
    is_keyring_closed: bool = False

    @property
    def missing(self) -> list[Need]:
        return [need for need in self.needs if not need.is_met]

    @property
    def is_unsure(self) -> bool:
        """Whether the keyring, which could not be read, may hold some of what is missing."""
        return self.is_keyring_closed and any(need.kind in (Kind.CREDENTIAL, Kind.VARIABLE) for need in self.missing)

    @property
    def is_ready(self) -> bool:
        return not (self.missing or self.problems)
