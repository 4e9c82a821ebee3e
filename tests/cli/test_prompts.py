import json
import signal
import subprocess
import sys
import threading

from tests.support.models import Says, calls, steps_of
from tests.support.processes import gptstudio, on_terminal
from tests.support.runs import gpt


def test_schema_lists_the_callable_tools(write):
    write("tool.gpt", gpt("Name: Show Note\nParam: file: Which\n#!/bin/sh", "Name: ctx\nType: context\nx", "Name: kit"))
    schema = {"type": "object", "properties": {"file": {"type": "string", "description": "Which"}}}
    assert json.loads(gptstudio("schema", ".").stdout) == [{"name": "showNote", "input_schema": schema}]
    assert json.loads(gptstudio("schema", "--format", "openai", ".").stdout) == [
        {"type": "function", "function": {"name": "showNote", "parameters": schema}}
    ]


def test_a_prompt_imports_no_heavy_library_but_its_http_client(write, model):
    write("tool.gpt", gpt("Tools: day\nGo.", "Name: day\n#!/bin/sh\necho Monday"))
    model.script = [calls(("day", {})), Says("Done.")]
    command = [sys.executable, "-X", "importtime", "-m", "gptstudio", "run", "tool.gpt"]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert (done.stdout, "httpx2" in imported) == ("Done.", True)
    assert imported.isdisjoint({"openai", "anthropic", "pydantic", "stamina", "jsonschema", "referencing"})


def test_with_nobody_there_a_call_is_denied_and_a_chat_replies_once(write, work, model):
    write("tool.gpt", "Chat: true\nTools: sys.exec\nGo.")
    model.script = [calls(("exec", {"command": "touch ran"}), text="Let me."), Says("I may not.")]
    done = gptstudio("run", "tool.gpt")
    assert (done.stdout, "--yes" in done.stderr, (work / "ran").exists()) == ("I may not.", True, False)


def test_a_chat_on_a_terminal_asks_for_approval_and_outlasts_ctrl_c(write, work, model):
    write("tool.gpt", "Name: desk\nChat: true\nTools: sys.exec\nGo.")
    gate = threading.Event()
    model.script = [calls(("exec", {"command": "touch ran"})), Says("half\n", gate=gate), Says("Still here.")]
    with on_terminal("tool.gpt") as (process, type_after):
        assert "touch ran" in type_after("[N]o: ", "y\n")
        assert process.stdout.readline() == "half\n"
        process.send_signal(signal.SIGINT)
        type_after("desk> ", "again\n")
        assert process.stdout.readline() == "Still here.\n"
        type_after("", "\x04")
        assert process.wait(20) == 0
    gate.set()
    assert (steps_of(model.requests[-1]["messages"])[-2:], (work / "ran").exists()) == (
        [("model", "half\n"), ("user", "again")],
        True,
    )
