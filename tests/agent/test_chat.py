import json

import pytest

from tests.support.models import Refuses, Says, calls, messages_of, steps_of


def test_a_chat_goes_on_until_it_finishes(bench, model):
    bench.user.messages = ["one", "two", "three", "never read"]
    model.script = [Says("Hello."), Refuses(400, "hiccup"), Says("Yes?"), calls(("chatFinish", {"return": "Bye."}))]
    run = bench.run("Chat: true\nTools: sys.chat.finish\nTalk.")
    assert (run.result, run.outcome.is_success, "hiccup" in run.shown) == ("Hello.\nYes?\nBye.", True, True)
    said = [text for _, text in steps_of(messages_of(model.requests[-1]))]
    assert (said[-5:], model.system()) == (["Hello.", "one", "two", "Yes?", "three"], "Talk.")


def test_agents_take_the_chat_over_and_can_call_each_other(bench, model):
    bench.user.messages = ["to the helper"]
    model.script = [
        calls(("sales", {"defaultPromptParameter": "a customer"})),
        Says("Sales here."),
        calls(("done", {})),
        Says("Back at the desk."),
    ]
    run = bench.run(
        "Chat: true\nAgents: Sales Agent, Support Assistant\nGreet.",
        "Name: Sales Agent\nChat: true\nTools: done\nContext: sys.chat.history\nSell.",
        "Name: Support Assistant\nChat: true\nHelp.",
        "Name: done\n#!sys.echo\nCHAT FINISH: sold",
        input="hi",
    )
    assert (model.offered(0), model.offered(1)) == (["sales", "support"], ["done", "support"])
    assert (run.result, model.results()) == ("Sales here.\nBack at the desk.\n", ["sold"])
    outer, inner = json.loads(model.system(2).removesuffix("\nSell."))["history"]
    assert (outer["completion"]["messages"][0], inner["tool"]["name"]) == (
        {"role": "user", "content": [{"text": "hi"}]},
        "Sales Agent",
    )
    assert inner["completion"]["messages"][-1]["content"] == [{"text": "to the helper"}]


def test_filters_see_each_message_and_each_reply(bench, model):
    bench.user.messages = ["quiet"]
    model.script = [Says("a"), calls(("chatFinish", {"return": "z"}))]
    run = bench.run(
        "Chat: true\nTools: sys.chat.finish\nInput Filter: in\nOutput Filter: out\nTalk.",
        'Name: in\n#!/bin/sh\nprintf %s "$INPUT" | tr a-z A-Z',
        'Name: out\n#!/bin/sh\nprintf %s "$OUTPUT/$CHAT/$CONTINUATION"',
    )
    assert (run.result, steps_of(messages_of(model.requests[1]))[-1]) == (
        "a/true/true\nz/true/false",
        ("user", "QUIET"),
    )


def test_sys_context_names_the_agents_and_no_chat_is_an_empty_object(bench, model):
    model.script = [Says("ok")]
    bench.result(
        "Name: desk\nAgents: sales\nContext: sys.context, sys.chat.current\nInternal Prompt: false\nGo.",
        "Name: sales\nSell.",
    )
    context, current, _ = model.system().split("\n")
    program, call = json.loads(context).values()
    assert ([program["toolSet"][agent["toolID"]]["name"] for agent in call["agentGroup"]], current) == (["sales"], "{}")
    assert call["currentAgent"]["toolID"] == program["entryToolId"]


def test_a_message_that_is_too_long_does_not_cost_the_chat_its_past(bench, model):
    bench.user.messages = ["endless", "short"]
    model.script = [Says("Hello."), *[Refuses(400, "prompt is too long")] * 3, Says("Fine.")]
    bench.result("Chat: true\nTalk.", input="hi")
    assert [text for _, text in steps_of(messages_of(model.requests[-1]))] == ["hi", "Hello.", "short"]


@pytest.mark.parametrize(("line", "offered"), [("Tools: tide", ["tide"]), ("Context: tide", [])])
def test_a_chat_with_tools_or_a_context_needs_no_body(bench, model, line, offered):
    model.script = [Says("At dawn.")]
    run = bench.run(f"Chat: true\n{line}", "Name: tide\n#!sys.echo\n06:40", input="When?")
    assert (run.result.strip(), model.offered(0)) == ("At dawn.", offered)


def test_an_agent_under_tools_keeps_its_ending(bench, model):
    model.script = [Says("Done.")]
    bench.run("Tools: travelAgent\nGo.", "Name: travelAgent\nType: agent\nBook.")
    assert model.offered(0) == ["travelAgent"]
