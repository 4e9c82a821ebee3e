"""Reasoning that a service leaves in the text of a reply, as a leading `<think>…</think>`."""

from collections.abc import Callable

from gptstudio.runtime.models import Reply, Stop, StreamListener

OPENING, _CLOSING = "<think>", "</think>"


class ThinkTags:
    """A listener that passes such reasoning on as reasoning. A tag may be split between any two pieces."""

    def __init__(self, listener: StreamListener) -> None:
        self._listener = listener
        self._take: Callable[[str], None] = self._at_the_start
        self._held = ""
        self._text: list[str] = []

    def text(self, more: str) -> None:
        pending, self._held = self._held + more, ""
        self._take(pending)

    def reasoning(self, more: str) -> None:
        self._listener.reasoning(more)

    def finish(self, reply: Reply) -> str:
        """The reply's text without its reasoning."""
        if self._take == self._at_the_start:
            self._in_the_text(self._held)
        elif self._take == self._in_the_tags and reply.stop is Stop.COMPLETE and not reply.calls:
            self._in_the_text(reply.text)  # Reasoning would have been closed, so the tag is a part of the answer.
        elif self._held:
            self._listener.reasoning(self._held)
        return "".join(self._text)

    def _at_the_start(self, text: str) -> None:
        if (start := text.lstrip()).startswith(OPENING):
            self._in_the_tags(start.removeprefix(OPENING))
        elif OPENING.startswith(start):
            self._held = text
        else:
            self._in_the_text(text)

    def _in_the_tags(self, text: str) -> None:
        self._take = self._in_the_tags
        thought, closing, rest = text.partition(_CLOSING)
        if not closing and (at := thought.rfind("<")) >= 0 and _CLOSING.startswith(thought[at:]):
            thought, self._held = thought[:at], thought[at:]
        if thought:
            self._listener.reasoning(thought)
        if closing:
            self._after_the_tags(rest)

    def _after_the_tags(self, text: str) -> None:
        self._take = self._after_the_tags
        if text := text.lstrip():
            self._in_the_text(text)

    def _in_the_text(self, text: str) -> None:
        self._take = self._in_the_text
        if text:
            self._text.append(text)
            self._listener.text(text)
