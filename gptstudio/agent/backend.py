"""Asking real services, over connections that are kept."""

import asyncio
import re
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING

from gptstudio.agent.asking import ask
from gptstudio.agent.errors import RefusalError, ServiceError
from gptstudio.agent.protocols import PROTOCOLS, protocol_for
from gptstudio.config.models import Service
from gptstudio.runtime.models import ModelRequest, Reply, ReplyListener
from gptstudio.runtime.threads import without_collector

if TYPE_CHECKING:
    from gptstudio.agent.connection import Connection


class Backend:
    def __init__(self) -> None:
        self._connections: dict[Service, Connection] = {}
        self._connecting = asyncio.Lock()
        self._under_way = 0

    async def aclose(self) -> None:
        """Close the connections, unless another run is using them. That one will when it ends."""
        while self._connections and not self._under_way:
            await self._connections.popitem()[1].close()

    async def prepare(self, service: Service) -> None:
        with suppress(ServiceError):  # The request will fail in the same way, where the user can see it.
            await self.connect(service)

    async def complete(self, service: Service, request: ModelRequest, listener: ReplyListener) -> Reply:
        self._under_way += 1
        try:
            return await ask(await self.connect(service), request, listener)
        finally:
            self._under_way -= 1

    async def connect(self, service: Service) -> "Connection":
        async with self._connecting:
            if service not in self._connections:
                self._connections[service] = await asyncio.to_thread(_connection_to, service)
        return self._connections[service]


@without_collector()
def _connection_to(service: Service) -> "Connection":
    """The first one imports the HTTP client."""
    from gptstudio.agent.connection import Connection

    return Connection(service)


async def model_names(service: Service) -> list[str]:
    """The models that a service lists. Raises `CallError`."""
    async with aclosing(Backend()) as backend:
        try:
            return await (await backend.connect(service)).model_names()
        except RefusalError as refusal:
            raise refusal.explained(service) from None


async def check_service(service: Service) -> list[str]:
    """Find out whether a service's address and key work, without asking a model, and give the models that it has.

    Raises `CallError`.
    """
    async with aclosing(Backend()) as backend:
        connection = await backend.connect(service)
        try:
            try:
                names = await connection.model_names()
            except RefusalError as refusal:
                if refusal.status not in (404, 405):
                    raise
                await _post_no_messages(connection)
                return re.findall(r"/deployments/([^/]+)$", service.base)  # Azure's older addresses name their model.
            if not service.key or await _lists_models(await backend.connect(service._replace(key=""))):
                await _check_key(connection)
            return names
        except RefusalError as refusal:
            raise refusal.explained(service) from None


async def _lists_models(connection: "Connection") -> bool:
    with suppress(RefusalError):
        await connection.model_names()
        return True
    return False


async def _check_key(connection: "Connection") -> None:
    """For a service whose list is public. OpenRouter has a path for this, and others check a key before a request."""
    for probe in (partial(connection.probe, "/key"), partial(_post_no_messages, connection)):
        try:
            await probe()
            return
        except RefusalError as refusal:
            if refusal.status == 401:
                raise


async def _post_no_messages(connection: "Connection") -> None:
    """Such a request costs nothing. To be told that it is not valid shows that the address and the key are right."""
    protocol = protocol_for(connection.service, ModelRequest("", "", ()))
    try:
        await connection.probe(PROTOCOLS[protocol].PATH, {})
    except RefusalError as refusal:
        if refusal.status not in (400, 422):
            raise
