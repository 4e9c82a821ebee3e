import json

import pytest

from gptstudio.agent.offers import Candidate, offered_name, offers_for
from gptstudio.language.document import Tool
from tests.support.models import Says


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("getWeather", "getWeather"),
        ("Show Note", "showNote"),
        ("list_memories", "listMemories"),
        ("sys.http.get", "httpGet"),
        ("sys.read_file", "read_file"),
        ("日本", "tool"),
        ("x" * 70, "x" * 64),
    ],
)
def test_names(title, name):
    assert offered_name(title) == name


def test_agents_lose_their_ending_and_clashes_gain_zeros():
    titles = [
        ("Travel Agent", True),
        ("travel", False),
        ("TRAVEL", False),
        ("Agent", True),
        ("x" * 64, False),
        ("x" * 65, False),
    ]
    offers = offers_for(Candidate(title, Tool(), is_agent) for title, is_agent in titles)
    assert [offer.name for offer in offers] == ["travel", "travel0", "TRAVEL00", "Agent", "x" * 64, "x" * 63 + "0"]


def test_the_context_gives_each_agent_the_name_that_it_is_offered_under(bench, model):
    model.script = [Says("Hello.")]
    agents = (f"Name: {name}\nGo." for name in ("travel", "Travel Agent", "Hotel Assistant", "other"))
    bench.result(
        "Tools: travel\nAgents: Travel Agent, Hotel Assistant, other as 2nd pick\nContext: sys.context\n!!Go.", *agents
    )
    group = json.loads(model.system().split("\n")[1])["call"]["agentGroup"]
    assert [each["named"] for each in group] == model.offered()[1:] == ["travel0", "hotel", "_2ndPick"]
