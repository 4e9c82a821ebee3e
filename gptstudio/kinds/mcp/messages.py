"""The latest messages of one connection, in both directions, as the user may see them."""

import json
import time
from collections import deque
from typing import Any, NamedTuple

from gptstudio.runtime.input_secrets import with_secrets_hidden
from gptstudio.secrets.masking import Secrets

KEPT_MESSAGES = 500
_KEPT_CHARACTERS = 2**16
_LONGEST_SUMMARY = 200


class Message(NamedTuple):
    time: float
    is_sent: bool
    summary: str
    text: str
    """The message's JSON, masked. A long one is cut."""
    is_error: bool = False
    seconds: float | None = None
    """How long after its request a reply has come."""


class Messages:
    def __init__(self, secrets: Secrets) -> None:
        self.latest: deque[Message] = deque(maxlen=KEPT_MESSAGES)
        self.count = 0
        """The number of messages so far, kept or not."""
        self._secrets = secrets
        self._unanswered: dict[tuple[bool, object], Message] = {}

    def add(self, data: dict[str, Any], *, is_sent: bool) -> None:
        hidden = with_secrets_hidden(json.dumps(data, ensure_ascii=False), set())
        text = self._secrets.mask(hidden).encode(errors="replace").decode()
        if len(text) > _KEPT_CHARACTERS:
            text = f"{text[:_KEPT_CHARACTERS]}… ({len(text):,} characters in all)"
        message = Message(time.time(), is_sent, "", text)
        if "method" in data:
            name = (data.get("params") or {}).get("name", "")
            message = message._replace(
                summary=self._secrets.mask(f"{data['method']} {name}")[:_LONGEST_SUMMARY].strip()
            )
            if "id" in data:
                self._unanswered[is_sent, data["id"]] = message._replace(text="")
        else:
            request = self._unanswered.pop((not is_sent, data.get("id")), None)
            is_error = "error" in data or (data.get("result") or {}).get("isError") is True
            summary = f"{'error' if is_error else 'result'} of {request.summary if request else 'an unknown request'}"
            seconds = message.time - request.time if request else None
            message = message._replace(summary=summary, is_error=is_error, seconds=seconds)
        self.latest.append(message)
        self.count += 1
