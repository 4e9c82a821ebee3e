"""A built-in is a function whose arguments are a typed class."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gptstudio.formats.problems import FileError
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.document import Tool
from gptstudio.language.schema import Schema
from gptstudio.library.sources import typed_tool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError, NotStartedError, outcome_of

A = TypeVar("A", bound=BaseModel)
Values = Mapping[str, Any]


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Builtin:
    name: str
    description: str
    input_schema: Schema
    run: Callable[[Values, CallContext], Awaitable[str]]
    review: Callable[[Values, CallContext], Awaitable[str | None]]
    """What the user must see and approve before a model may make this call, if anything."""
    uses_files: bool

    def as_tool(self) -> Tool:
        """The built-in as if a file had declared it."""
        body = Body(BodyKind.BUILTIN, f"#!{self.name}")
        return typed_tool(self.name, self.description, self.input_schema, body)._replace(uses_files=self.uses_files)


def generate_schema(arguments: type[BaseModel]) -> Schema:
    """The JSON Schema of a class of arguments, without the titles that pydantic makes up."""
    schema = arguments.model_json_schema()
    for part in (schema, *schema.get("properties", {}).values()):
        part.pop("title", None)
    return schema


def builtin(
    name: str,
    arguments: type[A],
    description: str,
    *,
    review: Callable[[A, CallContext], str | None] = lambda _given, _context: None,
    uses_files: bool = False,
) -> Callable[[Callable[[A, CallContext], Awaitable[str] | str]], Builtin]:
    """Make a function a built-in. One that is not a coroutine runs in a thread."""

    def guarded(function: Callable[[A, CallContext], Any]) -> Callable[[Values, CallContext], Awaitable[Any]]:
        async def call(values: Values, context: CallContext) -> Any:
            given = _validated(name, arguments, values)
            try:
                if inspect.iscoroutinefunction(function):
                    return await function(given, context)
                return await asyncio.to_thread(function, given, context)
            except (OSError, FileError) as error:
                raise CallError(outcome_of(error).message) from None
            except ValueError as error:  # The system refuses a name, as for a NUL in it.
                raise CallError(f"{name}: {error}") from None

        return call

    def define(function: Callable[[A, CallContext], Any]) -> Builtin:
        return Builtin(name, description, generate_schema(arguments), guarded(function), guarded(review), uses_files)

    return define


def _validated(name: str, arguments: type[A], values: Values) -> A:
    try:
        return arguments.model_validate({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        faults = (f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors())
        raise NotStartedError(f"{name}: {'; '.join(dict.fromkeys(faults))}") from None
