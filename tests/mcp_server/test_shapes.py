import json

import pytest

from gptstudio.language.parser import parse
from gptstudio.secrets.masking import MASK
from tests.mcp_server.clients import serving, with_sdk_client
from tests.support.processes import GPTSTUDIO
from tests.support.runs import gpt

COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
NAMES = {"type": "array", "items": {"$ref": "#/$defs/name"}, "$defs": {"name": {"type": "string"}}}


def printing(name, schema, script='printf %s "$TEXT"'):
    return f"Name: {name}\nParam: text: What\n#!/bin/sh\n{script}\n---\n!metadata:{name}:outputSchema\n{schema}"


def test_hints_come_from_metadata_lines_and_blocks():
    text = "Name: a\nMetadata: readOnlyHint: True\nMetadata: idempotentHint: maybe\n#!sys.echo"
    assert parse(text).tools[0].hints == {"readOnlyHint": True}
    [tool] = parse(gpt(text, "!metadata:*:openWorldHint\nfalse")).tools
    assert tool.hints == {"readOnlyHint": True, "openWorldHint": False}


def test_a_served_tool_carries_its_hints_and_schemas(write):
    count = printing("count", json.dumps(COUNT)).replace("Param", "Metadata: readOnlyHint: true\nParam")
    write("tool.gpt", gpt(count, '!metadata:count:inputSchema\n{"required": ["text"]}', printing("bad", '{"type": 1}')))
    with serving("tool.gpt") as client:
        count, bad = client.ask("tools/list")["tools"]
        assert (count["annotations"], count["outputSchema"]) == ({"readOnlyHint": True}, COUNT)
        assert (count["inputSchema"]["required"], "outputSchema" in bad) == (["text"], False)
        assert "'count' must be" in client.error("count", text='{"count": "7"}')


@pytest.mark.parametrize(("mode", "names"), [("auto", ["a"]), ("legacy", {"result": ["a"]})])
def test_a_result_is_structured_content_that_the_sdks_client_finds_valid(write, work, mode, names):
    write("tool.gpt", gpt(printing("count", json.dumps(COUNT)), printing("names", json.dumps(NAMES))))

    async def use(client):
        await client.list_tools()
        calls = {"count": '{"count": 12345678901234567890}', "names": '["a"]'}
        return [await client.call_tool(name, {"text": text}) for name, text in calls.items()]

    server = {"command": GPTSTUDIO[0], "args": [*GPTSTUDIO[1:], "mcp", str(work)]}
    count, listed = with_sdk_client(server, use, mode=mode)
    assert count.structured_content == {"count": 12345678901234567890}
    assert (listed.structured_content, listed.content[0].text) == (names, '["a"]')


def test_structured_content_is_masked_and_is_never_sent_invalid(write):
    large = """printf '{"count": 1, "more": "%02000000d"}' 0"""
    tools = printing("named", json.dumps(COUNT), 'echo "{\\"count\\": 1, \\"pin\\": $PIN}"')
    counted = printing("counted", json.dumps(COUNT), 'echo "{\\"count\\": $PIN}"')
    write("tool.gpt", gpt(tools, counted, printing("large", json.dumps(COUNT), large)))
    with serving("--secret-env", "PIN=918273645", "tool.gpt") as client:
        assert client.ask("tools/call", name="named")["structuredContent"] == {"count": 1, "pin": MASK}
        assert "with its secrets masked, its result breaks" in client.error("counted")
        assert "larger than the limit of 1 MiB" in client.error("large")


@pytest.mark.parametrize(
    ("schema", "text", "cause"),
    [
        (json.dumps(COUNT), '{"count": 1}', ""),
        (json.dumps(COUNT), "seven", "its result is not JSON"),
        (json.dumps(COUNT), "{}", "its result breaks its outputSchema: 'count' is"),
        (json.dumps(COUNT), "[]", "its result breaks its outputSchema: it must be"),
        ("{\n,}", "{}", "tool.gpt:8: the outputSchema of 'a' cannot be used"),
    ],
)
def test_every_run_holds_a_result_to_its_schema(bench, write, schema, text, cause):
    write("tool.gpt", gpt(printing("a", schema)))
    outcome = bench.run(input=json.dumps({"text": text})).outcome
    assert (outcome.is_success, cause in outcome.message) == (not cause, True), outcome
