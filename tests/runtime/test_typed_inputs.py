import json

import pytest

from gptstudio.history.requests import PastRequest
from gptstudio.language.gptscript_json import tool_json
from gptstudio.language.parser import parse
from gptstudio.runtime.command_line import command_line
from gptstudio.runtime.input_secrets import request_secrets
from gptstudio.runtime.outcome import Ending
from tests.mcp_server.clients import serving
from tests.support.models import Says, calls
from tests.support.runs import gpt
from tests.support.schemas import typed

PICK = {
    "properties": {
        "count": {"type": "integer", "minimum": 1},
        "order": {"enum": ["newest", "oldest"], "default": "newest"},
        "price": {"type": ["number", "null"]},
        "code": {"minLength": 2},
    },
    "required": ["count"],
}


def test_arguments_are_converted_and_defaults_fill_the_gaps(bench):
    result = bench.result(*typed(PICK), arguments={"count": "3", "price": "1.10", "code": "007"})
    assert result == '{"count":3,"price":1.10,"code":"007","order":"newest"}'
    assert bench.result(input='{"count": 1, "order": "oldest"}') == '{"count": 1, "order": "oldest"}'


@pytest.mark.parametrize(
    ("input_", "said"),
    [
        ("", "'count' is required"),
        ('{"count": "3", "order": "any"}', "'count' must be a whole number; 'order' must be one of: newest, oldest"),
        ("three", "the input must be an object"),
        ('{"count": 3,}', "a comma after the last item"),
    ],
)
def test_an_input_that_breaks_the_schema_runs_nothing(bench, work, input_, said):
    blocks = typed(PICK, "#!/bin/sh\ntouch ran", header="Context: before\n")
    outcome = bench.run(*blocks, "Name: before\n#!/bin/sh\ntouch ran", input=input_).outcome
    assert (outcome.ending, outcome.exit_code, (work / "ran").exists()) == (Ending.NOT_STARTED, 2, False)
    assert said in outcome.message


@pytest.mark.parametrize(
    ("block", "line", "said"),
    [
        ('{\n"properties": {,}}', 8, "a comma after the last item"),
        ("[]", 7, "must be a JSON object"),
        ('{"properties": {"a": {"type": "int"}}}', 7, "'properties.a.type' must be one of"),
        ('{"properties": {"a": {"$ref": "other.json"}}}', 7, "leads nowhere"),
    ],
)
def test_a_faulty_schema_is_named_with_its_line(bench, block, line, said):
    message = bench.error("Name: t\nParam: a: 1\n#!sys.echo\nhi", f"!metadata:t:inputSchema\n{block}")
    assert f"tool.gpt:{line}: the inputSchema of 't' cannot be used" in message
    assert said in message


def test_a_parameter_that_the_schema_leaves_out_takes_anything(bench):
    blocks = typed({"properties": {"a": {}}, "additionalProperties": False}, header="Param: b: 2\n")
    assert bench.result(*blocks, input='{"b":[1]}', arguments={"a": "1"}) == '{"b":[1],"a":"1"}'
    assert "'c' is not expected" in bench.error(input='{"c": 1}')


def test_a_shared_block_leaves_a_tool_without_parameters_its_text(bench):
    shared = f"!metadata:*:inputSchema\n{json.dumps(PICK)}"
    assert bench.result('#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT"', shared, input="words") == "words"


def test_a_filter_may_make_an_object_of_text(bench):
    filter_ = "Name: mend\n#!/bin/sh\necho '{\"count\": 2}'"
    assert json.loads(bench.result(*typed(PICK, header="Input Filter: mend\n"), filter_, input="two"))["count"] == 2


def test_what_a_reference_binds_is_converted(bench):
    user = 'Context: pick with 4 as count and ${absent} as code\n#!/bin/sh\nprintf %s "$GPTSCRIPT_CONTEXT"'
    assert bench.result(user, *typed(PICK)) == '{"count":4,"order":"newest"}'


def test_a_model_is_offered_the_types_and_told_of_its_mistake(bench, model):
    model.script = [calls(("pick", {"count": 0}), ("pick", {"count": 2, "code": None, "price": None})), Says("Done.")]
    assert bench.result("Tools: pick\n\nGo.", *typed(PICK)) == "Done."
    assert '"count": {"type": "integer", "minimum": 1, "description": "About count"}' in json.dumps(model.requests[0])
    refused, result = model.results()
    assert "'count' must be at least 1" in refused
    assert result == '{"count":2,"price":null,"order":"newest"}'


def test_an_mcp_client_is_offered_the_types_and_told_of_its_mistake(write):
    write("tool.gpt", gpt(*typed(PICK)))
    with serving("tool.gpt") as client:
        assert client.ask("tools/list")["tools"][0]["inputSchema"]["required"] == ["count"]
        assert client.result("pick", count=1, price=None, code=None) == '{"count":1,"price":null,"order":"newest"}'
        assert "'count' is required" in client.error("pick")


def test_a_faulty_schema_spoils_only_its_own_tool(write):
    faulty = typed({"type": "array", "properties": {"a": {"type": "int"}}}, name="faulty")
    write("tool.gpt", gpt(*typed({"properties": {"a": True}}), *faulty))
    with serving("tool.gpt") as client:
        text = {"type": "object", "properties": {"a": {"type": "string", "description": "About a"}}}
        assert [tool["inputSchema"] for tool in client.ask("tools/list")["tools"]] == [text, text]
        assert "the inputSchema of 'faulty' cannot be used" in client.error("faulty")


def test_gptscripts_json_knows_nothing_of_the_types():
    (tool,) = parse(gpt(*typed(PICK))).tools
    assert tool_json(tool)["arguments"]["properties"]["count"] == {"type": "string", "description": "About count"}


def test_what_the_schema_calls_secret_is_neither_shown_nor_kept_nor_copied(bench):
    login = {"properties": {"user": {"type": "string"}, "word": {"format": "password"}}}
    blocks = typed({"properties": {"n": {"type": "integer"}, "login": login, "pin": {"writeOnly": True}}})
    watched = bench.run(*blocks, arguments={"n": "1", "login": '{"user":"a","word":"open-sesame"}', "pin": "123"})
    request = watched.run.request
    past = PastRequest.of(request, watched.run.secrets, 10_000)
    assert past.request.input == '{"n":1}'
    assert "open-sesame" not in watched.shown + past.to_json() + command_line(request)
    assert "123" not in command_line(request).split("--arg", 1)[1]
    again = past.completed(dict(zip(past.gaps, ['{"word": "x"}', "456"], strict=True)))
    assert json.loads(again.input) == {"n": 1, "login": {"word": "x"}, "pin": "456"}
    assert "bare-word" in request_secrets(past.completed({past.gaps[0]: "bare-word"}))
