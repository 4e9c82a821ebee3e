"""A model on loopback that follows a script, in any of the three protocols.

`tests/agent/test_against_sdks.py` holds its replies to what the makers' own clients read.
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.support.servers import Loopback


class Says(NamedTuple):
    text: str = ""
    calls: tuple = ()
    gate: threading.Event | None = None
    """Waited for after the text has been sent."""
    breaks_off: bool = False
    thinking: str = ""
    stop: str = "complete"
    """A key of `_STOPS`, or a service's own word."""
    fails: dict | None = None
    """An error that comes within the stream, after the text."""


class Streams(NamedTuple):
    """Events to send as they are."""

    events: list
    kind: str = "text/event-stream"


class Refuses(NamedTuple):
    status: int
    message: str
    code: str | None = None
    retry_after: str | None = None
    """Unless this is given, the client is asked to wait a millisecond."""


# In chat completions, responses and messages.
_STOPS = {
    "complete": ("stop", None, "end_turn"),
    "cut short": ("length", "max_output_tokens", "max_tokens"),
    "refused": ("content_filter", "content_filter", "refusal"),
}


def calls(*pairs, text="", **more):
    """Each pair is a tool's name and its arguments, as a mapping or as raw text."""
    pairs = tuple((name, given if isinstance(given, str) else json.dumps(given)) for name, given in pairs)
    return Says(text, pairs, **more)


def messages_of(request):
    return request.get("input") or request["messages"]


def steps_of(messages):
    """Any protocol's messages as a flat list of ("user" | "model" | "call" | "result", value)."""
    steps = []
    for message in messages:
        content, role = message.get("content"), message.get("role", message.get("type"))
        if role == "function_call":
            steps.append(("call", message["call_id"]))
        elif role == "function_call_output":
            steps.append(("result", (message["call_id"], _text_of(message["output"]))))
        elif role == "tool":
            steps.append(("result", (message["tool_call_id"], content)))
        elif role not in ("system", "reasoning"):
            blocks = [{"type": "text", "text": content}] * bool(content) if isinstance(content, str) else content
            assert blocks or message.get("tool_calls"), "an empty message"
            for block in blocks:
                if block["type"] == "tool_result":
                    steps.append(("result", (block["tool_use_id"], _text_of(block["content"]))))
                elif block["type"] == "tool_use":
                    steps.append(("call", block["id"]))
                elif block["type"] not in ("thinking", "image", "image_url", "input_image"):
                    steps.append(("user" if role == "user" else "model", block["text"]))
            steps += [("call", call["id"]) for call in message.get("tool_calls", ())]
    return steps


def _text_of(result):
    return result if isinstance(result, str) else result[0]["text"]


def check_pairing(messages):
    """Each run of calls is followed at once by its results, in order and not blank. No id is used twice."""
    steps, waiting, previous = steps_of(messages), [], None
    for kind, value in steps:
        if kind == "call":
            assert previous == "call" or not waiting
            waiting.append(value)
        elif kind == "result":
            assert (value[0], bool(value[1].strip())) == (waiting.pop(0), True)
        else:
            assert not waiting
        previous = kind
    assert not waiting
    ids = [value for kind, value in steps if kind == "call"]
    assert len(ids) == len(set(ids))


class Model(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.script = []
        self.names = ["tiny"]
        self.page_size = 1000
        self.pages = {}
        """Answers to the requests that are for no reply, by the last part of their path."""
        self.requests = []
        self.headers = []
        self.paths = []
        self.connections = set()
        self.closing = threading.Event()

    def server_close(self):
        self.closing.set()
        super().server_close()

    def results(self, request=-1):
        return [value[1] for kind, value in steps_of(messages_of(self.requests[request])) if kind == "result"]

    def offered(self, request=-1):
        return [tool.get("function", tool)["name"] for tool in self.requests[request].get("tools", ())]

    def system(self, request=-1):
        request = self.requests[request]
        return request["system"][0]["text"] if "system" in request else messages_of(request)[0]["content"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self._note()
        if self.server.script and isinstance(self.server.script[0], Refuses):
            self._refuse(self.server.script.pop(0))
        elif self._endpoint in self.server.pages or self._endpoint != "models":
            self._refuse(self.server.pages.get(self._endpoint, Refuses(404, "no such path")))
        else:
            self._answer(200, _list(self.server, dict(parse_qsl(urlsplit(self.path).query)).get("after_id")))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._note()
        if not request:
            self._refuse(self.server.pages.get(self._endpoint, Refuses(400, "there are no messages")))
            return
        self.server.requests.append(request)
        reply = self.server.script.pop(0) if self.server.script else Refuses(400, "the script has run out")
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Refuses):
            self._refuse(reply)
            return
        if isinstance(reply, Streams):
            self._begin(200, reply.kind)
            self._send(reply.events)
        else:
            self._begin(200, "text/event-stream")
            opening, closing = {"completions": _chat, "responses": _responses, "messages": _messages}[self._endpoint](
                reply
            )
            self._send(opening)
            if reply.gate:
                reply.gate.wait(30)
            if not reply.breaks_off:
                self._send([{"type": "error", "error": reply.fails}] if reply.fails else closing)
        self._chunk("")

    @property
    def _endpoint(self):
        return urlsplit(self.path).path.rpartition("/")[2]

    def _note(self):
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        self.server.connections.add(self.client_address)

    def _refuse(self, reply):
        self._answer(reply.status, {"error": {"message": reply.message, "code": reply.code}}, reply.retry_after)

    def _answer(self, status, value, retry_after=None):
        self._begin(status, "application/json", retry_after)
        self._chunk(json.dumps(value))
        self._chunk("")

    def _begin(self, status, kind, retry_after=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header(*(("Retry-After", retry_after) if retry_after else ("Retry-After-Ms", "1")))
        self.end_headers()

    def _send(self, events):
        for event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            self._chunk(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n")

    def _chunk(self, text):
        self.wfile.write(f"{len(text.encode()):x}\r\n{text}\r\n".encode())

    def log_message(self, *_):
        pass


def _list(server, after):
    start = server.names.index(after) + 1 if after else 0
    names = server.names[start : start + server.page_size]
    has_more = start + server.page_size < len(server.names)
    return {"data": [{"id": name} for name in names], "has_more": has_more, "last_id": names[-1] if names else None}


def _stop(reply, protocol):
    return _STOPS[reply.stop][protocol] if reply.stop in _STOPS else reply.stop


def chunk(finish=None, **delta):
    """An event of chat completions."""
    head = {"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": "tiny"}
    return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def _chat(reply):
    parts = [
        chunk(
            tool_calls=[
                {"index": index, "id": "same", "type": "function", "function": {"name": name, "arguments": arguments}}
            ]
        )
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    usage = chunk() | {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}}
    opening = [chunk(role="assistant"), *(chunk(reasoning_content=letter) for letter in reply.thinking)]
    opening += [chunk(content=letter) for letter in reply.text]
    return opening, [*parts, chunk(_stop(reply, 0)), usage, "[DONE]"]


def _responses(reply):
    def event(kind, **members):
        return {"type": f"response.{kind}", "sequence_number": next(numbers), **members}

    def added(item, **so_far):
        items.append(item)
        opening.append(event("output_item.added", output_index=len(items) - 1, item=item | so_far))
        return {"item_id": item["id"], "output_index": len(items) - 1}

    numbers, items = count(), []
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "tiny", "output": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    opening = [event("created", response=response)]
    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        at = added({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed"}, summary=[])
        opening += [event("reasoning_summary_text.delta", **at, summary_index=0, delta=each) for each in reply.thinking]
    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
        at = added(message, content=[]) | {"content_index": 0}
        opening.append(event("content_part.added", **at, part=part | {"text": ""}))
        opening += [event("output_text.delta", **at, delta=letter, logprobs=[]) for letter in reply.text]
    for name, arguments in reply.calls:
        added({"type": "function_call", "id": "fc_1", "call_id": "same", "name": name, "arguments": arguments})
    closing = [event("output_item.done", output_index=index, item=item) for index, item in enumerate(items)]
    details = {
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    ended = response | {
        "output": items,
        "usage": {"input_tokens": 10, "output_tokens": 3, "total_tokens": 13, **details},
    }
    if reply.stop in _STOPS and (reason := _stop(reply, 1)):
        last = event("incomplete", response=ended | {"status": "incomplete", "incomplete_details": {"reason": reason}})
    else:
        last = event("completed", response=ended | {"status": _stop(reply, 1) or "completed"})
    return opening, [*closing, last]


def _messages(reply):
    def block(start, *deltas):
        at = {"index": next(indices)}
        more = [{"type": "content_block_delta", **at, "delta": delta} for delta in deltas]
        return [
            {"type": "content_block_start", **at, "content_block": start},
            *more,
            {"type": "content_block_stop", **at},
        ]

    indices = count()
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "tiny", "content": []}
    usage = {"input_tokens": 4, "cache_creation_input_tokens": 6, "output_tokens": 0}
    opening = [{"type": "message_start", "message": message | {"usage": usage}}]
    if reply.thinking:
        deltas = [{"type": "thinking_delta", "thinking": letter} for letter in reply.thinking]
        start = {"type": "thinking", "thinking": "", "signature": ""}
        opening += block(start, *deltas, {"type": "signature_delta", "signature": "sealed"})
    opening += block({"type": "text", "text": ""}, *({"type": "text_delta", "text": each} for each in reply.text))
    closing = []
    for name, arguments in reply.calls:
        start = {"type": "tool_use", "id": "same", "name": name, "input": {}}
        closing += block(start, {"type": "input_json_delta", "partial_json": arguments})
    stop = {"type": "message_delta", "delta": {"stop_reason": _stop(reply, 2)}, "usage": {"output_tokens": 3}}
    return opening, [*closing, stop, {"type": "message_stop"}]
