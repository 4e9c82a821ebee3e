from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.kinds import SOURCES
from gptstudio.library.cycles import tools_on_cycles
from gptstudio.library.linker import Graph
from gptstudio.library.program import LINKING
from gptstudio.library.resolver import Resolver

NAMES = "abcde"
_LINES = st.builds(
    "{}: {}\n".format,
    st.sampled_from([directive.label for directive in LINKING if "Global" not in directive.label]),
    st.sampled_from(NAMES),
)
_TOOLS = st.builds(
    lambda lines, type_, body: f"{''.join(lines)}Type: {type_}\n{body}",
    st.lists(_LINES, max_size=3),
    st.sampled_from(["", "", "context", "input", "output"]),
    st.sampled_from(["Hi", "Hi", ""]),
)


def run_first(tool):
    """What the engine goes by."""
    links = tool.input_filters() + tool.credentials() + tool.context() + tool.output_filters()
    return [link.target for link in links] + list(filter(None, [tool.handover()]))


def meets_itself(tool):
    reached = run_first(tool)
    for each in reached:
        reached += [other for other in run_first(each) if other not in reached]
    return tool in reached


@settings(max_examples=300)
@given(st.lists(_TOOLS, min_size=len(NAMES), max_size=len(NAMES)))
def test_cycles_follow_the_rules_by_which_tools_share(blocks):
    text = "\n---\n".join(f"Name: {name}\n{block}" for name, block in zip(NAMES, blocks, strict=True))
    graph = Graph(Resolver(SOURCES))
    _, tools = graph.resolver.adopt(Path("/tool.gpt"), text)
    graph.link_all(tools)
    assert set(tools_on_cycles(tools)) == set(filter(meets_itself, tools))
