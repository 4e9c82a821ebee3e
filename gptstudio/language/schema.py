"""A tool's parameters as JSON Schema, and what their names suggest about their values."""

import re
from contextlib import suppress

from gptstudio.formats.json_text import JsonError, read_data
from gptstudio.formats.shapes import Schema as Schema
from gptstudio.formats.shapes import Shape
from gptstudio.language.document import Tool
from gptstudio.secrets.policy import words_of

INPUT_SCHEMA = "inputSchema"
OUTPUT_SCHEMA = "outputSchema"
REQUEST_BODY = "requestBodyContent"
"""The argument that holds the body of an operation's request."""

_FOLDER = r"\b((work|out|sub)?dir|directory|folder|cwd)( ?(name|path))?$"
_FILE = r"(\b(in|out|log|db|data|config|input|output)?file( ?(name|path))?|\bpath|\bdatabase|\bdb)$"


def input_schema(tool: Tool) -> Schema:
    """What a caller is told of a tool's input. An `inputSchema` that cannot be read counts for nothing here."""
    if tool.schema:
        return tool.schema()
    if INPUT_SCHEMA in tool.metadata:
        with suppress(JsonError):
            return _refined(tool, {"type": "string"})
    return parameter_schema(tool)


def is_typed(tool: Tool) -> bool:
    return bool(tool.schema) or INPUT_SCHEMA in tool.metadata


def enforced_schema(tool: Tool) -> Schema:
    """What the input of a tool with an `inputSchema` must fit. A parameter that it leaves out may be anything."""
    return _refined(tool, {})


def written_schema(tool: Tool, key: str = INPUT_SCHEMA) -> Schema:
    """The tool's `inputSchema` or `outputSchema` itself. The offset of a `JsonError` counts from its start."""
    if not isinstance(schema := read_data(tool.metadata.get(key) or "{}"), dict):
        raise JsonError("it must be a JSON object", 0)
    return schema


def schema_fault(tool: Tool) -> JsonError | None:
    """Why the tool's `inputSchema` cannot be read, if that is so."""
    try:
        written_schema(tool)
    except JsonError as error:
        return error
    return None


def _refined(tool: Tool, untyped: Schema) -> Schema:
    """The `Param:` lines say which parameters there are, and the `inputSchema` what they take."""
    written = written_schema(tool)
    whole, properties = Shape(written), {}
    for name, description in tool.parameters:
        own = whole.properties.get(name, whole.properties.get(name.strip(), {}))
        if isinstance(own := {} if own is True else own, dict):
            if untyped and "type" not in own and _is_plain_text(name, own, whole):
                own = untyped | own
            own = own | {"description": description} if description else own
        properties[name] = own
    schema = {"type": "object"} | written | {"type": "object", "properties": properties}
    if isinstance(required := written.get("required"), list):
        schema["required"] = [name for name in properties if name in required or name.strip() in required]
    return schema


def _is_plain_text(name: str, own: Schema, whole: Shape) -> bool:
    """Whether nothing in the schema suggests that a parameter takes anything but a string."""
    shape = Shape(own, whole.root)
    says_no_type = not (shape.type or shape.variants or shape.choices or "$ref" in own)
    is_text = shape.type == "string" or (says_no_type and isinstance(own.get("default", ""), str))
    return is_text and not (shape.is_nullable or any(name in variant.properties for variant in whole.variants))


def parameter_schema(tool: Tool) -> Schema:
    """The `Param:` lines alone, as gptscript reads them."""
    properties = {
        name: {"type": "string"} | ({"description": description} if description else {})
        for name, description in tool.parameters
    }
    return {"type": "object", "properties": properties}


def names_a_folder(name: str) -> bool:
    return bool(re.search(_FOLDER, words_of(name)))


def names_a_path(name: str) -> bool:
    return names_a_folder(name) or bool(re.search(_FILE, words_of(name)))
