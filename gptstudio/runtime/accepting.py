"""Accepting an input: the one place where a caller's arguments are matched, converted, completed and validated."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

from gptstudio.formats.json_text import JsonError
from gptstudio.formats.json_values import ValueFault, as_text, dumps, is_number, is_same
from gptstudio.formats.shapes import OfferedAsText, Schema, SchemaError, Shape
from gptstudio.formats.spelling import closest_match
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Tool
from gptstudio.language.metadata import metadata_start
from gptstudio.language.schema import INPUT_SCHEMA, enforced_schema, input_schema, parameter_schema, written_schema
from gptstudio.language.variables import spellings
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.inputs import arguments_of, check_no_repeats, check_not_malformed, json_object, typed_arguments
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.request import RunRequest

_MOST_SAID = 10
_WAIVER = ". If the schema is wrong, --no-validate sends it anyway"


class Others(Enum):
    """What becomes of the members that a schema does not name."""

    KEPT = auto()
    REFUSED = auto()
    IGNORED = auto()
    """For an input that a tool passes on, and still has in full itself."""


class Rules(NamedTuple):
    schema: Schema
    others: Others = Others.REFUSED
    is_external: bool = False
    """Whether an API, a server or a built-in gets the input. It has its own defaults, and takes 7 and "7" alike."""
    validates: bool = False
    may_be_waived: bool = False

    @classmethod
    def of(cls, tool: Tool, *, validates: bool = True) -> "Rules | None":
        """The rules for a tool with types. The schema of an API or a server may be wrong, so it can be waived."""
        if not tool.schema:
            is_typed = INPUT_SCHEMA in tool.metadata and tool.parameters
            return cls(enforced_schema(tool), Others.KEPT, validates=True) if is_typed else None
        may_be_waived = tool.body.kind is not BodyKind.BUILTIN
        if may_be_waived and not validates:
            return cls(_as_written(tool.schema()), Others.KEPT, is_external=True)
        return cls(_as_written(tool.schema()), is_external=True, validates=True, may_be_waived=may_be_waived)


class InputError(NotStartedError):
    def __init__(self, message: str, faults: list[ValueFault]) -> None:
        super().__init__(message)
        self.faults = faults


def accept(title: str, rules: Rules, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as the tool is to get them. Raises `InputError`, or for a faulty schema `SchemaError`."""
    shape = Shape(rules.schema)
    given = _matched(title, shape, rules, arguments)
    if rules.is_external:
        given = {name: _converted(shape.member(name), value) for name, value in given.items()}
    if rules.is_external or rules.validates:
        given = shape.with_defaults(given, only_required=rules.is_external)
    if rules.validates and not shape.plainly_allows(given):
        from gptstudio.formats.validation import faults_in

        if faults := faults_in(rules.schema, given):
            more = f"; and {len(faults) - _MOST_SAID} more" if len(faults) > _MOST_SAID else ""
            said = "; ".join(map(str, faults[:_MOST_SAID])) + more + (_WAIVER if rules.may_be_waived else "")
            raise InputError(f"'{title}' cannot take this input: {said}", faults)
    return given


def accepted_input(context: CallContext, tool: LoadedTool, input_: str) -> str:
    """The input of a call, by the rules of its tool. Raises `NotStartedError`."""
    is_passed_on = context.origin.is_passed_on
    if (tool.tool.parameters or tool.tool.schema) and input_.lstrip().startswith("{"):
        check_no_repeats(input_)
    if tool.tool.parameters and not (tool.tool.schema or is_passed_on or tool.tool.body.kind is BodyKind.PROMPT):
        _check_undeclared(context, tool, input_)
    try:
        if not (rules := Rules.of(tool.tool, validates=context.request.validates)):
            return input_
        if not rules.is_external:
            _check_schema(tool.tool)
        if (given := json_object(input_.strip() or "{}")) is None:
            if tool.is_chat or tool.input_filters() or (is_passed_on and not tool.tool.parameters):
                return input_  # It is a message, or text that a filter is there to make an object of.
            check_not_malformed(input_)
            raise NotStartedError(f"'{tool.title}' cannot take this input: the input must be an object in {{braces}}")
        if is_passed_on and rules.is_external:
            rules = rules._replace(others=Others.IGNORED)
            _warn_of_slips(context, tool, given)
        accepted = accept(tool.title, rules, given)
        return input_ if input_.strip() and is_same(accepted, given) else dumps(accepted)
    except (JsonError, SchemaError) as error:
        if tool.tool.schema:
            raise NotStartedError(f"the schema of '{tool.title}' cannot be used: {error}{_WAIVER}") from None
        offset = metadata_start(tool.file.document, tool.tool, INPUT_SCHEMA) + getattr(error, "offset", 0)
        cause = f"the {INPUT_SCHEMA} of '{tool.title}' cannot be used: {error}"
        raise NotStartedError(str(tool.problem(cause, offset))) from None


def accepted_arguments(tool: LoadedTool, request: RunRequest) -> dict[str, Any]:
    """What `--arg`, a form or a saved run gives by name: each must be a parameter, and text stands for its value."""
    if not request.arguments:
        return {}
    check_no_repeats(request.input)  # Adding the arguments to it would hide them.
    rules = Rules(input_schema(tool.tool))
    return typed_arguments(tool.tool, accept(tool.title, rules, request.arguments))


def _check_undeclared(context: CallContext, tool: LoadedTool, input_: str) -> None:
    """A script may read any member in its whole input, but one that is no parameter gets no variable of its name."""
    given = {spellings(name).upper: name for name in arguments_of(input_)}
    declared = {spellings(name).upper for name in context.origin.declared.union(dict(tool.tool.parameters))}
    left_out = {variable.replace("_", "") for variable in declared - given.keys()}
    undeclared = {variable: name for variable, name in given.items() if variable not in declared}
    if slips := [name for variable, name in undeclared.items() if variable.replace("_", "") in left_out]:
        raise _no_such_parameters(tool.title, Shape(parameter_schema(tool.tool)), slips)
    words = set(re.findall(r"\w+", tool.tool.body.text)) if undeclared else set()
    for variable, name in islice(undeclared.items(), _MOST_SAID):
        if variable in words or closest_match(variable.replace("_", ""), left_out):
            context.output.note(f"'{name}' is no parameter of '{tool.title}', so it sets only ARG_{variable}.")


def _warn_of_slips(context: CallContext, tool: LoadedTool, given: Mapping[str, Any]) -> None:
    """A context or a filter takes its part of what is passed on. What nearly fits may have been meant for it."""
    own, passed = ({spellings(name).upper: name for name in names} for names in (dict(tool.tool.parameters), given))
    for variable in islice((each for each in passed if each not in own), _MOST_SAID):
        if near := closest_match(variable, own.keys() - passed.keys()):
            context.output.warn(f"'{tool.title}' does not get '{passed[variable]}'; its parameter is '{own[near]}'.")


def _as_written(schema: Schema) -> Schema:
    """The schema without the types that were made up for forms and models."""
    properties = Shape(schema).properties
    loose = {name: each.written for name, each in properties.items() if isinstance(each, OfferedAsText)}
    return schema | {"properties": properties | loose} if loose else schema


def _check_schema(tool: Tool) -> None:
    from gptstudio.formats.schema_faults import faults_of_schema

    if faults := faults_of_schema(written_schema(tool)):
        raise SchemaError(faults[0])


def _matched(title: str, shape: Shape, rules: Rules, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments under the schema's own names, and without idle nulls."""
    # All spellings of a name set one variable, so a script's schema must see them all.
    own_names = {spellings(name).upper: name for name in shape.names}
    drops_nulls = rules.is_external or rules.others is not Others.KEPT
    matched, unknown = {}, []
    for written, value in arguments.items():
        is_known = shape.allows_name(written)
        is_exact = written in shape.properties or written in shape.names or (is_known and rules.is_external)
        name = written if is_exact else own_names.get(spellings(written).upper, written)
        # Models and clients send null for what they leave out. It stays only where the schema gives it a meaning.
        member = shape.member(name) if value is None and drops_nulls else None
        if member and not (member.is_nullable or (rules.is_external and is_known and member.takes_any_type)):
            continue
        if name in matched:
            fault = ValueFault((name,), "is given twice, in different spellings")
            raise InputError(f"'{title}' cannot take this input: {fault}", [fault])
        if is_known or name != written or rules.others is Others.KEPT:
            matched[name] = value
        else:
            unknown.append(name)
    if unknown and rules.others is Others.REFUSED:
        raise _no_such_parameters(title, shape, unknown)
    return matched


def _no_such_parameters(title: str, shape: Shape, unknown: list[str]) -> InputError:
    """The refusal of members that are no parameters, with what they may have been meant as."""

    def described(name: str) -> str:
        if holder := next((each for each in shape.properties if name in shape.member(each).names), None):
            return f"'{name}' (it belongs inside '{holder}')"
        return f"'{name}' (did you mean '{near}'?)" if (near := closest_match(name, shape.names)) else f"'{name}'"

    known = f"its parameters are: {', '.join(map(str.strip, shape.names))}" if shape.names else "it has none"
    more = f" or {len(unknown) - _MOST_SAID} more" if len(unknown) > _MOST_SAID else ""
    message = f"'{title}' has no parameter {' or '.join(map(described, unknown[:_MOST_SAID]))}{more}; {known}"
    return InputError(message, [ValueFault((name,), "is no parameter of this tool") for name in unknown])


def _converted(shape: Shape, value: Any) -> Any:
    """A text as the value that it stands for, or a number as its text, if only that fits."""
    if shape.fits(value) or not (isinstance(value, str) or is_number(value)):
        return value
    return other if shape.fits(other := shape.converted(as_text(value))) else value
