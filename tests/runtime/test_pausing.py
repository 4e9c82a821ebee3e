import asyncio
import json

import pytest

from gptstudio.runtime.engine import call_tool
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.pausing import Decision, Pausing
from gptstudio.runtime.time_limit import TimeLimit
from gptstudio.secrets.masking import MASK
from tests.support.models import Says, calls

AGENT = "Name: main\nTools: say\nGo."
SAY = 'Name: say\nParam: text: x\nParam: password: x\n#!/bin/sh\ntouch ran; printf "$TEXT $PASSWORD"'


class Stops:
    """A debugger with a breakpoint at each of those tools, and the decision to take there."""

    def __init__(self, **decisions):
        self._decisions = decisions
        self.pauses = []

    async def action(self, context, tool):
        context.middleware = [*context.middleware, Pausing(self)]
        await call_tool(context, tool)

    def stops_at(self, _run, tool, *, is_by_model):
        return tool.title in self._decisions

    async def decide(self, _run, pause):
        self.pauses.append(pause)
        return self._decisions[pause.tool.title]


def test_a_tool_pauses_whoever_calls_it(bench, model):
    model.script = [calls(("say", {"text": "hi"})), Says("Done.")]
    stops = Stops(main=Decision(), say=Decision(), key=Decision())
    key = 'Name: key\n#!sys.echo\n{"env": {"CODE": "very-secret"}}'
    bench.result("Name: main\nCredential: key\nContext: say\nTools: say\nGo.", SAY, key, action=stops.action)
    assert [(each.tool.title, each.caller, each.is_by_model, each.can_answer) for each in stops.pauses] == [
        ("main", "", False, False),
        ("key", "main", False, False),
        ("say", "main", False, True),
        ("say", "main", True, True),
        ("say", "main", False, True),
    ]
    variables = stops.pauses[3].variables
    assert (variables["TEXT"], variables["CODE"], "PATH" in stops.pauses[3].inherited) == ("hi", MASK, True)


def test_an_edit_reaches_the_tool_with_the_secret_that_was_not_shown(bench, model):
    model.script = [calls(("say", {"text": "hi", "password": "zq12"})), Says("Done.")]
    stops = Stops(say=Decision(json.dumps({"text": "bye", "password": MASK})))
    run = bench.run(AGENT, SAY, action=stops.action)
    assert model.results() == ["bye zq12"]
    assert "zq12" not in repr(stops.pauses[0].variables) + stops.pauses[0].call.input
    assert f'changed at a pause, to: {{"text":"bye","password":"{MASK}"}}' in run.shown


def test_a_secret_that_is_typed_at_the_runs_own_pause_is_masked(bench):
    run = bench.run(SAY, action=Stops(say=Decision('{"password": "typed-late"}')).action)
    assert (run.result, "typed-late" in run.shown) == (" typed-late", False)


def test_a_mask_is_never_sent_as_a_value(bench, work):
    stops = Stops(say=Decision(json.dumps({"password": f"{MASK}!"})))
    assert "replace all of that value" in bench.error(
        SAY, tool="say", input='{"password": "zq12"}', action=stops.action
    )
    assert not (work / "ran").exists()


@pytest.mark.parametrize("is_failure", [False, True])
def test_a_made_up_result_goes_to_the_model_and_the_tool_does_not_run(bench, model, work, is_failure):
    model.script = [calls(("say", {})), Says("Done.")]
    bench.result(AGENT, SAY, action=Stops(say=Decision(result="invented", is_failure=is_failure)).action)
    (result,) = model.results()
    assert (result.endswith("invented"), "failure was made up" in result) == (True, is_failure)
    assert not (work / "ran").exists()


def test_the_clock_stands_still_until_the_last_pause_has_ended(wait):
    async def hold():
        reached = asyncio.Event()
        limit = TimeLimit(0.001, reached.set)
        with limit.held():
            with limit.held():
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.01)
            assert not reached.is_set()
        await reached.wait()

    wait(hold())


def test_a_time_limit_does_not_count_a_pause_and_goes_on_after_it(bench):
    class Slow(Stops):
        async def decide(self, _run, pause):
            run.time_limit._left = 0.001  # However long a busy machine has taken to get here.
            await asyncio.sleep(0.05)
            self.pauses.append(pause)
            return Decision()

    stops = Slow(nap=None)
    run = bench.start("Name: nap\n#!/bin/sh\nsleep 60", timeout=300, action=stops.action).run
    assert (bench.wait(run.finished).ending, len(stops.pauses)) == (Ending.TIMED_OUT, 1)
