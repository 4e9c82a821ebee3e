"""Requests that the user makes of a connected server outside any run."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mcp import Method, types
from pydantic import RootModel

from gptstudio.kinds.mcp.block import PROMPT
from gptstudio.kinds.mcp.errors import SERVER_ERRORS, explained
from gptstudio.kinds.mcp.server import Server
from gptstudio.library.server_tools import ListedTool
from gptstudio.runtime.outcome import CallError

_Anything = RootModel[dict[str, Any]]


async def completions(
    server: Server, listed: ListedTool, name: str, typed: str, others: Mapping[str, str]
) -> list[str]:
    """What a server suggests for an argument of a prompt or a template. Its messages show any failure."""
    if (client := server.client) and client.server_capabilities.completions is not None:
        with suppress(*SERVER_ERRORS, CallError):
            reference = (
                types.PromptReference(name=listed.target)
                if listed.kind == PROMPT
                else types.ResourceTemplateReference(uri=listed.target)
            )
            return (await client.complete(reference, {"name": name, "value": typed}, dict(others))).completion.values
    return []


async def send_raw(server: Server, method: str, parameters: dict[str, Any]) -> None:
    """Send any request or notification. The reply is among the server's messages, and a failure raises `CallError`."""
    if not (client := server.client):
        raise CallError("is not connected")
    try:
        with server.serving():
            if method.startswith("notifications/"):
                await client.notify(Method(method, _Anything), _Anything(parameters))
            else:
                async with server.patience():
                    await client.request(Method(method, _Anything, _Anything), _Anything(parameters))
    except SERVER_ERRORS as error:
        raise explained(error) from None
