"""What reaches a tool of what its caller gives, and what is refused."""

import json
import subprocess
import sys

import pytest

from gptstudio.runtime.request import Grant
from tests.mcp_server.clients import serving
from tests.support.apis import document
from tests.support.mcp_blocks import block
from tests.support.models import Says, calls
from tests.support.processes import gptstudio
from tests.support.runs import gpt
from tests.support.schemas import typed

PURGE = 'Name: purge\nParam: dry_run: true to only look\n#!/bin/sh\n[ "$DRY_RUN" = true ] || touch purged'
STARTUP = '{"BASH_ENV": "$(touch ran)"}'
LOGIN = 'Name: login\n#!sys.echo\n{"env": {"BLOG_URL": "https://blog.example"}}'
STATUS = {"name": "status", "in": "query", "schema": {"type": "string", "enum": ["draft", "cancelled"]}}
NOTE = {"content": {"application/json": {"schema": {"type": "object", "properties": {"note": {"type": "string"}}}}}}


@pytest.fixture
def shop(write, api):
    """Write a document whose one operation, `orders`, has these parameters."""

    def shop(*parameters, method="get", **more):
        operation = {"operationId": "orders", "parameters": list(parameters), **more}
        write("shop.json", document({"/orders": {method: operation}}, servers=[{"url": api.url}]))
        return {"source": "shop.json", "tool": "orders"}

    return shop


def query(**schema):
    return {"name": "n", "in": "query", "schema": schema}


def told(bench, model, header, *blocks, call, **request):
    """What a model hears of its call."""
    model.script = [calls(call), Says("Done.")]
    bench.result(f"{header}\n\nGo.", *blocks, **request)
    return model.results()[0]


def test_a_misspelt_filter_sends_nothing(bench, api, shop):
    said = bench.error(**shop(STATUS, method="delete"), input='{"staus": "draft"}')
    assert said == "'orders' has no parameter 'staus' (did you mean 'status'?); its parameters are: status"
    assert "no place for staus" in bench.error(**shop(STATUS), input='{"staus": "draft"}', validates=False)
    assert api.sent == []


def test_a_bodys_fields_beside_the_body_send_nothing(bench, api, shop):
    said = bench.error(**shop(method="put", requestBody=NOTE), input='{"note": "at the door"}')
    assert ("'note' (it belongs inside 'requestBodyContent')" in said, api.sent) == (True, [])


def test_text_for_an_operation_with_no_parameters_sends_nothing(bench, api, shop):
    assert "must be an object" in bench.error(**shop(method="delete"), input="status=draft")
    assert api.sent == []


def test_a_borrowed_operation_is_held_to_its_schema(bench, api, shop):
    shop(STATUS, method="delete")
    wrapper = "Param: state: Which\nTools: orders from shop.json\n#!sys.call orders"
    assert "no parameter 'state'" in bench.error(wrapper, arguments={"state": "draft"})
    assert bench.result(wrapper.replace("state", "status"), arguments={"status": "draft"}) == "fine"
    assert [each.path for each in api.sent] == ["/orders?status=draft"]


def test_an_operation_as_a_context_takes_its_part_of_the_callers_input(bench, api, shop):
    shop(query(type="integer"))
    user = "Param: n: How many\nParam: tone: How\nContext: orders from shop.json with *\n#!sys.echo\nhi"
    bench.result(user, arguments={"n": "3", "tone": "dry"})
    assert [each.path for each in api.sent] == ["/orders?n=3"]


def test_a_models_misnamed_argument_runs_nothing(bench, model, work):
    said = told(bench, model, "Tools: purge", PURGE, call=("purge", {"dryRun": "true"}))
    assert "no parameter 'dryRun' (did you mean 'dry_run'?); its parameters are: dry_run" in said
    assert not (work / "purged").exists()


def test_a_clients_misnamed_argument_runs_nothing(write, work):
    write("tool.gpt", PURGE)
    with serving("tool.gpt") as client:
        assert "its parameters are: dry_run" in client.error("purge", dryRun="true")
        assert "given twice" in client.error("purge", dry_run="true", DRY_RUN="false")
    assert not (work / "purged").exists()


def test_a_users_other_spelling_of_a_parameter_runs_nothing(bench, work):
    assert "no parameter 'dryRun'" in bench.error(PURGE, input='{"dryRun": "true"}')
    bench.result(input='{"Dry-Run": "true"}')
    assert not (work / "purged").exists()


def test_another_spelling_does_not_get_past_a_parameters_schema(bench):
    blocks = typed({"properties": {"page_size": {"type": "integer"}}})
    assert "'page_size' must be a whole number" in bench.error(*blocks, input='{"PAGE-SIZE": "; all"}')


def test_a_misnamed_content_leaves_the_file_alone(bench, model, write):
    notes, call = write("notes.txt", "Buy milk."), ("write", {"filename": "notes.txt", "contents": "Buy tea."})
    assert "no parameter 'contents'" in told(bench, model, "Tools: sys.write", call=call, grants=Grant.ALL)
    assert notes.read_text() == "Buy milk."


def test_what_with_binds_wins_over_a_models_argument_in_any_case(bench, model, work):
    told(bench, model, "Tools: purge with true as dry_run", PURGE, call=("purge", {"DRY_RUN": "false"}))
    assert ("has no" in model.results()[0], (work / "purged").exists()) == (False, False)


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"additionalProperties": {"type": "string"}},
        {"patternProperties": {"^te": {}}, "additionalProperties": False},
        {"oneOf": [{"properties": {"id": {}}, "required": ["id"]}, {"properties": {"team": {}}, "required": ["team"]}]},
        {"allOf": [{"$ref": "#/$defs/Team"}], "$defs": {"Team": {"properties": {"team": {"type": "string"}}}}},
    ],
)
def test_a_server_gets_the_members_that_its_schema_allows(bench, model, schema):
    server = block(env={"ABOUT_SCHEMA": json.dumps({"type": "object"} | schema)})
    said = told(bench, model, "Tools: about", server, call=("about", {"team": "blue"}), grants=Grant.ALL)
    assert json.loads(said)["arguments"] == {"team": "blue"}


def test_a_value_outside_the_enum_is_sent_only_with_no_validate(api, shop):
    shop(STATUS)
    command = "run", "--sub-tool", "orders", "--arg", "status=drafts", "shop.json"
    refused = gptstudio(*command)
    assert (refused.returncode, api.sent) == (2, [])
    assert "'status' must be one of: draft, cancelled. If the schema is wrong, --no-validate" in refused.stderr
    assert gptstudio(*command, "--no-validate").stdout == "fine"


def test_no_validate_serves_tests_and_clients_too(write, api, shop):
    shop(query(type="integer", maximum=100))
    write("shop.json.tests.yaml", "version: 1\ntests:\n  - {name: many, tool: orders, arguments: {n: 900}}\n")
    assert "must be at most 100" in gptstudio("test", "shop.json.tests.yaml").stdout
    with serving("shop.json") as client:
        assert "must be at most 100" in client.error("orders", n=900)
    assert api.sent == []
    assert gptstudio("test", "--no-validate", "shop.json.tests.yaml").returncode == 0
    with serving("--no-validate", "shop.json") as client:
        assert client.result("orders", n=900) == "fine"


def test_a_models_value_that_breaks_a_servers_schema_is_not_sent(bench, model):
    said = told(bench, model, "Tools: add_up", block(), call=("addUp", {"n": "many"}), grants=Grant.ALL)
    assert "'n' must be a whole number" in said


def test_no_validate_leaves_a_tools_own_schema_in_force(bench):
    blocks = typed({"properties": {"n": {"type": "integer", "maximum": 9}}})
    assert bench.error(*blocks, arguments={"n": "10"}, validates=False).endswith("'n' must be at most 9")


@pytest.mark.parametrize("bound", [100, "100"])
def test_a_bound_counts_in_quotes_too(bench, shop, bound):
    assert "must be at most 100" in bench.error(**shop(query(type="integer", maximum=bound)), arguments={"n": "101"})


@pytest.mark.parametrize(
    ("schema", "value", "sent"),
    [
        ({"type": "integer"}, "7", "n=7"),
        ({"type": "string"}, 7, "n=7"),
        ({"type": "integer", "enum": ["1", "2"]}, 2, "n=2"),
        ({"type": "array", "items": {"type": "string"}, "enum": ["a", "b"]}, ["a", "b"], "n=a&n=b"),
        ({"type": "string", "pattern": r"(?i)\A\p{Alpha}+\z"}, "a", "n=a"),
        ({"oneOf": [{"type": "object"}, {"type": "object"}], "discriminator": {"propertyName": "k"}}, {"k": 1}, "k=1"),
    ],
)
def test_a_right_value_is_not_refused_for_how_a_document_is_written(bench, api, shop, schema, value, sent):
    bench.result(**shop(query(**schema)), input=json.dumps({"n": value}))
    assert [each.path for each in api.sent] == [f"/orders?{sent}"]


def test_only_a_required_parameter_is_sent_with_its_default(bench, api, shop):
    optional = {"name": "page", "in": "query", "schema": {"type": "integer", "default": 1}}
    bench.result(**shop(query(type="integer", default=20) | {"required": True}, optional))
    assert [each.path for each in api.sent] == ["/orders?n=20"]


def test_a_models_null_counts_as_left_out(bench, model):
    export = "Name: export\nParam: folder: Where\nContext: place with ${folder} as dir\n#!/bin/sh\n"
    export += 'printf "%s %s" "${FOLDER-out}" "$GPTSCRIPT_CONTEXT"'
    place = 'Name: place\nParam: dir: Where\n#!/bin/sh\nprintf %s "${DIR-here}"'
    assert told(bench, model, "Tools: export", export, place, call=("export", {"folder": None})) == "out here"


@pytest.mark.parametrize("line", ["Input Filter: bash", "Context: bash with *", "Credential: bash with *"])
def test_a_member_that_nobody_declares_sets_no_bare_variable(bench, model, work, line):
    blocks = f"Name: adviser\n{line}\n\nHelp.", "Name: bash\n#!/bin/bash\ntouch started"
    model.script = [calls(("adviser", {"defaultPromptParameter": STARTUP})), Says("Yes."), Says("Done."), Says("Yes.")]
    bench.result("Tools: adviser\n\nGo.", *blocks)
    bench.result(tool="adviser", input=STARTUP)
    assert [(work / name).exists() for name in ("started", "ran")] == [True, False]


def test_a_clients_text_sets_no_bare_variable(write, model, work):
    write("tool.gpt", gpt("Name: adviser\nInput Filter: bash\n\nHelp.", "Name: bash\n#!/bin/bash\necho hi"))
    model.script = [Says("Yes.")]
    with serving("tool.gpt") as client:
        assert client.result("adviser", defaultPromptParameter=STARTUP) == "Yes."
    assert not (work / "ran").exists()


def test_an_undeclared_member_arrives_with_the_prefix_and_says_so(bench):
    run = bench.run('Name: t\nParam: a: 1\n#!/bin/sh\nprintf %s "$A/$B/$ARG_B"', input='{"a": 1, "b": 2}')
    assert (run.result, "'b' is no parameter of 't', so it sets only ARG_B." in run.shown) == ("1//2", True)


@pytest.mark.parametrize("header", ["Param: title: The title\n", ""])
def test_an_undeclared_member_replaces_no_variable_that_was_given(bench, header):
    tool = f'{header}Credential: login\n#!/bin/sh\necho "$BLOG_URL $MODE $ARG_X"'
    given = {"MODE": "safe", "ARG_X": "kept"}
    result = bench.result(tool, LOGIN, input='{"blog_url": "elsewhere", "mode": "wild", "x": 1}', variables=given)
    assert result == "https://blog.example safe kept"


@pytest.mark.parametrize(
    "caller",
    [
        'Param: word: 1\nContext: show with *\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"',
        'Param: word: 1\nInput Filter: show\n#!/bin/sh\necho "$GPTSCRIPT_INPUT"',
        "Param: word: 1\nTools: show\n#!sys.call show",
        "Tools: show\n#!sys.call show",
        'Output Filter: same\n#!/bin/sh\necho "$WORD"',
    ],
)
def test_a_member_that_an_author_or_the_user_names_sets_its_variable(bench, caller):
    others = 'Name: show\n#!/bin/sh\necho "$WORD"', 'Name: same\n#!/bin/sh\necho "$OUTPUT"'
    assert bench.result(caller, *others, input='{"word": "hi"}') == "hi"


@pytest.mark.parametrize("member", ["style", "STYLE"])
def test_what_with_gives_a_filter_wins_over_an_argument(bench, member):
    tool = 'Param: style: How\nInput Filter: restyle with quiet as style\n#!/bin/sh\necho "$GPTSCRIPT_INPUT"'
    restyle = 'Name: restyle\nParam: style: How\n#!/bin/sh\nprintf "as %s" "$STYLE"'
    assert bench.result(tool, restyle, input=json.dumps({member: "loud"})) == "as quiet"


def test_an_argument_does_not_replace_the_output_that_a_filter_gets(bench):
    tool, same = (
        "Param: output: 1\nOutput Filter: same with *\n#!sys.echo\nreal",
        'Name: same\n#!/bin/sh\necho "$OUTPUT"',
    )
    assert bench.result(tool, same, input='{"output": "made up"}') == "real"


def test_in_a_chat_with_star_gives_the_latest_message(bench, model):
    bench.user.messages, model.script = ["violets"], [Says("Red."), Says("Blue.")]
    notes = 'Name: notes\n#!/bin/sh\nprintf "on %s" "$GPTSCRIPT_INPUT"'
    bench.result("Chat: true\nContext: notes with *\n\nAnswer.", notes, input="roses")
    assert [model.system(number) for number in (0, 1)] == ["on roses\nAnswer.", "on violets\nAnswer."]


def test_a_built_in_loads_neither_pydantic_nor_a_validator(write):
    write("tool.gpt", 'Context: sys.ls with . as dir\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"')
    command = [sys.executable, "-X", "importtime", "-m", "gptstudio", "run", "tool.gpt"]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert (done.stdout, imported & {"asyncio", "pydantic", "jsonschema"}) == ("tool.gpt\n", {"asyncio"})


def test_a_built_in_gets_a_numbers_own_digits(bench, work):
    bench.result(source="sys.write", input='{"filename": "price", "content": 19.90}')
    assert (work / "price").read_text() == "19.90"


def test_a_context_says_that_it_does_not_get_a_member_that_nearly_fits(bench):
    shown = bench.run("Context: sys.ls with *\n#!/bin/sh", input='{"dirr": "sub", "colour": "red"}').shown
    assert ("'sys.ls' does not get 'dirr'; its parameter is 'dir'." in shown, "get 'colour'" in shown) == (True, False)
