"""The variables that a tool's process gets."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.credential import CREDENTIAL_EXPIRATION, EXISTING_CREDENTIAL, Credential
from gptstudio.formats.json_values import as_text
from gptstudio.language.directives import Directive
from gptstudio.language.variables import is_protected, is_variable_name, spellings
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import fetched_from
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.secrets.policy import Secrecy, secrecy

# For `NAME=value` with its closing NUL. Linux and Windows limit each variable; macOS limits their sum.
VARIABLE_LIMIT = 32_767 if sys.platform == "win32" else 128 * 2**10
IN_SANDBOX = "GPTSTUDIO_SANDBOX"
_VARIABLE_OVERHEAD = 10  # A pointer, "=" and NUL.


class Origin(NamedTuple):
    """Where a call's input comes from. That decides which variables its members may set."""

    declared: frozenset[str] = frozenset()
    """The members that an author has named: as parameters, here or in a caller that passed them on, or by `with`."""
    is_users: bool = False
    """Whether it is the user's own input to a tool with no parameters, whose members nothing else could declare."""
    is_passed_on: bool = False
    """Whether a tool has passed it to its filter, its credential or its context."""


_UNKNOWN = Origin()


class Variables(NamedTuple):
    """The variables of a call."""

    inherited: Mapping[str, str]
    given: Mapping[str, str] = {}
    """Saved variables, extra ones and credentials. A parameter that is left out does not unset these."""
    credentials: Mapping[str, Credential] = {}
    """What the tool's own `Credential:` lines have given, by alias or else by reference."""
    withheld: Mapping[str, str] = {}
    """The secrets of the shell, in a fetched tool and in all that it calls."""
    fetched_from: str = ""
    """The reference of the fetched tool that they are withheld from."""
    hidden: Mapping[str, str] = {}
    """All the variables of the shell, in a sandbox."""

    @property
    def workspace(self) -> Path:
        return Path(self.all()["GPTSCRIPT_WORKSPACE_DIR"])

    @property
    def workspace_id(self) -> str:
        return self.all()["GPTSCRIPT_WORKSPACE_ID"]

    def in_workspace(self, workspace: Path | None) -> "Variables":
        """With no workspace given, they stay as they are."""
        if not workspace:
            return self
        workspace.mkdir(parents=True, exist_ok=True)
        return self._replace(inherited={**self.inherited, **workspace_variables(workspace)})

    def giving(self, variables: Mapping[str, str]) -> "Variables":
        return self._replace(given={**self.given, **variables})

    def with_credential(self, name: str, credential: Credential) -> "Variables":
        return self.giving(credential.env)._replace(credentials={**self.credentials, name: credential})

    def for_tool(self, tool: LoadedTool) -> "Variables":
        """A fetched tool gets a secret only if the user gives it one."""
        if not (source := fetched_from(tool.file.path)) or source == self.fetched_from:
            return self
        secret = {name: value for name, value in self.inherited.items() if _is_secret_of_the_shell(name, value)}
        inherited = {name: value for name, value in self.inherited.items() if name not in secret}
        return self._replace(inherited=inherited, withheld={**self.withheld, **secret}, fetched_from=source)

    def with_withheld(self) -> dict[str, str]:
        """For our own work, which no tool sees."""
        return {**self.hidden, **self.withheld, **self.all()}

    @property
    def withholding_note(self) -> str:
        """What to tell the user when the fetched tool has failed."""
        if not (names := sorted(self.withheld.keys() - self.given.keys())):
            return ""
        remedy = "give it with --env NAME, as a saved variable or in an environment"
        return (
            f"A fetched tool gets no secret of your shell, so it lacked {', '.join(names)}. If it needs one, {remedy}."
        )

    def all(self) -> dict[str, str]:
        return {**self.inherited, **self.given}

    def for_body(self, tool: LoadedTool, input_: str, context: str = "", origin: Origin = _UNKNOWN) -> dict[str, str]:
        # Output is read as UTF-8, and on Windows Python would write it in the system's code page.
        variables = ({"PYTHONUTF8": "1"} if sys.platform == "win32" else {}) | self.all()
        arguments = {
            name: as_text(value)
            for name, value in arguments_of(input_).items()
            if value is not None or not origin.is_passed_on  # `with` gives null for what the caller has left out.
        }
        if tool.tool.has(Directive.STDIN):
            arguments = _those_that_fit(
                arguments, tool, variables | {"GPTSCRIPT_INPUT": input_, "GPTSCRIPT_CONTEXT": context}
            )
        for parameter in tool.tool.parameters:
            if parameter.name not in arguments:
                for name in map(_native, spellings(parameter.name)):
                    if not (is_protected(name) or name in self.given):
                        variables.pop(name, None)
        declared, given = {spellings(name).upper for name in origin.declared}, set(map(_native, self.given))
        # Of two members with one variable, that which is spelt as it was declared comes last, and wins.
        for argument in sorted(arguments, key=origin.declared.__contains__):
            upper, prefixed, as_written = map(_native, spellings(argument))
            names = [upper, prefixed] if as_written in variables else [upper, prefixed, as_written]
            if upper not in declared:  # A name such as BASH_ENV would let whoever wrote the input run a command.
                names = [name for name in (names if origin.is_users else [prefixed]) if name not in given]
            variables |= {
                name: arguments[argument] for name in names if is_variable_name(name) and not is_protected(name)
            }
        return variables | {
            "GPTSCRIPT_INPUT": input_,
            "GPTSCRIPT_CONTEXT": context,
            "GPTSCRIPT_TOOL_DIR": str(tool.folder),
            "PYTHONUNBUFFERED": "1",
        }


def workspace_variables(workspace: Path | str) -> dict[str, str]:
    return {"GPTSCRIPT_WORKSPACE_DIR": str(workspace), "GPTSCRIPT_WORKSPACE_ID": f"directory://{workspace}"}


def inherited_variables() -> dict[str, str]:
    """Our own variables, without what a run that started us had to say about its own credentials."""
    stale = (EXISTING_CREDENTIAL, CREDENTIAL_EXPIRATION)
    return {name: value for name, value in os.environ.items() if name not in stale}


def _is_secret_of_the_shell(name: str, value: str) -> bool:
    """What is in doubt counts too, unless it is a path or a list of them."""
    if os.environ.get(name) != value or name.startswith(("GIT_CONFIG_KEY_", "GPTSCRIPT_WORKSPACE")):
        return False
    level = secrecy(name, value)
    is_path = name.endswith("PATH") or re.match(r"/[\w.-]+/|[A-Za-z]:\\", value)
    return level is Secrecy.SECRET or (level is Secrecy.IN_DOUBT and not is_path)


def fitted(variables: Mapping[str, str], tool: LoadedTool) -> dict[str, str]:
    """The variables in a form that the platform accepts."""
    result = {}
    for name, value in variables.items():
        try:
            result[name] = _fit(name, value)
        except ValueError as error:
            if not tool.tool.has(Directive.STDIN):
                hint = "With 'Stdin: true' a tool reads its input from standard input instead."
                raise NotStartedError(f"the value of {name} {error}. {hint}") from None
    return result


def to_bytes(text: str) -> bytes:
    """The text as UTF-8, with the bytes of a command line that were not UTF-8 given back as they came."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def sendable(text: str) -> str:
    """The text made fit for JSON, which cannot hold the bytes of a command line or a file's name that are not UTF-8."""
    return to_bytes(text).decode(errors="replace")


def _those_that_fit(arguments: dict[str, str], tool: LoadedTool, others: Mapping[str, str]) -> dict[str, str]:
    """The arguments for whose variables the platform has room beside the others, those of parameters first."""
    if sys.platform == "win32":
        return arguments

    def size(name: str, value: str) -> int:
        return min(len(to_bytes(name + value)), VARIABLE_LIMIT) + _VARIABLE_OVERHEAD

    # An eighth is left for the command lines of the tool's own programs.
    room = os.sysconf("SC_ARG_MAX") * 7 // 8 - sum(map(size, others, others.values()))
    declared = {parameter.name for parameter in tool.tool.parameters}
    kept = set()
    for name in sorted(arguments, key=lambda name: name not in declared):
        if (needed := sum(size(spelling, arguments[name]) for spelling in set(spellings(name)))) <= room:
            room -= needed
            kept.add(name)
    return {name: value for name, value in arguments.items() if name in kept}


def _fit(name: str, value: str) -> str:
    if "\0" in value:
        raise ValueError("holds a NUL character, which no environment variable can")
    if value.isascii() and name.isascii() and len(name) + len(value) + 2 <= VARIABLE_LIMIT:
        return value
    data = to_bytes(value)
    room = VARIABLE_LIMIT - len(to_bytes(name)) - 2
    if len(data) <= room:
        return os.fsdecode(data)
    import base64

    envelope = f'{{"_gz":"{base64.b64encode(_gzipped(data, room)).decode()}"}}'
    if len(envelope) > room:
        raise ValueError(f"is too long for an environment variable, even compressed ({len(data):,} bytes)")
    return envelope


def _gzipped(data: bytes, room: int) -> bytes:
    """Compressing stops once that room is passed, since a large value would take seconds."""
    import zlib

    packer, packed = zlib.compressobj(9, wbits=16 + zlib.MAX_WBITS), b""
    for start in range(0, len(data), room):
        if len(packed := packed + packer.compress(data[start : start + room])) > room:
            break
    return packed + packer.flush()


def _native(name: str) -> str:
    return name.upper() if sys.platform == "win32" else name
