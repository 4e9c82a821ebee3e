"""Through every interface, each member of an input reaches its tool, or the call is refused and nothing runs."""

import asyncio
import json
import random
import re

import pytest
from PySide6.QtWidgets import QLabel

import gptstudio
from gptstudio.runtime.request import Grant
from tests.mcp_server.clients import serving
from tests.sdk_server.clients import WAITS, Client
from tests.support import processes
from tests.support.apis import document
from tests.support.mcp_blocks import block
from tests.support.models import Says, calls
from tests.support.runs import gpt
from tests.support.schemas import typed

PROPERTIES = {"status": {"type": "string"}, "dry_run": {"type": "string"}, "limit": {"type": "integer"}}
STRAYS = ["Status", "staus", "dryRun", "dry-run", "LIMIT", "other", "BASH_ENV", "input", "requestBodyContent", "é é"]
KEEPS = '#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT" >>arrived'
TOOLS = {
    "plain": ("tool.gpt",),
    "typed": ("tool.gpt",),
    "orders": ("shop.json",),
    "about": ("tool.gpt", "counter"),
}
"""The tools that are tried, each with its place in the tree."""


def inputs(seed, count):
    """Each value is a number that occurs nowhere else, as text or not. The first input is a right one."""
    chance = random.Random(seed)
    for number in range(count):
        names = chance.sample(list(PROPERTIES), chance.randint(not number, 3))
        names += chance.sample(STRAYS, chance.randint(1, 2)) if number else []
        values = {name: chance.randrange(10**11, 10**12) for name in names}
        is_number = {name: name == "limit" or (number and chance.random() < 0.2) for name in names}
        yield {name: value if is_number[name] else str(value) for name, value in values.items()}


@pytest.fixture
def check(write, work, api):
    """Try an interface: a function from a tool's name and arguments to whether it ran, and what was said."""
    parameters = [{"name": name, "in": "query", "schema": each} for name, each in PROPERTIES.items()]
    paths = {"/orders": {"get": {"operationId": "orders", "parameters": parameters}}}
    write("shop.json", document(paths, servers=[{"url": api.url}]))
    plain = "Name: plain\n" + "".join(f"Param: {name}: 1\n" for name in PROPERTIES) + KEEPS
    server = block(env={"ABOUT_SCHEMA": json.dumps({"type": "object", "properties": PROPERTIES})})
    write("tool.gpt", gpt(plain, *typed({"properties": PROPERTIES}, KEEPS, "typed"), server))

    def check(seed, count, send, tools=TOOLS):
        for tool in tools:
            for number, arguments in enumerate(inputs(f"{seed} {tool}", count)):
                api.sent.clear()
                write("arrived")
                has_run, said = send(tool, arguments)
                arrived = (work / "arrived").read_text() + "".join(each.path for each in api.sent)
                arrived += json.dumps(json.loads(said)["arguments"]) if has_run and tool == "about" else ""
                if has_run or not number:
                    assert all(str(value) in arrived for value in arguments.values()), (tool, arguments, said)
                else:
                    named = [
                        name
                        for name in arguments
                        if f"'{name}'".lower().replace("-", "_") in said.lower().replace("-", "_")
                    ]
                    assert (arrived, bool(named)) == ("", True), (tool, arguments, said)

    return check


@pytest.mark.parametrize("as_options", [False, True])
def test_the_command_line_loses_no_member(check, as_options):
    def send(tool, arguments):
        given = (
            [f"--arg={name}={value}" for name, value in arguments.items()] if as_options else [json.dumps(arguments)]
        )
        done = processes.gptstudio("run", "--sub-tool", tool, TOOLS[tool][0], *given)
        return not done.returncode, done.stderr if done.returncode else done.stdout

    check(f"command {as_options}", 3, send)


def test_the_python_api_loses_no_member(check, wait):
    def send(tool, arguments):
        done = wait(asyncio.to_thread(gptstudio.run_tool, TOOLS[tool][0], arguments, name=tool))
        return not done.exit_code, done.message or done.output

    check("api", 4, send)


@pytest.mark.parametrize("model", ["chat"], indirect=True)
def test_a_model_loses_no_member(check, bench, model):
    def send(tool, arguments):
        model.script = [calls((tool, arguments)), Says("Done.")]
        run = bench.run(f"Tools: {tool} from {TOOLS[tool][0]}\n\nGo.", source="agent.gpt", grants=Grant.ALL)
        (call,) = (each for each in run.calls if each.name == tool)
        return run.run.calls[call].outcome.is_success, model.results()[0]

    check("model", 12, send)


def test_an_mcp_client_loses_no_member(check):
    def send(tool, arguments):
        text, is_error = client.reply(client.send("tools/call", name=tool, arguments=arguments))
        return not is_error, text

    with serving("tool.gpt", "shop.json") as client:
        check("client", 12, send, ["plain", "typed", "orders"])


def test_an_sdks_run_loses_no_member(check, bench, qtbot):
    def send(tool, arguments):
        request = {"file": TOOLS[tool][0], "subTool": tool, "input": json.dumps(arguments)}
        lines = client.in_thread(client.open(f"/{client.token}/run", request).readlines)
        last = json.loads([line for line in lines if line.startswith(b"data: {")][-1].removeprefix(b"data: "))
        return "stdout" in last, last["stdout"]["content"] if "stdout" in last else last["stderr"]

    run = bench.start(WAITS, source="caller.gpt")
    qtbot.waitUntil(lambda: run.result.endswith("\n"))
    client = Client(bench, *run.result.strip().split(" ", 1))
    try:
        check("sdk", 12, send)
    finally:
        client.close()


def test_the_form_loses_no_member(check, app, work):
    def send(tool, arguments):
        app.pick(*TOOLS[tool], tool)
        app.click("Show the input as JSON")
        app.paste_over("Input as JSON", json.dumps(arguments))
        app.click("Show the input as fields")
        app.click("Show the input as JSON")
        before = app.runs
        app.press("Ctrl+Return")
        app.until(lambda: faults(app.form) or app.runs != before)
        if said := faults(app.form):
            return False, said
        app.wait_for_runs()
        if app.status.startswith("could not start"):
            return False, app.until(lambda: faults(app.window))
        return True, app.output

    def faults(within):
        labels = (each.text() for each in within.findChildren(QLabel) if each.isVisible())
        return "\n".join(text for text in labels if re.search("must be|given twice|no parameter ('|of)", text))

    app.open(work / "tool.gpt", work / "shop.json")
    check("form", 5, send, ["plain", "typed", "orders"])
