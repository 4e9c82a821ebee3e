import pytest

from gptstudio.checks.runner import check_files
from gptstudio.formats.edits import EditError
from gptstudio.guidance.graph import graph_rows, members_of
from gptstudio.guidance.links import Links
from gptstudio.guidance.rename import plan_rename
from tests.support.runs import gpt


def first_tool(path):
    return Links({}).resolver.load(path)[0]


def test_the_graph_shows_references_that_lead_nowhere_and_ends_at_a_ring(write):
    write("broken.gpt", "Chat: maybe\nHi")
    root = first_tool(write("a.gpt", "Name: a\nTools: nonesuch, broken.gpt, b\nHi\n---\nName: b\nTools: a\nHo"))
    rows = graph_rows(Links({}), root)
    assert [(row.depth, row.title, bool(row.tool), [user.title for user in row.users]) for row in rows] == [
        (0, "a", True, ["b"]),
        (1, "nonesuch", False, ["a"]),
        (1, "broken.gpt", False, ["a"]),
        (1, "b", True, ["a"]),
    ]


def test_usages_are_found_beside_a_file_that_cannot_be_read(write, work):
    write("binary.gpt", b"\xff\0")
    user = write("user.gpt", "Tools: a.gpt\nHi")
    usages = Links({}, [work]).usages(first_tool(write("a.gpt", "Name: a\nHi")))
    assert [(usage.user.file.path, usage.line) for usage in usages] == [(user, 1)]


@pytest.mark.parametrize("name", ["a, b", "a*", "a from b", "a as b"])
def test_a_name_that_no_reference_could_hold_is_refused(write, name):
    with pytest.raises(EditError, match="a reference could not name that"):
        plan_rename(Links({}), first_tool(write("a.gpt", "Name: a\nHi")), name)


def test_a_rename_points_out_the_old_name_wherever_a_model_reads_it_beside_the_tool(write, work):
    kit = write(
        "kit.gpt",
        gpt(
            "Share Tools: List Mail, Send\nShare Context: advice",
            "Name: List Mail\nDescription: List mail in a folder\n#!/bin/sh",
            "Name: Send\nParam: id: an id from List Mail\n#!/bin/sh\n# list mail",
            "Name: advice\n#!sys.echo\nCall list_mail first.",
        ),
    )
    write("user.gpt", "Tools: ./kit.gpt\n\nBe brief.\nUse listMail, not listMailboxes.")
    write("stranger.gpt", "List mail by hand.")
    links = Links({}, [work])
    leftovers = plan_rename(links, links.resolver.load(kit)[1], "Inbox").leftovers
    assert sorted((each.path.name, each.line) for each in leftovers) == [
        ("kit.gpt", 9),
        ("kit.gpt", 15),
        ("user.gpt", 4),
    ]
    assert leftovers[0].cause == "a model still reads 'List Mail' here"


def test_a_rename_reaches_the_users_of_a_file_that_has_a_fault(write, work):
    kit, user = write("kit.gpt", "Name: saw\nChat: maybe\nHi"), write("user.gpt", "Tools: saw from ./kit.gpt\nHi")
    changes = plan_rename(Links({}, [work]), first_tool(kit), "axe").changes
    assert (changes[1].path, changes[1].new_text) == (user, "Tools: axe from ./kit.gpt\nHi")


def test_a_bundle_lists_the_tool_that_its_credential_shares(write):
    blocks = "Share Tools: a as b, gone\nShare Credential: key\nShare Context: a", "Name: a\nHi", "Name: who\nHi"
    links, kit = Links({}), write("kit.gpt", gpt(*blocks, "Name: key\nShare Tools: who\n#!sys.echo"))
    members = members_of(links, links.resolver.load(kit)[0])
    assert [(each.title, bool(each.tool)) for each in members[:3]] == [("who", True), ("b", True), ("gone", False)]
    assert [(each.title, each.is_context) for each in members[3:]] == [("a", True)]


@pytest.mark.parametrize(
    ("source", "is_missing"),
    [("./gone", True), ("gone.gpt", True), ("p from lib", True), ("My Ollama", False), ("http://127.0.0.1:9", False)],
)
def test_check_misses_a_models_provider_but_not_a_service(write, source, is_missing):
    text = f"Model: m from {source}\nHi"
    found = [(each.code, each.span.of(text)) for each in check_files([write("a.gpt", text)])]
    assert found == [("unknown-reference", source)] * is_missing


def test_a_rename_names_a_file_that_it_cannot_read_if_the_name_is_in_it(write, work):
    kit, old = write("kit.gpt", "Name: saw\nHi"), write("old.gpt", b"Tools: Saw from ./kit.gpt\nCaf\xe9")
    write("unrelated.gpt", b"Caf\xe9")
    [leftover] = plan_rename(Links({}, [work]), first_tool(kit), "axe").leftovers
    assert (leftover.path, "cannot be read" in leftover.cause) == (old, True)


def test_renaming_reaches_the_cells_that_name_the_tool_and_no_others(write):
    path = write("desk.gpt", "Name: Refund\n\n#!sys.echo\n")
    write("desk.gpt.tests.yaml", 'version: 1\ntests:\n- {name: a, table: a.csv, expect: {calls: ["{{tool}}"]}}\n')
    write("a.csv", "input;Tool\nRefund;refund\nb;Other\n")
    links = Links({})
    *_, table = plan_rename(links, links.resolver.load(path)[0], "Repay").changes
    assert table.new_text == "input;Tool\nRefund;Repay\nb;Other\n"
