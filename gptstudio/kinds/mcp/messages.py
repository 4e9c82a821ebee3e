"""The latest messages and HTTP requests of one server, in both directions, as the user may see them."""

import json
import time
from collections import deque
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from gptstudio.runtime.input_secrets import with_secrets_hidden
from gptstudio.secrets.masking import MASK, Secrets

if TYPE_CHECKING:
    import httpx2

KEPT_MESSAGES = 500
_KEPT_CHARACTERS = 2**16
_LONGEST_SUMMARY = 200
_SECRET_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie", "mcp-session-id")


class Message(NamedTuple):
    time: float
    is_sent: bool | None
    """None for a step of our own."""
    summary: str
    text: str
    """The message's JSON, masked. A long one is cut."""
    is_error: bool = False
    seconds: float | None = None
    """How long after its request a reply has come."""


class Traffic:
    def __init__(self, secrets: Secrets) -> None:
        self.latest: deque[Message] = deque(maxlen=KEPT_MESSAGES)
        self.count = 0
        """The number of messages so far, kept or not."""
        self._secrets = secrets

    def _keep(
        self, summary: str, data: object, *, is_sent: bool | None, is_error: bool = False, since: float | None = None
    ) -> Message:
        hidden = with_secrets_hidden(json.dumps(data, ensure_ascii=False), set())
        text = self._secrets.mask(hidden).encode(errors="replace").decode()
        if len(text) > _KEPT_CHARACTERS:
            text = f"{text[:_KEPT_CHARACTERS]}… ({len(text):,} characters in all)"
        summary, now = self._secrets.mask(summary)[:_LONGEST_SUMMARY].strip(), time.time()
        self.latest.append(Message(now, is_sent, summary, text, is_error, since and now - since))
        self.count += 1
        return self.latest[-1]


class Messages(Traffic):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__(secrets)
        self._unanswered: dict[tuple[bool, object], Message] = {}

    def add(self, data: dict[str, Any], *, is_sent: bool) -> None:
        if "method" in data:
            parameters = data.get("params") or {}
            subject = parameters.get("name") or parameters.get("uri") or ""
            message = self._keep(f"{data['method']} {subject}", data, is_sent=is_sent)
            if "id" in data:
                self._unanswered[is_sent, data["id"]] = message._replace(text="")
        else:
            request = self._unanswered.pop((not is_sent, data.get("id")), None)
            is_error = "error" in data or (data.get("result") or {}).get("isError") is True
            summary = f"{'error' if is_error else 'result'} of {request.summary if request else 'an unknown request'}"
            self._keep(summary, data, is_sent=is_sent, is_error=is_error, since=request.time if request else None)


class Requests(Traffic):
    """No body is kept: a message has its own record, and that of a sign-in is all secrets."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__(secrets)
        self._sent: WeakKeyDictionary[httpx2.Request, float] = WeakKeyDictionary()

    def add_request(self, request: "httpx2.Request") -> None:
        data = {"method": request.method, "url": str(request.url), "headers": _shown(request.headers)}
        summary = f"{request.method} {request.url.path} {request.headers.get('Mcp-Method', '')}"
        self._sent[request] = self._keep(summary, data, is_sent=True).time

    def add_response(self, response: "httpx2.Response") -> None:
        request, data = response.request, {"status": response.status_code, "headers": _shown(response.headers)}
        summary = f"{response.status_code} {response.reason_phrase} for {request.method} {request.url.path}"
        self._keep(summary, data, is_sent=False, is_error=response.is_error, since=self._sent.pop(request, None))

    def add_step(self, summary: str, details: dict[str, object], *, is_error: bool) -> None:
        self._keep(summary, details, is_sent=None, is_error=is_error)


def _shown(headers: "httpx2.Headers") -> dict[str, str]:
    return {name: MASK if name in _SECRET_HEADERS else value for name, value in headers.items()}
