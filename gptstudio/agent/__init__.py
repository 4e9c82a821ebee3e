"""Prompt tools: the conversation, the model services and the loop between them.

What a prompt needs is imported when the first one runs, so that a plain command does not pay for it.
"""

from typing import TYPE_CHECKING

from gptstudio.config.models import Service

if TYPE_CHECKING:
    from gptstudio.agent.backend import Backend
    from gptstudio.runtime.models import ModelRequest, Reply, ReplyListener


class LiveModels:
    """The model client that asks real services. It keeps its connections until a run ends."""

    def __init__(self) -> None:
        self._backend: Backend | None = None

    async def prepare(self, service: Service) -> None:
        await self._made_backend().prepare(service)

    async def complete(self, service: Service, request: "ModelRequest", listener: "ReplyListener") -> "Reply":
        return await self._made_backend().complete(service, request, listener)

    async def close(self) -> None:
        if self._backend:
            await self._backend.aclose()

    def _made_backend(self) -> "Backend":
        from gptstudio.agent.backend import Backend

        self._backend = self._backend or Backend()
        return self._backend
