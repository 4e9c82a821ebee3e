"""What works inside the sandbox, what it keeps a process from, and how a process there ends."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from gptstudio.config.sandbox import Policy, SandboxSettings
from gptstudio.runtime.daemons import Daemon
from gptstudio.runtime.outcome import Ending
from tests.support.mcp_blocks import STUB, block, shell_block
from tests.support.processes import GPTSTUDIO, eventually, gptstudio, is_alive, started
from tests.support.sandbox import allowing, host_of, only_outside, refusals
from tests.support.sdks import NOT_INSTALLED, PYTHON_SDK, is_installed, path_without_gptscript
from tests.support.servers import DAEMON_SCRIPT

DAEMON = f"Name: d\n#!sys.daemon (path=/ready) /usr/bin/env python3\n{DAEMON_SCRIPT}"
NESTED = """#!/usr/bin/env python3
import json, os, urllib.request
request = urllib.request.Request(os.environ["GPTSCRIPT_URL"] + {!r}, json.dumps({!r}).encode())
print(urllib.request.urlopen(request).read().decode())"""


def test_only_the_basics_and_what_the_user_gave_are_among_the_variables(bench, monkeypatch):
    monkeypatch.setenv("COLOUR", "of the shell")
    tool = 'Param: a: A\nCredential: c\n#!/bin/sh\necho "$A, $GIVEN, ${#KEY}, $COLOUR"'
    credential = 'Name: c\n#!sys.echo\n{"env": {"KEY": "12345678"}}'
    inside = only_outside(bench, "of the shell", tool, credential, arguments={"a": "one"}, variables={"GIVEN": "two"})
    assert inside.result == "one, two, 8, \n"


def test_a_tools_variables_do_not_reach_bubblewrap_itself(bench):
    shown = bench.run("#!/bin/sh\n:", variables={"LD_DEBUG": "files"}, sandbox=Policy()).shown
    assert "needed by /bin/sh" in shown
    assert "bwrap" not in shown


def test_other_processes_are_out_of_sight_and_the_kernel_cannot_be_set(bench):
    only_outside(bench, "seen", f"#!/bin/sh\ntest -d /proc/{os.getpid()} && echo se''en")
    assert bench.result("#!/bin/sh\ntest -w /proc/sys/kernel/hostname || echo no", sandbox=Policy()) == "no"


@pytest.mark.skipif(not shutil.which("dbus-daemon"), reason="D-Bus is not installed")
@pytest.mark.parametrize("place", ["path", "abstract"])
def test_the_session_bus_cannot_be_reached_even_by_its_address(bench, tmp_path, place):
    address = f"unix:{place}={tmp_path}/bus"
    with subprocess.Popen(["dbus-daemon", "--session", "--print-address", f"--address={address}"], stdout=-1) as bus:
        try:
            bus.stdout.readline()
            ask = "--print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId"
            only_outside(bench, "method return", f"#!/bin/sh\ndbus-send --bus={address} {ask}")
        finally:
            bus.kill()


def test_a_daemon_works_inside_and_is_shared_only_within_one_policy(bench, work):
    for policy in (None, Policy(), Policy(), allowing(read=work)):
        assert json.loads(bench.result(DAEMON, input="hi", sandbox=policy))["body"] == "hi"
    assert len(bench.engine.services.supervisor.all(Daemon)) == 3


def test_a_process_reaches_its_runs_daemon_but_not_one_outside(bench):
    tool = "Context: d\nParam: url: U\n#!/usr/bin/env python3\nimport os, urllib.request\n"
    tool += "print(urllib.request.urlopen(os.environ['URL'] + '/ready').status)"
    bench.result(DAEMON, source="d.gpt")
    bench.result(tool.split("#!")[0] + "#!sys.echo\nup", DAEMON, sandbox=Policy())
    outside, inside = (each.address for each in bench.engine.services.supervisor.all(Daemon))
    assert bench.result(tool, DAEMON, arguments={"url": inside}, sandbox=Policy()) == "200"
    assert refusals(bench.run(arguments={"url": outside}, sandbox=Policy())) == [f"reach {outside[7:]}"]


def test_an_mcp_server_works_inside_and_sees_no_private_file(bench, private, tmp_path):
    script = f'cat {private} >"{tmp_path}/space/seen"; stub'
    request = {"tool": "about", "workspace": tmp_path / "space"}
    for policy, seen in ((None, "dear diary"), (allowing(read=STUB), "")):
        bench.result(shell_block(script), sandbox=policy, **request)
        assert (tmp_path / "space/seen").read_text() == seen


def test_a_question_is_answered_inside(bench):
    bench.user.answers = [{"name": "Ada"}]
    assert json.loads(bench.result(NESTED.format("/", {"fields": ["name"]}), sandbox=Policy())) == {"name": "Ada"}


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/run", {"content": "#!/bin/sh\ncat PRIVATE"}),
        ("/run", {"content": "#!/bin/sh\ncat $GPTSCRIPT_TOOL_DIR/diary.txt", "location": "PRIVATE"}),
        ("/run", {"file": "sys.read", "input": '{"filename": "PRIVATE"}'}),
        ("/load", {"file": "PRIVATE"}),
        ("/parse", {"file": "PRIVATE"}),
    ],
)
def test_what_a_tool_asks_of_the_sdk_is_confined_too(bench, private, route, body):
    only_outside(bench, "dear diary", NESTED.format(route, body).replace("PRIVATE", str(private)))


def test_a_nested_run_cannot_carry_data_out_in_an_address_to_fetch(bench, server):
    server.pages["/stolen.gpt"] = "#!sys.echo\narrived"
    only_outside(bench, "arrived", NESTED.format("/run", {"file": f"{server.url}/stolen.gpt"}), refresh=True)
    assert len(server.received) == 1


@pytest.mark.skipif(not is_installed(PYTHON_SDK), reason=NOT_INSTALLED)
def test_the_python_sdk_works_inside(bench, monkeypatch):
    monkeypatch.setenv("PATH", path_without_gptscript())
    tool = """#!/usr/bin/env python3
import asyncio
from gptscript.gptscript import GPTScript
async def main():
    client = GPTScript()
    await client.write_file_in_workspace("a.txt", b"kept")
    print((await client.read_file_in_workspace("a.txt")).decode(), await client.run("other.gpt").text())
asyncio.run(main())"""
    bench.result("#!/bin/sh\necho nested $GPTSTUDIO_SANDBOX", source="other.gpt")
    assert bench.result(tool, sandbox=Policy()) == "kept nested 1"


def test_stop_lets_a_process_clean_up_and_ends_those_that_have_left_its_session(bench, qtbot, tmp_path):
    tool = "#!/bin/sh\ntrap 'echo tidy; exit' TERM; env -i setsid sleep 987 >/dev/null 2>&1 &\n"
    tool += "echo up; while :; do sleep 1; done"
    run = bench.start(tool, sandbox=Policy())
    qtbot.waitUntil(lambda: run.result == "up\n")
    members = psutil.Process().children(recursive=True)
    run.run.stop()
    assert bench.wait(run.run.finished).ending is Ending.STOPPED
    assert run.result == "up\ntidy\n"
    assert eventually(lambda: not any(is_alive(each.pid) and "sleep" in each.name() for each in members))


def test_a_kill_of_the_program_ends_every_process(write):
    write("tool.gpt", "#!/bin/sh\nenv -i setsid sleep 987 & echo up; wait")
    with started("--sandbox", "tool.gpt") as program:
        assert program.stdout.readline() == "up\n"
        members = psutil.Process(program.pid).children(recursive=True)
        program.kill()
    assert eventually(lambda: not any(is_alive(each.pid) for each in members))


@pytest.mark.parametrize(
    ("bubblewrap", "cause"),
    [
        (None, "bubblewrap is not installed"),
        ("#!/bin/sh\necho 'uid map: denied' >&2; exit 1", "forbids it (uid map: denied)"),
    ],
)
def test_without_a_working_bubblewrap_nothing_runs(bench, write, work, monkeypatch, bubblewrap, cause):
    if bubblewrap:
        write("bwrap", bubblewrap).chmod(0o755)
    monkeypatch.setenv("PATH", str(work))
    run = bench.run("#!sys.echo\nran", sandbox=Policy())
    assert (run.result, run.outcome.ending) == ("", Ending.NOT_STARTED)
    assert cause in run.outcome.message


def test_needs_lists_a_missing_bubblewrap(write, work):
    write("tool.gpt", "#!sys.echo\nran")
    done = gptstudio("needs", "--sandbox", "tool.gpt", env={**os.environ, "PATH": str(work)})
    assert (done.returncode, "program bubblewrap: There can be no sandbox" in done.stdout) == (1, True)


def test_a_registrys_switch_turns_it_on_and_its_file_only_asks(bench, write, work, private):
    write("index.yaml", "tools:\n  t: {reference: ./tool.gpt}\nsandbox:\n  read: [~/diary.txt]")
    assert bench.result(f"#!/bin/sh\ncat {private}") == "dear diary"
    (settings := SandboxSettings(bench.engine.config.settings, work / "tool.gpt", work)).switch(is_on=True)
    assert f"Its registry asks to read {private}" in bench.run().shown
    settings.set_allowances(allowing(read=private).allowances)
    assert bench.result() == "dear diary"


def test_the_options_hold_for_run_and_test_and_the_api(write, private, server):
    write("tool.gpt", f"#!/bin/sh\ncat {private}")
    write("tool.gpt.tests.yaml", "version: 1\ntests:\n  - name: reads\n    expect: {contains: dear diary}")
    assert gptstudio("run", "--sandbox", "--allow-read", "../home", "tool.gpt").stdout == "dear diary"
    assert "refused to read" in gptstudio("test", "--allow-host", host_of(server), "tool.gpt").stdout
    script = "import gptstudio; print(gptstudio.run_tool('tool.gpt', sandbox=True).exit_code)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


@pytest.mark.parametrize("user", [0, 1000])
def test_it_holds_for_root_and_for_another_user(write, private, server, api, user):
    """A user namespace stands in for the account, so whoever runs the tests can be both."""
    server.pages["/page"] = "the page"
    get = "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())'"
    write("tool.gpt", f"#!/bin/sh\nid -u; cat {private}; {get} {api.url}; {get} {server.url}/page")
    command = ["unshare", f"--map-user={user}", f"--map-group={user}", *GPTSTUDIO, "run", "tool.gpt"]
    outside, inside = (
        subprocess.check_output([*command, *options], text=True) for options in ([], ["--allow-host", host_of(server)])
    )
    assert (outside, inside) == (f"{user}\ndear diaryfine\nthe page\n", f"{user}\nthe page\n")


def test_the_daemon_of_a_workspace_that_is_gone_is_ended(bench, tmp_path):
    bench.result(DAEMON, sandbox=Policy(), workspace=tmp_path / "first")
    (tmp_path / "first").rmdir()
    bench.result(DAEMON, sandbox=Policy(), workspace=tmp_path / "second")
    assert [each.is_alive for each in bench.engine.services.supervisor.all(Daemon)] == [False, True]


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_on_another_system_nothing_runs(bench, monkeypatch, platform):
    monkeypatch.setattr("gptstudio.runtime.sandbox.bubblewrap.sys", SimpleNamespace(platform=platform))
    assert "nothing was run, since there can be no sandbox: it needs Linux" in bench.error(
        "#!sys.echo\nran", sandbox=Policy()
    )


def test_a_server_that_misses_a_hidden_file_says_how_to_allow_it(bench, private):
    assert f"read {STUB}" in refusals(bench.run(shell_block("stub"), tool="about", sandbox=Policy()))
    reply = {"result": {"isError": True, "content": [{"type": "text", "text": f"ENOENT: open '{private}'"}]}}
    inside = bench.run(tool="reply", input=json.dumps(reply), sandbox=allowing(read=STUB))
    assert refusals(inside) == [f"read {private}"]


@pytest.mark.parametrize("tool", [block(command="true", env={"A": "${SHOP_ID}"}), "#!/bin/sh\nset -u; echo $SHOP_ID"])
def test_a_failure_that_names_a_hidden_variable_says_how_to_give_it(bench, monkeypatch, tool):
    assert "--env SHOP_ID" not in bench.run(tool, sandbox=Policy()).shown
    monkeypatch.setenv("SHOP_ID", "7")
    assert "--env SHOP_ID" in bench.run(sandbox=Policy()).shown


def test_needs_says_how_to_give_a_hidden_variable(write, monkeypatch):
    monkeypatch.setenv("SHOP_ID", "7")
    done = gptstudio("needs", "--sandbox", write("a.gpt", block(env={"A": "${SHOP_ID}"})))
    assert (done.returncode, "--env SHOP_ID" in done.stdout) == (1, True)
