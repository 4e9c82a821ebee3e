import asyncio
import datetime
import http.client
import json
import socket
import ssl
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mcp import types

from gptstudio.mcp_server.endpoint import Endpoint, EndpointError, read_address, read_proxy
from tests.mcp_server.clients import TOKEN, on_a_thread, serving_http
from tests.support.mcp_blocks import block
from tests.support.platforms import ON_WINDOWS
from tests.support.processes import eventually, gptstudio
from tests.support.runs import gpt

GENERATIONS = ("auto", "legacy")
NOTES = gpt(
    'Name: add\nParam: note: A note\n#!/bin/sh\necho "$NOTE" >>"$GPTSCRIPT_WORKSPACE_DIR/notes"',
    'Name: notes\n#!/bin/sh\ncat "$GPTSCRIPT_WORKSPACE_DIR"/* 2>/dev/null || true',
    'Name: where\n#!/bin/sh\nprintf %s "$GPTSCRIPT_WORKSPACE_DIR"',
)
SLEEPER = "Name: sleeper\n#!/bin/sh\necho asleep >&2; echo $$ >pid.tmp; mv pid.tmp pid; exec sleep 600"
DAEMON = """Name: shared
#!sys.daemon /usr/bin/env python3
import http.server, json, os, threading, urllib.error, urllib.request
both = threading.Barrier(2)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self, text=""):
        self.send_response(200); self.end_headers(); self.wfile.write(text.encode())
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        headers = {"Authorization": "Bearer " + os.environ["GPTSCRIPT_PROMPT_TOKEN"]}
        request = urllib.request.Request(os.environ["GPTSCRIPT_PROMPT_URL"], b'{"fields": "city"}', headers)
        both.wait()
        try:
            answer = urllib.request.urlopen(request).read().decode()
        except urllib.error.HTTPError as error:
            answer = error.read().decode()
        both.wait()
        self.do_GET(os.environ["GPTSCRIPT_WORKSPACE_DIR"] + "\\n" + answer)
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


def modern(method, **parameters):
    """The body and the headers of a request of 2026-07-28."""
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    meta |= parameters.pop("_meta", {})
    headers = {
        "Authorization": f"Bearer {TOKEN}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": method,
    } | ({"Mcp-Name": parameters["name"]} if "name" in parameters else {})
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters | {"_meta": meta}}), headers


def post(url, method="tools/list", headers=(), verify=False, **parameters):
    body, usual = modern(method, **parameters)
    headers = {name: value for name, value in (usual | dict(headers)).items() if value}
    return httpx2.post(url, content=body, headers=headers, verify=verify, trust_env=False, timeout=60)


def held_open(url, method, **parameters):
    """A connection whose reply has begun."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("POST", "/mcp", *modern(method, **parameters))
    assert connection.getresponse().status == 200
    return closing(connection)


async def text_of(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


def test_a_token_is_made_up_and_printed_once(write):
    write("a.gpt", "#!sys.echo\na")
    with serving_http("a.gpt", token="") as server:
        token = server.line("Bearer").split()[-1]
        assert server.url.startswith("http://127.0.0.1:")
        assert post(server.url, headers={"Authorization": f"Bearer {token}"}).status_code == 200
        assert post(server.url).status_code == 401
        assert server.stop().count(token) == 1


def test_a_given_token_is_neither_printed_nor_passed_to_tools(write):
    write("a.gpt", '#!/bin/sh\necho "[${GPTSTUDIO_MCP_TOKEN+set}]"')
    with serving_http("a.gpt") as server:
        assert post(server.url, "tools/call", name="a").json()["result"]["content"][0]["text"] == "[]\n"
        assert TOKEN not in server.stop()


def test_each_kind_of_bad_request_is_refused_and_the_server_goes_on(write):
    write("a.gpt", "#!sys.echo\na")
    with serving_http("--proxy", "https://tools.example/mcp", "a.gpt") as server:
        for headers, status in (
            ({"Authorization": ""}, 401),
            ({"Authorization": f"Basic {TOKEN}"}, 401),
            ({"Authorization": f"Bearer {TOKEN}x"}, 401),
            ({"Origin": "https://other.example"}, 403),
            ({"Host": "other.example"}, 421),
            ({"Host": "tools.example", "Origin": "https://tools.example"}, 200),
        ):
            assert post(server.url, headers=headers).status_code == status, headers
        assert post(server.url + "/more").status_code == 404
        assert post(server.url, cursor="made-up").json()["error"]["code"] == -32602
        assert post(server.url, "tools/call", name="a", arguments={"a": "a" * 4 * 2**20}).status_code == 413
        assert post(server.url).status_code == 200


def test_a_request_past_the_limit_is_refused_until_another_ends(write):
    resource = pytest.importorskip("resource")
    write("a.gpt", "#!sys.echo\na")
    with (
        serving_http("a.gpt", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))) as server,
        ExitStack() as streams,
    ):
        for _ in range(16):
            streams.enter_context(held_open(server.url, "subscriptions/listen", notifications={}))
        refusal = post(server.url)
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "1")
        assert "limit of 16 requests" in refusal.json()["error"]["message"]
        streams.close()
        assert eventually(lambda: post(server.url).status_code == 200)


@pytest.mark.parametrize(
    ("text", "address"),
    [("80", ("127.0.0.1", 80)), ("box:0", ("box", 0)), ("[::1]:65535", ("::1", 65535))],
)
def test_an_address_is_on_loopback_unless_it_names_a_host(text, address):
    assert read_address(text) == address


@pytest.mark.parametrize("text", ["", "tools", ":80", "65536", "::1:80", "http://box:80"])
def test_a_malformed_address_is_refused(text):
    with pytest.raises(ValueError, match=r"is not \[HOST:\]PORT"):
        read_address(text)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "box.example"])
def test_beyond_loopback_it_needs_a_certificate_or_a_proxy_with_tls(host):
    endpoint = Endpoint(host, 0, TOKEN)
    with pytest.raises(EndpointError, match=r"--certificate FILE, or put a proxy with TLS"):
        endpoint.validate()
    with pytest.raises(ValueError, match="must have TLS"):
        read_proxy("http://tools.example")
    endpoint._replace(certificate=Path("a.pem")).validate()
    endpoint._replace(proxy=read_proxy("https://tools.example")).validate()


def test_it_serves_https_with_a_certificate(write, work):
    write("a.gpt", "#!sys.echo\na")
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    (work / "a.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (work / "a.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    refused = gptstudio("mcp", "--http", "0", "--certificate", "a.pem", "a.gpt")
    assert (refused.returncode, "must hold a certificate and its key" in refused.stderr) == (2, True)
    with serving_http("--certificate", "a.pem", "--key", "a.key", "a.gpt", address="localhost:0") as server:
        assert server.url.startswith("https://localhost:")
        assert post(server.url, verify=ssl.create_default_context(cafile=work / "a.pem")).status_code == 200


def test_a_port_that_is_taken_is_a_plain_error(write):
    write("a.gpt", "#!sys.echo\na")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = gptstudio("mcp", "--http", str(port), "a.gpt")
    assert refused.returncode == 2
    cause = "" if ON_WINDOWS else "address already in use."
    assert refused.stderr.startswith(f"gptstudio: cannot listen on 127.0.0.1:{port}: {cause}")


def test_clients_have_workspaces_of_their_own(write):
    write("team-notes/tool.gpt", NOTES)

    async def use():
        async with (
            server.client(mode="legacy") as session,
            server.client(mode="legacy") as other_session,
            server.client({"GPTStudio-Client": "ann"}) as named,
            server.client({"GPTStudio-Client": "../bob"}) as other_named,
            server.client() as nameless,
        ):
            clients = (session, other_session, named, other_named, nameless)
            assert {client.server_info.name for client in clients} == {"team-notes"}
            for number, client in enumerate(clients):
                await text_of(client, "add", note=str(number))
            assert [await text_of(client, "notes") for client in clients] == ["0\n", "1\n", "2\n", "3\n", ""]
            return [Path(await text_of(client, "where")) for client in clients]

    with serving_http("team-notes") as server:
        of_session, _, of_name, of_other_name, of_call = on_a_thread(use)
        assert "GPTStudio-Client" in server.line("a call left files")
        assert eventually(lambda: not of_session.exists())
        assert (of_name.exists(), of_call.exists(), of_other_name.parent) == (True, False, of_name.parent)
    assert ON_WINDOWS or not of_name.parent.exists()  # There the server can only be killed.


def test_a_workspace_that_the_user_names_keeps_each_clients_files_apart(write, work):
    write("tool.gpt", NOTES)
    with serving_http("--workspace", "kept", "tool.gpt") as server:
        for note in "ab":
            post(server.url, "tools/call", name="add", arguments={"note": note})
        post(server.url, "tools/call", name="notes")
    assert sorted((folder / "notes").read_text() for folder in (work / "kept").iterdir()) == ["a\n", "b\n"]


def test_a_daemon_that_two_clients_share_has_neither_ones_workspace_nor_user(write):
    write("tool.gpt", gpt(NOTES, "Name: call\nTools: shared\n#!http://shared.daemon.gptscript.local/", DAEMON))

    async def answer(*_):
        return types.ElicitResult(action="accept", content={"city": "Oslo"})

    async def use(name):
        async with server.client({"GPTStudio-Client": name}, elicitation_callback=answer) as client:
            return await text_of(client, "where"), *(await text_of(client, "call")).split("\n", 1)

    async def use_both():
        return await asyncio.gather(use("ann"), use("bob"))

    with serving_http("tool.gpt") as server:
        own, daemons, answers = zip(*on_a_thread(use_both), strict=True)
    assert set(own).isdisjoint(daemons)
    assert all("nobody to ask" in each for each in answers)


def test_a_shared_mcp_servers_question_goes_to_no_client_while_it_could_be_anothers(write):
    relays = (f"Name: my{name}\nTools: {name}\n#!sys.call {name}" for name in ("ask", "wait"))
    write("tool.gpt", gpt(*relays, block()))

    async def answer(*_):
        return types.ElicitResult(action="accept", content={"Seats": "2"})

    async def ask():
        async with server.client(elicitation_callback=answer) as client:
            return json.loads(await text_of(client, "myask"))["action"]

    with serving_http("--allow-actions", "tool.gpt") as server:
        assert on_a_thread(ask) == "accept"
        with held_open(server.url, "tools/call", name="mywait", _meta={"progressToken": 1}):
            assert on_a_thread(ask) == "cancel"


def test_every_client_hears_of_a_change(write):
    write("a.gpt", "#!sys.echo\na")

    async def use():
        heard = asyncio.Queue()
        async with (
            server.client(mode="legacy", message_handler=heard.put) as first,
            server.client(mode="legacy", message_handler=heard.put),
            server.client() as newer,
            newer.listen(tools_list_changed=True) as changes,
            asyncio.timeout(60),
        ):
            assert first.server_capabilities.tools.list_changed
            write("b.gpt", "#!sys.echo\nb")
            await anext(aiter(changes))
            return [(await heard.get()).method for _ in range(2)]

    with serving_http(".") as server:
        assert on_a_thread(use) == ["notifications/tools/list_changed"] * 2


def test_a_call_ends_with_its_stream_or_with_the_server(write, work):
    write("tool.gpt", SLEEPER)
    with serving_http("tool.gpt") as server:
        for end in (lambda connection: connection.close(), lambda _: server.stop()):
            with held_open(server.url, "tools/call", name="sleeper", _meta={"progressToken": 1}) as connection:
                assert eventually((work / "pid").exists)
                pid = int((work / "pid").read_text())
                (work / "pid").unlink()
                end(connection)
                assert eventually(lambda pid=pid: not psutil.pid_exists(pid))


@pytest.mark.parametrize("mode", GENERATIONS)
def test_a_client_is_told_that_the_server_has_stopped_its_call(write, mode):
    write("tool.gpt", SLEEPER)

    async def stop(*_):
        server.process.terminate()

    async def use():
        async with server.client(mode=mode) as client:
            return await client.call_tool("sleeper", progress_callback=stop)

    with serving_http("tool.gpt") as server:
        result = on_a_thread(use)
    assert (result.is_error, result.content[0].text) == (True, "'sleeper' was stopped, since the server is ending")


def test_many_clients_of_both_generations_each_get_their_own_results(write):
    write("tool.gpt", "Name: echo\nParam: word: A word\n#!/bin/sh\necho $WORD")

    async def use(number):
        async with server.client(mode=GENERATIONS[number % 2]) as client:
            return await asyncio.gather(*(text_of(client, "echo", word=f"{number}.{call}") for call in range(3)))

    async def use_all():
        return await asyncio.gather(*map(use, range(20)))

    with serving_http("tool.gpt") as server:
        assert on_a_thread(use_all) == [[f"{number}.{call}\n" for call in range(3)] for number in range(20)]
