from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.formats.schema_faults import faults_of_schema
from gptstudio.language import parameters
from gptstudio.language.parameter_types import TYPES, retyped, type_of_parameter
from gptstudio.language.parser import parse
from gptstudio.language.schema import written_schema

PLAIN = "Name: t\nArgs:  a :  First\n  and more\n# Why\nargs: b: Second\nTools: u\n\n#!sys.echo\nhi\n"
OTHER = "\n---\nName: u\nParam: a: Its own\n\n#!sys.echo\nho\n"
BLOCK = """
---
!metadata:t:inputSchema
{ "x-note" : "\\u00e9",
\t"properties": {
\t\t"a":   { "minimum": 1.50,  "type":"number" },
\t\t"b": {"type": "boolean"}
\t},
\t"required": [ "a" ] }
"""


def changed(text, change, *arguments):
    return apply_edits(text, change(parse(text), 0, *arguments))


@pytest.mark.parametrize(
    ("change", "arguments", "replacements"),
    [
        (parameters.add_parameter, ["c"], {"Second\n": "Second\nargs: c:\n"}),
        (parameters.describe_parameter, ["a", "New\nwords "], {"First\n  and more": "New words"}),
        (parameters.describe_parameter, ["b", ""], {" Second": ""}),
        (parameters.rename_parameter, ["a", "é"], {" a :": " é :", '"a"': '"é"'}),
        (parameters.remove_parameter, ["b"], {"args: b: Second\n": "", ',\n\t\t"b": {"type": "boolean"}': ""}),
        (parameters.set_keywords, ["a", {"type": "integer", "minimum": 2}], {'"number"': '"integer"', "1.50": "2"}),
        (parameters.set_keywords, ["b", {"default": False}], {'"boolean"': '"boolean", "default": false'}),
        (parameters.set_required, ["b", True], {'[ "a" ]': '[ "a", "b" ]'}),
        (parameters.set_required, ["a", False], {',\n\t"required": [ "a" ]': ""}),
        (
            parameters.move_parameter,
            ["b", -1],
            {"\n# Why\nargs: b: Second": "", "Name: t\n": "Name: t\nargs: b: Second\n# Why\n"},
        ),
    ],
)
def test_a_change_touches_nothing_else(change, arguments, replacements):
    expected = PLAIN + BLOCK
    for old, new in replacements.items():
        expected = expected.replace(old, new)
    assert changed(PLAIN + BLOCK + OTHER, change, *arguments) == expected + OTHER


@pytest.mark.parametrize("text", [PLAIN, PLAIN + OTHER])
def test_the_block_comes_with_the_first_type_and_goes_with_the_last(text):
    typed = changed(text, parameters.set_keywords, "b", {"type": "integer"})
    assert '!metadata:t:inputSchema\n{\n  "properties": {\n    "b": {"type": "integer"}\n  }\n}\n' in typed
    assert changed(typed, parameters.set_keywords, "b", {"type": None}) == text


def test_a_tool_whose_name_no_title_can_hold_gets_a_line():
    text = PLAIN.replace("Name: t", "Name: Größe: t")
    typed = changed(
        changed(text, parameters.set_keywords, "b", {"type": "integer"}), parameters.set_required, "b", True
    )
    assert '\nMetadata: inputSchema: {"properties": {"b": {"type": "integer"}}, "required": ["b"]}\n' in typed
    assert changed(typed, parameters.remove_parameter, "b") == text.replace("args: b: Second\n", "")


@pytest.mark.parametrize(
    ("text", "change", "said"),
    [
        (PLAIN, partial(parameters.add_parameter, name="b"), "already a parameter"),
        (PLAIN, partial(parameters.rename_parameter, name="a", new="x:y"), "no colon"),
        (PLAIN + BLOCK.replace(":t:", ":*:"), partial(parameters.set_required, name="b", is_required=True), "shared"),
        (PLAIN + BLOCK.replace("},", "}"), partial(parameters.remove_parameter, name="b"), "cannot be read"),
    ],
)
def test_what_cannot_be_written_is_refused(text, change, said):
    with pytest.raises(EditError, match=said):
        change(parse(text), 0)


@given(st.sampled_from(["", BLOCK]), st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(TYPES)), max_size=4))
def test_any_change_of_types_leaves_a_sound_schema_with_those_types(block, steps):
    text = PLAIN + block + OTHER
    for name, kind in steps:
        before = written_schema(parse(text).tools[0]).get("properties", {}).get(name, {})
        text = changed(text, parameters.set_keywords, name, retyped(before, kind, "One of x, y"))
        schema = written_schema(parse(text).tools[0])
        assert type_of_parameter(schema.get("properties", {}).get(name, {})) is kind
        assert not faults_of_schema(schema)
    assert text.startswith(PLAIN)
    assert text.endswith(OTHER)
