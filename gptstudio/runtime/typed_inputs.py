"""A call's input by its schema: defaults fill its gaps, and a faulty input is refused."""

from gptstudio.formats.json_text import JsonError
from gptstudio.formats.json_values import dumps, loads
from gptstudio.formats.shapes import Schema, Shape
from gptstudio.language.metadata import metadata_start
from gptstudio.language.schema import INPUT_SCHEMA, enforced_schema, written_schema
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.inputs import check_not_malformed, json_object
from gptstudio.runtime.outcome import NotStartedError

_MOST_SAID = 10


def typed_input(tool: LoadedTool, input_: str) -> str:
    """The input with the defaults of the tool's `inputSchema`, if it has one. Raises `NotStartedError`."""
    if INPUT_SCHEMA not in tool.tool.metadata or not tool.tool.parameters:
        return input_
    if (tool.is_chat or tool.input_filters()) and input_.strip() and json_object(input_) is None:
        return input_  # It is a message, or text that a filter is there to make an object of.
    from gptstudio.formats.schema_faults import faults_of_schema
    from gptstudio.formats.validation import SchemaError

    try:
        if faults := faults_of_schema(written_schema(tool.tool)):
            raise SchemaError(faults[0])
        return checked_input(tool.title, enforced_schema(tool.tool), input_)
    except (JsonError, SchemaError) as error:
        offset = metadata_start(tool.file.document, tool.tool, INPUT_SCHEMA) + getattr(error, "offset", 0)
        cause = f"the {INPUT_SCHEMA} of '{tool.title}' cannot be used: {error}"
        raise NotStartedError(str(tool.problem(cause, offset))) from None


def checked_input(title: str, schema: Schema, input_: str) -> str:
    """The input with the schema's defaults. Raises `NotStartedError`, or for a faulty schema `SchemaError`."""
    from gptstudio.formats.validation import faults_in

    check_not_malformed(input_)
    try:
        given = loads(input_.strip() or "{}")
    except ValueError:
        given = input_
    filled = Shape(schema).with_defaults(given)
    if faults := faults_in(schema, filled):
        more = f"; and {len(faults) - _MOST_SAID} more" if len(faults) > _MOST_SAID else ""
        raise NotStartedError(f"'{title}' cannot take this input: {'; '.join(map(str, faults[:_MOST_SAID]))}{more}")
    return input_ if filled == given else dumps(filled)
