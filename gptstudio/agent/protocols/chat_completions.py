"""OpenAI's chat completions, which most other services, local servers and provider daemons speak too."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gptstudio.agent.protocols.parts import (
    ANY_OBJECT,
    JSON_OBJECT,
    json_mode,
    options,
    original_of,
    sendable_name,
    sendable_result,
    sendable_tools,
    sendable_turns,
    stop_for,
    token_limit,
    with_calls,
)
from gptstudio.agent.think_tags import OPENING
from gptstudio.config.models import Api, ModelProtocol, Service
from gptstudio.runtime.events import Tokens
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.models import (
    Json,
    ModelRequest,
    Original,
    Reply,
    ResultImage,
    Stop,
    StreamListener,
    ToolCall,
    Turn,
    UserTurn,
)

PATH = "/chat/completions"
_STREAMED_TEXTS = ("reasoning_content", "reasoning", "refusal", "text", "summary")
_FORMATS: dict[str, Json] = {
    JSON_OBJECT: {"type": JSON_OBJECT},
    "json_schema": {"type": "json_schema", "json_schema": ANY_OBJECT},
}


def body(service: Service, request: ModelRequest) -> Json:
    system = [{"role": "system", "content": request.system}] if request.system else []
    # OpenAI has renamed the limit, and Ollama reads only the old name.
    names = ("max_completion_tokens", "max_tokens") if service.is_at_openai else ("max_tokens", "max_completion_tokens")
    limit = names[names[0] in request.quirks.refused]
    return {
        "model": request.model,
        "messages": [*system, *(each for turn in sendable_turns(request) for each in _messages(turn, request))],
        "stream": True,
    } | options(
        request,
        tools=sendable_tools(request, Api.OPENAI) or None,
        temperature=request.temperature,
        response_format=_FORMATS.get(json_mode(request)),
        stream_options={"include_usage": True},
        **{limit: token_limit(request)},
    )


def _messages(turn: Turn, request: ModelRequest) -> Iterator[Json]:
    if isinstance(turn, UserTurn):
        parts = [{"type": "text", "text": turn.text}, *map(_image, turn.images)]
        yield {"role": "user", "content": parts if turn.images else turn.text}
        return
    original = original_of(turn, ModelProtocol.CHAT, request)
    extras, *calls = original.parts if original and original.parts else [{}]
    calls = with_calls(calls, "function", turn, _call)
    message = options(request, **extras) | {"role": "assistant", "content": extras.get("content", turn.text)}
    yield message | ({"tool_calls": calls} if calls else {})
    images: list[Json] = []
    for call, whole in turn.exchanges:
        result = sendable_result(whole, request)
        yield {"role": "tool", "tool_call_id": call.id, "content": result.marked_text}
        for number, image in enumerate(result.images, 1):
            images.append({"type": "text", "text": f"Image {number} of the result of {call.name} ({call.id}):"})
            images.append(_image(image))
    if images:  # In this protocol only a user's message can hold one.
        yield {"role": "user", "content": images}


def _image(image: ResultImage) -> Json:
    return {"type": "image_url", "image_url": {"url": image.address}}


def _call(call: ToolCall) -> Json:
    function = {"name": sendable_name(call.name), "arguments": call.sendable_arguments}
    return {"id": call.id, "type": "function", "function": function}


@dataclass
class _GrowingCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extras: Json = field(default_factory=dict)


class _Reader:
    def __init__(self, model: str, listener: StreamListener) -> None:
        self.is_closed = False
        self._model = model
        self._listener = listener
        self._text: list[str] = []
        self._extras: Json = {}
        self._calls: list[_GrowingCall] = []
        self._tokens: Tokens | None = None
        self._reason = ""
        self._envelope: Json = {}

    def feed(self, event: Json) -> None:
        self._envelope |= {name: value for name, value in event.items() if value is not None}
        if usage := event.get("usage"):
            self._tokens = Tokens(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
        for choice in event.get("choices") or ():
            self._reason = choice.get("finish_reason") or self._reason
            delta = dict(choice.get("delta") or {})
            if thought := delta.get("reasoning_content") or delta.get("reasoning"):
                self._listener.reasoning(thought)
            if more := _text_of(delta.pop("content", None)):
                self._text.append(more)
                self._listener.text(more)
            for piece in delta.pop("tool_calls", None) or ():
                self._add_piece(piece)
            _merge(self._extras, {name: value for name, value in delta.items() if name not in ("role", "index")})

    def reply(self) -> Reply | None:
        if not (self._reason or self.is_closed):
            return None
        text = "".join(self._text)
        # The turn's text will lack its reasoning, which goes back to this model like any other.
        extras = self._extras | ({"content": text} if text.lstrip().startswith(OPENING) else {})
        refusal = extras.pop("refusal", "")
        stop = Stop.REFUSED if refusal else stop_for(self._reason, self.whole)
        calls = tuple(ToolCall(call.id, call.name, call.arguments) for call in self._calls)
        parts = (extras, *(call.extras | {"type": "function"} for call in self._calls))
        original = Original(ModelProtocol.CHAT, self._model, parts)
        return Reply(text, calls, self._tokens, stop, refusal or self._reason, original)

    def whole(self) -> Json:
        calls = [
            {"id": call.id, **call.extras, "function": {"name": call.name, "arguments": call.arguments}}
            for call in self._calls
        ]
        message = {"role": "assistant", "content": "".join(self._text), **self._extras}
        message |= {"tool_calls": calls} if calls else {}
        return self._envelope | {"choices": [{"message": message, "finish_reason": self._reason or None}]}

    def _add_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        id_, name, arguments = piece.get("id") or "", function.get("name") or "", function.get("arguments") or ""
        if not (call := self._continued(piece.get("index"), id_, name, arguments)):
            self._calls.append(call := _GrowingCall(piece.get("index")))
        call.id, call.name = call.id or id_, call.name or name
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        _merge(call.extras, {key: value for key, value in piece.items() if key not in ("index", "id", "function")})

    def _continued(self, index: int | None, id_: str, name: str, arguments: object) -> _GrowingCall | None:
        """The call that a piece belongs to. Servers leave out the index or the id, or give every call the same."""
        placed = [call for call in self._calls if index in (None, call.index) or call.index is None]
        known = [call for call in self._calls if id_ and call.id == id_]
        both = [call for call in known if call in placed]
        if not name:
            return next(reversed(both or known or placed), None)
        if both:  # Some repeat the name in every piece.
            return None if arguments and json_object(both[-1].arguments) is not None else both[-1]
        return placed[-1] if placed and not placed[-1].name else None


def reader(body: Json, listener: StreamListener) -> _Reader:
    return _Reader(body["model"], listener)


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""


def _merge(whole: Json, piece: Json) -> None:
    """Add a streamed piece to what has come before it."""
    for name, value in piece.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif isinstance(value, list):
            for item in value:
                _extend(whole.setdefault(name, []), item)
        elif isinstance(value, str) and name in _STREAMED_TEXTS:
            whole[name] = whole.get(name, "") + value
        elif value not in (None, ""):
            whole[name] = value


def _extend(items: list[Any], item: Any) -> None:
    """Pieces of one text, as in OpenRouter's `reasoning_details`, share an index and a type."""
    last = items[-1] if items else None
    is_piece = isinstance(item, dict) and isinstance(last, dict) and "index" in item and "data" not in item
    if is_piece and last and all(item.get(key) == last.get(key) for key in ("index", "type")):
        _merge(last, item)
    else:
        items.append(item)
