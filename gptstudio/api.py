"""The public Python API. Its types are its own, so that the packages below are free to change."""

import asyncio
import json
import os
import sys
import warnings
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptstudio.agent import LiveModels
from gptstudio.composition import new_engine
from gptstudio.config.config import Config
from gptstudio.config.sandbox import HOST, READ, WRITE, Allowance, Policy
from gptstudio.config.settings import Settings
from gptstudio.formats.json_values import dumps
from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.kinds.builtins import all_builtins, builtin_tools
from gptstudio.language.body import Body
from gptstudio.language.document import Tool
from gptstudio.language.schema import input_schema
from gptstudio.library.files import absolute, file_for
from gptstudio.library.outline import kind_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.sources import typed_tool
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.accepting import Rules, accept
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.engine import Action, call_tool
from gptstudio.runtime.events import Role
from gptstudio.runtime.kind import BodyIcon, Kind
from gptstudio.runtime.outcome import CallError, Outcome
from gptstudio.runtime.output.collector import RESULT_LIMIT, Collector
from gptstudio.runtime.questions.user import Nobody
from gptstudio.runtime.request import Grant, RunRequest
from gptstudio.runtime.sandbox import confined_to

if TYPE_CHECKING:
    from pydantic import BaseModel

ToolError = CallError


@dataclass(frozen=True, kw_only=True)
class ParsedTool:
    name: str
    description: str
    kind: str
    input_schema: dict[str, Any]
    metadata: dict[str, str]
    body: str
    line: int


@dataclass(frozen=True, kw_only=True)
class ParsedFile:
    tools: tuple[ParsedTool, ...]
    problems: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RunResult:
    output: str
    log: str
    exit_code: int
    message: str
    data: bytes = field(default=b"", repr=False, compare=False)


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    input_schema: dict[str, Any]
    function: Callable[[Mapping[str, Any]], Awaitable[str]]
    """The tool's work, from its arguments to its result."""


class _Definitions(Kind):
    """A program's own tools. A built-in among them stays the built-in, so that a model's call of it is approved."""

    bodies = (BodyIcon("function", "built-in", "green"),)

    def __init__(self, definitions: Iterable[ToolDefinition]) -> None:
        self._by_name: dict[str, ToolDefinition] = {}
        for each in definitions:
            if self._by_name.setdefault(each.name.lower(), each) is not each:
                raise ValueError(f"there are two tools named '{each.name}'")

    def named(self, name: str) -> Tool | None:
        if not (own := self._by_name.get(name.lower())):
            return None
        if isinstance(own.function, _BuiltinFunction):
            return builtin_tools()[own.function.name]
        return typed_tool(own.name, own.description, own.input_schema, Body("function"))

    def names(self) -> Collection[str]:
        return [each.name for each in self._by_name.values()]

    async def run(self, context: CallContext) -> None:
        function = self._by_name[context.tool.title.lower()].function
        arguments = json.loads(context.input) if context.arguments() else {}  # With Python's own floats.
        try:
            with confined_to(None):  # It is the program's own code.
                result = await function(arguments)
        except ToolError:
            raise
        except Exception as error:
            raise ToolError(f"{type(error).__name__}: {error}") from error
        if not isinstance(result, str):
            raise ToolError(f"its function must return a str, not {type(result).__name__}")
        context.output.give(result)


def parse_file(path: str | os.PathLike[str]) -> ParsedFile:
    """A file that cannot be read raises `ToolError`. Faults in its text are among the result's `problems`."""
    file = file_for(Path(path)) or Path(path)
    try:
        document = SOURCES.read(file, SOURCES.read_text(file).text)
    except FileError as error:
        raise ToolError(str(error)) from None
    tools = (
        ParsedTool(
            name=tool.name,
            description=tool.description,
            kind=kind_of(tool),
            input_schema=json.loads(dumps(input_schema(tool))),  # A copy, since a document shares its schemas.
            metadata=dict(tool.metadata),
            body=tool.body.text,
            line=document.line_of(tool.start),
        )
        for tool in document.tools
    )
    faults = dict.fromkeys([*document.diagnostics, *filter(None, map(document.fault_in, document.tools))])
    faults |= dict.fromkeys(fault for tool in document.tools if document.is_gpt for fault in SOURCES.errors_in(tool))
    return ParsedFile(tools=tuple(tools), problems=tuple(str(document.problem(file, each)) for each in faults))


def run_tool(
    source: str | os.PathLike[str],
    arguments: Mapping[str, Any] | str = "",
    *,
    name: str | None = None,
    folder: str | os.PathLike[str] = ".",
    timeout: float | None = None,
    yes: bool = False,
    allow_install: bool = False,
    allow_actions: bool = False,
    sandbox: bool = False,
    allow_read: Iterable[str | os.PathLike[str]] = (),
    allow_write: Iterable[str | os.PathLike[str]] = (),
    allow_host: Iterable[str] = (),
    validate: bool = True,
    tools: Iterable[ToolDefinition] = (),
) -> RunResult:
    """Run a tool as `gptstudio run` does. This blocks, so from asyncio call it through `asyncio.to_thread`."""
    input_ = arguments if isinstance(arguments, str) else json.dumps(dict(arguments), ensure_ascii=False)
    grants = Grant.of(install=yes or allow_install, actions=yes or allow_actions)
    tool = ToolRef(os.fspath(source), name)
    request = RunRequest(
        tool, absolute(os.fspath(folder)), input_, timeout=timeout, grants=grants, keeps_files=True, validates=validate
    )
    allowed = {READ: allow_read, WRITE: allow_write, HOST: allow_host}
    if wrong := [kind for kind, targets in allowed.items() if isinstance(targets, str)]:
        raise TypeError(f"allow_{wrong[0]} takes a list, not one text")
    allowances = frozenset(
        Allowance.of(kind, os.fspath(each), request.folder) for kind in allowed for each in allowed[kind]
    )
    request = request._replace(sandbox=Policy(allowances) if sandbox or allowances else None)
    collector = Collector(log_size=RESULT_LIMIT)
    outcome, log = asyncio.run(_run(request, collector, _Definitions(tools)))
    output, data = collector.text, collector.data
    log += "The output is not UTF-8, so only `data` has all of it.\n" if output.encode() != data else ""
    return RunResult(output=output, log=log, exit_code=outcome.exit_code, message=outcome.message, data=data)


def generate_schema(arguments: type["BaseModel"]) -> dict[str, Any]:
    """The JSON Schema of a class of arguments, without the titles that pydantic makes up."""
    schema = arguments.model_json_schema()
    for part in (schema, *schema.get("properties", {}).values()):
        part.pop("title", None)
    return schema


def registry() -> list[ToolDefinition]:
    """Every built-in, in the order of their names."""
    return [
        ToolDefinition(name, builtin.description, builtin.input_schema, _BuiltinFunction(name))
        for name, builtin in all_builtins().items()
    ]


@dataclass(frozen=True)
class _BuiltinFunction:
    name: str

    async def __call__(self, arguments: Mapping[str, Any]) -> str:
        """The arguments and the result pass as Python values, so bytes that are not UTF-8 stay as they are."""
        returned = []

        async def work(context: CallContext) -> None:
            rules = Rules.of(context.tool.tool)
            assert rules
            returned.append(await all_builtins()[self.name].run(accept(self.name, rules, arguments), context))

        async def action(context: CallContext, tool: LoadedTool) -> None:
            await context.call(tool, role=Role.RUN, work=work)

        printed = Collector(keeps=sys.maxsize, limit=None)
        request = RunRequest(ToolRef(self.name), Path.cwd(), variables=os.environ, workspace=Path.cwd())
        outcome, _ = await _run(request, printed, action=action)
        if not outcome.is_success:
            raise ToolError(outcome)
        return printed.data.decode(errors="surrogateescape") + returned[0]


async def _run(
    request: RunRequest, collector: Collector, *kinds: Kind, action: Action = call_tool
) -> tuple[Outcome, str]:
    engine = new_engine(Config(Settings(lambda message: warnings.warn(message, stacklevel=1))), *kinds)
    user = Nobody("pass yes=True to agree, or just allow_{grant}=True")
    run = engine.start(request, user, LiveModels(), listener=collector.hear, sink=collector.add, action=action)
    try:
        return await asyncio.shield(run.finished), collector.log(run.secrets)
    finally:
        await engine.close()
        run.discard()
