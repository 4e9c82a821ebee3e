from pathlib import Path

import pytest
import yaml
from hypothesis import given

from gptstudio.formats.problems import FileError
from gptstudio.formats.yaml_nodes import compose
from gptstudio.formats.yaml_writer import flow, member_lines
from gptstudio.kinds.openapi.parts import Part
from tests.saved_runs.strategies import texts

PATH = Path("a.yaml")


def plain(node):
    if node.kind == "mapping":
        return {key.text: plain(value) for key, value in node.members}
    return list(map(plain, node.items)) if node.kind == "sequence" else node.text


@pytest.fixture(params=["nodes", "values"])
def read(request):
    return lambda text: plain(compose(text, PATH)) if request.param == "nodes" else Part(PATH, text).root


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: |-\n  \t\n  text\n", "\t\ntext"),
        ("a: |\n\n  \tone\n  two\n", "\n\tone\ntwo\n"),
        ("a: [x:?y, 'é:?']", ["x:?y", "é:?"]),
        (r'a: "\uD83D \ud83d\ude00 \\uD800 \\\uD800"', "\ud83d 😀 \\uD800 \\\ud800"),
        (r"a: ['\uD800', \udfff]", [r"\uD800", r"\udfff"]),
        ('a: [x:?, \ue000, "\\uE001"]', ["x:?", "\ue000", "\ue001"]),
    ],
    ids=range(6),
)
def test_valid_yaml_that_libyaml_refuses_is_read(read, text, value):
    assert read(text) == {"a": value}


@pytest.mark.parametrize(
    ("merging", "value"),
    [
        ("{<<: *a, x: own}", {"x": "own", "y": "a"}),
        ("{<<: [*b, *a]}", {"x": "b", "y": "a", "z": "b"}),
        ("{<<: *b, <<: *a}", {"x": "b", "y": "a", "z": "b"}),
        ("{<<: {<<: *a, y: inner}}", {"x": "a", "y": "inner"}),
        ("{'<<': text}", {"<<": "text"}),
    ],
)
def test_a_merge_gives_way_to_own_and_earlier_members(read, merging, value):
    assert read(f"a: &a {{x: a, y: a}}\nb: &b {{x: b, z: b}}\nc: {merging}")["c"] == value


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a:\n  <<: base", "2: this is not valid YAML: '<<' takes a mapping"),
        ("```yaml\na: b\n```", "1: this is not valid YAML: nothing can start with ` unless it is in quotes"),
        ("a: b\n---\nc: d", "2: this is not valid YAML: a second document starts here"),
        ("a: 'open\nb: c\n", "3: .* a quoted scalar that starts on line 1"),
        ("a: &a [" + "{}, " * 1100 + "]\nb:\n" + "- <<: *a\n" * 1000, "limit of 1,000,000 members"),
    ],
    ids=range(5),
)
def test_a_fault_is_named_with_its_line(read, text, error):
    with pytest.raises(FileError, match=error):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "a: b\nc:\xa0d\ne: f",
        "a:\n  c:\xa0d\n\n  e: f",
        "a:\n  c:\xa0d",
        "a: b\n/c/{d}:\xa0\n  e: f",
        "a:\n  - c:\xa0d\n    e: f",
        "a:\n  -\xa0c",
        "a:\n\xa0\xa0c: d",
    ],
)
def test_a_no_break_space_that_spoils_the_structure_is_named_with_its_line(read, text):
    with pytest.raises(FileError, match=r"a\.yaml:2: there is a no-break space here"):
        read(text)


def test_a_no_break_space_within_a_text_is_kept(read):
    text = "a: |\n  Prix:\xa05\n  \xa0x\nb: Prix:\xa05\nc:\n  - Prix:\xa05"
    assert read(text) == {"a": "Prix:\xa05\n\xa0x\n", "b": "Prix:\xa05", "c": ["Prix:\xa05"]}


def test_too_many_values_are_refused_before_the_rest_is_parsed():
    with pytest.raises(FileError, match="more than the limit of 100,000 keys and values"):
        compose("- a\n" * 100_001 + "{ never closed", PATH)


@given(texts, texts)
def test_another_reader_gets_the_text_that_was_written(key, text):
    value = {key: [text, {key: text}]}
    assert yaml.safe_load(member_lines(value) + "\n") == yaml.safe_load(flow(value)) == value
