"""What passes between a run and a language model, in no service's own form."""

import json
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple, Protocol

from gptstudio.config.models import Api, ModelProtocol, Service
from gptstudio.language.schema import Schema
from gptstudio.runtime.events import Call, Tokens

Json = dict[str, Any]


class Offer(NamedTuple):
    """A tool as a model is told of it."""

    name: str
    description: str
    schema: Schema

    def to_json(self, api: Api) -> Json:
        about = {"name": self.name} | ({"description": self.description} if self.description else {})
        if api is Api.ANTHROPIC:
            return about | {"input_schema": self.schema}
        return {"type": "function", "function": about | {"parameters": self.schema}}


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    may_hold_a_mask: bool = False
    """True for a call from an old recording, which has the mask where the model wrote a secret."""

    @property
    def sendable_arguments(self) -> str:
        """The arguments as they came, or none if they are broken: a service would refuse a request that held those."""
        with suppress(ValueError, RecursionError):
            if isinstance(arguments := json.loads(self.arguments), dict):
                json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
                return self.arguments
        return "{}"


class ResultImage(NamedTuple):
    media_type: str
    data: str
    """In base64."""

    @property
    def address(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False
    images: tuple[ResultImage, ...] = ()

    @property
    def marked_text(self) -> str:
        """The text for a protocol that has no other way to tell of an error."""
        return f"Error: {self.text}" if self.is_error else self.text


class Exchange(NamedTuple):
    call: ToolCall
    result: ToolResult


class Original(NamedTuple):
    """A reply in its service's own form, with its reasoning and signatures. It goes back to that model whole."""

    protocol: ModelProtocol
    model: str
    parts: tuple[Json, ...]
    context: str = ""
    """A fingerprint of all that came before the reply, where a signature in it depends on that."""


class UserTurn(NamedTuple):
    text: str
    has_gap: bool = False
    """Whether turns around this one have been dropped to fit the context window."""
    images: tuple[ResultImage, ...] = ()


class ModelTurn(NamedTuple):
    text: str
    exchanges: tuple[Exchange, ...]
    original: Original | None = None
    has_gap: bool = False


Turn = UserTurn | ModelTurn


class Quirks(NamedTuple):
    """What a service's refusals have shown of one model."""

    needs_responses: bool = False
    refused: frozenset[str] = frozenset()
    """The members of a request that it does not take."""
    most_tokens: int | None = None
    plain_tools: tuple[Offer, ...] = ()
    """The tools whose schemas it takes only in their plainest form."""
    refused_images: frozenset[int] = frozenset()
    """The hashes of the images that it has refused."""


class Asker(NamedTuple):
    """The prompt that makes a request. All the requests of one conversation have the same."""

    call: Call
    title: str
    text: str
    """The prompt's own text, without its context."""
    fixed_context: str
    """The texts of those context tools that are `#!sys.echo`, which are the same in every run."""


class ModelRequest(NamedTuple):
    model: str
    system: str
    turns: tuple[Turn, ...]
    offers: tuple[Offer, ...] = ()
    temperature: float | None = None
    max_tokens: int | None = None
    wants_json: bool = False
    quirks: Quirks = Quirks()
    asker: Asker | None = None


class Stop(Enum):
    """Why a reply has ended."""

    COMPLETE = "complete"
    CUT_SHORT = "cut short"
    REFUSED = "refused"


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    tokens: Tokens | None = None
    stop: Stop = Stop.COMPLETE
    stop_reason: str = ""
    """The service's own words for the stop."""
    original: Original | None = None
    quirks: Quirks = Quirks()
    """Those of the request, with what it took to get this reply."""


class Asked(NamedTuple):
    request: ModelRequest
    reply: Reply | None = None
    """None while the reply is under way, and after a failure."""


class StreamListener(Protocol):
    """Whoever takes the pieces of a reply."""

    def text(self, more: str) -> None: ...

    def reasoning(self, more: str) -> None: ...


class ReplyListener(StreamListener, Protocol):
    """Whoever follows a request, through all its tries."""

    def sending(self, path: str, body: Json) -> None:
        """This goes to the service."""

    def received(self, body: object) -> None:
        """This has come from the service: an error, or what a stream's events make together."""

    def retry(self, why: str) -> None:
        """The request is sent again, and the reply will start over. An empty reason is not worth telling."""


class ModelClient(Protocol):
    """Whatever answers a run's requests. `agent.LiveModels` sends them to their services."""

    async def prepare(self, service: Service) -> None:
        """Get ready to ask a service, so that the time of a request is the model's alone. This never fails."""

    async def complete(self, service: Service, request: ModelRequest, listener: ReplyListener) -> Reply:
        """Ask a model for one reply. Any failure raises `CallError`."""

    async def close(self) -> None:
        """A run has ended. Others may share this client, and go on."""
