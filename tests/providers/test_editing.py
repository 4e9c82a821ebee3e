import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.formats.json_text import JsonError
from gptstudio.language.metadata import remove_metadata, rename_tool, set_metadata
from gptstudio.language.parser import parse
from gptstudio.language.provider_meta import OPTIONAL, REQUIRED, TEXT_KEYS, read_meta
from gptstudio.providers.editing import MetaEditor, add_meta, other_group

HEAD = "Name: Acme\nModel Provider: true\n\n#!sys.daemon x\n\n---\n!metadata:Acme:providerMeta\n"
TAIL = "\n\n---\nName: validate\n"
TEXTS = st.text(st.sampled_from('ab"\\/\n-é😀\u2029\t '), max_size=6) | st.just("\n---\n")
UNKNOWN = st.dictionaries(st.sampled_from(["x", "extra", "é"]), st.sampled_from([1.5, None, [1, {"name": "]"}], "}"]))
VARIABLES = st.lists(st.builds(lambda name, rest: {"name": name, **rest}, TEXTS, UNKNOWN), max_size=3)
METAS = st.builds(
    dict.__or__,
    st.fixed_dictionaries({}, optional={"link": TEXTS, REQUIRED: VARIABLES, OPTIONAL: VARIABLES | st.none()}),
    UNKNOWN,
)


def one_edit(draw, editor, model):
    """The editor's edits for some change, which is also made to the plain `model`."""
    group = draw(st.sampled_from([REQUIRED, OPTIONAL]))
    variables = model.get(group) or []
    kind = draw(st.sampled_from(["text", "add", *["set", "flag", "remove", "swap", "move"] * bool(variables)]))
    place, other = (draw(st.integers(0, max(len(variables) - 1, 0))) for _ in range(2))
    if kind in ("text", "set", "flag"):
        keys = {"text": TEXT_KEYS, "set": ["name", "description"], "flag": ["hidden"]}[kind]
        key, value = draw(st.sampled_from(keys)), draw(st.booleans() if kind == "flag" else TEXTS)
        target = model if kind == "text" else variables[place]
        if value or key in target:
            target[key] = value
        return editor.set_text(key, value) if kind == "text" else editor.set_variable(group, place, key, value)
    if kind == "add":
        taken = {each["name"] for key in (REQUIRED, OPTIONAL) for each in model.get(key) or ()}
        name = next(
            name for name in ["NEW_VARIABLE", *(f"NEW_VARIABLE_{n}" for n in range(2, 20))] if name not in taken
        )
        model[group] = [*variables, {"name": name, "friendlyName": "", "description": "", "sensitive": False}]
        return editor.add_variable(group)
    if kind == "swap":
        variables[place], variables[other] = variables[other], variables[place]
        return editor.swap_variables(group, place, other) if place != other else []
    taken = variables.pop(place)
    if kind == "move":
        model[other_group(group)] = [*(model.get(other_group(group)) or ()), taken]
    return editor.move_variable(group, place) if kind == "move" else editor.remove_variable(group, place)


@settings(max_examples=200)
@given(METAS, st.sampled_from([None, 0, 2, "\t"]), st.booleans(), st.data())
def test_any_edits_leave_valid_json_with_the_intended_values_in_their_order(meta, indent, only_ascii, data):
    text = HEAD + json.dumps(meta, indent=indent, ensure_ascii=only_ascii) + TAIL
    model = copy.deepcopy(meta)
    for _ in range(data.draw(st.integers(1, 8))):
        text = apply_edits(text, one_edit(data.draw, MetaEditor(parse(text), 0), model))
        assert json.dumps(json.loads(parse(text).tools[0].metadata["providerMeta"])) == json.dumps(model)
    assert text.startswith(HEAD)
    assert text.endswith(TAIL)


def edited(text, change):
    return apply_edits(text, change(parse(text)))


@pytest.mark.parametrize("indent", [2, "\t"])
def test_what_is_added_or_moved_takes_the_style_around_it(indent):
    variable = {"name": "A", "hidden": True}
    text = HEAD + json.dumps({REQUIRED: [variable]}, indent=indent)
    text = edited(text, lambda document: MetaEditor(document, 0).move_variable(REQUIRED, 0))
    text = edited(text, lambda document: MetaEditor(document, 0).add_variable(REQUIRED))
    new = {"name": "NEW_VARIABLE", "friendlyName": "", "description": "", "sensitive": False}
    assert text == HEAD + json.dumps({REQUIRED: [new], OPTIONAL: [variable]}, indent=indent)


def test_the_escapes_of_what_stays_in_a_string_stay():
    text = edited(
        HEAD + r'{"link" : "\u00e9\/a\ud83d\ude00"}', lambda document: MetaEditor(document, 0).set_text("link", "é/ü😀")
    )
    assert text == HEAD + r'{"link" : "\u00e9\/ü\ud83d\ude00"}'


def test_provider_meta_on_a_metadata_line_is_edited_there():
    text = 'Name: a\nMetadata: providerMeta: {"link": "x"}\n#!sys.daemon y'
    assert edited(text, lambda document: MetaEditor(document, 0).set_text("icon", "i")) == text.replace(
        '"x"', '"x", "icon": "i"'
    )


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ('{\n"a": 1,}', 9, "a comma after the last item"),
        ("[]", 8, "it must be an object"),
        ('{\n"envVars": {}}', 9, "envVars must be a list"),
        ('{"envVars": [\n{"sensitive": "yes"}]}', 9, "sensitive must be true or false"),
        ('{"a": NaN}', 8, "NaN is not JSON"),
        ("[" * 100_000, 8, "deeper than the limit"),
    ],
    ids=range(6),
)
def test_a_fault_has_its_line(body, line, cause):
    document = parse(HEAD + body)
    with pytest.raises(JsonError, match=cause) as fault:
        read_meta(document, document.tools[0])
    assert document.line_of(fault.value.offset) == line


def test_renaming_follows_into_named_blocks_only():
    text = HEAD + "{}\n---\n!metadata:*:icon\nAcme\n---\n!metadata:Acme:category \nAcme" + TAIL
    assert edited(text, lambda document: rename_tool(document, 0, " New One ")) == text.replace(
        ":Acme", ":New One"
    ).replace(": Acme", ": New One")


@pytest.mark.parametrize("name", ["", "VALIDATE", "a/b", "a:b", "é", "a*", "a\nb"])
def test_a_name_that_would_spoil_the_file_is_refused(name):
    with pytest.raises(EditError):
        rename_tool(parse(HEAD + "{}" + TAIL), 0, name)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Name: a\n\nbody", "Name: a\nMetadata: k: new\n\nbody"),
        ("# c\nbody", "# c\nMetadata: k: new\n\nbody"),
        ("Name: a\nmetadata:  k :old\n  more\nbody", "Name: a\nmetadata:  k :new\nbody"),
        ("Name: a\nMetadata: k\n", "Name: a\nMetadata: k: new\n"),
        (
            "Name: a\nMetadata: k: line\n---\n!metadata:a:k\nblock\n",
            "Name: a\nMetadata: k: line\n---\n!metadata:a:k\nnew\n",
        ),
        ("Name: a\n---\n!metadata:*:k\n---\n", "Name: a\n---\n!metadata:*:k\nnew\n---\n"),
    ],
)
def test_plain_metadata_is_set_where_it_counts(before, after):
    assert edited(before, lambda document: set_metadata(document, 0, "k", "new")) == after
    assert parse(edited(after, lambda document: remove_metadata(document, 0, "k"))).tools[0].metadata == {}


def test_a_value_that_would_end_its_block_is_refused():
    with pytest.raises(EditError, match="three dashes"):
        set_metadata(parse("Name: a\n---\n!metadata:a:k\nv"), 0, "k", "x\n---\ny")


@pytest.mark.parametrize("rest", ["", "\n", "\n\n---\nName: validate\n"])
def test_a_block_is_added_after_its_tool(rest):
    document = parse(edited("Name: a\n#!sys.daemon x" + rest, lambda document: add_meta(document, 0)))
    assert json.loads(document.tools[0].metadata["providerMeta"]) == {"envVars": []}
    assert document.text.startswith("Name: a\n#!sys.daemon x\n\n---\n!metadata:a:providerMeta\n")


def test_a_field_that_shows_crlf_as_lf_does_not_change_it():
    text = edited(HEAD + r'{"link": "a\r\nb"}', lambda document: MetaEditor(document, 0).set_text("link", "a\nbc"))
    assert text == HEAD + r'{"link": "a\r\nbc"}'
