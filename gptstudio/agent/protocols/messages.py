"""Anthropic's messages API."""

import json
from collections.abc import Iterable

from gptstudio.agent.protocols.parts import (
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
    ModelTurn,
    Original,
    Reply,
    StreamListener,
    ToolCall,
    ToolResult,
    UserTurn,
)
from gptstudio.storage.folders import fingerprint

PATH = "/v1/messages"
_MAX_TOKENS = 16_000
_SIGNED = ("thinking", "redacted_thinking")
_GROWING = {
    "text_delta": "text",
    "input_json_delta": "partial_json",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
}
_SENT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def body(_service: Service, request: ModelRequest) -> Json:
    tools = sendable_tools(request, Api.ANTHROPIC)
    system = [_text(request.system)] if request.system.strip() else []
    messages: list[Json] = []
    context = _fingerprint("", [tools, system])
    for turn in sendable_turns(request):
        new = [_user(_content(turn))] if isinstance(turn, UserTurn) else _exchange(turn, request, context)
        messages += new
        context = _fingerprint(context, (message["content"] for message in new))
    # The service caches up to each mark. The tools get their own, since a context may change the system message.
    for blocks in filter(None, (tools, system, messages[-1]["content"])):
        blocks[-1] = blocks[-1] | options(request, cache_control={"type": "ephemeral"})
    return {
        "model": request.model,
        "messages": messages,
        "max_tokens": token_limit(request, _MAX_TOKENS),
        "stream": True,
    } | options(request, system=system or None, tools=tools or None, temperature=request.temperature)


def _exchange(turn: ModelTurn, request: ModelRequest, context: str) -> list[Json]:
    """A reply and its results. Signed thinking is refused after anything but what came before it at the time."""
    if original := original_of(turn, ModelProtocol.MESSAGES, request):
        blocks = [block for block in original.parts if original.context == context or block.get("type") not in _SIGNED]
    else:
        blocks = [_text(turn.text)] if turn.text else []
    results = [_result(call, sendable_result(result, request)) for call, result in turn.exchanges]
    reply = {"role": "assistant", "content": with_calls(blocks, "tool_use", turn, _call)}
    return [reply, _user(results)] if results else [reply]


def _fingerprint(before: str, contents: Iterable[list[Json]]) -> str:
    """A name for a conversation up to some point. Marks for caching do not count."""
    for blocks in contents:
        plain = [{name: value for name, value in block.items() if name != "cache_control"} for block in blocks]
        before = fingerprint(before, json.dumps(plain))
    return before


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _content(said: UserTurn | ToolResult) -> list[Json]:
    images = [{"type": "image", "source": {"type": "base64", **image._asdict()}} for image in said.images]
    return [_text(said.text), *images]


def _user(blocks: list[Json]) -> Json:
    return {"role": "user", "content": blocks}


def _call(call: ToolCall) -> Json:
    arguments = json.loads(call.sendable_arguments)
    return {"type": "tool_use", "id": call.id, "name": sendable_name(call.name), "input": arguments}


def _result(call: ToolCall, result: ToolResult) -> Json:
    content = _content(result) if result.images else result.text
    return {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": result.is_error}


class _Reader:
    def __init__(self, body: Json, listener: StreamListener) -> None:
        self.is_closed = False
        self._body = body
        self._listener = listener
        self._blocks: dict[int, Json] = {}
        self._usage: dict[str, int] = {}
        self._reason = ""
        self._explanation = ""
        self._message: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._message |= event["message"]
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
                self._show(event["content_block"])
            case "content_block_delta" if key := _GROWING.get(event["delta"]["type"]):
                block = self._blocks[event["index"]]
                block[key] = block.get(key, "") + event["delta"][key]
                self._show(event["delta"])
            case "message_delta":
                self._message |= event["delta"]
                self._count(event.get("usage"))
                self._reason = event["delta"].get("stop_reason") or self._reason
                self._explanation = (event["delta"].get("stop_details") or {}).get("explanation") or ""
            case "message_stop":
                self.is_closed = True

    def reply(self) -> Reply | None:
        if not (self._reason or self.is_closed):
            return None
        body, blocks = self._body, self._blocks.values()
        text = "".join(block.get("text", "") for block in blocks if block["type"] == "text")
        calls = tuple(
            ToolCall(
                block.get("id") or "",
                block.get("name") or "",
                block.get("partial_json") or json.dumps(block.get("input") or {}),
            )
            for block in blocks
            if block["type"] == "tool_use"
        )
        before = [body.get("tools", []), body.get("system", []), *(each["content"] for each in body["messages"])]
        parts = tuple(map(_with_input, filter(_can_go_back, blocks)))
        original = Original(ModelProtocol.MESSAGES, body["model"], parts, _fingerprint("", before))
        tokens = Tokens(sum(self._usage.get(name, 0) for name in _SENT), self._usage.get("output_tokens", 0))
        stop = stop_for(self._reason, self.whole)
        return Reply(text, calls, tokens, stop, self._explanation or self._reason, original)

    def whole(self) -> Json:
        return self._message | {
            "content": [_with_input(block) for block in self._blocks.values()],
            "usage": self._usage,
        }

    def _show(self, piece: Json) -> None:
        if text := piece.get("text"):
            self._listener.text(text)
        if thought := piece.get("thinking"):
            self._listener.reasoning(thought)

    def _count(self, usage: Json | None) -> None:
        self._usage |= {name: count for name, count in (usage or {}).items() if isinstance(count, int)}


def reader(body: Json, listener: StreamListener) -> _Reader:
    return _Reader(body, listener)


def _with_input(block: Json) -> Json:
    """A call's input comes as pieces of text. One that is not JSON stays that text."""
    whole = dict(block)
    if text := whole.pop("partial_json", ""):
        try:
            whole["input"] = json.loads(text)
        except (ValueError, RecursionError):
            whole["input"] = text
    return whole


def _can_go_back(block: Json) -> bool:
    """The service refuses blank text, though it sends some."""
    return block["type"] != "text" or bool(block.get("text", "").strip())
