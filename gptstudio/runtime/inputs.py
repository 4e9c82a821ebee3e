"""A call's input: text that is usually a JSON object, whose numbers keep their digits."""

import re
from collections.abc import Mapping
from typing import Any

from gptstudio.formats.json_values import (
    NESTING_LIMIT,
    NestingError,
    as_text,
    dumps,
    is_container,
    is_same,
    loads,
    repeated_name,
)
from gptstudio.formats.shapes import Shape
from gptstudio.language.document import Tool
from gptstudio.language.references import Binding
from gptstudio.language.schema import input_schema, is_typed
from gptstudio.library.linker import bound_parameter
from gptstudio.library.program import Link
from gptstudio.library.resolver import UnresolvedError
from gptstudio.runtime.outcome import NotStartedError

_GAP = r"(?>(?:[\s\ufeff]++|(?://|#).*+|/\*[\s\S]*?\*/)*)"
# A brace and then a key. Text such as "{name} is here" has no key.
_MEANT_AS_AN_OBJECT = rf"""{_GAP}(?P<fence>```\w*+)?{_GAP}\{{{_GAP}(?:["'\u201c\\]|[\w-]++\s*+:)"""


def json_object(text: str) -> dict[str, Any] | None:
    """The JSON object in a text, or None for any other text. Nesting past the limit raises `NotStartedError`."""
    try:
        return loads(text) if text.lstrip().startswith("{") else None
    except NestingError:
        raise NotStartedError(f"the input's JSON is nested deeper than the limit of {NESTING_LIMIT}") from None
    except ValueError:
        return None


def check_not_malformed(text: str) -> None:
    """Refuse an input that is meant as a JSON object and is none. Plain text passes, and so do JSON lines."""
    if "{" not in text or json_object(text) is not None or not (opening := re.match(_MEANT_AS_AN_OBJECT, text)):
        return
    if all(json_object(line) is not None for line in text.split("\n") if line.strip()):
        return
    try:
        loads(text)
    except ValueError as error:
        cause = "take away the Markdown fence around it" if opening["fence"] else error
        raise NotStartedError(f"the input is not valid JSON: {cause}") from None


def check_no_repeats(text: str, what: str = "the input") -> None:
    """Readers of JSON differ on which of a name's two values counts, and either way one is lost."""
    if text.count(":") > 1 and (name := repeated_name(text)) is not None:
        raise NotStartedError(f"{what} gives '{name}' twice, with different values; keep one of them")


def arguments_of(text: str) -> dict[str, Any]:
    return json_object(text) or {}


def input_and_arguments(shape: Shape, values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Values as a request holds them: as arguments, but for those that `--arg` would not read back as they are."""

    def reads_back(member: Shape, value: Any) -> bool:
        return (value is not None or member.is_nullable) and is_same(member.converted(as_text(value)), value)

    named = {name: value for name, value in values.items() if name in shape.properties}
    arguments = {name: value for name, value in named.items() if reads_back(shape.member(name), value)}
    rest = {name: value for name, value in values.items() if name not in arguments}
    return dumps(rest) if rest or not arguments else "", arguments


def typed_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with each text converted to what the tool's schema says that it stands for."""
    shape = Shape(input_schema(tool) if arguments else {})
    texts = {name: value for name, value in arguments.items() if isinstance(value, str) and shape.allows_name(name)}
    typed = {name: shape.member(name).converted(text) for name, text in texts.items()}
    for name in (name for name, value in typed.items() if is_container(value)):
        check_no_repeats(texts[name], f"'{name}'")
    return {**arguments, **typed}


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
        arguments = typed_arguments(target.tool, {name: each for name, each in arguments.items() if each is not None})
    return dumps(arguments)


def bound_names(link: Link, bound: str) -> list[str]:
    """The members of a `bound_input` that the reference itself names. Those that `with *` passes on are not."""
    return [] if link.reference.passes_input else list(arguments_of(bound))


def bound_value(binding: Binding, caller_input: str) -> Any:
    if binding.argument is None:
        return binding.value
    return {name.lower(): value for name, value in arguments_of(caller_input).items()}.get(binding.argument.lower())
