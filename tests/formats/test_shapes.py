from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.formats.json_values import dumps, loads
from gptstudio.formats.shapes import SchemaError, Shape
from gptstudio.formats.validation import faults_in
from gptstudio.language.choices import choices_in
from tests.support.schemas import ODD_SCHEMAS, PETS, VALUES


def test_references_and_parts_are_seen_through():
    pet = Shape(PETS).member("pet")
    assert [variant.title for variant in pet.variants] == ["cat", "dog"]
    dog = pet.variants[pet.variant_for({"kind": "dog"})]
    assert (set(dog.properties), dog.required) == ({"name", "kind", "friend"}, {"name", "kind"})
    assert dog.member("friend").is_nullable
    assert dog.member("friend").member("friend").member("name").type == "string"


@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["integer", "null"]},
        {"type": "integer", "nullable": True},
        {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        {"enum": [1, None]},
    ],
)
def test_each_way_of_allowing_null(schema):
    assert (Shape(schema).type, Shape(schema).is_nullable, faults_in(schema, None)) == ("integer", True, [])


@pytest.mark.parametrize(
    ("schema", "text", "written"),
    [
        ({"type": "integer"}, "007", "7"),
        ({"type": "integer"}, "three", '"three"'),
        ({"type": "number"}, "1.10", "1.10"),
        ({"type": "number"}, "-.5", "-0.5"),
        ({"type": "number"}, "NaN", '"NaN"'),
        ({"type": "boolean"}, "True", "true"),
        ({"type": "string"}, "3", '"3"'),
        ({"type": ["integer", "string"]}, "3", '"3"'),
        ({"anyOf": [{"enum": ["all"]}, {"type": "integer"}]}, "3", "3"),
        ({"enum": ["1", 2]}, "1", '"1"'),
        ({"enum": ["1", 2]}, "2", "2"),
        ({"type": "array"}, '["a", 1]', '["a",1]'),
        ({}, '{"a": null}', '{"a":null}'),
        ({}, "words", '"words"'),
    ],
)
def test_a_text_becomes_the_value_that_it_stands_for(schema, text, written):
    assert dumps(Shape(schema).converted(text)) == written


def test_defaults_fill_only_the_objects_that_are_there():
    inner = {"properties": {"n": {"default": 1}}}
    shape = Shape({"properties": {"a": inner, "b": inner, "c": {"items": inner}, "d": {"default": 2}}})
    assert shape.with_defaults({"a": {}, "c": [{"n": 0}, {}]}) == {"a": {"n": 1}, "c": [{"n": 0}, {"n": 1}], "d": 2}


@pytest.mark.parametrize(
    ("schema", "value", "said"),
    [
        (PETS, {"pet": {"kind": "dog"}}, "'pet.name' is required"),
        (PETS, {"pet": {"kind": "cat", "name": "a", "lives": 10}}, "'pet.lives' must be at most 9"),
        ({"items": {"type": ["integer", "null"]}}, [1, "x"], "'[1]' must be a whole number or null"),
        ({"anyOf": [{"type": "boolean"}, {"type": "string"}]}, 1, "the input must be true or false or text"),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "c", "the input must be one of: a, b"),
        ({"properties": {"size": {}}, "additionalProperties": False}, {"sise": 1}, "did you mean 'size'?"),
        ({"format": "date"}, "2030-02-30", "must be a date such as"),
        ({"format": "date-time"}, "2030-02-03T10:00:00", "must be a date and time such as"),
        ({"pattern": r"^\p{L}+$"}, "é1", "must match the pattern"),
        ({"multipleOf": 0.01}, 19.995, "must be a multiple of 0.01"),
        ({"minLength": 1}, "", "must have at least 1 character"),
    ],
)
def test_a_fault_is_put_in_plain_words(schema, value, said):
    (fault,) = faults_in(schema, value)
    assert said in str(fault)


def test_a_price_is_a_multiple_of_a_cent():
    assert faults_in({"multipleOf": 0.01}, loads("19.99")) == []


def test_a_reference_is_never_fetched(server):
    server.pages["/schema.json"] = "{}"
    with pytest.raises(SchemaError, match="leads nowhere"):
        faults_in({"$ref": f"{server.url}/schema.json"}, 1)
    assert not server.received


def test_a_schema_that_would_never_finish_is_given_up(monkeypatch):
    monkeypatch.setattr("gptstudio.formats.validation._MOST_REFERENCES", 500)
    monkeypatch.setattr("gptstudio.formats.validation._PATTERN_SECONDS", 0.05)
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {}}
    for schema, said in (
        ({"$defs": doubling, "$ref": "#/$defs/d0"}, "limit of 500"),
        ({"$ref": "#"}, "circle|limit"),
        ({"pattern": r"^(a|a)*\1$"}, "patterns took longer"),
    ):
        assert not Shape(schema).variants
        with pytest.raises(SchemaError, match=said):
            faults_in(schema, "a" * 60 + "!")


@given(ODD_SCHEMAS, VALUES, st.text(max_size=4))
def test_a_shape_takes_any_schema(schema, value, text):
    shape = Shape(schema)
    for each in (shape, shape.item, *shape.variants, *map(shape.member, shape.properties)):
        assert isinstance(each.title + each.type, str)
        assert loads(dumps(converted := each.converted(text))) == converted
        assert each.fits(value) == each.fits(loads(dumps(value, "  ")))
        assert type(each.with_defaults(value)) is type(value)


@pytest.mark.parametrize(
    ("description", "choices"),
    [
        ("(optional) The finish. One of [matt, gloss] (default matt)", "matt gloss"),
        ("the way to sort, must be one of: up, down, default is up", "up down"),
        ('Possible values are "tea", "milk", or "none". Needed for a mug.', "tea milk none"),
        ("Valid options are: plain, default, fancy. If not set, all", "plain default fancy"),
        ("Options are 'add' (default) and 'replace'.", "add replace"),
        ("The engine to use: steam or sail (default: sail)", "steam sail"),
        ("Format (json|yaml|1.5x)", "json yaml 1.5x"),
        ("One of [cook(at night), waiter]", "cook waiter"),
        ("Optional. low, middling or high. How loud to play", "low middling high"),
        ("The shelf where it should be stored or moved", ""),
        ("A search. Don't use `near` or `far`", ""),
        ("Set to true to say more", "true false"),
        ("Optional. Whether the door is locked", "true false"),
        ("A colour, such as 'red' or 'blue'", ""),
        ("The file or folder to read", ""),
        ("Must be a whole number, or nothing happens", ""),
        ("A boolean expression to match", ""),
    ],
)
def test_choices_in_a_description(description, choices):
    assert choices_in(description) == choices.split()


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        ("^[0-9]{4}$", "1234", "1234\n"),
        (r"^\d{4}$", "1234", "\u0661\u0662\u0663\u0664"),
        (r"^[\w\_]+$", "a_b", "é"),
        (r"^(?<word>[a-z]+)(-[a-z]+)*$", "a-b", "a-b\n"),
        ("^.$", "\U0001f600", "\ud800\ud800"),
    ],
)
def test_a_pattern_is_read_as_javascript_reads_it(pattern, right, wrong):
    by_name = {"patternProperties": {pattern: {}}, "additionalProperties": False}
    assert faults_in({"pattern": pattern}, right) + faults_in(by_name, {right: 1}) == []
    assert (len(faults_in({"pattern": pattern}, wrong)), len(faults_in(by_name, {wrong: 1}))) == (1, 1)


@pytest.mark.parametrize("pattern", ["^(a+)+$", "a*" * 12 + "b", "^" + "a?" * 50 + "a" * 50 + "b"])
def test_a_runaway_pattern_is_given_up(monkeypatch, pattern):
    monkeypatch.setattr("gptstudio.formats.validation._PATTERN_SECONDS", 0.05)
    with pytest.raises(SchemaError, match="patterns took longer"):
        faults_in({"pattern": pattern}, "a" * 200 + "!")


@given(ODD_SCHEMAS, VALUES)
def test_what_plainly_fits_is_valid(schema, value):
    if Shape(schema).plainly_allows(value):
        with suppress(SchemaError):
            assert faults_in(schema, value) == []


@given(ODD_SCHEMAS)
def test_any_schema_tells_which_names_it_allows(schema):
    shape = Shape(schema)
    assert all(map(shape.allows_name, shape.names))
    assert shape.allows_name("no such name") == shape.is_open
