"""What a request to a model tells of itself, as the details of its call. History stores this JSON."""

from collections.abc import Iterable
from typing import NamedTuple

from gptstudio.config.models import ModelProtocol, Service
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.models import (
    Exchange,
    Json,
    ModelRequest,
    ModelTurn,
    Original,
    Reply,
    ResultImage,
    ToolCall,
    ToolResult,
    Turn,
    UserTurn,
)

REQUEST = "model request"
REPLY = "model reply"
SENT = "model body sent"
RECEIVED = "model body received"


class SystemPart(NamedTuple):
    """A part of a system message."""

    text: str
    kind: str
    """One of `built-in`, `context` and `prompt`."""
    source: LoadedTool | None = None


def request_details(
    request: ModelRequest, service: Service, asker: LoadedTool, system: list[SystemPart], offered: list[LoadedTool]
) -> Json:
    settings = {"temperature": request.temperature, "maxTokens": request.max_tokens, "json": request.wants_json or None}
    return {
        "model": request.model,
        "service": str(service.name),
        "prompt": _tool(asker),
        "settings": {name: value for name, value in settings.items() if value is not None},
        "system": [{"text": text, "kind": kind, "from": source and _tool(source)} for text, kind, source in system],
        "turns": [_turn(turn) for turn in request.turns],
        "tools": [offer._asdict() | {"from": _tool(tool)} for offer, tool in zip(request.offers, offered, strict=True)],
    }


def reply_details(reply: Reply, reasoning: str, first_token_seconds: float | None) -> Json:
    return {
        "text": reply.text,
        "reasoning": reasoning,
        "calls": [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in reply.calls],
        "stop": reply.stop.value,
        "stopReason": reply.stop_reason,
        "firstTokenSeconds": first_token_seconds,
    }


def turns_of(details: Json) -> tuple[Turn, ...]:
    """The conversation in a request's details."""
    return tuple(
        UserTurn(turn["text"], "hasGap" in turn, _images_in(turn))
        if "calls" not in turn
        else ModelTurn(turn["text"], tuple(_exchanges(turn["calls"])), _original(turn["original"]), "hasGap" in turn)
        for turn in details["turns"]
    )


def _tool(tool: LoadedTool) -> Json:
    return {"title": tool.title, "source": tool.ref.source, "name": tool.ref.name}


def _turn(turn: Turn) -> Json:
    said: Json = {"text": turn.text} | ({"hasGap": True} if turn.has_gap else {})
    if isinstance(turn, UserTurn):
        return {"role": "user", **said, **_images(turn.images)}
    calls = [call._asdict() | _result(result) for call, result in turn.exchanges]
    return {"role": "model", **said, "calls": calls, "original": turn.original and turn.original._asdict()}


def _result(result: ToolResult) -> Json:
    return {"result": result.text, "isError": result.is_error, **_images(result.images)}


def _images(images: tuple[ResultImage, ...]) -> Json:
    return {"images": list(map(list, images))} if images else {}


def _images_in(data: Json) -> tuple[ResultImage, ...]:
    return tuple(ResultImage(*image) for image in data.get("images", ()))


def _exchanges(calls: Iterable[Json]) -> Iterable[Exchange]:
    for call in calls:
        result = ToolResult(call["result"], call["isError"], _images_in(call))
        yield Exchange(ToolCall(call["id"], call["name"], call["arguments"]), result)


def _original(data: Json | None) -> Original | None:
    if not data or data["protocol"] not in list(ModelProtocol):  # A password may be the same word, and be masked.
        return None
    return Original(ModelProtocol(data["protocol"]), data["model"], tuple(data["parts"]), data["context"])
