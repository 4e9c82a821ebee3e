import json

import pytest

from gptstudio.saved_runs.verdicts import Replies
from tests.support.models import Refuses, Says, calls
from tests.support.runs import gpt

AGREES = Says('{"reason": "It is calm.", "pass": true}')
AGENT = gpt("Tools: f\nGo.", "Name: f\nParam: n: x\n#!sys.echo\nfound")


def test_a_judge_is_shown_the_run_as_data_and_is_not_the_model_under_test(tests, model):
    tests.save(AGENT, "input: hi, expect: {judge: [It is calm, It is short]}")
    model.script = [
        calls(("f", {"n": "1"})),
        Says("Done."),
        AGREES,
        Says('```json\n{"reason": "Long.", "pass": false}\n```'),
    ]
    assert tests.faults(models=("big",)) == ["the judge of 'It is short' fails it: Long."]
    assert [request["model"] for request in model.requests] == ["big", "big", "tiny", "tiny"]
    shown = {"input": "hi", "calls": [{"tool": "f", "arguments": {"n": "1"}, "result": "found"}], "result": "Done."}
    assert (json.loads(model.requests[2]["messages"][1]["content"]), "It is calm" in model.system(2)) == (shown, True)


def test_the_judges_model_can_be_named_and_gets_no_secret(tests, model, monkeypatch):
    monkeypatch.setenv("MY_KEY", "very-secret")
    tests.save('#!/bin/sh\necho "$K"', "variables: {K: {env: MY_KEY}}, expect: {judge: It is calm}")
    model.script = [AGREES]
    assert tests.faults(judge_model="wise") == [""]
    assert (model.requests[0]["model"], "very-secret" in str(model.requests)) == ("wise", False)


@pytest.mark.parametrize(
    "reply", [Says("Yes, it passes."), Says('{"reason": "a", "pass": "false"}'), Says("[true]"), Refuses(400, "no")]
)
def test_an_answer_that_cannot_be_read_fails_and_is_not_recorded(tests, model, work, reply):
    tests.save("#!sys.echo\nhi", "expect: {judge: It is calm}")
    model.script = [reply] * 3
    assert "gave no verdict" in tests.faults(replies=Replies.RECORDED)[0]
    assert not (work / "tool.gpt.recordings.yaml").exists()


@pytest.mark.parametrize(
    ("text", "members", "fault"),
    [
        ("hi", "expect: {judge: It is calm}", ""),
        ("HI", "expect: {judge: It is calm}", "the recording is stale: the result has changed"),
        ("hi", "input: a, expect: {judge: It is calm}", "the recording is stale: the input has changed"),
        ("hi", "expect: {judge: It is wild}", "the recording is stale: the judge of 'It is wild' was not asked"),
    ],
)
def test_a_recorded_verdict_holds_only_for_what_the_judge_saw(tests, model, text, members, fault):
    tests.save("#!sys.echo\nhi", "expect: {judge: It is calm}")
    model.script = [AGREES]
    tests.record()
    tests.save(f"#!sys.echo\n{text}", members)
    assert (tests.faults()[0][: len(fault) or None], len(model.requests)) == (fault, 1)


def test_a_scorer_gets_the_input_output_and_calls_and_gives_a_score(tests, model, work):
    scorer = """Name: s\n#!/bin/sh\necho "$INPUT|$OUTPUT|$CALLS" > got; echo '{"score": 0.8, "reason": "Near."}'"""
    tests.save(gpt(AGENT, scorer), "input: hi, expect: {scorer: s}")
    model.script = [calls(("f", {})), Says("Done.")]
    attempt = tests.run()[0].shown
    assert (attempt.fault, attempt.score, attempt.reasons) == ("", 0.8, ("Near.",))
    assert (work / "got").read_text() == 'hi|Done.|[{"tool":"f","arguments":{},"result":"found"}]\n'


@pytest.mark.parametrize(
    ("scorer", "fault"),
    [("./strict.gpt", "fails it: too long"), ("missing", "gave no verdict"), ("opinion", "use 'judge'")],
)
def test_a_scorer_that_fails_or_cannot_score_fails_the_test(tests, write, scorer, fault):
    write("strict.gpt", "#!/bin/sh\necho too long >&2; exit 1")
    tests.save(gpt("#!sys.echo\nhi", "Name: opinion\nIs it good?"), f"expect: {{scorer: {scorer}}}")
    assert fault in tests.faults()[0]


def test_a_scorer_that_says_it_does_not_pass_fails_although_it_exits_with_0(tests):
    tests.save(gpt("#!sys.echo\nHi", 'Name: s\n#!sys.echo\n{"pass": false, "reason": "rude"}'), "expect: {scorer: s}")
    assert tests.faults() == ["the scorer 's' fails it: rude"]
