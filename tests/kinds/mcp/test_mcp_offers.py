"""All that a server offers: its lists, resources, prompts, structured results and pages to visit."""

import json
import sys
from pathlib import Path

import pytest

from gptstudio.kinds.mcp.server import Server
from tests.support.mcp_blocks import KNOWLEDGE, OFFICIAL, STUB, block, canned, tool
from tests.support.models import Says

COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
PAGE = {"mode": "url", "message": "Pay first", "url": "https://pay.example/a?b=c", "elicitationId": "1"}


def server_of(bench):
    return bench.engine.services.supervisor.all(Server)[-1]


def names(bench):
    return [each.name for each in server_of(bench).listing.tools]


def replying(bench, text="", /, **reply):
    return bench.run(text or block(), tool="reply", input=json.dumps(reply))


def test_resources_templates_and_prompts_run_as_tools(bench):
    assert bench.result(KNOWLEDGE, tool="resource:rules") == "text of kb://rules"
    assert bench.result(tool="resource:page", input='{"title": "tea time"}') == "text of kb://pages/tea%20time"
    assert bench.result(tool="resource:by-uri", input='{"uri": "kb://a b"}') == "text of kb://a b"
    assert bench.result(tool="prompt:review", input='{"topic": "soup"}') == "user: Review soup\n\nassistant: Gladly"
    assert "topic" in bench.error(tool="prompt:review")


@pytest.mark.parametrize(
    ("tools", "offered"),
    [
        ("counter", ["reply"]),
        ("r* from tool.gpt", ["reply"]),
        ("prompt:review", ["promptReview"]),
        ("resource:p* from tool.gpt", ["resourcePage"]),
    ],
)
def test_a_model_is_offered_a_resource_or_a_prompt_only_by_name(bench, model, tools, offered):
    model.script = [Says("Seen")]
    bench.result(f"Tools: {tools}\nContext: resource:rules\nLook.", KNOWLEDGE)
    assert (model.offered(), "text of kb://rules" in model.system()) == (offered, True)


def test_resources_that_share_a_name_go_by_their_uris(bench):
    twins = {"resources": [{"name": "a", "uri": "kb://1"}, {"name": "a", "uri": "kb://2"}]}
    assert bench.result(canned(resources=twins), tool="resource:kb://2") == "text of kb://2"


def test_a_list_of_resources_that_fails_leaves_the_tools(bench):
    run = bench.run(canned(resources={"resources": 7}), tool="clear")
    assert (run.result, "its resources are not listed" in run.shown) == ("total 0", True)


def test_names_that_differ_in_letter_case_are_different_tools(bench):
    text = canned(tools={"tools": [tool("Clear"), tool("clear"), tool("Add_Up"), tool("about")]})
    assert bench.result(text, tool="clear") == bench.result(tool="counter/clear") == "total 0"
    assert "there is no tool 'CLEAR'" in bench.error(tool="CLEAR")
    assert "pid" in bench.result(tool="ABOUT")


def test_a_title_that_leaves_no_usable_name_gives_way(bench, model):
    titles = {"search": "検索", "get_user": "ユーザー ID", "a": "Same", "b": "Same", "c": "Own Title"}
    model.script = [Says("Seen")]
    listed = [tool(name, annotations={"title": title}) for name, title in titles.items()]
    bench.result("Tools: counter\nLook.", canned(tools={"tools": listed}))
    assert model.offered() == ["search", "getUser", "a", "b", "ownTitle"]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (tool("bad", inputSchema={}), "inputSchema.type: Field required"),
        (tool("bad", execution={"taskSupport": "required"}), "it runs only as a task"),
    ],
)
def test_a_tool_that_cannot_be_used_is_left_out_with_a_note(bench, faulty, cause):
    run = bench.run(canned(tools={"tools": [faulty, tool("clear")]}), tool="clear")
    assert (run.result, names(bench)) == ("total 0", ["clear"])
    assert f"'bad' is left out of its tools: {cause}" in run.shown


def test_an_empty_cursor_does_not_end_a_list(bench):
    pages = [{"tools": [tool("a")], "nextCursor": ""}, {"tools": [tool("clear")]}]
    assert bench.result(canned(tools=pages), tool="clear") == "total 0"


def test_an_empty_cursor_that_its_server_refuses_ends_a_list_with_a_note(bench):
    pages = [{"tools": [tool("clear")], "nextCursor": ""}, {"error": {"code": -32602, "message": "Bad cursor"}}]
    run = bench.run(canned(tools=pages), tool="clear")
    assert (run.result, "ends on an empty cursor" in run.shown) == ("total 0", True)


def test_half_a_character_in_a_reply_does_not_fail_the_call(bench, write):
    write("server.py", Path(STUB).read_text().replace('f"total {total}"', r'"a\ud83d"'))
    assert bench.result(block(args=["server.py"]), tool="clear").startswith("a")


def test_a_cursor_that_comes_again_ends_a_list_with_a_note(bench):
    run = bench.run(canned(tools={"tools": [tool("clear")], "nextCursor": ""}), tool="clear")
    assert (names(bench), "repeats a cursor" in run.shown, "are named" in run.shown) == (["clear"], True, False)


@pytest.mark.parametrize(
    ("texts", "structured", "added"),
    [
        (["Found 2."], {"ids": [1, 2]}, ['{"ids": [1, 2]}']),
        (['{\n"a": 1}'], {"a": 1}, []),
        (["soup"], {"result": "soup"}, []),
        (["7"], {"result": 7}, []),
        (["7"], {"count": 7}, ['{"count": 7}']),
        (["a", '{"b": 1}'], {"result": ["a", {"b": 1}]}, []),
    ],
)
def test_structured_content_follows_a_text_that_does_not_say_the_same(bench, texts, structured, added):
    result = {"content": [{"type": "text", "text": text} for text in texts], "structuredContent": structured}
    assert replying(bench, result=result).result == "\n".join([*texts, *added])


@pytest.mark.parametrize(("more", "cause"), [({"structuredContent": {"count": "x"}}, "count"), ({}, "no structured")])
def test_a_result_that_breaks_its_schema_fails_unless_that_is_waived(bench, more, cause):
    text, result = canned(tools={"tools": [tool("reply", outputSchema=COUNT)]}), {"content": []} | more
    message = replying(bench, text, result=result).outcome.message
    assert ("breaks its outputSchema" in message, cause in message) == (True, True)
    assert bench.run(tool="reply", input=json.dumps({"result": result}), validates=False).outcome.is_success
    assert replying(bench, text, result={"content": [], "structuredContent": {"count": 1}}).outcome.is_success


def test_a_null_within_an_argument_reaches_the_server(bench):
    about = json.loads(bench.result(block(), tool="about", input='{"a": {"b": null}}'))
    assert about["arguments"] == {"a": {"b": None}}


def test_an_errors_data_is_shown(bench):
    error = {"code": -32602, "message": "Bad", "data": {"field": "n"}}
    assert replying(bench, error=error).outcome.message.endswith('Bad\n{"field": "n"}')


@pytest.mark.parametrize(("answers", "action"), [(["no"], "decline"), (["yes", "yes"], "accept")])
def test_a_page_opens_only_once_the_user_has_seen_its_address(bench, answers, action):
    bench.user.answers = [{"Open it in your browser": each, "Done": each} for each in answers]
    assert json.loads(bench.result(block(), tool="ask", input=json.dumps(PAGE))) == {"action": action}
    assert PAGE["url"] in bench.user.questions[0].message
    assert [each.link for each in bench.user.questions] == ["", PAGE["url"]][: len(answers)]


def test_an_address_that_is_no_web_page_is_not_opened(bench):
    run = bench.run(block(), tool="ask", input=json.dumps(PAGE | {"url": "file:///notes.txt"}))
    assert (json.loads(run.result), bench.user.questions) == ({"action": "cancel"}, [])


def test_a_call_is_repeated_once_after_the_page_that_its_error_names(bench):
    bench.user.answers = [{"Open it in your browser": "yes"}, {"Done": "yes"}]
    run = replying(bench, error={"code": -32042, "message": "Visit", "data": {"elicitations": [PAGE]}})
    assert PAGE["url"] in run.outcome.message
    assert [each.summary for each in server_of(bench).messages.latest].count("tools/call reply") == 2


@pytest.mark.parametrize("protocol", ["auto", "2025-03-26"])
def test_the_block_chooses_the_revision(bench, qtbot, protocol):
    assert (
        bench.result(block(command=sys.executable, args=[OFFICIAL], protocol=protocol), tool="cities") == "Oslo\nRome"
    )
    assert server_of(bench).about == f"official 2 · MCP {'2026-07-28' if protocol == 'auto' else protocol}"
    if protocol == "auto":
        qtbot.waitUntil(
            lambda: sum("of prompts/list" in each.summary for each in server_of(bench).messages.latest) == 2
        )
        bench.result(tool="grow")
        qtbot.waitUntil(lambda: "sprout" in names(bench))


def test_a_server_that_lacks_the_chosen_revision_is_refused(bench):
    assert "does not speak revision 2026-07-28" in bench.error(block(protocol="2026-07-28"), tool="clear")
    assert '"protocol" must be one of auto' in bench.error(block(protocol="new"), tool="clear")
