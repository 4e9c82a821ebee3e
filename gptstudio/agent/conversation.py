"""One conversation for every service.

A call exists here only inside an `Exchange`, together with its result, and turns are added and dropped whole. So no
sequence of failures, stops or trimming can part a call from its result.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gptstudio.runtime.events import Tokens

LONGEST_RESULT = 40_000


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str

    @property
    def sendable_arguments(self) -> dict[str, Any]:
        """Empty if they are broken: a service would refuse a whole request that held those."""
        with suppress(ValueError, RecursionError):
            if isinstance(arguments := json.loads(self.arguments), dict):
                json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
                return arguments
        return {}


class Result(NamedTuple):
    text: str
    is_error: bool = False

    def fitted(self) -> "Result":
        """Services refuse an empty result, and an endless one would fill the context window."""
        if (extra := len(self.text) - LONGEST_RESULT) > 0:
            return self._replace(
                text=f"{self.text[:LONGEST_RESULT]}\n[Cut here: {extra:,} more characters were left out.]"
            )
        return self if self.text.strip() else self._replace(text="(no output)")


UNFINISHED = Result("The call was stopped before it finished.", is_error=True)


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    tokens: Tokens | None = None
    is_cut_short: bool = False
    thoughts: tuple[dict[str, Any], ...] = ()
    """Blocks that a service wants back as it sent them."""


class Exchange(NamedTuple):
    call: ToolCall
    result: Result


class UserTurn(NamedTuple):
    text: str


class ModelTurn(NamedTuple):
    text: str
    exchanges: tuple[Exchange, ...]
    thoughts: tuple[dict[str, Any], ...]


Turn = UserTurn | ModelTurn


class Conversation:
    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._ids: set[str] = set()

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._turns)

    def add_message(self, text: str) -> None:
        if text.strip():
            self._turns.append(UserTurn(text))

    def add_reply(self, reply: Reply, results: Mapping[int, Result] = {}) -> None:
        """`results` go by the calls' places. A call that has none was stopped."""
        exchanges = tuple(
            Exchange(self._with_own_id(call), results.get(place, UNFINISHED).fitted())
            for place, call in enumerate(reply.calls)
        )
        if exchanges or reply.text.strip():
            self._turns.append(ModelTurn(reply.text if reply.text.strip() else "", exchanges, reply.thoughts))

    def drop_oldest(self) -> int:
        """Drop the older half of what can go, and say how many turns that is. The last request and turn stay."""
        requests = [place for place, turn in enumerate(self._turns) if isinstance(turn, UserTurn)]
        spare = [place for place in range(len(self._turns) - 1) if place not in requests[-1:]]
        dropped = set(spare[: (len(spare) + 1) // 2])
        self._turns = [turn for place, turn in enumerate(self._turns) if place not in dropped]
        return len(dropped)

    def take_back(self, turns: tuple[Turn, ...]) -> None:
        """Return to these earlier turns, less a last message that has had no reply."""
        self._turns = list(turns[:-1] if turns and isinstance(turns[-1], UserTurn) else turns)

    def messages(self) -> list[tuple[str, str]]:
        """Each role and text."""
        found = []
        for turn in self._turns:
            found += [("user" if isinstance(turn, UserTurn) else "assistant", turn.text)] if turn.text else []
            found += [("tool", result.text) for _, result in turn.exchanges] if isinstance(turn, ModelTurn) else []
        return found

    def _with_own_id(self, call: ToolCall) -> ToolCall:
        """Some local servers give every call the same id, or none."""
        id_ = call.id
        while not id_ or id_ in self._ids:
            id_ = f"{id_ or 'call'}_{len(self._ids)}"
        self._ids.add(id_)
        return call._replace(id=id_)
