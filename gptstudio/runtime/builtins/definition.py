"""A built-in is a function whose arguments are a typed class."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Parameter, Tool
from gptstudio.language.schema import Schema
from gptstudio.runtime.calls import OpenCall
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.user import User


class Surroundings(NamedTuple):
    folder: Path
    variables: Mapping[str, str]
    call: OpenCall
    user: User


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    input_schema: Schema
    function: Callable[[str, Surroundings], Awaitable[str]]
    """From the input, as JSON text, to the result."""

    def as_tool(self) -> Tool:
        """As if a file had declared it."""
        properties = self.input_schema["properties"]
        return Tool(
            values={Directive.NAME: self.name, Directive.DESCRIPTION: self.description},
            parameters=tuple(Parameter(name, field.get("description", "")) for name, field in properties.items()),
            body=Body(BodyKind.BUILTIN, f"#!{self.name}"),
        )


def generate_schema(arguments: type[BaseModel]) -> Schema:
    """The JSON Schema of a class of arguments, without the titles that pydantic makes up."""
    schema = arguments.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return schema


A = TypeVar("A", bound=BaseModel)


def builtin(
    name: str, arguments: type[A], description: str
) -> Callable[[Callable[[A, Surroundings], Awaitable[str] | str]], ToolDefinition]:
    """Make a function a built-in. One that is not a coroutine runs in a thread."""

    def define(function: Callable[[A, Surroundings], Any]) -> ToolDefinition:
        async def run(input_: str, surroundings: Surroundings) -> str:
            given = _validated(name, arguments, input_)
            try:
                if inspect.iscoroutinefunction(function):
                    return str(await function(given, surroundings))
                return str(await asyncio.to_thread(function, given, surroundings))
            except ValueError as error:  # The system refuses a name, as for a NUL in it.
                raise CallError(f"{name}: {error}") from None

        return ToolDefinition(name, description, generate_schema(arguments), run)

    return define


def _validated(name: str, arguments: type[A], input_: str) -> A:
    try:
        return arguments.model_validate_json((input_.strip() if arguments.model_fields else "") or "{}")
    except ValidationError as error:
        faults = [f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors() if fault["loc"]]
        raise NotStartedError(
            f"{name}: {'; '.join(dict.fromkeys(faults)) or 'the input must be a JSON object'}"
        ) from None
