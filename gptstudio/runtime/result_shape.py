"""The shape that a tool promises for its result, in its `outputSchema`."""

import asyncio
from contextlib import suppress

from gptstudio.formats.json_text import JsonError
from gptstudio.formats.json_values import loads
from gptstudio.formats.shapes import Schema, SchemaError
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.metadata import metadata_start
from gptstudio.language.schema import OUTPUT_SCHEMA, written_schema
from gptstudio.runtime.call import CallContext, Work
from gptstudio.runtime.outcome import CallError, NotStartedError

_MOST_SAID = 10


def promises_a_shape(tool: Tool) -> bool:
    """A chat's replies are for people."""
    return bool(tool.metadata.get(OUTPUT_SCHEMA)) and not tool.has(Directive.CHAT)


async def with_shape_validated(work: Work, context: CallContext) -> None:
    """Do a call's work, and fail unless its result fits. A faulty schema fails it before anything has run."""
    tool = context.tool
    try:
        schema = _validated(tool.tool)
    except (JsonError, SchemaError) as error:
        offset = metadata_start(tool.file.document, tool.tool, OUTPUT_SCHEMA) + getattr(error, "offset", 0)
        cause = f"the {OUTPUT_SCHEMA} of '{tool.title}' cannot be used: {error}"
        raise NotStartedError(str(tool.problem(cause, offset))) from None
    context.output.keeps_result = True
    await work(context)
    await asyncio.to_thread(validate_result, context.output.result, schema)


def served_schema(tool: Tool) -> Schema | None:
    """A faulty schema is left out, since a client would refuse all the tools for it."""
    if promises_a_shape(tool):
        with suppress(JsonError, SchemaError):
            return _validated(tool)
    return None


def validate_result(result: str, schema: Schema) -> None:
    """Raises `CallError` unless it fits the schema."""
    from gptstudio.formats.validation import faults_in

    try:
        value = loads(result)
    except ValueError:
        raise CallError(f"it has an {OUTPUT_SCHEMA}, but its result is not JSON") from None
    try:
        faults = faults_in(schema, value)
    except SchemaError as error:
        raise CallError(f"its {OUTPUT_SCHEMA} cannot be used: {error}") from None
    if faults:
        said = (str(fault) if fault.place else f"it {fault.predicate}" for fault in faults[:_MOST_SAID])
        raise CallError(f"its result breaks its {OUTPUT_SCHEMA}: {'; '.join(said)}")


def _validated(tool: Tool) -> Schema:
    from gptstudio.formats.schema_faults import faults_of_schema

    if faults := faults_of_schema(schema := written_schema(tool, OUTPUT_SCHEMA), is_of_input=False):
        raise SchemaError(faults[0])
    return schema
