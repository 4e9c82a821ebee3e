"""Processor time of `gptstudio mcp` beside a server on the MCP SDK, and of one `#!mcp` call beside gptscript's."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import yaml

from gptstudio.storage.scan_cache import SETTLING_SECONDS
from tests.benchmarks import corpus
from tests.benchmarks.measuring import GPTSCRIPT, GPTSTUDIO, medians, report
from tests.benchmarks.samples import api_document
from tests.mcp_server.clients import PlainClient
from tests.support.apis import WebApi

ROUNDS = 5
CALLS = 100
RIVAL = """
import asyncio, sys
import httpx2
from mcp.server import MCPServer

server, client = MCPServer("rival", log_level="ERROR"), httpx2.AsyncClient()

@server.tool()
async def getThing7(id: int) -> str:
    return (await client.get(f"{sys.argv[1]}/thing7/{id}")).text

@server.tool()
async def greetOnce(who: str) -> str:
    command = 'echo "hello $WHO"'
    process = await asyncio.create_subprocess_shell(command, stdout=asyncio.subprocess.PIPE, env={"WHO": who})
    return (await process.communicate())[0].decode()

server.run()
"""
# A server that costs next to nothing, so that the time is the client's.
SHELL_SERVER = r"""
while read -r line; do
    id=${line#*\"id\":}; id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*) result='"protocolVersion":"2025-03-26","capabilities":{"tools":{}},'
        result=$result'"serverInfo":{"name":"sh","version":"1"}';;
    *'"tools/list"'*) result='"tools":[{"name":"hello","inputSchema":{"type":"object","properties":{}}}]';;
    *'"tools/call"'*) result='"content":[{"type":"text","text":"hello"}]';;
    *) continue;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{$result}}"
done
"""


@contextmanager
def started(argv):
    """A client that has the list of tools, and the milliseconds that its server has used, children and all."""
    with subprocess.Popen(
        argv, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        client = PlainClient(process)
        assert client.names()
        yield client, lambda: sum(psutil.Process(process.pid).cpu_times()[:4]) * 1e3


def start(argv):
    with started(argv) as (_, clock):
        return clock()


def each_call(argv, name, arguments, result):
    with started(argv) as (client, clock):
        client.result(name, **arguments)
        before = clock()
        for _ in range(CALLS):
            assert client.result(name, **arguments).strip() == result
        return (clock() - before) / CALLS


def cold(argv):
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert b"hello" in process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return (usage.ru_utime + usage.ru_stime) * 1e3


def compare(work, measure, ours, theirs, *arguments):
    rounds = [(measure(ours, *arguments), measure(theirs, *arguments)) for _ in range(ROUNDS)]
    report(work, *medians(rounds), "ms")


with WebApi() as api:
    Path("rival.py").write_text(RIVAL)
    Path("server.sh").write_text(SHELL_SERVER)
    Path("api.yaml").write_text(yaml.dump(api_document(api.url), Dumper=yaml.CSafeDumper, sort_keys=False))
    Path("hello.gpt").write_text('Name: greetOnce\nParam: who: Who\n#!/bin/sh\necho "hello $WHO"')
    block = {"mcpServers": {"sh": {"command": "/bin/sh", "args": [str(Path("server.sh").absolute())]}}}
    Path("call.gpt").write_text(f"Tools: hello\n#!sys.call hello\n---\nName: sh\n#!mcp\n{json.dumps(block)}")
    time.sleep(SETTLING_SECONDS)
    rival, serve = [sys.executable, "rival.py", api.url], [GPTSTUDIO, "mcp"]
    operation, shell = ("getThing7", {"id": 1}, "fine"), ("greetOnce", {"who": "you"}, "hello you")
    compare("One of 400 operations, served, for each call", each_call, [*serve, "api.yaml"], rival, *operation)
    compare(
        "A shell tool, served beside the corpus, for each call",
        each_call,
        [*serve, corpus.FOLDER, "hello.gpt"],
        rival,
        *shell,
    )
    compare("gptstudio mcp, until the corpus is listed", start, [*serve, corpus.FOLDER], rival)
    compare("One #!mcp call, cold", cold, [GPTSTUDIO, "run", "call.gpt"], [GPTSCRIPT, "--disable-tui", "./call.gpt"])
