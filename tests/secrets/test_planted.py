"""No planted secret reaches a file that is stored or committed, and none of the user's reaches a model."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.formats.spans import Span
from gptstudio.guidance.pasted_servers import pasted_servers
from gptstudio.language.parser import parse
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.command_line import command_line
from gptstudio.runtime.request import RunRequest
from tests.support.models import Says, calls
from tests.support.planted import planted
from tests.support.processes import gptstudio
from tests.support.runs import gpt


@pytest.mark.parametrize("seed", range(2))
def test_none_reaches_history_a_recording_a_report_a_log_or_a_model(seed, model, write, monkeypatch, tmp_path):
    inherited, given, printed = (planted(seed, prefix) for prefix in ("MY_", "ENV_", "NEW_"))
    for name, value in inherited.variables.items():
        monkeypatch.setenv(name, value)
    # The tool has the secrets backwards, so that its own file holds none.
    login = f"Name: login\n#!/bin/sh\nenv | grep -E '^(MY|ENV)_'\necho '{json.dumps(printed.variables)[::-1]}' | rev"
    use = 'Name: use\nParam: text: x\n#!/bin/sh\necho "$TEXT" >&2; exit 1'
    write("tool.gpt", gpt("Tools: login, use\nGo.", login, use))
    write("tool.gpt.tests.yaml", "version: 1\ntests:\n- {name: t, expect: {output: other, calls: [Erase]}}")
    passed_on = calls(*(("use", {"text": value}) for value in printed.variables.values()))
    model.script = [calls(("login", {})), passed_on, Says("\n".join(printed.variables.values()))] * 2
    options = [f"--env={name}={value}" for name, value in given.variables.items()]
    ran = gptstudio("run", "--debug", *options, ".")
    tested = gptstudio("test", "--record", "--junit", "junit.xml", ".")
    assert (ran.returncode, tested.returncode, len(model.requests)) == (0, 1, 6)
    assert printed.found_in(str(model.requests)) == printed.secrets
    logged = "\n".join(line for line in ran.stderr.splitlines() if " call " in line)
    assert ("starts" in logged, len([*tmp_path.rglob("*.recordings.yaml")])) == (True, 1)
    for each in (inherited, given, printed):
        assert (each.files_in(tmp_path), each.found_in(logged + tested.stdout)) == ({}, [])
    for each in (inherited, given):
        assert each.found_in(str(model.requests) + ran.stderr) == []


@given(st.integers())
def test_none_stays_in_a_pasted_block(seed):
    each = planted(seed)
    options = [f"--{name.lower()}={value}" for name, value in each.variables.items() if name != "STRIPE_KEY"]
    server = {"command": "x", "env": each.variables, "headers": each.variables, "args": options}
    paste = pasted_servers(json.dumps({"mcpServers": {"s": server}}), parse(""), Span(0, 0), ())
    assert each.found_in(str(paste.edits)) == []
    assert (each.found_in(str(paste.secrets)), paste.in_doubt) == (each.secrets, {})


@given(st.integers())
def test_none_goes_into_a_copied_command(seed):
    each, ref = planted(seed), ToolRef("tool.gpt")
    for request in (
        RunRequest(ref, Path(), variables=each.variables, arguments={"see": each.variables["DB_PASS"]}),
        RunRequest(ref, Path(), arguments=each.variables),
        RunRequest(ref, Path(), json.dumps({"nested": [each.variables]})),
        RunRequest(ref, Path(), f"Look at {each.variables['DATABASE_URL']}"),
    ):
        assert each.found_in(command_line(request)) == []
