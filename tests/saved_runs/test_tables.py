from pathlib import Path

import pytest

from gptstudio.formats.edits import apply_edits
from gptstudio.formats.problems import FileError
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.tables import CaseTable
from gptstudio.saved_runs.verdicts import Replies, has_passed, rates
from tests.support.models import Says, calls
from tests.support.runs import gpt

SAY = 'Param: word: x\nParam: more: x\n#!/bin/sh\nprintf %s "$WORD$MORE"'
ROWS = [{"word": "007", "loud": "a, b"}, {"word": "no", "loud": ""}]


def rows_of(name, text):
    table = CaseTable(Path(name), text)
    return list(map(table.cells, table.records))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'word,loud\n007,"a, b"\nno\n'),
        ("a.csv", "Word; LOUD\n\n007;a, b\n;\nno;\n"),
        ("a.csv", 'Questions, March\n\nword;loud\n007;"a, b"\nno;'),
        ("a.csv", 'Questions,,\n,,\nword,loud,\n007,"a, b",\nno,,\n'),
        ("a.csv", "sep=|\nword|loud\n007|a, b\nno|"),
        ("a.tsv", "word\tloud\r007\ta, b\rno\t\r"),
        ("a.jsonl", '{"word": "007", "loud": "a, b"}\n\n{"Word": "no", "loud": null}'),
    ],
)
def test_a_table_is_the_same_however_it_was_saved(name, text):
    assert rows_of(name, text) == ROWS


@pytest.mark.parametrize("title", ["", "My words\n\n"])
def test_one_column_keeps_a_cell_with_a_semicolon_whole(title):
    assert rows_of("a.csv", f"{title}word\nhi\nhi; there\nbye") == [
        {"word": each} for each in ("hi", "hi; there", "bye")
    ]


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("a.csv", "a,b\n1,2\n1,2,3", "a.csv:3: this row has 3 cells, and the header 2"),
        ("a.csv", "a\n1\n2\n3, 4", "a.csv:4: this row has 2 cells"),
        ("a.csv", 'a,b\n"1\n1",2\n"3,4\n5,6', "a.csv:4: a quote is not closed"),
        ("a.csv", "a,A\n1,2", "a.csv:1: two columns are named 'a'"),
        ("a.jsonl", '{"a": 1}\n{"a": 1,}', "a.jsonl:2: this is not JSON: there is a comma"),
        ("a.jsonl", "[1]", "a.jsonl:1: each line is one object"),
        pytest.param("a.csv", "a\n" + "1\n" * 100_001, "a.csv: the table has more than the limit", id="long"),
    ],
)
def test_a_fault_of_a_table_is_named_with_its_line(name, text, error):
    with pytest.raises(FileError) as raised:
        rows_of(name, text)
    assert str(raised.value).startswith(error)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.csv", 'Title;\na;b\n1;2\n"3";4', 'Title;\na;b\n1;"x;y"\n"3";4\n5;\n'),
        ("a.jsonl", '{"a": 1.0, "b": 2}\n{"a":3}\n', '{"a": 1.0, "b": "x;y"}\n{"a":3}\n{"a": "5"}\n'),
    ],
)
def test_an_edit_leaves_the_other_rows_as_they_were_written(name, before, after):
    table = CaseTable(Path(name), before)
    assert apply_edits(before, [table.change(table.records[0], {"b": "x;y"}), table.add({"a": "5"})]) == after


def test_a_cell_is_never_read_as_yaml_or_for_more_columns(tests, write):
    cells = ["007", "{{loud}}", "[a]: b #c", "null"]
    write("a.csv", "word,loud\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    tests.save(SAY, 'table: a.csv, expect: {output: "{{ LOUD }}"}')
    assert [(each.fault, each.shown.output) for each in tests.run()] == [("", cell) for cell in cells]


def test_the_tests_own_argument_wins_and_input_is_the_whole_input(tests, write):
    write("a.csv", "word,more\na,b")
    write("b.jsonl", '{"input": {"word": "c"}}')
    tests.save(SAY, 'table: a.csv, arguments: {Word: "<{{word}}>"}', "table: b.jsonl")
    assert [each.shown.output for each in tests.run()] == ["<a>b", "c"]


def test_an_empty_cell_expects_nothing(tests, write, work):
    write("a.csv", "word,x\na,")
    every = ", ".join(f'{key}: "{{{{x}}}}"' for key in ("exit", "output", "contains", "matches", "judge", "scorer"))
    tests.save(
        SAY, f'table: a.csv, expect: {{{every}, calls: ["{{{{x}}}}", {{tool: "{{{{x}}}}"}}], json: {{$: "{{{{x}}}}"}}}}'
    )
    (test,) = find_tests([work])
    assert (test.fault, test.run.expect) == ("", type(test.run.expect)())


def test_a_cell_matches_a_number_in_a_call(tests, write, model):
    write("a.csv", "input,n\ngo,104\ngo,105")
    tests.save(
        gpt("Tools: f\nGo.", "Name: f\nParam: n: x\n#!sys.echo"),
        'table: a.csv, expect: {calls: [{tool: f, arguments: {n: "{{n}}"}}]}',
    )
    model.script = [calls(("f", {"n": 104})), Says("Done.")] * 2
    assert tests.faults() == ["", "'f' was called with other arguments"]


def test_rows_go_by_their_names_or_numbers(tests, write, work):
    write("a.csv", "name,word\nsame,a\n,b\nsame,c")
    tests.save(SAY, "table: a.csv")
    assert [test.title for test in find_tests([work])] == ["t0 / same", "t0 / 2", "t0 / same (2)"]


@pytest.mark.parametrize(
    ("table", "members", "fault"),
    [
        ("word\n", "input: a", "a.csv: the table has no rows"),
        ("word\na", 'input: "{{wort}}"', "a.csv has no column 'wort'; did you mean 'word'?"),
        ("words\na", "input: a", "every row would run the same: no column of a.csv"),
        ("word\n(", 'expect: {matches: "{{word}}"}', "a.csv:2: this is not a regular expression"),
        ("word\na", "expect: {calls: [{{word}}]}", 'put it in quotes if it starts with [ or {, as in "{{column}}"'),
    ],
)
def test_a_table_that_cannot_test_anything_fails_whatever_the_pass_rate(tests, write, table, members, fault):
    write("a.csv", table)
    tests.save(SAY, f"table: a.csv, pass_rate: 1%, {members}")
    verdicts = tests.run()
    assert (fault in verdicts[0].fault, has_passed(verdicts)) == (True, False)


@pytest.mark.parametrize(("wanted", "how"), [("75%", "reaches"), ("0.76", "misses")])
def test_a_pass_rate_counts_rows_and_repeats(tests, write, wanted, how):
    write("a.csv", "word\na\na\na\nb")
    tests.save(SAY, f"table: a.csv, pass_rate: {wanted}, expect: {{output: a}}")
    (rate,) = rates(verdicts := tests.run(repeat=2))
    assert str(rate).startswith(f"t0: 6/8 passed (75%), which {how}")
    assert has_passed(verdicts) == (how == "reaches")


def test_recording_keeps_the_rows_of_a_table_that_cannot_be_read(tests, write, model, work):
    write("a.csv", "input\na")
    tests.save("Go.", "table: a.csv", "input: b")
    model.script = [Says("Row."), Says("B."), Says("New.")]
    tests.record()
    (work / "a.csv").unlink()
    tests.run(Replies.RECORDED)
    assert [text in (work / "tool.gpt.recordings.yaml").read_text() for text in ("Row.", "New.")] == [True, True]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "word\r\nHi, you\r\nNo, you\r\n"),
        ("a.csv", 'word\n"Hi, you"\n"No, you"\n'),
        ("a.tsv", "word\nHi, you\nNo, you\n"),
        ("a.csv", "My cases\nword\nHi, you\nNo, you\n"),
        ("a.csv", "My cases;;\n;;\nword;;\nHi, you;;\nNo, you;;\n"),
        ("a.csv", ',word\n0,"Hi, you"\n1,"No, you"\n'),
        ("a.csv", "word;\nHi, you;a note\nNo, you;another\n"),
        ("a.csv", "Cases;May\nword;note\nHi, you;a\nNo, you;b\n"),
        ("a.csv", "Word\n\nword;more\nHi;, you\nNo;, you\n"),
    ],
)
def test_the_header_is_the_row_that_names_the_tools_parameters(tests, write, name, text):
    write(name, text)
    tests.save(SAY, f"table: {name}")
    assert [(each.fault, each.shown.output) for each in tests.run()] == [("", "Hi, you"), ("", "No, you")]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Cases,May,\n,,\na,b,c\n1,2,3", ["a", "b", "c"]),
        (",a\n0,x\n1,y", ["", "a"]),
        ("Cases,,\n,,\na,,\nx,,", ["a", "", ""]),
        ("input\nselect 1; select 2\nselect 3; select 4", ["input"]),
    ],
)
def test_a_header_is_found_with_no_test_to_ask(text, columns):
    assert CaseTable(Path("a.csv"), text).columns == columns
