"""The model client that answers from a recording."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NoReturn

from gptstudio.config.models import Service
from gptstudio.library.resolver import listed
from gptstudio.runtime.events import Call
from gptstudio.runtime.models import ModelRequest, Reply, ReplyListener, ToolCall
from gptstudio.runtime.outcome import AbortError
from gptstudio.saved_runs.differences import Failure, brief, diff, visible
from gptstudio.saved_runs.placeholders import PLACEHOLDER, Values
from gptstudio.saved_runs.places import Places
from gptstudio.saved_runs.recording import (
    Conversation,
    RecordedReply,
    RecordedTool,
    RecordedVerdict,
    Recording,
    asker_of,
    failed_places,
    message_of,
    opening_of,
)
from gptstudio.secrets.masking import MASK, with_found_masked

REMEDY = "; make it anew with --record"
_WIDTH = 110


class Replay:
    """A prompt gets the replies of a conversation that began as its own does, whichever prompt asks first."""

    def __init__(self, recording: Recording, places: Places) -> None:
        self.recording = recording
        self.given = ""
        """The digest of the test's input."""
        self._recording = recording.conversations
        self._places = places
        self._unused = list(self._recording)
        self._replies: dict[Call, Iterator[RecordedReply]] = {}
        self._last: dict[Call, RecordedReply] = {}
        self._values = Values()
        self.failures: list[Failure] = []
        """The calls that fail now, and did not then."""
        self.staleness: Failure | None = None
        """Why the recording does not fit the run. It is kept here, since a tool may outlive the error."""
        self.has_given_a_stand_in = False
        """Whether a tool has got something else in place of a secret."""

    async def prepare(self, service: Service) -> None:
        pass

    async def complete(self, service: Service, request: ModelRequest, listener: ReplyListener) -> Reply:
        call, title, *_ = asker_of(request)
        if call not in self._replies:
            self._replies[call] = iter(self._claim(request).replies)
        self._note_new_failures(self._last.get(call), request)
        message, reply = message_of(request), next(self._replies[call], None)
        if reply is None:
            self.go_stale(f"{brief(title)} asks its model more often than it did", _difference("input", "", message))
        if difference := self._compared("input", reply.message, message):
            self.go_stale(f"a message to {brief(title)} has changed", difference)
        if self._recording[0].given not in ("", self.given):
            self.go_stale("the test's input or one of its messages has changed")
        self._values.learn(reply.secrets, request)
        self._last[call], restored = reply, self.restored
        listener.text(text := restored(reply.text))
        calls = tuple(
            ToolCall("", restored(name), restored(arguments), MASK in re.sub(PLACEHOLDER, "", arguments))
            for name, arguments, _ in reply.calls
        )
        self.has_given_a_stand_in |= self._values.has_made_one_up or any(each.may_hold_a_mask for each in calls)
        return Reply(text, calls, stop=reply.stop, stop_reason="as recorded")

    async def close(self) -> None:
        pass

    def restored(self, text: str) -> str:
        return self._places.restored(self._values.restored(text))

    def verdict_on(self, statement: str, result: str) -> RecordedVerdict:
        """Raises `AbortError` if the judge has not seen just this."""
        judge = f"the judge of {brief(statement)}"
        if not (own := next((each for each in self.recording.verdicts if self.agrees(each.judge, statement)), None)):
            self.go_stale(f"{judge} was not asked when it was made")
        if difference := self._compared("result", own.result, result):
            self.go_stale(f"the result has changed since {judge} saw it", difference)
        if own.given != self.given:
            self.go_stale(f"the input has changed since {judge} saw it")
        return own

    def _note_new_failures(self, reply: RecordedReply | None, request: ModelRequest) -> None:
        if reply and self.recording.results is not None:
            failed = (reply.calls[place] for place in failed_places(request) if place < len(reply.calls))
            words = "succeeded when it was recorded and fails now, so the replies after it no longer follow"
            self.failures += [Failure(f"the call of {brief(each.name)} {words}") for each in failed if not each.failed]

    def _claim(self, request: ModelRequest) -> Conversation:
        now = opening_of(request, str)._replace(replies=(RecordedReply(message_of(request)),))
        current = _parts(now)
        for then in self._unused:
            if all(self.agrees(text, current[part]) for part, text in _parts(then).items()):
                self._unused.remove(then)
                return then
        return self._refuse(now)

    def _refuse(self, now: Conversation) -> NoReturn:
        """Say how a conversation differs from the recorded one that is most like it."""
        name = brief(now.prompt)
        namesakes = [each for each in self._unused if each.prompt == now.prompt]
        if not namesakes and any(each.prompt == now.prompt for each in self._recording):
            self.go_stale(f"{name} is called more often than it was")
        # The test's own prompt asks first, and may have been renamed.
        if not (candidates := namesakes or self._unused[: not self._replies]):
            self.go_stale(f"{name} was not asked when it was made")
        then = min(candidates, key=lambda each: len(self._changes(each, now)))
        changes = self._changes(then, now)
        verb = "has" if len(changes) == 1 and "tools" not in changes else "have"
        which = f" ({self._changed_tools(then, now)})" if "tools" in changes else ""
        cause = f"the {' and the '.join(changes)} of {name} {verb} changed{which}"
        self.go_stale(cause, "\n\n".join(changes.values()))

    def _changed_tools(self, then: Conversation, now: Conversation) -> str:
        """The lines around a difference in a schema do not say whose it is."""
        old, new = ({tool.name: _as_json((tool,)) for tool in each.tools} for each in (then, now))
        names = [name for name in old | new if not self.agrees(old.get(name, ""), new.get(name, ""))]
        return visible(listed(names)) if names else "their order"

    def _changes(self, then: Conversation, now: Conversation) -> dict[str, str]:
        current = _parts(now)
        differences = {part: self._compared(part, text, current[part]) for part, text in _parts(then).items()}
        return {part: difference for part, difference in differences.items() if difference}

    def _compared(self, part: str, recorded: str, current: str) -> str:
        if self.agrees(recorded, current):
            return ""
        return _difference(part, self._places.restored(recorded), current)

    def agrees(self, recorded: str, current: str) -> bool:
        """Where the recording has masked a secret, any secret will do."""
        if recorded == current:
            return True
        recorded = re.sub(PLACEHOLDER, MASK, recorded)
        if recorded == self._places.hidden(current):
            return True
        first, *others = map(re.escape, self._places.restored(recorded).split(MASK))
        gaps = [rf'(?:\\.|[^\\"\n])+?{text}' for text in others]
        return bool(re.fullmatch("".join([first, *(f"(?>{gap})" for gap in gaps[:-1]), *gaps[-1:]]), current))

    def go_stale(self, cause: str, difference: str = "") -> NoReturn:
        self.staleness = self.staleness or Failure(f"the recording is stale: {cause}{REMEDY}", difference)
        raise AbortError(self.staleness.words)


def _parts(conversation: Conversation) -> dict[str, str]:
    """All that must be as it was for a conversation's replies to hold, by the name that a user knows it by."""
    parts = {"input": conversation.replies[0].message, "text": conversation.text, "tools": _as_json(conversation.tools)}
    return parts if conversation.context is None else parts | {"context": conversation.context}


@lru_cache(64)
def _as_json(tools: tuple[RecordedTool, ...]) -> str:
    members = [tool._asdict() | {"parameters": _parsed(tool.parameters)} for tool in tools]
    return json.dumps(members, indent=2, ensure_ascii=False)


def _parsed(schema: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(schema)
    return schema


def _difference(part: str, recorded: str, current: str) -> str:
    """A prompt's lines are often whole paragraphs, in which a change would be hard to find."""

    def wrapped(text: str) -> str:
        lines = (textwrap.wrap(line, _WIDTH) if len(line) > _WIDTH else [line] for line in text.split("\n"))
        return "".join(f"{piece}\n" for pieces in lines for piece in pieces) if text else ""

    return (
        diff(f"{part}, as recorded", wrapped(recorded), wrapped(with_found_masked(current)), f"{part}, now")
        if recorded or current
        else ""
    )
