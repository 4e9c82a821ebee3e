"""A call's input: text that is usually a JSON object, whose numbers keep their digits."""

import json
import re
from collections.abc import Mapping
from typing import Any

from gptstudio.formats.json_values import (
    NESTING_LIMIT,
    as_text,
    dumps,
    is_same,
    is_too_deep,
    refuse_constant,
    syntax_fault,
)
from gptstudio.formats.shapes import Shape
from gptstudio.language.document import Tool
from gptstudio.language.references import Binding
from gptstudio.language.schema import input_schema, is_typed
from gptstudio.library.linker import bound_parameter
from gptstudio.library.program import Link
from gptstudio.library.resolver import UnresolvedError
from gptstudio.runtime.outcome import NotStartedError

_GAP = r"(?:[\s\ufeff]++|(?://|#).*+|/\*[\s\S]*?\*/)*+"
# A brace and then a key. Text such as "{name} is here" has no key.
_MEANT_AS_AN_OBJECT = rf"""{_GAP}(?P<fence>```\w*+)?{_GAP}\{{{_GAP}(?:["'\u201c\\]|[\w-]++\s*+:)"""


class JsonText(str):
    """A value that is no string, such as a number, as the JSON that it was written in."""


def json_object(text: str) -> dict[str, Any] | None:
    """The JSON object in a text, or None for any other text. Nesting past the limit raises `NotStartedError`."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        value: dict[str, Any] = json.loads(
            text, parse_int=JsonText, parse_float=JsonText, parse_constant=refuse_constant
        )
        if not is_too_deep(value):
            return value
    except ValueError:
        return None
    except RecursionError:
        pass
    raise NotStartedError(f"the input's JSON is nested deeper than the limit of {NESTING_LIMIT}")


def check_not_malformed(text: str) -> None:
    """Refuse an input that is meant as a JSON object and is none. Plain text passes, and so do JSON lines."""
    if "{" not in text or json_object(text) is not None or not (opening := re.match(_MEANT_AS_AN_OBJECT, text)):
        return
    if all(json_object(line) is not None for line in text.split("\n") if line.strip()):
        return
    try:
        json.loads(text, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        cause = slip_in(error)
    except ValueError as error:
        cause = str(error)
    cause = "take away the Markdown fence around it" if opening["fence"] else cause
    raise NotStartedError(f"the input is not valid JSON: {cause}")


def slip_in(error: json.JSONDecodeError) -> str:
    return f"{_slip(error.doc, error)} at line {error.lineno}, column {error.colno}"


def _slip(text: str, error: json.JSONDecodeError) -> str:
    """The usual slips by name. The parser says only what it expected."""
    before, rest = text[: error.pos].rstrip(), text[error.pos :]
    if re.match(r",\s*[]}]", rest) or (before.endswith(",") and rest.startswith(("}", "]"))):
        return "there is a comma after the last item,"
    if rest.startswith(("//", "/*", "#")):
        return "there is a comment"
    return syntax_fault(error)


def arguments_of(text: str) -> dict[str, Any]:
    return json_object(text) or {}


def as_argument(value: Any) -> str:
    """A value as a request holds it: as text that `--arg` could take, but that is still known for what it is."""
    return value if isinstance(value, str) else JsonText(dumps(value))


def input_and_arguments(shape: Shape, values: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """Values as a request holds them: as arguments, but for those that `--arg` would not read back as they are."""
    arguments = {
        name: as_argument(value)
        for name, value in values.items()
        if name in shape.properties and is_same(shape.member(name).converted(as_text(value)), value)
    }
    rest = {name: value for name, value in values.items() if name not in arguments}
    return dumps(rest) if rest or not arguments else "", arguments


def typed_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with each plain text converted to what the tool's schema says that it stands for."""
    shape = Shape(input_schema(tool) if arguments else {})
    texts = {name: value for name, value in arguments.items() if type(value) is str and name in shape.properties}
    return {**arguments, **{name: as_argument(shape.member(name).converted(text)) for name, text in texts.items()}}


def without_idle_nulls(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Models and clients send null for what they leave out. It stays only where the schema gives it a meaning."""
    shape = Shape(input_schema(tool) if None in arguments.values() else {})
    return {name: value for name, value in arguments.items() if value is not None or shape.member(name).is_nullable}


def to_json(value: Any) -> str:
    if isinstance(value, JsonText):
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ",".join([f"{to_json(name)}:{to_json(item)}" for name, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ",".join([to_json(item) for item in value]) + "]"
    return json.dumps(value, ensure_ascii=False)


def to_text(value: Any) -> str:
    """A string as it is; any other value as compact JSON."""
    return str(value) if isinstance(value, str) else to_json(value)


def bound_input(link: Link, caller_input: str, *, is_credential: bool = False) -> str:
    """The input that a reference's `with` gives its target."""
    reference, target = link
    if reference.passes_input:
        return caller_input
    if not reference.bindings or not (target.tool.parameters or is_credential):
        return ""
    arguments = {}
    for binding in reference.bindings:
        try:
            name = bound_parameter(binding, target)
        except UnresolvedError as error:
            # A credential tool takes arguments that it does not declare.
            if binding.parameter is None:
                raise NotStartedError(str(error)) from None
            name = binding.parameter
        arguments[name] = bound_value(binding, caller_input)
    if is_typed(target.tool):
        arguments = without_idle_nulls(target.tool, typed_arguments(target.tool, arguments))
    return to_json(arguments)


def bound_value(binding: Binding, caller_input: str) -> Any:
    if binding.argument is None:
        return binding.value
    return {name.lower(): value for name, value in arguments_of(caller_input).items()}.get(binding.argument.lower())
