"""What a tool must have before it can run. The code that would run it says so, and runs nothing for that."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.config import Config
from gptstudio.language.variables import spellings
from gptstudio.library import files
from gptstudio.library.environments import Environment
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.processes.interpreter import installed_program, needs_git_for_windows
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.variables import Variables

_MAKERS = {
    "git": "Git from git-scm.com",
    "uvx": "uv from astral.sh",
    "go": "Go from go.dev",
    **dict.fromkeys(("node", "npm", "npx"), "Node.js from nodejs.org"),
    **dict.fromkeys(("python", "python3"), "Python from python.org"),
}


class Setup(NamedTuple):
    """All that a call looks things up in. Code that takes this serves both a run and the search for its needs."""

    request: RunRequest
    config: Config
    environment: Environment
    credentials: CredentialStore
    variables: Variables
    registry_of: Callable[[Path], Path] = files.registry_of
    """A search for needs caches this, since it asks for each of a document's thousands of operations."""

    @classmethod
    def of(cls, context: CallContext, variables: Variables) -> "Setup":
        run = context.run
        return cls(context.request, run.services.config, run.environment, run.credentials, variables)


class NeedKind(StrEnum):
    """The kinds of need, in the order in which they are best seen to."""

    PROGRAM = auto()
    REMOTE = auto()
    PACKAGES = auto()
    SERVER = auto()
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
    PROVIDER_SETTINGS = auto()
    REGISTRY_SETTINGS = auto()
    ENVIRONMENT = auto()
    MODEL_SETTINGS = auto()


class Need(NamedTuple):
    kind: NeedKind
    name: str
    is_met: bool
    remedy: Remedy
    tool: ToolRef
    """The tool that has the need itself, which may be several references away."""
    advice: str = ""
    """How to meet the need, in words that hold in the window and at a terminal."""
    identity: object = None
    """What tells two needs of one name apart."""
    fix: Callable[[CallContext, LoadedTool], Awaitable[object]] | None = None
    """Meets the need in a run, given the tool that has it, which it does not run."""
    may_be_in_credential: bool = False
    """Whether any `Credential:` of the run could meet it, which is not known before that has run."""

    @property
    def key(self) -> tuple[NeedKind, str, object]:
        """The same value for one need, whichever tool has it."""
        return self.kind, self.name, self.identity


def program_need(tool: LoadedTool, name: str, variables: Mapping[str, str], folder: Path) -> Need:
    if needs_git_for_windows(name):
        advice = "Install Git for Windows, which brings this shell."
    elif "/" in name:
        advice = "No program that can be started is at that path. Put one there, or change the tool's #! line."
    else:
        advice = f"Install {_MAKERS.get(name, name)}, and see that its folder is on PATH."
    return Need(NeedKind.PROGRAM, name, bool(installed_program(name, variables, folder)), Remedy.USER, tool.ref, advice)


def variable_needs(tool: LoadedTool, names: list[str], variables: Mapping[str, str]) -> Iterator[Need]:
    """What a credential will set is not known before it runs, so a tool that has one is taken to get them all."""
    for name in names:
        if not (name.startswith("GPTSCRIPT_") or is_argument(tool, name) or tool.credentials()):
            advice = "Set it in the environment, or among the registry's saved variables."
            yield Need(NeedKind.VARIABLE, name, bool(variables.get(name)), Remedy.REGISTRY_SETTINGS, tool.ref, advice)


def is_argument(tool: LoadedTool, variable: str) -> bool:
    return any(variable in spellings(parameter.name) for parameter in tool.tool.parameters)
