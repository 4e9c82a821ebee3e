"""Showing one reply as it comes."""

import time
from collections.abc import Callable

from gptstudio.agent.inspection import RECEIVED, REPLY, SENT, reply_details
from gptstudio.runtime.models import Json, Reply
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes
from gptstudio.secrets.masking import SeriesMasker


class Transcript:
    """The listener of one request. Its output gets the whole reply, `on_text` the text, and the prompt any note.

    With `is_result`, what `on_text` has heard cannot be taken back, so a reply that starts over must begin with it.
    """

    def __init__(
        self,
        output: CallOutput,
        prompt: CallOutput,
        series: SeriesMasker,
        on_text: Callable[[str], None],
        *,
        is_result: bool,
    ) -> None:
        self._output = output
        self._prompt = prompt
        self._series = series
        self._on_text = on_text
        self._is_result = is_result
        self._heard: list[str] = []
        self._owed = ""
        self._reasoning: list[str] = []
        self._began = time.monotonic()
        self._first_token_seconds: float | None = None

    @property
    def heard(self) -> str:
        return "".join(self._heard)

    def sending(self, path: str, body: Json) -> None:
        self._output.attach(SENT, {"path": path, "body": body}, self._series)
        self._began, self._first_token_seconds = time.monotonic(), None

    def received(self, body: object) -> None:
        self._output.attach(RECEIVED, {"body": body})

    def text(self, more: str) -> None:
        self._note_token()
        if self._owed:
            repeated, more = more[: len(self._owed)], more[len(self._owed) :]
            self._check(self._owed.startswith(repeated))
            self._owed = self._owed.removeprefix(repeated)
        if more:
            self._heard.append(more)
            self._output.write(Stream.STDOUT, to_bytes(more))
            self._on_text(more)

    def reasoning(self, more: str) -> None:
        self._note_token()
        self._reasoning.append(more)
        self._output.show(Stream.REASONING, to_bytes(more))

    def retry(self, why: str) -> None:
        self._reasoning.clear()
        if self._is_result:
            self._owed = self.heard
        elif self._heard:
            self.text("\n")
            self._heard.clear()
        if why:
            self._prompt.note(why)

    def finish(self, reply: Reply) -> None:
        self._output.tokens = reply.tokens
        self._output.attach(REPLY, reply_details(reply, "".join(self._reasoning), self._first_token_seconds))
        calls = "".join(f"\n{each.name} {each.arguments}" for each in reply.calls)
        self._output.write(Stream.STDOUT, to_bytes(calls if reply.text else calls[1:]))
        self._check(not self._owed)

    def _note_token(self) -> None:
        if self._first_token_seconds is None:
            self._first_token_seconds = time.monotonic() - self._began

    def _check(self, agrees: bool) -> None:
        if not agrees:
            raise CallError("the reply broke off after a part of it was given out, and a second try began otherwise")
