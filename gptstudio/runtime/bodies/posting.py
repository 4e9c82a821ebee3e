"""Sending a call's input to an address or to a daemon, and taking the answer for its result."""

import json
from collections.abc import Mapping
from contextlib import nullcontext, suppress

from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.daemons import Daemon
from gptstudio.runtime.inputs import arguments_of, json_object
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes


async def post_input(context: CallContext, address: str, variables: Mapping[str, str], daemon: Daemon | None) -> None:
    content = context.input
    if isinstance(body := arguments_of(content).get("body"), str):
        content = body
    headers = [
        ("Content-Type", "text/plain" if json_object(content) is None else "application/json"),
        ("X-GPTScript-Tool-Name", context.tool.tool.name),
        *([("X-GPTScript-Daemon-Token", daemon.token)] if daemon else []),
        *(("X-GPTScript-Env", f"{name}={variables[name]}") for name in _sent_variables(variables, daemon)),
    ]
    for _, value in headers:
        if any(character in value for character in "\r\n\0"):
            raise CallError(f"{value.partition('=')[0]} holds a line break, which an HTTP header cannot")
    encoded = [(name.encode(), to_bytes(value.strip())) for name, value in headers]
    with daemon.serving() if daemon else nullcontext():
        await _post(context, address, to_bytes(content), encoded)


async def _post(context: CallContext, address: str, content: bytes, headers: list[tuple[bytes, bytes]]) -> None:
    async with web.request("POST", address, content, headers, follow=False) as response:
        await web.check_status(response)
        if response.headers.get("content-type", "").startswith("application/json"):
            context.output.write(Stream.STDOUT, _unquoted(await web.read_whole(response, RESULT_LIMIT)))
        else:
            async for chunk in web.chunks(response):
                context.output.write(Stream.STDOUT, chunk)


def _sent_variables(variables: Mapping[str, str], daemon: Daemon | None) -> list[str]:
    requested = daemon.recipe.tool.tool.metadata.get("requestedEnvVars", "") if daemon else ""
    names = _items(requested) + _items(variables.get("GPTSCRIPT_HTTP_ENV", ""))
    prefixes = ("GPTSCRIPT_WORKSPACE_", *_items(variables.get("GPTSCRIPT_HTTP_ENV_PREFIX", "")))
    return sorted(name for name in variables if name in names or name.startswith(prefixes))


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _unquoted(data: bytes) -> bytes:
    if data.lstrip().startswith(b'"'):
        with suppress(ValueError):
            return to_bytes(json.loads(data))
    return data
