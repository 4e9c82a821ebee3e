"""A built-in is a function whose arguments are a typed class."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar, get_type_hints

from gptstudio.formats.problems import FileError
from gptstudio.formats.shapes import OfferedAsText
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.document import Tool
from gptstudio.language.schema import Schema
from gptstudio.library.sources import typed_tool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError, outcome_of
from gptstudio.runtime.sandbox import on_files

A = TypeVar("A", bound="Arguments")
Values = Mapping[str, Any]

_TYPES = {str: "string", int: "integer", bool: "boolean", Any: "string"}


class _Field(NamedTuple):
    alias: str
    keywords: Schema


def Field(default: Any = None, *, description: str, alias: str = "", min_length: int | None = None) -> Any:  # noqa: N802
    """A parameter, which is required if it has no default. It is spelt as in pydantic, which is slow to import."""
    keywords = {"default": default, "description": description, "minLength": min_length}
    return _Field(alias, {key: value for key, value in keywords.items() if value is not None})


class Arguments:
    """The arguments of a built-in: an attribute for each `Field`, of type `str`, `int`, `bool` or `Any`."""

    def __init__(self, accepted: Values) -> None:
        for attribute, kind, name, keywords in self._fields():
            value = accepted.get(name, keywords.get("default"))
            setattr(self, attribute, int(value) if kind is int else value)  # JSON Schema takes 1.0 for an integer.

    @classmethod
    def schema(cls) -> Schema:
        properties = {
            name: (OfferedAsText if kind is Any else dict)(keywords | {"type": _TYPES[kind]})
            for _, kind, name, keywords in cls._fields()
        }
        required = [name for name, each in properties.items() if "default" not in each]
        return {"properties": properties} | ({"required": required} if required else {}) | {"type": "object"}

    @classmethod
    def _fields(cls) -> Iterator[tuple[str, Any, str, Schema]]:
        for attribute, kind in get_type_hints(cls).items():
            alias, keywords = getattr(cls, attribute)
            yield attribute, kind, alias or attribute, keywords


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
            given = arguments(values)
            try:
                if inspect.iscoroutinefunction(function):
                    return await function(given, context)
                return await on_files(partial(function, given, context))
            except (OSError, FileError) as error:
                raise CallError(outcome_of(error).message) from None
            except ValueError as error:  # The system refuses a name, as for a NUL in it.
                raise CallError(f"{name}: {error}") from None

        return call

    def define(function: Callable[[A, CallContext], Any]) -> Builtin:
        return Builtin(name, description, arguments.schema(), guarded(function), guarded(review), uses_files)

    return define
