import asyncio
import random

import pytest

from gptstudio.history.comparison import LONGEST_TEXT, Cost, compared, marked
from gptstudio.runtime.events import LOADING, PAUSE
from gptstudio.runtime.questions.user import Consent
from tests.history.test_history import Kept
from tests.support.models import Says, calls


def marks_in(cells):
    return [[text for text, differs in cell if differs] for cell in cells]


@pytest.mark.parametrize(
    ("texts", "marks"),
    [
        (["a red car", "a red car"], [[], []]),
        (["a red car", "a big blue van"], [["red car"], ["big blue van"]]),
        (["one\nthree\n", "one\ntwo\nthree\n"], [[], ["two\n"]]),
        (["a b c", "x b c", "a b y"], [["a", "c"], ["x"], ["y"]]),
        (["", "new"], [[], ["new"]]),
    ],
)
def test_only_what_differs_is_marked(texts, marks):
    assert marks_in(marked(texts)) == marks


def test_marking_loses_no_text_and_misses_no_difference():
    chance = random.Random(1)
    for _ in range(500):
        texts = ["".join(chance.choices("ab \n\r,é", k=chance.randrange(8))) for _ in range(2)]
        cells = marked(texts)
        assert ["".join(text for text, _ in cell) for cell in cells] == texts
        assert any(marks_in(cells)) == (texts[0] != texts[1])


def test_a_difference_far_into_long_results_is_shown(bench):
    kept, runs = Kept(bench), []
    for word in ("left", "right"):
        kept.run(f"#!/bin/sh\nseq 9000; echo {word}; seq 9000")
        runs.append(kept.last())
    (result,) = (row for row in compared(runs) if row.differs)
    assert [marks[0] for marks in marks_in(result.cells)] == ["left", "right"]
    assert max(sum(len(text) for text, _ in cell) for cell in result.cells) <= LONGEST_TEXT + 2


def test_the_order_and_spacing_of_arguments_are_no_difference(bench, model):
    kept, runs = Kept(bench), []
    for arguments in ('{"a":"1","b":"2"}', '{"b": "2", "a": "1"}'):
        model.script = [calls(("t", arguments)), Says("Done.")]
        kept.run("Tools: t\nGo.", "Name: t\nParam: a: x\nParam: b: x\n#!sys.echo\nhi")
        runs.append(kept.last())
    assert [(row.title, row.differs) for row in compared(runs)] == [
        (each, False) for each in ("Calls", "Result", "Outcome")
    ]
    assert Cost.of(runs[0]).tokens == (20, 6)
    without_details = runs[0]._replace(calls=tuple(call._replace(details={}) for call in runs[0].calls))
    assert not any(row.differs for row in compared([without_details, runs[1]]))


def test_pauses_and_loading_do_not_count_and_those_that_overlap_count_once(bench):
    kept = Kept(bench)
    kept.run("#!sys.echo\nhi")
    whole = (run := kept.last()).calls[0]._replace(seconds=10)
    pauses = [whole._replace(parent=0, start=start, details={PAUSE: {"seconds": 2}}) for start in (1, 2, 7)]
    assert Cost.of(run._replace(calls=(whole, *pauses))).seconds == 5
    request = whole._replace(parent=0, start=6, details={LOADING: {"seconds": 3}})
    assert Cost.of(run._replace(calls=(whole, *pauses, request))).seconds == 3


@pytest.mark.parametrize(
    ("method", "reply", "tool"),
    [
        ("approve", Consent.ONCE, "Tools: sys.exec\nGo."),
        ("answer", {}, "Tools: sys.prompt\nGo."),
        ("chat", None, "Chat: true\nGo."),
    ],
)
def test_waiting_for_the_user_does_not_count(bench, model, monkeypatch, method, reply, tool):
    async def slowly(*_):
        await asyncio.sleep(0.2)
        return reply

    monkeypatch.setattr(bench.user, method, slowly)
    asking = {"approve": [calls(("exec", {"command": "echo"}))], "answer": [calls(("prompt", {"message": "Sure?"}))]}
    model.script = [*asking.get(method, []), Says("Done.")]
    (kept := Kept(bench)).run(tool)
    run = kept.last()
    plain = run._replace(calls=(run.calls[0]._replace(details={}), *run.calls[1:]))
    assert Cost.of(plain).seconds - Cost.of(run).seconds >= 0.18
