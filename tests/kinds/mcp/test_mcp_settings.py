"""The keys of a `#!mcp` block are obeyed or refused, and a model asks before a call that may do harm."""

import asyncio
import json
import sys

import pytest

from gptstudio.checks.runner import check_files
from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.questions.user import Consent
from tests.support.mcp_blocks import STUB, block
from tests.support.models import Says, calls


def test_a_server_starts_in_its_cwd(bench, work):
    (work / "data").mkdir()
    assert json.loads(bench.result(block(cwd="data"), tool="about"))["cwd"] == str(work / "data")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cwd": "gone"}, "gone, is not a folder"),
        ({"type": "sse"}, "speaks only HTTP+SSE"),
        ({"disabled": "yes"}, '"disabled" must be true or false'),
        ({"timeout": 0}, '"timeout" must be a number of seconds'),
    ],
)
def test_a_key_that_cannot_be_obeyed_is_refused(bench, settings, message):
    assert message in bench.error(block(**settings), tool="about")


@pytest.mark.parametrize("settings", [{"disabled": True}, {"enabled": False}])
def test_a_disabled_server_is_not_started(bench, settings):
    run = bench.run(block(**settings), tool="about")
    assert ("is disabled" in run.shown, "there is no tool 'about'" in run.outcome.message) == (True, True)
    assert bench.engine.services.supervisor.all(Server) == []


@pytest.mark.parametrize("key", ["disabledTools", "excludeTools"])
def test_a_disabled_tool_is_not_offered(bench, model, key):
    model.script = [Says("Seen")]
    bench.result("Tools: counter\nLook.", block(allowedTools=["add_up", "clear"], **{key: ["clear"]}))
    assert model.offered() == ["addUp"]


def test_a_server_may_be_silent_for_as_long_as_its_timeout(bench):
    assert "has said nothing for 0.2 s" in bench.error(block(command="sleep", args=["600"], timeout=0.2), tool="about")


def test_an_unknown_key_is_pointed_out_by_check_and_by_a_run(bench, work):
    run = bench.run(block(disabledTool=["clear"]), tool="about")
    [finding] = check_files([work / "tool.gpt"], for_gptscript=False)
    assert finding.message == "\"disabledTool\" has no effect on this kind of server; did you mean 'disabledTools'?"
    assert finding.message in run.shown


@pytest.mark.parametrize(
    ("name", "settings", "asked"),
    [("grow", {}, ["grow of counter"]), ("about", {}, []), ("grow", {"autoApprove": ["grow"]}, [])],
)
def test_a_tool_needs_approval_unless_it_is_known_to_be_harmless(bench, model, name, settings, asked):
    model.script, bench.user.consents = [calls((name, {})), Says("Done")], [Consent.DENIED]
    bench.result("Tools: counter\nGo.", block(**settings))
    assert [each.tool for each in bench.user.approvals] == asked


def test_a_tool_that_is_always_allowed_is_not_asked_about_again(bench, model, work):
    bench.user.consents = [Consent.ALWAYS]
    for _ in range(2):
        model.script += [calls(("grow", {})), Says("Done")]
        bench.result("Tools: counter\nGo.", block())
        assert model.results() == ["grown"]
    assert (len(bench.user.approvals), bench.engine.config.registry(work).permitted) == (1, ["Call grow of counter"])


FLOOD = """
import os, sys
sys.path.insert(0, os.path.dirname(sys.argv[1]))
import mcp_stub
def flood(name, arguments, token):
    for number in range(10**9):
        mcp_stub.send(method="notifications/progress", params={"progressToken": token, "progress": number})
        if number % 100 == 0:
            open("sent.new", "w").write(str(number))
            os.replace("sent.new", "sent")
mcp_stub.call = flood
for message in map(mcp_stub.json.loads, sys.stdin):
    if "id" in message:
        mcp_stub.send(id=message["id"], **mcp_stub.answer(message["method"], message.get("params") or {}))
"""


def test_a_server_that_floods_has_to_wait_for_its_reader(bench, write, work):
    run = bench.start(block(command=sys.executable, args=[str(write("flood.py", FLOOD)), STUB]), tool="about")

    async def lead():
        while (done := run.run.call.progress.done if run.run.call.progress else 0) < 10_000:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return int((work / "sent").read_text()) - done

    assert bench.wait(lead(), timeout=300) < 6000  # What a pipe and one reading of it hold.
    run.run.stop()
    bench.wait(run.run.finished)
