"""A tool's `inputSchema` and `outputSchema`, held against the rules of JSON Schema and its `Param:` lines."""

from collections.abc import Iterator
from contextlib import suppress

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import tool_check
from gptstudio.checks.findings import Code, Finding, error, warning
from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.json_text import JsonError, JsonValue, read_json
from gptstudio.formats.json_values import ValueFault, dumps
from gptstudio.formats.shapes import Shape
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.document import Tool
from gptstudio.language.metadata import source_of
from gptstudio.language.parameters import parameter_line
from gptstudio.language.references import Binding
from gptstudio.language.schema import INPUT_SCHEMA, OUTPUT_SCHEMA, enforced_schema, input_schema, written_schema
from gptstudio.library.linker import bound_parameter
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import UnresolvedError


@tool_check(
    error("bad-input-schema"), warning("bad-default"), warning("misspelt-metadata"), warning("undeclared-property")
)
def faulty_input_schema(
    file: CheckedFile, loaded: LoadedTool, bad_schema: Code, bad_default: Code, misspelt: Code, undeclared: Code
) -> Iterator[Finding]:
    tool = loaded.tool
    if not tool.metadata.get(INPUT_SCHEMA) or not (source := source_of(file.document, tool, INPUT_SCHEMA)):
        return
    try:
        root, schema = read_json(file.text, source.value_span), written_schema(tool)
    except JsonError as failure:
        offset = max(failure.offset, source.value_span.start)
        yield file.finding(bad_schema, file.rest_of_line(offset), f"the {INPUT_SCHEMA} cannot be read: {failure}")
        return
    from gptstudio.formats.schema_faults import faults_of_defaults, faults_of_schema, unknown_keywords

    faults = faults_of_schema(schema)
    for fault in faults:
        yield file.finding(bad_schema, _first_line(file, root.at(fault.place)), f"in the {INPUT_SCHEMA}, {fault}")
    if faults:
        return
    for fault in faults_of_defaults(schema):
        yield file.finding(bad_default, _first_line(file, root.at(fault.place)), f"in the {INPUT_SCHEMA}, {fault}")
    for place, known in unknown_keywords(schema):
        span = root.at(place).name_span(file.text)
        if any(place == (parameter.name.strip(),) for parameter in tool.parameters):
            yield file.finding(misspelt, span, f"'{place[0]}' is a parameter, so it belongs under 'properties'")
        elif near := file.speller.closest_match(str(place[-1]), known):
            message = f"'{place[-1]}' means nothing in a JSON Schema{did_you_mean(near)}"
            yield file.finding(misspelt, span, message, file.respelling(span, near))
    if not source.pattern:  # A block for many tools may have properties that only some of them take.
        yield from _undeclared(file, undeclared, tool, root)


@tool_check(error("bad-argument"))
def faulty_arguments(file: CheckedFile, loaded: LoadedTool, code: Code) -> Iterator[Finding]:
    """A value that is written after `with`, and that its target's `inputSchema` would refuse."""
    for _, (_, reference, *_), targets, _ in file.edges(loaded):
        for target in targets:
            for binding, span in zip(reference.bindings, reference.value_spans, strict=True):
                if fault := _fault_of(binding, target):
                    yield file.finding(code, span, f"'{target.title}' cannot take this: {fault}")


def _fault_of(binding: Binding, target: LoadedTool) -> ValueFault | None:
    if binding.argument is not None or INPUT_SCHEMA not in target.tool.metadata:
        return None
    from gptstudio.formats.shapes import SchemaError
    from gptstudio.formats.validation import faults_in

    with suppress(UnresolvedError, JsonError, SchemaError):  # Each has a finding of its own.
        name, shape = bound_parameter(binding, target), Shape(input_schema(target.tool))
        value = shape.with_defaults({name: shape.member(name).converted(binding.value)})
        return next(
            (each for each in faults_in(enforced_schema(target.tool), value) if each.place[:1] == (name,)), None
        )
    return None


def _undeclared(file: CheckedFile, code: Code, tool: Tool, root: JsonValue) -> Iterator[Finding]:
    declared = [parameter.name.strip() for parameter in tool.parameters]
    properties, required = (part.children if (part := root.member(key)) else () for key in ("properties", "required"))
    typed = {str(each.name): each.name_span(file.text) for each in properties}
    needed = {each.data: Span(each.span.start + 1, each.span.end - 1) for each in required}
    for name, span in (needed | typed).items():
        if name.strip() in declared:
            continue
        near = file.speller.closest_match(name, [each for each in declared if name not in typed or each not in typed])
        message = f"'{name}' is no parameter of this tool, so the {INPUT_SCHEMA} says this in vain{did_you_mean(near)}"
        fix = None
        if near:
            places = (each[name] for each in (typed, needed) if name in each)
            fix = file.fix(f"Change to '{near}'", *(TextEdit(place, dumps(near)[1:-1]) for place in places))
        else:
            with suppress(EditError):
                fix = file.fix(f"Add a Param line for '{name}'", parameter_line(file.text, tool, name))
        yield file.finding(code, span, message, fix)


@tool_check(error("bad-output-schema"))
def faulty_output_schema(file: CheckedFile, loaded: LoadedTool, code: Code) -> Iterator[Finding]:
    tool = loaded.tool
    if not tool.metadata.get(OUTPUT_SCHEMA) or not (source := source_of(file.document, tool, OUTPUT_SCHEMA)):
        return
    from gptstudio.formats.schema_faults import faults_of_schema

    try:
        root, schema = read_json(file.text, source.value_span), written_schema(tool, OUTPUT_SCHEMA)
    except JsonError as failure:
        offset = max(failure.offset, source.value_span.start)
        yield file.finding(code, file.rest_of_line(offset), f"the {OUTPUT_SCHEMA} cannot be read: {failure}")
        return
    for fault in faults_of_schema(schema, is_of_input=False):
        yield file.finding(code, _first_line(file, root.at(fault.place)), f"in the {OUTPUT_SCHEMA}, {fault}")


def _first_line(file: CheckedFile, value: JsonValue) -> Span:
    return Span(value.span.start, min(value.span.end, file.rest_of_line(value.span.start).end))
