"""Two clients: the SDK's own, on either transport, and one that is nothing but lines of JSON."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from itertools import count

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.processes import GPTSTUDIO, PATIENCE_SECONDS


def with_sdk_client(server, use, **options):
    """`server` is as in a client's configuration."""

    async def connect():
        transport = stdio_client(StdioServerParameters(**server), errlog=sys.__stderr__)
        async with Client(transport, read_timeout_seconds=60, **options) as client:
            return await use(client)

    return on_a_thread(connect)


class PlainClient:
    def __init__(self, process):
        self.process = process
        self._ids = count(1)
        self._unread = b""
        self._messages = []
        me = {"name": "plain", "version": "1"}
        self.greeting = self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        self.notify("notifications/initialized")

    def notify(self, method, **parameters):
        self._write({"method": method, "params": parameters})

    def send(self, method, **parameters):
        self._write({"id": (id_ := next(self._ids)), "method": method, "params": parameters})
        return id_

    def receive(self, **members):
        """The first message that has those members. Every line must be of the protocol."""
        while not (found := [each for each in self._messages if members.items() <= each.items()]):
            # Windows cannot wait for a pipe with a time limit.
            (giving_up := threading.Timer(PATIENCE_SECONDS, self.process.kill)).start()
            data = os.read(self.process.stdout.fileno(), 2**20)
            giving_up.cancel()
            assert data, self.process.stderr.read().decode()
            *lines, self._unread = (self._unread + data).split(b"\n")
            self._messages += map(json.loads, lines)
            assert all(message["jsonrpc"] == "2.0" for message in self._messages)
        self._messages.remove(found[0])
        return found[0]

    def ask(self, method, **parameters):
        return self.receive(id=self.send(method, **parameters))["result"]

    def names(self):
        return [tool["name"] for tool in self.ask("tools/list")["tools"]]

    def begin(self, name, **arguments):
        return self.send("tools/call", name=name, arguments=arguments)

    def reply(self, id_):
        result = self.receive(id=id_)["result"]
        [content] = result["content"]
        return content["text"], result["isError"]

    def result(self, name, **arguments):
        text, is_error = self.reply(self.begin(name, **arguments))
        assert not is_error, text
        return text

    def error(self, name, **arguments):
        text, is_error = self.reply(self.begin(name, **arguments))
        assert is_error, text
        return text

    def refusal(self, name):
        """The code and the message of a protocol error."""
        error = self.receive(id=self.begin(name))["error"]
        return error["code"], error["message"]

    def notices(self, method):
        """The parameters of the notifications that have come so far."""
        return [each["params"] for each in self._messages if each.get("method") == method]

    def hang_up(self):
        """Gives what the server has said on standard error."""
        self.process.stdin.close()
        self.process.wait(30)
        return self.process.stderr.read().decode()

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


@contextmanager
def serving(*arguments, program=GPTSTUDIO):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*program, "mcp", *map(str, arguments)], bufsize=0, **pipes) as process:
        yield (client := PlainClient(process))
        said = client.hang_up()
        assert "Traceback" not in said, said
        assert "Warning" not in said, said


TOKEN = "a-token-for-tests"


class HttpServer:
    def __init__(self, process):
        self.process = process
        self.said = ""
        self.url = self.line("serving at").split()[-1]

    def line(self, words):
        """The next line of standard error that has those words."""
        while words not in (line := self.process.stderr.readline()):
            assert line, self.said
            self.said += line
        self.said += line
        return line

    @asynccontextmanager
    async def client(self, headers=(), **options):
        headers = {"Authorization": f"Bearer {TOKEN}", **dict(headers)}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, verify=False, trust_env=False) as http,
            Client(streamable_http_client(self.url, http_client=http), read_timeout_seconds=60, **options) as client,
        ):
            yield client

    def stop(self):
        """Gives all that the server has said on standard error."""
        self.process.terminate()
        self.said += self.process.stderr.read()
        self.process.wait(30)
        return self.said


@contextmanager
def serving_http(*arguments, address="0", token=TOKEN, **options):
    command = [*GPTSTUDIO, "mcp", "--http", address, *map(str, arguments)]
    variables = os.environ | {"GPTSTUDIO_MCP_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables, **options) as process:
        try:
            yield (server := HttpServer(process))
            said = server.stop()
        finally:
            process.terminate()
        assert "Traceback" not in said, said
        assert "Warning" not in said, said


def on_a_thread(use):
    """The window's loop may hold ours."""
    with ThreadPoolExecutor() as threads:
        return threads.submit(anyio.run, use).result()
