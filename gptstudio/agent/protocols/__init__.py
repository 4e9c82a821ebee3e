"""The protocols of model services. Each module turns a request into JSON, and a stream of events into a reply."""

from typing import Protocol

from gptstudio.agent.protocols import chat_completions, messages, responses
from gptstudio.config.models import Api, ModelProtocol, Service
from gptstudio.runtime.models import Json, ModelRequest, Reply, StreamListener


class Reader(Protocol):
    """A reader takes the events of one reply."""

    is_closed: bool
    """Whether the stream's closing mark has come."""

    def feed(self, event: Json) -> None: ...

    def reply(self) -> Reply | None:
        """The reply, or None if the stream has had neither a stop reason nor its closing mark.

        Raises `RefusalError` if the reason is not known to mean that the reply is whole, cut short or refused.
        """

    def whole(self) -> Json:
        """The events so far, put together as the service would have answered without a stream."""


class ProtocolModule(Protocol):
    PATH: str

    def body(self, service: Service, request: ModelRequest, /) -> Json: ...

    def reader(self, body: Json, listener: StreamListener) -> Reader: ...


PROTOCOLS: dict[ModelProtocol, ProtocolModule] = {
    ModelProtocol.CHAT: chat_completions,
    ModelProtocol.RESPONSES: responses,
    ModelProtocol.MESSAGES: messages,
}


def protocol_for(service: Service, request: ModelRequest) -> ModelProtocol:
    if service.api is Api.ANTHROPIC:
        return ModelProtocol.MESSAGES
    # OpenAI's newer models refuse tools in chat completions, while many other servers speak nothing else.
    needs_responses = service.is_at_openai or request.quirks.needs_responses
    return service.protocol or (ModelProtocol.RESPONSES if needs_responses else ModelProtocol.CHAT)
