"""The loopback address at which a running tool can put a question to the user."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import TYPE_CHECKING

from gptstudio.runtime.masking import Secrets
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.user import User, ask, read_question

if TYPE_CHECKING:
    import h11

_REQUEST_LIMIT = 2**20


@asynccontextmanager
async def prompt_address(user: User, asker: str, secrets: Secrets) -> AsyncIterator[dict[str, str]]:
    """Serves one process, and gives its variables. A question that is open when the block ends is withdrawn."""
    server = _PromptServer(user, asker, secrets)
    listener = await asyncio.start_server(server.accept, "127.0.0.1", 0)
    try:
        port = listener.sockets[0].getsockname()[1]
        yield {"GPTSCRIPT_PROMPT_URL": f"http://127.0.0.1:{port}", "GPTSCRIPT_PROMPT_TOKEN": server.token}
    finally:
        listener.close()
        for connection in server.connections:
            connection.cancel()
        if server.connections:
            await asyncio.wait(server.connections)


class _PromptServer:
    def __init__(self, user: User, asker: str, secrets: Secrets) -> None:
        self._user = user
        self._asker = asker
        self._secrets = secrets
        self.token = os.urandom(24).hex()
        self.connections: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self.connections.add(task)
        task.add_done_callback(self.connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        import h11

        connection = h11.Connection(h11.SERVER)
        with suppress(h11.ProtocolError, ConnectionError):
            status, text = await self._reply(*await _receive(connection, reader))
            body = text.encode(errors="replace")
            kind = "application/json" if status is HTTPStatus.OK else "text/plain; charset=utf-8"
            headers = [("Content-Type", kind), ("Content-Length", str(len(body))), ("Connection", "close")]
            writer.write(connection.send(h11.Response(status_code=status, reason=status.phrase, headers=headers)))
            writer.write(connection.send(h11.Data(body)))
            await writer.drain()

    async def _reply(self, request: "h11.Request", body: bytes) -> tuple[HTTPStatus, str]:
        from hmac import compare_digest

        if not compare_digest(dict(request.headers).get(b"authorization", b""), f"Bearer {self.token}".encode()):
            return HTTPStatus.UNAUTHORIZED, "send 'Authorization: Bearer' with GPTSCRIPT_PROMPT_TOKEN"
        if request.method != b"POST":
            return HTTPStatus.METHOD_NOT_ALLOWED, "POST the question"
        try:
            if not isinstance(fields := json.loads(body), dict):
                raise ValueError("the question must be a JSON object")
            question = read_question(self._asker, fields)
        except (ValueError, RecursionError) as error:
            return HTTPStatus.BAD_REQUEST, str(error)
        try:
            return HTTPStatus.OK, await ask(self._user, question, self._secrets)
        except CallError as error:
            return HTTPStatus.INTERNAL_SERVER_ERROR, str(error)


async def _receive(connection: "h11.Connection", reader: asyncio.StreamReader) -> "tuple[h11.Request, bytes]":
    import h11

    request, body = None, b""
    while len(body) <= _REQUEST_LIMIT:
        match event := connection.next_event():
            case h11.NEED_DATA:
                connection.receive_data(await reader.read(2**16))
            case h11.Request():
                request = event
            case h11.Data():
                body += event.data
            case h11.EndOfMessage() if request:
                return request, body
            case _:
                break
    raise ConnectionAbortedError
