"""What to run, and how."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Flag, auto
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.config.sandbox import Policy
from gptstudio.formats.json_values import dumps
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.inputs import check_not_malformed, json_object
from gptstudio.runtime.outcome import NotStartedError

# Qt counts a timer's milliseconds in 31 bits.
_LONGEST_TIMEOUT = 2_000_000
ANY_DOCUMENT = ""


def read_timeout(text: str) -> float:
    """The seconds in a text. A bad one raises `ValueError` with what to tell the user."""
    with suppress(ValueError):
        if 0 < (seconds := float(text)) <= _LONGEST_TIMEOUT:
            return seconds
    raise ValueError(f"a time limit is a number of seconds above 0 and up to {_LONGEST_TIMEOUT:,}, not '{text}'")


def read_override(text: str, variables: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The alias and values of `ALIAS:KEY=VALUE[,KEY…]`. Raises a `ValueError` that quotes no value."""
    alias, _, items = text.partition(":")
    pairs = [item.partition("=") for item in items.split(",")]
    if not alias or "=" in alias or not all(key for key, _, _ in pairs):
        raise ValueError("write it as ALIAS:KEY=VALUE or ALIAS:KEY")
    if not all(equals or key in variables for key, equals, _ in pairs):
        raise ValueError(f"a KEY with no value for '{alias}' is not set in the environment")
    return alias, {key: value if equals else variables[key] for key, equals, value in pairs}


class Grant(Flag):
    """What a run may do without asking."""

    NOTHING = 0
    INSTALL = auto()
    """Fetch remote tools, and install or build what tools need."""
    ACTIONS = auto()
    """Make a model's calls that need approval."""
    ALL = INSTALL | ACTIONS

    @classmethod
    def of(cls, *, install: bool, actions: bool = False) -> "Grant":
        return (cls.INSTALL if install else cls.NOTHING) | (cls.ACTIONS if actions else cls.NOTHING)


class RunRequest(NamedTuple):
    tool: ToolRef
    folder: Path
    """The working folder."""
    input: str = ""
    arguments: Mapping[str, Any] = {}
    """Arguments to add to the input. Each must name a parameter, and a text stands for what the schema says."""
    variables: Mapping[str, str] = {}
    secret_variables: frozenset[str] = frozenset()
    """The names of the variables that must not be shown. An argument is secret by the look of its name."""
    workspace: Path | None = None
    daemon_workspace: Path | None = None
    """That of the daemons which the run starts, if it shares them with clients who must not see its own."""
    timeout: float | None = None
    credential_overrides: Mapping[str, Mapping[str, str]] = {}
    unsaved: Mapping[Path, str] = {}
    """Text to read in place of these files."""
    repositories: Mapping[str, Path] = {}
    """Folders to read in place of these repositories."""
    default_model: str = ""
    model: str = ""
    """The model for the run's own tool, whatever its file says, and for the prompts that name none."""
    grants: Grant = Grant.NOTHING
    sandbox: Policy | None = None
    """Asks for the sandbox. The registry's own switch and allowances count as well."""
    client: str = ""
    """The MCP client that has chosen the input, if one has. Its calls need approval as a model's do."""
    keeps_files: bool = False
    """Whether a file that a call saves is the user's to keep, and so must not lie in a temporary workspace."""
    refresh: bool = False
    """Whether to fetch remote references again."""
    wants_api: bool = False
    """Whether the address to fetch must hold an OpenAPI document. That takes no permission, since none of one runs."""
    may_chat: bool = True
    """Whether a chat may go on after its first reply."""
    environment: str = ""
    """The name of the environment that the run is made in, if any."""
    servers: Mapping[str, str] = {}
    """Where operations are sent, by their document's path or address, or for `ANY_DOCUMENT`."""
    checks_replies: bool = False
    """Whether to compare each reply of an API with its document. That takes time, so only for someone who looks."""
    needs_services: bool = True
    """False if the run's model client answers by itself, so that no service or key is looked for."""
    secret_values: frozenset[str] = frozenset()
    """The strings in the input, at any depth, that the tool's schema or their names mark as secret."""
    validates: bool = True
    """False to send an API or a server an input that breaks its schema."""

    def whole_input(self) -> str:
        if not self.arguments:
            return self.input
        given = json_object(self.input or "{}")
        if given is None:
            check_not_malformed(self.input)
            raise NotStartedError("arguments can only be added to an input that is a JSON object")
        return dumps(given | dict(self.arguments))


def are_of_several_clients(requests: Iterable[RunRequest]) -> bool:
    """Whether they come from clients that must not see each other's calls."""
    return len({request.workspace for request in requests if request.daemon_workspace}) > 1
