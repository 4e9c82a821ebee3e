"""OpenAI's responses API. Nothing is stored at the service, so each request holds the whole conversation."""

from collections.abc import Iterator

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
from gptstudio.config.models import Api, ModelProtocol, Service
from gptstudio.runtime.events import Tokens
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

PATH = "/responses"
_FORMATS: dict[str, Json] = {JSON_OBJECT: {"type": JSON_OBJECT}, "json_schema": {"type": "json_schema", **ANY_OBJECT}}


def body(_service: Service, request: ModelRequest) -> Json:
    # As `instructions` it would not count where the JSON format wants to find the word "JSON".
    system = [{"role": "system", "content": request.system}] if request.system else []
    # Left to itself, the service would make a schema strict, and with that every parameter required.
    tools = [{"type": "function", "strict": False} | tool["function"] for tool in sendable_tools(request, Api.OPENAI)]
    return {
        "model": request.model,
        "input": [*system, *(each for turn in sendable_turns(request) for each in _items(turn, request))],
        "stream": True,
        "store": False,
    } | options(
        request,
        tools=tools or None,
        temperature=request.temperature,
        max_output_tokens=token_limit(request),
        text={"format": _FORMATS[mode]} if (mode := json_mode(request)) else None,
        include=["reasoning.encrypted_content"],
        reasoning={"summary": "auto"},
    )


def _items(turn: Turn, request: ModelRequest) -> Iterator[Json]:
    if isinstance(turn, UserTurn):
        yield {"role": "user", "content": _content(turn.text, turn.images)}
        return
    original = original_of(turn, ModelProtocol.RESPONSES, request)
    plain = [{"type": "message", "role": "assistant", "content": turn.text}] if turn.text else []
    yield from with_calls(list(original.parts) if original else plain, "function_call", turn, _call)
    for call, whole in turn.exchanges:
        result = sendable_result(whole, request)
        output = _content(result.marked_text, result.images)
        yield {"type": "function_call_output", "call_id": call.id, "output": output}


def _call(call: ToolCall) -> Json:
    name = sendable_name(call.name)
    return {"type": "function_call", "call_id": call.id, "name": name, "arguments": call.sendable_arguments}


def _content(text: str, images: tuple[ResultImage, ...]) -> str | list[Json]:
    parts = [{"type": "input_image", "image_url": image.address} for image in images]
    return [{"type": "input_text", "text": text}, *parts] if parts else text


class _Reader:
    def __init__(self, model: str, listener: StreamListener) -> None:
        self.is_closed = False
        self._model = model
        self._listener = listener
        self._text: list[str] = []
        self._has_shown_reasoning = False
        self._items: list[Json] = []
        self._response: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type", "").removeprefix("response."):
            case "output_text.delta":
                self._text.append(event["delta"])
                self._listener.text(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._has_shown_reasoning = True
                self._listener.reasoning(event["delta"])
            case "reasoning_summary_part.added" if self._has_shown_reasoning:
                self._listener.reasoning("\n\n")
            case "output_item.done":
                self._items.append(event["item"])
            case "completed" | "incomplete" as status:
                self._response = {"status": status} | event["response"]
                self._items = self._items or self._response.get("output") or []
                self._show_what_was_not_streamed()
                self.is_closed = True

    def reply(self) -> Reply | None:
        if not self.is_closed:
            return None
        calls = tuple(
            ToolCall(item.get("call_id") or "", item.get("name") or "", item.get("arguments") or "")
            for item in self._items
            if item["type"] == "function_call"
        )
        usage = self._response.get("usage")
        tokens = Tokens(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0) if usage else None
        original = Original(ModelProtocol.RESPONSES, self._model, tuple(self._items))
        stop, reason = self._stop()
        # The items of a reply that was cut short may lack its text, or what must follow its reasoning.
        return Reply("".join(self._text), calls, tokens, stop, reason, original if stop is Stop.COMPLETE else None)

    def whole(self) -> Json:
        return self._response | {"output": self._items}

    def _stop(self) -> tuple[Stop, str]:
        if refusal := "".join(self._contents("message", "content", "refusal")):
            return Stop.REFUSED, refusal
        if (status := self._response.get("status", "")) != "incomplete":
            return stop_for(status or "", self.whole), status
        reason = (self._response.get("incomplete_details") or {}).get("reason") or status
        return Stop.REFUSED if reason == "content_filter" else Stop.CUT_SHORT, reason

    def _show_what_was_not_streamed(self) -> None:
        if not self._has_shown_reasoning and (summary := "\n\n".join(self._contents("reasoning", "summary", "text"))):
            self._listener.reasoning(summary)
        if not self._text and (text := "".join(self._contents("message", "content", "text"))):
            self._text.append(text)
            self._listener.text(text)

    def _contents(self, kind: str, member: str, key: str) -> list[str]:
        parts = (part for item in self._items if item["type"] == kind for part in item.get(member) or ())
        return [part[key] for part in parts if part.get(key)]


def reader(body: Json, listener: StreamListener) -> _Reader:
    return _Reader(body["model"], listener)
