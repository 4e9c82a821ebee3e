"""The network of one sandboxed process: a loopback of its own, on which we answer for the ports that it may reach."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing, suppress
from typing import Any

from gptstudio.runtime.sandbox.kernel import sockets_in

LOOPBACK = "127.0.0.1"
_SOCKETS_AT_ONCE = 16
_CHUNK = 2**16
_RETRY_SECONDS = 0.1

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Handler = Callable[[Streams], Awaitable[None]]


class Network:
    def __init__(self, process_id: int) -> None:
        self._namespace = os.open(f"/proc/{process_id}/ns/net", os.O_RDONLY)
        self._spare: list[socket.socket] = []
        self._listeners: dict[int, socket.socket] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def serve(self, port: int, handler: Handler) -> None:
        """Answer on a port inside, unless that is done already."""
        if port not in self._listeners:
            self._listeners[port] = listener = self._socket()
            listener.bind(("", port))  # Loopback is the only interface there, and may not be up yet.
            listener.listen(socket.SOMAXCONN)
            self._start(self._accept(listener, handler))

    def forward(self, port: int, may_pass: Callable[[int], bool]) -> None:
        """Make a port inside lead to the same port of the machine, for as long as it is allowed."""

        async def handle(client: Streams) -> None:
            if may_pass(port):
                await relay(client, await asyncio.open_connection(LOOPBACK, port))

        self.serve(port, handle)

    def publish(self, port: int) -> None:
        """Make a port of the machine's loopback lead to the same port inside."""

        async def handle(client: Streams) -> None:
            await relay(client, await self.connect(port))

        self._listeners[port] = listener = socket.create_server((LOOPBACK, port), backlog=socket.SOMAXCONN)
        listener.setblocking(False)
        self._start(self._accept(listener, handle))

    async def connect(self, port: int) -> Streams:
        """A connection to whatever listens on a port inside."""
        connection = self._socket()
        try:
            await asyncio.get_running_loop().sock_connect(connection, (LOOPBACK, port))
        except BaseException:
            connection.close()
            raise
        return await asyncio.open_connection(sock=connection)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for each in (*self._spare, *self._listeners.values()):
            each.close()
        os.close(self._namespace)

    def _socket(self) -> socket.socket:
        self._spare = self._spare or sockets_in(self._namespace, _SOCKETS_AT_ONCE)
        return self._spare.pop()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _accept(self, listener: socket.socket, handler: Handler) -> None:
        while True:
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:  # The client has given up, or we have run out of files.
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self._start(_handle(connection, handler))


async def _handle(connection: socket.socket, handler: Handler) -> None:
    """A connection that fails is closed, which is all that its client could learn without us."""
    with suppress(OSError):
        client = await asyncio.open_connection(sock=connection)
        with closing(client[1]):
            await handler(client)


async def relay(client: Streams, server: Streams, *, hangs_up: bool = False) -> None:
    """Copy both ways until both ends have finished. With `hangs_up`, the server's end is the end."""
    with closing(server[1]):
        sending = asyncio.create_task(_copy(client[0], server[1]))
        try:
            await _copy(server[0], client[1])
            if not hangs_up:
                await sending
        finally:
            sending.cancel()


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        while data := await source.read(_CHUNK):
            sink.write(data)
            await sink.drain()
        sink.write_eof()
    except OSError:
        sink.close()
