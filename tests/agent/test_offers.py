import pytest

from gptstudio.agent.offers import Candidate, offered_name, offers_for
from gptstudio.language.document import Tool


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
