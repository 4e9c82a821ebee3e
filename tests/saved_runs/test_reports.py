"""What is kept, exported and compared of a run of the tests."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gptstudio.saved_runs import model as saved
from gptstudio.saved_runs.comparison import Comparison, picks
from gptstudio.saved_runs.reports import find_reports, read_calls, read_report
from gptstudio.saved_runs.verdicts import Attempt, CallSummary, Replies, Verdict
from tests.support.keyrings import files_holding
from tests.support.models import Says
from tests.support.processes import gptstudio


def verdict(name, passes, runs=1, **members):
    attempts = tuple(Attempt("" if number < passes else "wrong", **members) for number in range(runs))
    return Verdict(saved.Test(Path("a"), 1, saved.SavedRun(name)), attempts=attempts)


def test_the_command_picks_rows_exports_them_and_passes_at_its_rate(tests, write, work, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "very-secret")
    write("a.csv", "name,word\nsum a,=1+1\nsum b,=2\nother,c")
    members = "table: a.csv, pass_rate: 50%, variables: {K: {env: MY_KEY}}, expect: {contains: '+'}"
    tests.save('Param: word: x\n#!/bin/sh\nprintf "$WORD $K"', members)
    done = gptstudio("test", ".", "-k", "SUM", "--json", "r.json", "--csv", "r.csv", "--junit", "r.xml")
    assert done.stdout.endswith("t0: 1/2 passed (50%), which reaches its pass rate of 50%\n1 failed, 1 passed\n")
    assert (done.returncode, "(a.csv:3)" in done.stdout) == (0, True)
    runs = json.loads((work / "r.json").read_text("utf-8"))["runs"]
    assert [(run["verdict"], run["result"]) for run in runs] == [("passed", "=1+1 ••••••"), ("failed", "=2 ••••••")]
    assert next(csv.DictReader((work / "r.csv").read_text("utf-8-sig").splitlines()))["result"] == "'=1+1 ••••••"
    assert [each.tag for each in ElementTree.parse(work / "r.xml").findall(".//testcase/*")] == ["skipped"]
    assert files_holding("very-secret", tmp_path) == []
    assert gptstudio("test", ".", "-k", "nothing").returncode == 2


def test_only_a_known_model_has_a_cost(tests, model):
    tests.save("Go.", "input: a")
    model.script = [Says("Hi.")] * 2
    known, unknown = (each.usage for each in tests.run(models=("gpt-4o", "tiny")))
    assert (known.price.startswith("~$0.000"), unknown.tokens, unknown.cost) == (True, 13, None)


def test_each_run_is_kept_with_its_calls_but_not_among_the_plain_runs(tests, model, wait, work):
    tests.save("Go.", "input: a, expect: {output: Hi.}", "tool: gone")
    model.script = [Says("Hi."), Says("No.")]
    verdicts = tests.run(repeat=2)
    (heading,) = wait(find_reports(tests.history, work / "tool.gpt"))
    report = wait(read_report(tests.history, heading.number))
    assert [each.attempts for each in report.verdicts] == [each.attempts for each in verdicts]
    assert [call.name for call in wait(read_calls(tests.history, verdicts[0].shown.kept)).calls] == ["work", "tiny"]
    assert (heading.passed, heading.failed, wait(tests.history.find("", 9))) == (1, 3, [])


def test_an_old_report_makes_room_as_a_whole(tests, wait, work):
    tests.save("#!/bin/sh\nseq 30000", "input: a", "input: b")
    wait(tests.history.set_megabytes(1))
    for _ in range(4):
        tests.run()
    reports = [wait(read_report(tests.history, each.number)) for each in wait(find_reports(tests.history, work))]
    assert [len(each.verdicts) for each in reports] == [2, 2]


def test_a_report_that_is_too_large_loses_calls_and_no_verdict(tests, wait):
    tests.save("#!/bin/sh\nseq 30000", *["input: a"] * 8)
    wait(tests.history.set_megabytes(1))
    first, *_, last = (each.shown.kept for each in tests.run())
    assert len(wait(read_report(tests.history, first[0])).verdicts) == 8
    assert [len(wait(read_calls(tests.history, each)).calls) for each in (first, last)] == [0, 1]


def test_a_comparison_names_what_was_fixed_and_what_broke():
    comparison = Comparison.of(
        [verdict("a", 0), verdict("b", 1), verdict("c", 1)], [verdict("a", 1), verdict("b", 0), verdict("d", 1)]
    )
    assert [(each.after.title, each.word, each.is_within_chance) for each in comparison.changes] == [
        ("b", "broke", False),
        ("a", "fixed", False),
    ]
    assert next(comparison.sentences()) == "1 fixed, 1 broke; 2 in only one of the two runs."


@pytest.mark.parametrize(
    ("before", "after", "runs", "is_chance"), [(0, 3, 3, True), (0, 4, 4, False), (5, 9, 10, True)]
)
def test_repeats_tell_whether_a_difference_is_within_chance(before, after, runs, is_chance):
    comparison = Comparison.of([verdict("a", before, runs)], [verdict("a", after, runs)])
    assert comparison.changes[0].is_within_chance == ("within chance" in [*comparison.sentences()][1]) == is_chance


def test_the_commonest_confusion_comes_first():
    def run(expected, *called):
        made = tuple(CallSummary(each, "", False) for each in called)
        return verdict("a", 0, expected=expected, calls=made, output="hi", replies=Replies.LIVE)

    found = picks([run(("a",), "a", "x"), run(("a",)), run(("b",), "a"), run(("a", "c"), "a", "b"), run(("c",), "b")])
    assert [(*each[:2], len(each.verdicts)) for each in found] == [
        ("c", "b", 2),
        ("b", "a", 1),
        ("a", "", 1),
        ("a", "a", 2),
    ]
