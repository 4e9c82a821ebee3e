import asyncio
import json

import pytest
from mcp import MCPError, types

from gptstudio.mcp_server import questions
from gptstudio.mcp_server.calling import Reply
from gptstudio.mcp_server.configuration import Choice, client_configuration
from gptstudio.mcp_server.questions import Exchanges
from gptstudio.runtime.questions.user import Field, Question
from tests.mcp_server.clients import on_a_thread, serving_http, with_sdk_client
from tests.support.runs import gpt

TOOLS = gpt(
    "Name: trip\nContext: begin, sys.prompt with Where as message and city as fields\n"
    'Context: sys.prompt with When as message and day as fields\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"',
    "Name: begin\n#!/bin/sh\necho once >>begun",
    "Name: hidden\nContext: sys.prompt with Say as message and word as fields and true as sensitive\n#!sys.echo",
    "Name: plain\nContext: sys.prompt with Say as message and password as fields\n#!sys.echo",
    "Name: signed\nCredential: key\n#!sys.echo",
    "Name: key\nContext: sys.prompt with Who as message and user as fields\n#!sys.echo\n{}",
)
CALL = types.CallToolRequestParams(name="trip")


class Answerer:
    def __init__(self):
        self.asked = []
        self.action = "accept"

    async def __call__(self, _, form):
        self.asked.append(form.message)
        content = {name: f"a {name}" for name in form.requested_schema["properties"]}
        return types.ElicitResult(action=self.action, content=content if self.action == "accept" else None)


async def converse(client, answerer):
    text = (await client.call_tool("trip", {})).content[0].text
    assert ('{"city": "a city"}' in text, '{"day": "a day"}' in text) == (True, True), text
    for name in ("hidden", "plain", "signed"):
        assert "never asked for a secret or a credential" in (await client.call_tool(name, {})).content[0].text
    assert answerer.asked == ["Where", "When"]
    answerer.action = "decline"
    declined = await client.call_tool("trip", {})
    assert (declined.is_error, "was not answered" in declined.content[0].text) == (True, True)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_over_http_answers_all_but_secret_questions_within_one_run(write, work, mode):
    write("tool.gpt", TOOLS)

    async def use():
        async with server.client(mode=mode, elicitation_callback=(answerer := Answerer())) as client:
            await converse(client, answerer)
        async with server.client(mode=mode) as unable:
            assert "nobody to ask" in (await unable.call_tool("trip", {})).content[0].text

    with serving_http("tool.gpt") as server:
        on_a_thread(use)
    assert (work / "begun").read_text() == "once\n" * 3


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_on_standard_input_answers_too(write, work, mode):
    write("tool.gpt", TOOLS)
    [server], answerer = json.loads(client_configuration(Choice([work])))["mcpServers"].values(), Answerer()
    with_sdk_client(server, lambda client: converse(client, answerer), mode=mode, elicitation_callback=answerer)
    assert (work / "begun").read_text() == "once\n" * 2


async def asking(_, ask):
    return Reply((await ask(Question("trip", "Where", (Field("city", options=("Oslo", "Rome")),))))["city"])


def answering(asked, **changes):
    answers = {key: types.ElicitResult(action="accept", content={"city": "Oslo"}) for key in asked.input_requests}
    return CALL.model_copy(update={"request_state": asked.request_state, "input_responses": answers} | changes)


def test_a_state_resumes_only_its_own_call_and_only_once():
    async def use():
        exchanges = Exchanges()
        asked = await exchanges.serve(CALL, asking, None)
        for changes in ({"name": "other"}, {"arguments": {"a": 1}}, {"request_state": "made-up"}):
            with pytest.raises(MCPError, match="waits for no answer"):
                await exchanges.serve(answering(asked, **changes), asking, None)
        again = await exchanges.serve(answering(asked, input_responses={}), asking, None)
        assert again.input_requests == asked.input_requests
        assert await exchanges.serve(answering(again), asking, None) == Reply("Oslo")
        with pytest.raises(MCPError, match="waits for no answer"):
            await exchanges.serve(answering(again), asking, None)

    on_a_thread(use)


def test_a_call_whose_client_never_answers_is_stopped(monkeypatch):
    monkeypatch.setattr(questions, "ANSWER_SECONDS", 0)

    async def use():
        stopped = asyncio.Event()

        async def work(report, ask):
            try:
                return await asking(report, ask)
            finally:
                stopped.set()

        assert (await Exchanges().serve(CALL, work, None)).request_state
        await asyncio.wait_for(stopped.wait(), 60)

    on_a_thread(use)
