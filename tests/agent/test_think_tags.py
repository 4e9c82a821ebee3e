import json
from collections import defaultdict
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.agent.think_tags import ThinkTags
from gptstudio.runtime.events import Role
from gptstudio.runtime.models import Reply, Stop
from gptstudio.runtime.spool import Stream
from tests.support.models import Says, calls


def test_reasoning_in_tags_is_no_part_of_a_result(bench, model):
    model.script = [Says("<think>\nPortugal.\n</think>\n\nLisbon")]
    run = bench.run("Go.")
    request = next(call for call in run.calls if call.role is Role.MODEL)
    assert (run.result, request.spool.tail(99, [Stream.REASONING])) == ("Lisbon", "Portugal.")


def test_reasoning_in_tags_goes_back_to_its_model(bench, model):
    model.script = [calls(("day", {}), text="<think>Ask.</think>"), Says("<think>So.</think>Monday")]
    assert bench.result("Tools: day\nGo.", "Name: day\n#!sys.echo\nMonday") == "Monday"
    assert "<think>Ask.</think>" in json.dumps(model.requests[1])


@pytest.mark.parametrize(
    ("said", "stop", "text"),
    [
        ("\n<think>a < b </thin</think>\n one </think> <think>", Stop.COMPLETE, "one </think> <think>"),
        (" Use <think>tags</think>.", Stop.COMPLETE, " Use <think>tags</think>."),
        ("<thing>", Stop.COMPLETE, "<thing>"),
        (" <thi", Stop.COMPLETE, " <thi"),
        ("<think> is a tag.", Stop.COMPLETE, "<think> is a tag."),
        ("<think>And so </th", Stop.CUT_SHORT, ""),
    ],
)
@given(cuts=st.sets(st.integers(1, 40)))
def test_only_leading_tags_are_reasoning_however_the_reply_is_split(said, stop, text, cuts):
    heard = defaultdict(list)
    tags = ThinkTags(SimpleNamespace(text=heard["text"].append, reasoning=heard["reasoning"].append))
    for start, end in pairwise([0, *sorted(cuts), None]):
        tags.text(said[start:end])
    assert tags.finish(Reply(said, stop=stop)) == "".join(heard["text"]) == text
