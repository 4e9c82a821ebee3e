"""The forms in which a service is offered a tool's schema."""

import copy
import json

import pytest
from jsonschema import Draft202012Validator

from gptstudio.agent.schemas import plain_schema, portable_schema
from tests.support.models import Refuses, Says, calls

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
EITHER = {"properties": {"isbn": TEXT, "title": TEXT}, "oneOf": [{"required": ["isbn"]}, {"required": ["title"]}]}
FIND = (
    "Name: find\nParam: isbn: Its number\nParam: title: Its title\n#!sys.echo\nshelf 12",
    f"!metadata:find:inputSchema\n{json.dumps(EITHER)}",
)


def variant(kind, **members):
    return {"type": "object", "properties": {"kind": {"const": kind}, **members}, "required": ["kind", *members]}


def schemas_sent(request):
    tools = (tool.get("function", tool) for tool in request["tools"])
    return [tool.get("parameters") or tool["input_schema"] for tool in tools]


def test_alternatives_at_the_top_are_put_in_words_and_still_enforced(bench, model):
    model.script = [calls(("find", {"isbn": "1", "title": "Emma"}), ("find", {"title": "Emma"})), Says("Done.")]
    run = bench.run("Tools: find\nGo.", *FIND)
    (sent,) = schemas_sent(model.requests[0])
    assert ("oneOf" in sent, sent["description"]) == (False, "Give isbn, or title.")
    assert [result == "shelf 12" for result in model.results()] == [False, True]
    assert "oneOf" in next(iter(run.run.requests.values())).request.offers[0].schema  # As recordings have it.


@pytest.mark.parametrize(
    ("member", "sent"),
    [
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"anyOf": [{"type": ["array", "null"]}]}, {"anyOf": [{"type": ["array", "null"], "items": {}}]}),
        ({"type": "array", "items": [NUMBER]}, {"type": "array", "prefixItems": [NUMBER], "items": {}}),
        ({"items": [NUMBER], "additionalItems": TEXT}, {"prefixItems": [NUMBER], "items": TEXT}),
        ({"items": [NUMBER], "additionalItems": False}, {"prefixItems": [NUMBER], "items": {}, "maxItems": 1}),
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 9, "exclusiveMaximum": False}, {"maximum": 9}),
        ({"type": "string", "required": True}, TEXT),
        ({"default": {"type": "array"}, "properties": {"items": TEXT, "$schema": TEXT}}, None),
    ],
)
def test_a_member_is_offered_as_the_current_draft_with_items_for_its_arrays(member, sent):
    schema = {"$schema": "http://json-schema.org/draft-04/schema#", "type": "object", "properties": {"a": member}}
    before = copy.deepcopy(schema)
    assert portable_schema(schema) == {"type": "object", "properties": {"a": sent or member}}
    assert schema == before


def test_the_members_of_alternatives_become_those_of_one_object():
    assert portable_schema({"anyOf": [variant("circle", radius=NUMBER), variant("label", text=TEXT)]}) == {
        "type": "object",
        "properties": {"kind": {"anyOf": [{"const": "circle"}, {"const": "label"}]}, "radius": NUMBER, "text": TEXT},
        "required": ["kind"],
        "description": "Give radius, or text.",
    }


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"$ref": "#/$defs/a", "$defs": {"a": variant("a", n=NUMBER)}}, {"kind": "a", "n": 1}, {"kind": "a"}),
        ({"allOf": [variant("a"), {"properties": {"n": NUMBER}}]}, {"kind": "a", "n": 1}, {"kind": "a", "n": "1"}),
        (
            {"oneOf": [variant("a", n=NUMBER), variant("b", m={"$ref": "#/oneOf/0/properties/n"})]},
            {"kind": "b", "m": 1},
            {"kind": "b", "m": "1"},
        ),
        (
            {"oneOf": [variant("a"), variant("b", next={"$ref": "#/oneOf/1"}) | {"required": ["kind"]}]},
            {"kind": "b", "next": {"kind": "b"}},
            {"kind": "b", "next": {"kind": "a"}},
        ),
    ],
    ids=["reference", "allOf", "reference into an alternative", "ring"],
)
def test_a_rewritten_top_keeps_what_it_says_of_the_members(schema, good, bad):
    Draft202012Validator.check_schema(sent := portable_schema(schema))
    assert (sent["type"], sent.keys() & {"oneOf", "anyOf", "allOf", "$ref"}) == ("object", set())
    assert [Draft202012Validator(sent).is_valid(value) for value in (good, bad)] == [True, False]


def test_the_plain_form_of_a_recursive_schema_ends():
    tree = {"properties": {"size": {"enum": ["S", "L"]}, "children": {"type": "array", "items": {"$ref": "#"}}}}
    sent = plain_schema(tree)
    assert sent["properties"]["children"]["items"]["properties"]["size"] == {"type": "string", "enum": ["S", "L"]}
    wide = json.dumps(plain_schema({"properties": {f"p{number}": {"$ref": "#"} for number in range(50)}}))
    assert ("$ref" in wide, len(wide) < 200_000) == (False, True)


@pytest.mark.parametrize(
    ("words", "simplified"),
    [
        ("tools.1.custom.input_schema: JSON schema is invalid", [False, True]),
        ("Invalid schema for function 'a': 'pattern' is not permitted", [True, False]),
        ("Unknown name \"pattern\" at 'tools[0].function_declarations[1].parameters'", [False, True]),
        ("JSON schema conversion failed", [True, True]),
    ],
)
@pytest.mark.parametrize("protocol", ["chat"])
def test_a_schema_that_is_still_refused_is_offered_plain_and_still_enforced(bench, model, words, simplified):
    schema = json.dumps({"properties": {"code": {"type": "string", "pattern": "^x"}}})
    tools = (
        f"Name: {name}\nParam: code: 1\n#!sys.echo\nran\n---\n!metadata:{name}:inputSchema\n{schema}" for name in "ab"
    )
    model.script = [Refuses(400, words), calls(("a", {"code": "y"}), ("b", {"code": "y"})), Says("Done.")]
    assert bench.run("Tools: a, b\nGo.", *tools).shown.count("only types and descriptions") == 1
    assert ["pattern" not in json.dumps(schema) for schema in schemas_sent(model.requests[-1])] == simplified
    assert ["must match the pattern" in result for result in model.results()] == [True, True]
