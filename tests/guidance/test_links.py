import pytest

from gptstudio.formats.edits import EditError
from gptstudio.guidance.graph import graph_rows
from gptstudio.guidance.links import Definition, Links
from gptstudio.guidance.rename import plan_rename
from gptstudio.language.parser import parse


def first_tool(path):
    document = parse(path.read_text())
    return Definition(path, document, document.tools[0])


def test_the_graph_shows_references_that_lead_nowhere_and_ends_at_a_ring(write):
    write("broken.gpt", "Chat: maybe\nHi")
    root = first_tool(write("a.gpt", "Name: a\nTools: nonesuch, broken.gpt, b\nHi\n---\nName: b\nTools: a\nHo"))
    rows = graph_rows(Links({}), root)
    assert [(row.depth, row.title, bool(row.definition), [user.title for user in row.users]) for row in rows] == [
        (0, "a", True, ["b"]),
        (1, "nonesuch", False, ["a"]),
        (1, "broken.gpt", False, ["a"]),
        (1, "b", True, ["a"]),
    ]


def test_usages_are_found_beside_a_file_that_cannot_be_read(write, work):
    write("binary.gpt", b"\xff\0")
    user = write("user.gpt", "Tools: a.gpt\nHi")
    usages = Links({}, [work]).usages(first_tool(write("a.gpt", "Name: a\nHi")))
    assert [(usage.user.path, usage.line) for usage in usages] == [(user, 1)]


@pytest.mark.parametrize("name", ["a, b", "a*", "a from b", "a as b"])
def test_a_name_that_no_reference_could_hold_is_refused(write, name):
    with pytest.raises(EditError, match="a reference could not name that"):
        plan_rename(Links({}), first_tool(write("a.gpt", "Name: a\nHi")), name)
