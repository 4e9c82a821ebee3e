"""What the user has typed in each tool's form, followed through edits of the file."""

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gptstudio.config.registries import Variable
from gptstudio.formats.json_values import as_text
from gptstudio.formats.shapes import Schema, Shape
from gptstudio.language.document import Tool
from gptstudio.language.schema import input_schema, schema_fault
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.policy import is_secret
from gptstudio.ui.app.selection import CurrentTool
from gptstudio.ui.form.options import Options
from gptstudio.ui.forms.value_field import Unreadable


@dataclass(eq=False)
class FormState:
    values: dict[str, Any] | Unreadable = field(default_factory=dict)
    absent: dict[str, Any] = field(default_factory=dict)
    """The values of parameters that are gone for the moment, as when a line is half typed."""
    schema: Schema = field(default_factory=dict)
    free_input: str = ""
    model: str = ""
    options: Options = field(default_factory=Options)
    parameters: list[str] = field(default_factory=list)
    members: dict[str, "FormState"] = field(default_factory=dict)
    """The forms of a server's tools. Each begins with the options of the block, which is connected with those."""

    def follow(self, tool: Tool) -> None:
        """A new name in an old one's place takes its value, unless that would unmask a secret."""
        before, self.parameters = self.parameters, [parameter.name for parameter in tool.parameters]
        # While its inputSchema is half typed, a tool keeps the fields that it had.
        keeps_schema = self.schema and before == self.parameters and schema_fault(tool)
        old_schema, self.schema = self.schema, self.schema if keeps_schema else input_schema(tool)
        if isinstance(self.values, Unreadable) or (before, old_schema) == (self.parameters, self.schema):
            return
        known, was, now = self.absent | self.values, Shape(old_schema), Shape(self.schema)
        for old, new in zip(before, self.parameters, strict=True) if len(before) == len(self.parameters) else ():
            is_renamed = old not in self.parameters and new not in before
            if is_renamed and old in known and is_secret(new, now.member(new)) >= is_secret(old, was.member(old)):
                known[new] = known[old]
        self._keep(known, {*self.parameters, *(self.values.keys() - before)})

    def _keep(self, values: dict[str, Any], names: Container[str]) -> None:
        """A value that does not fit its parameter is read anew from its text, as `--arg` would read that."""

        def fitted(shape: Shape, value: Any) -> Any:
            return value if value is None or shape.fits(value) else shape.converted(as_text(value))

        shape = Shape(self.schema)
        self.values = {name: fitted(shape.member(name), value) for name, value in values.items() if name in names}
        self.absent = {name: value for name, value in values.items() if name not in names}

    def set_aside_unknown(self) -> None:
        if isinstance(self.values, dict):
            self._keep(self.values, self.parameters)

    @property
    def is_blank(self) -> bool:
        return not (self.values or self.free_input or self.model or any(self.options))

    def take(self, request: RunRequest, default_folder: Path) -> None:
        """Take the values of a request that holds no secret. The secrets that are typed here stay."""
        arguments, shape = {}, Shape(self.schema)
        with suppress(CallError):
            arguments = arguments_of(request.whole_input())
        typed = {} if isinstance(self.values, Unreadable) else self.values
        secrets = {name: value for name, value in typed.items() if is_secret(name, shape.member(name))}
        self._keep(secrets | arguments, {*self.parameters, *arguments})
        self.free_input = "" if self.parameters else request.input
        self.model = request.model
        secret = {each.name: each for each in self.options.variables if each.is_secret}
        variables = {
            name: secret.get(name, Variable(name, "", is_secret=True))
            if name in request.secret_variables
            else Variable(name, value)
            for name, value in request.variables.items()
        }
        self.options = Options(
            "" if request.folder == default_folder else str(request.folder),
            (*variables.values(), *(each for each in secret.values() if each.name not in variables)),
            f"{request.timeout:.10g}" if request.timeout else "",
        )


@dataclass
class _File:
    names: list[str] = field(default_factory=list)
    by_place: dict[int, FormState] = field(default_factory=dict)
    absent: dict[str, FormState] = field(default_factory=dict)

    def follow(self, names: list[str]) -> None:
        """Tools keep their places through a renaming, and their names through anything else."""
        if len(names) != len(self.names) or (names != self.names and sorted(names) == sorted(self.names)):
            self.absent |= {self.names[place]: typed for place, typed in self.by_place.items()}
            self.by_place = {place: self.absent.pop(name) for place, name in enumerate(names) if name in self.absent}
        self.names = names


class FormMemory:
    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}
        self._recalled: dict[tuple[str, str], RunRequest] = {}

    def recall(self, requests: Iterable[RunRequest]) -> None:
        """Take up the last runs of earlier launches. Each fills its tool's form once, if that is blank."""
        self._recalled = {request.tool.key: request for request in requests}

    def of(self, current: CurrentTool) -> FormState:
        path, document, number = current.path, current.document, current.number
        file = self._files.setdefault(path, _File())
        file.follow([tool.name.lower() for tool in document.tools])
        typed = file.by_place.setdefault(number, FormState())
        is_new = bool(current.member and current.member.name not in typed.members)
        if current.member:
            typed = typed.members.setdefault(current.member.name, FormState(options=typed.options))
        typed.follow(current.definition)
        if (last := self._recalled.pop(current.ref.key, None)) and (is_new or typed.is_blank):
            typed.take(last, default_folder(path))
            typed.set_aside_unknown()  # The tool may have lost parameters since.
        return typed

    def move(self, before: Path, after: Path) -> None:
        if before in self._files:
            self._files[after] = self._files.pop(before)


def default_folder(path: Path) -> Path:
    """Where a file's tools run, unless the form says otherwise. A built-in has no file."""
    return path.parent if path.is_absolute() else Path.home()
