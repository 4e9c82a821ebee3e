"""The model client that answers from a recording."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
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
    Recording,
    asker_of,
    message_of,
    opening_of,
)
from gptstudio.secrets.masking import MASK, with_found_masked

REMEDY = "; make it anew with --record"
_WIDTH = 110


class Replay:
    """A prompt gets the replies of a conversation that began as its own does, whichever prompt asks first."""

    def __init__(self, recording: Recording, places: Places, given: str) -> None:
        self._given = given
        self._recording = recording
        self._places = places
        self._unused = list(recording)
        self._replies: dict[Call, Iterator[RecordedReply]] = {}
        self._values: defaultdict[Call, Values] = defaultdict(Values)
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
        message, reply = message_of(request), next(self._replies[call], None)
        if reply is None:
            self._go_stale(f"{brief(title)} asks its model more often than it did", _difference("input", "", message))
        if difference := self._compared("input", reply.message, message):
            self._go_stale(f"a message to {brief(title)} has changed", difference)
        if self._recording[0].given not in ("", self._given):
            self._go_stale("the test's input or one of its messages has changed")
        (values := self._values[call]).learn(reply.secrets, request)

        def restored(text: str) -> str:
            return self._places.restored(values.restored(text))

        listener.text(text := restored(reply.text))
        calls = tuple(
            ToolCall("", restored(name), restored(arguments), MASK in re.sub(PLACEHOLDER, "", arguments))
            for name, arguments in reply.calls
        )
        self.has_given_a_stand_in |= values.has_made_one_up or any(each.may_hold_a_mask for each in calls)
        return Reply(text, calls, stop=reply.stop, stop_reason="as recorded")

    async def close(self) -> None:
        pass

    def _claim(self, request: ModelRequest) -> Conversation:
        now = opening_of(request, str)._replace(replies=(RecordedReply(message_of(request)),))
        current = _parts(now)
        for then in self._unused:
            if all(self._agrees(text, current[part]) for part, text in _parts(then).items()):
                self._unused.remove(then)
                return then
        return self._refuse(now)

    def _refuse(self, now: Conversation) -> NoReturn:
        """Say how a conversation differs from the recorded one that is most like it."""
        name = brief(now.prompt)
        namesakes = [each for each in self._unused if each.prompt == now.prompt]
        if not namesakes and any(each.prompt == now.prompt for each in self._recording):
            self._go_stale(f"{name} is called more often than it was")
        # The test's own prompt asks first, and may have been renamed.
        if not (candidates := namesakes or self._unused[: not self._replies]):
            self._go_stale(f"{name} was not asked when it was made")
        then = min(candidates, key=lambda each: len(self._changes(each, now)))
        changes = self._changes(then, now)
        verb = "has" if len(changes) == 1 and "tools" not in changes else "have"
        which = f" ({self._changed_tools(then, now)})" if "tools" in changes else ""
        cause = f"the {' and the '.join(changes)} of {name} {verb} changed{which}"
        self._go_stale(cause, "\n\n".join(changes.values()))

    def _changed_tools(self, then: Conversation, now: Conversation) -> str:
        """The lines around a difference in a schema do not say whose it is."""
        old, new = ({tool.name: _as_json([tool]) for tool in each.tools} for each in (then, now))
        names = [name for name in old | new if not self._agrees(old.get(name, ""), new.get(name, ""))]
        return visible(listed(names)) if names else "their order"

    def _changes(self, then: Conversation, now: Conversation) -> dict[str, str]:
        current = _parts(now)
        differences = {part: self._compared(part, text, current[part]) for part, text in _parts(then).items()}
        return {part: difference for part, difference in differences.items() if difference}

    def _compared(self, part: str, recorded: str, current: str) -> str:
        if self._agrees(recorded, current):
            return ""
        return _difference(part, self._places.restored(recorded), current)

    def _agrees(self, recorded: str, current: str) -> bool:
        """Where the recording has masked a secret, any secret will do."""
        recorded = re.sub(PLACEHOLDER, MASK, recorded)
        if recorded == self._places.hidden(current):
            return True
        first, *others = map(re.escape, self._places.restored(recorded).split(MASK))
        gaps = [rf'(?:\\.|[^\\"\n])+?{text}' for text in others]
        return bool(re.fullmatch("".join([first, *(f"(?>{gap})" for gap in gaps[:-1]), *gaps[-1:]]), current))

    def _go_stale(self, cause: str, difference: str = "") -> NoReturn:
        self.staleness = self.staleness or Failure(f"the recording is stale: {cause}{REMEDY}", difference)
        raise AbortError(self.staleness.words)


def _parts(conversation: Conversation) -> dict[str, str]:
    """All that must be as it was for a conversation's replies to hold, by the name that a user knows it by."""
    parts = {"input": conversation.replies[0].message, "text": conversation.text, "tools": _as_json(conversation.tools)}
    return parts if conversation.context is None else parts | {"context": conversation.context}


def _as_json(tools: Iterable[RecordedTool]) -> str:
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
