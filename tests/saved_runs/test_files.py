import json
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.formats.problems import FileError
from gptstudio.saved_runs.model import Expectation, ExpectedCall, Mock, SavedRun, Secret
from gptstudio.saved_runs.reading import read_tests
from gptstudio.saved_runs.values import fits, shown
from gptstudio.saved_runs.writing import rename_tool, save
from tests.saved_runs.strategies import damaged, json_values, some, texts, words

PATH = Path("tool.gpt.tests.yaml")
BY_HAND = """\
# Mine.
Version: 1
tests:
- name: first   # keep this
  Tool: greet
  arguments: {n: 007, flag: no, when: 2030-01-31, none: null, blank: , key: {env: KEY}}
  expect:
    output: |+
      a

# About the second.
- {name: second, tool: 'Greet', expect: {exit: 3, contains: [a, b], matches: c}}
# The end.
"""
WITH_CALLS = """\
version: 1
tests:
  - name: asks
    messages:
      - And tomorrow?
    expect:
      exit: 0
      json:
        $.rows[0]: {rings: true, moons: '3'}
      calls:
        - {tool: Weather, arguments: {city: Oslo, days: 2}}
        - {tool: Weather}
      never: [Erase, Weather]
      failed_calls: 0
"""


def runs_in(text):
    return [test.run for test in read_tests(text, PATH)]


def saved(text, *runs):
    for run in runs:
        text = apply_edits(text, save(text, PATH, run))
    return text


def test_a_new_file_reads_as_a_person_would_write_it():
    run = SavedRun(
        "greets",
        "Greet",
        arguments={"who": "Ada", "times": "2", "token": Secret("TOKEN")},
        timeout=5.0,
        expect=Expectation(0, "Hello\n  Ada\n"),
    )
    assert saved("", run, SavedRun("nothing", input="{}")).partition("\n")[2] == (
        "version: 1\ntests:\n"
        "  - name: greets\n    tool: Greet\n"
        "    arguments:\n      who: Ada\n      times: '2'\n      token: {env: TOKEN}\n"
        "    timeout: 5\n    expect:\n      exit: 0\n      output: |\n        Hello\n          Ada\n\n"
        "  - name: nothing\n    arguments: {}\n    expect:\n      exit: 0\n"
    )


def test_values_are_the_text_that_was_typed():
    first, second = read_tests(BY_HAND, PATH)
    typed = {"n": "007", "flag": "no", "when": "2030-01-31", "none": "null", "blank": "", "key": Secret("KEY")}
    assert (first.line, first.run.arguments, first.run.expect) == (4, typed, Expectation(0, "a\n\n"))
    assert (second.line, second.run.expect) == (12, Expectation(3, None, ("a", "b"), ("c",)))


def test_saving_leaves_what_was_written_by_hand():
    added = "\n- name: third\n  expect:\n    exit: 0\n"
    assert saved(BY_HAND, SavedRun("third")) == BY_HAND.replace("# The end.", f"{added}# The end.")
    replaced = saved(BY_HAND, SavedRun("first", "GREET"))
    assert replaced.startswith("# Mine.\nVersion: 1\ntests:\n- name: first\n  tool: GREET\n  expect:\n    exit: 0\n")
    assert replaced.endswith(BY_HAND[BY_HAND.index("# About") :])


@pytest.mark.parametrize(
    "text",
    [
        "# Only a comment",
        "version: 1",
        "tests: [] # none\nversion: 1\n",
        "version: 1\ntests:\n",
        "tests:\n    -\n      name: a\n      expect:\nversion: 1",
        BY_HAND[: BY_HAND.index("# About")],
    ],
)
def test_a_run_can_be_added_however_the_file_ends(text):
    assert runs_in(saved(text, SavedRun("new"))) == [*runs_in(text), SavedRun("new")]


def test_a_list_in_brackets_is_left_to_the_hand():
    with pytest.raises(EditError, match="edit it by hand"):
        saved("version: 1\ntests: [{name: a}]", SavedRun("b"))


def test_calls_are_written_as_a_person_would_and_follow_a_rename():
    assert saved("", *runs_in(WITH_CALLS)).partition("\n")[2] == WITH_CALLS
    renamed = apply_edits(WITH_CALLS, rename_tool(WITH_CALLS, PATH, "weather", "Rain, or shine"))
    assert renamed == WITH_CALLS.replace("Weather", "'Rain, or shine'")


def test_renaming_a_tool_changes_only_its_name():
    renamed = apply_edits(BY_HAND, rename_tool(BY_HAND, PATH, "GREET", "Say: hi"))
    assert renamed == BY_HAND.replace("greet", "'Say: hi'").replace("'Greet'", "'Say: hi'")


values = st.dictionaries(words, texts | st.builds(Secret, st.just("KEY")), max_size=2)
members = st.dictionaries(texts, json_values, max_size=2)
expectations = st.builds(
    Expectation,
    st.integers(0, 255),
    st.none() | texts,
    some(words),
    st.just(()),
    st.dictionaries(st.sampled_from(["$", "$.a[0]", "$..['a b']", "$[?@.n > 1]"]), json_values),
    some(st.builds(ExpectedCall, words, members, st.booleans())),
    some(words),
    st.none() | st.integers(0, 9),
    some(words),
    some(words),
)
timeouts, messages = st.sampled_from([None, 0.25, 60]), st.none() | some(texts.filter(str.strip))
mocks = st.builds(Mock, words, members, texts, st.none()) | st.builds(Mock, words, members, st.none(), words)
rates = st.sampled_from([None, Fraction(1), Fraction(7, 8)])
for_evaluation = st.sampled_from(["", "a.csv"]), rates, some(mocks), some(words), st.just(())
saved_runs = st.builds(
    SavedRun, words, words, texts, values, st.just({}), texts, timeouts, expectations, messages, *for_evaluation
)


@given(json_values, json_values)
def test_a_saved_value_fits_itself_and_no_other_but_its_own_text(value, other):
    (run,) = runs_in(saved("", SavedRun("a", expect=Expectation(json={"$": value}))))
    assert fits(run.expect.json["$"], value)
    assert shown(run.expect.json["$"]) == json.dumps(value, ensure_ascii=False)
    if not isinstance(other, str | list | dict):
        assert fits(run.expect.json["$"], other) == (value == other and (type(value) is bool) == (type(other) is bool))


@given(damaged(WITH_CALLS))
def test_a_damaged_file_is_read_or_refused_by_its_name(text):
    try:
        assert all(run.name for run in runs_in(text))
    except FileError as error:
        assert error.problem.path == PATH  # noqa: PT017


@settings(max_examples=100)
@given(st.lists(saved_runs, min_size=1, max_size=3, unique_by=lambda run: run.identity))
def test_any_text_comes_back_as_it_was_saved(runs):
    assert runs_in(saved("", *runs, runs[0])) == runs


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("tests: []", "1: a file of tests starts with 'version: 1'"),
        ("version: 2\nsuites: []", "1: version 2 belongs to a newer GPT Studio"),
        ("- a", "1: lines of 'key: value' belong here"),
        ("version: 1\ntests: {a: b}", "2: 'tests' must be a list"),
        ("version: 1\ntests:\n\t- name: a", "3: this is not valid YAML: there is a tab here"),
        ("version: 1\ntests:\n- tool: a", "3: each test needs a 'name'"),
        ("version: 1\ntests:\n- name: a\n- name: a", "4: this tool already has a test named 'a'"),
        ("version: 1\ntests:\n- name: a\n  expects: {}", "4: 'expects' means nothing here"),
        ("version: 1\ntests:\n- name: a\n  name: b", "4: 'name' is given twice"),
        ('version: 1\ntests:\n- name: a\n  input: {"a": 1}', "4: text belongs here; put it in quotes"),
        ("version: 1\ntests:\n- name: a\n  timeout: soon", "4: a time limit is a number"),
        ("version: 1\ntests:\n- name: a\n  expect:\n    exit: ok", "5: an exit code is a whole number"),
        ("version: 1\ntests:\n- name: a\n  expect:\n    matches: a(", "5: this is not a regular expression"),
        ("version: 1\ntests:\n- name: a\n  expect:\n    contains: #1", "5: this is empty"),
        ("version: 1\ntests:\n- name: a\n  messages:\n  - note: this", "5: a message is plain text; put it in quotes"),
        ("version: 1\ntests:\n- name: a\n  messages:\n  - #1", "5: this message is empty"),
        *(
            (f"version: 1\ntests:\n- name: a\n  expect:\n    {line}", f"5: {error}")
            for line, error in (
                ("json: {rows: 1}", "'rows' is not a JSONPath"),
                ("json: [a]", "lines of 'key: value' belong here"),
                ("json: &ring {$: *ring}", "'*ring' is within its own anchor"),
                ("json: {$: " + "[" * 40 + "]" * 40 + "}", "this value is nested deeper than the limit of 32"),
                ("calls: [{arguments: {}}]", "each call needs a 'tool'"),
                ("calls: [{tool: a, args: {}}]", "'args' means nothing here; the keys are: tool, arguments"),
                ("never:", "a tool's name belongs here"),
                ("failed_calls: none", "'failed_calls' is a whole number, not 'none'"),
            )
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(lines, error):
    with pytest.raises(FileError) as raised:
        runs_in(lines)
    assert str(raised.value).startswith(f"{PATH}:{error}")


@pytest.mark.parametrize(
    "lines",
    [
        "expect:\n    contains: Order #42 shipped",
        "expect:\n    matches: Order #42 shipped",
        "expect:\n    output: #42 shipped",
        "expect:\n    json:\n      $.note: Order #42 shipped",
        "arguments:\n    note: #42 shipped",
        "variables:\n    NOTE: Order #42 shipped",
        "messages:\n  - Order #42 shipped",
        "input: Order #42 shipped",
    ],
)
def test_a_value_that_a_comment_cuts_short_is_refused(lines):
    line = 4 + lines.count("\n")
    with pytest.raises(FileError, match=f":{line}: '#42 shipped' is a comment; put the whole value in quotes"):
        runs_in(f"version: 1\ntests:\n- name: a\n  {lines}")


def test_a_comment_that_cannot_be_meant_as_text_is_none_of_a_value():
    lines = ["expect: #x", "  exit: 3 #x", "  contains:", "  - a # x", "  - 'b #1' #x", "  - c#1", "  - d ## x", "  #x"]
    (run,) = runs_in("version: 1 #x\ntests:\n- name: a" + "".join(f"\n  {line}" for line in lines))
    assert run.expect == Expectation(3, contains=("a", "b #1", "c#1", "d"))


def test_aliases_cannot_blow_a_file_up():
    many = ", ".join(f"a{number}: b" for number in range(300))
    repeats = "".join(f"- {{name: n{number}, arguments: *many}}\n" for number in range(300))
    with pytest.raises(FileError, match="more than the limit of 100,000"):
        runs_in(f"version: 1\ntests:\n- {{name: a, arguments: &many {{{many}}}}}\n{repeats}")
