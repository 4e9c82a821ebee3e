import asyncio
import json
import socket
import subprocess
import sys

import psutil
import pytest

from gptstudio.runtime.daemons import Daemon
from gptstudio.sdk_server import app
from tests.sdk_server.clients import WAITS, Client
from tests.support.tools import CALLS_DAEMON, DAEMON

PRINTS = '#!/bin/sh\necho "$GPTSCRIPT_URL|$GPTSCRIPT_TOKEN|$GPTSCRIPT_PROMPT_URL|$GPTSCRIPT_PROMPT_TOKEN"'
TOUCHES = {"content": "#!/bin/sh\ntouch ran"}


def test_the_token_admits_from_the_path_or_the_header_and_nothing_else_does(sdk, work):
    refused = [
        sdk.open("/evaluate", TOUCHES),
        sdk.open("/wrong/evaluate", TOUCHES),
        sdk.open("/evaluate", TOUCHES, {"Authorization": "Bearer wrong"}),
        sdk.open("/evaluate", TOUCHES, {"Authorization": f"Basic {sdk.token}"}),
        sdk.open("/evaluate", b"", {"Origin": "http://localhost"}, "OPTIONS"),
    ]
    assert [(each.status, each.getheader("Access-Control-Allow-Origin")) for each in refused] == [(401, None)] * 5
    assert not (work / "ran").exists()
    assert sdk.open("/healthz", b"", {"Authorization": f"Bearer {sdk.token}"}, "GET").status == 200
    assert sdk.value("version").startswith("gptscript version v0.9.8")


def test_a_token_ends_with_its_process(sdk, bench):
    assert sdk.value("healthz") == "ok"
    sdk.run.run.stop()
    bench.wait(sdk.run.run.finished)
    assert sdk.send("healthz").status == 401


def test_bad_requests_are_refused_in_words(sdk, monkeypatch):
    assert sdk.send("parse", b"[]") == (400, {"stderr": "the request must be a JSON object"})
    assert sdk.send("parse", b"{").body["stderr"].startswith("the request is not valid JSON")
    assert sdk.error("parse", content=3) == (400, "'content' must be a string")
    assert sdk.error("run", env=[3], file="x") == (400, "each item of 'env' must be a string")
    assert sdk.error("run") == (400, "one of 'file', 'content' and 'toolDefs' is required")
    assert sdk.error("nowhere") == (404, "there is no route POST /nowhere")
    assert sdk.error("confirm/7", accept=True) == (404, "nothing waits at /confirm/7")
    monkeypatch.setattr(app, "BODY_LIMIT", 2**20)
    assert sdk.error("parse", content="x" * 2**20) == (400, "the request is larger than the limit of 1 MiB")


def test_a_users_own_address_is_left_alone_but_one_from_a_gpt_studio_around_is_not(bench, monkeypatch):
    monkeypatch.setenv("GPTSCRIPT_URL", "http://127.0.0.1:1/theirs")
    url, token, prompt_url, prompt_token = bench.result(PRINTS).split("|")
    assert (url, token, len(prompt_token)) == ("http://127.0.0.1:1/theirs", "", 48)
    monkeypatch.setenv("GPTSCRIPT_PROMPT_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("GPTSCRIPT_PROMPT_TOKEN", "theirs")
    url, token, *_ = bench.result(PRINTS).split("|")
    assert url == f"{prompt_url}/{token}"


def test_a_command_that_never_calls_loads_no_server(write):
    write("tool.gpt", "#!/bin/sh\necho hi")
    command = [sys.executable, "-X", "importtime", "-m", "gptstudio", "run", "tool.gpt"]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    ours = {name.removeprefix("gptstudio.") for name in imported if name.startswith("gptstudio.sdk_server.")}
    assert ours == {"sdk_server.port", "sdk_server.callers"}
    assert imported.isdisjoint({"uvicorn", "starlette", "h11", "anyio"})


def test_closing_while_the_server_loads_leaves_no_socket(sdk, bench):
    def port_is_in_use():
        return any(each.laddr.port == port for each in psutil.Process().net_connections())

    port = int(sdk.host.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)), socket.create_connection(("127.0.0.1", port)):
        assert port_is_in_use()
        bench.wait(bench.engine.close())
        assert not port_is_in_use()


@pytest.mark.parametrize("turns", range(0, 24, 2))
def test_a_stop_at_any_moment_of_a_nested_run_leaves_nothing_behind(sdk, bench, turns):
    """The fixtures look for processes and sockets."""
    assert sdk.value("healthz") == "ok"
    body = json.dumps({"content": "#!/bin/sh\nexec sleep 600"})
    host, port = sdk.host.split(":")

    async def stop_soon():
        for _ in range(turns):
            await asyncio.sleep(0)
        sdk.run.run.stop()
        await sdk.run.run.finished

    with socket.create_connection((host, int(port))) as connection:
        head = f"POST /{sdk.token}/run HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(f"{head}{body}".encode())
        bench.wait(stop_soon())
        assert all(sdk.run.run.calls.values())


def test_a_daemon_reaches_its_callers_workspaces_and_runs_tools_only_while_it_is_called(bench, work):
    bench.result(CALLS_DAEMON, DAEMON, workspace=work / "first")
    daemon = bench.engine.services.supervisor.all(Daemon)[0]
    url = psutil.Process(json.loads(bench.result(workspace=work / "second"))["pid"]).environ()["GPTSCRIPT_URL"]
    client = Client(bench, url, "")
    try:
        listed = [client.send("workspaces/list", id=f"directory://{work / name}") for name in ("first", "second", "")]
        assert [each.status for each in listed] == [200, 200, 404]
        assert client.error("run", **TOUCHES) == (500, "'service' can run or load a tool only while it is being called")
        bench.wait(daemon.stop())
        assert client.send("healthz").status == 401
    finally:
        client.close()


def test_a_daemons_nested_run_shows_under_the_call_that_it_serves_and_may_call_the_daemon(bench):
    script = """
import json, os, urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        if self.path == "/again":
            self.wfile.write(b"from within")
        else:
            body = json.dumps({"file": "inner from tool.gpt"}).encode()
            self.wfile.write(opener.open(os.environ["GPTSCRIPT_URL"] + "/run", body).read())

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()"""
    tools = [
        f"Name: service\nCredential: key\n#!sys.daemon python3{script}",
        "Name: inner\nTools: service\n#!http://service.daemon.gptscript.local/again",
        'Name: key\n#!sys.echo\n{"env": {"KEY": "value"}}',
    ]
    for _ in range(2):
        run = bench.run(CALLS_DAEMON, *tools)
        assert '"content":"from within"' in run.result
        assert [call.parent for call in run.calls if call.name == "inner"] == [run.calls[0]]


def test_a_tool_sees_its_own_credentials_and_its_changes_never_reach_the_keyring(connect, bench):
    gives = 'Name: give\n#!sys.echo\n{"env": {"MINE": "secret-one"}, "refreshToken": "secret-two"}'
    sdk = connect("Credential: give as mine", gives)
    [listed] = sdk.value("credentials")
    assert listed | {"toolName": "mine", "env": {"MINE": ""}, "refreshToken": "", "expiresAt": None} == listed
    assert sdk.value("credentials/reveal", name="mine")["refreshToken"] == "secret-two"
    sdk.value("credentials/create", content=json.dumps({"toolName": "new", "env": {"NEW": "secret-three"}}))
    sdk.value("credentials/delete", name="mine")
    assert [each["toolName"] for each in sdk.value("credentials")] == ["new"]
    assert sdk.error("credentials/reveal", name="mine") == (404, "credential 'mine' not found")
    assert sdk.result("Credential: no as new\n#!/bin/sh\necho $NEW\n---\nName: no\n#!/bin/false") == "secret-three"
    assert "secret-three" not in sdk.run.shown
    assert list(bench.wait(bench.engine.services.credentials.all())) == ["mine"]
    assert connect().value("credentials") == []


def test_a_nested_tool_has_a_token_of_its_own(connect, bench):
    outer = connect("Credential: give as mine", 'Name: give\n#!sys.echo\n{"env": {"MINE": "one"}}')
    env = [f"GPTSCRIPT_URL=http://{outer.host}/{outer.token}", f"GPTSCRIPT_TOKEN={outer.token}"]
    stream = outer.stream(WAITS, env=env)
    inner = Client(bench, *stream.until("callProgress")["output"][0]["content"].split())
    try:
        assert inner.value("credentials") == []
        assert inner.send("workspaces/list", id=outer.workspace).status == 404
        assert inner.send(f"abort/{stream.of_type('runStart')[0]['id']}").status == 404
    finally:
        inner.close()
