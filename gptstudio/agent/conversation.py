"""One conversation for every service.

A call exists here only inside an `Exchange`, together with its result, and turns are added and dropped whole. So no
sequence of failures, stops or trimming can part a call from its result.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from gptstudio.agent.offers import LONGEST_NAME
from gptstudio.agent.results import fitted
from gptstudio.runtime.models import Exchange, ModelTurn, Reply, ResultImage, ToolCall, ToolResult, Turn, UserTurn

UNFINISHED = ToolResult("The call was stopped before it finished.", is_error=True)


class Conversation:
    def __init__(self, note: Callable[[str], None] = lambda _: None) -> None:
        """`note` tells the user of whatever the model will not get."""
        self._note = note
        self._turns: list[Turn] = []
        self._ids: set[str] = set()

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._turns)

    @property
    def has_gap(self) -> bool:
        return any(turn.has_gap for turn in self._turns)

    def resume(self, earlier: Iterable[Turn]) -> None:
        """Put the turns of an earlier run before those that are here."""
        self._turns[:0] = earlier
        self._ids |= {call.id for turn in self._turns if isinstance(turn, ModelTurn) for call, _ in turn.exchanges}

    def add_message(self, text: str, images: tuple[ResultImage, ...] = ()) -> None:
        if text.strip():
            self._turns.append(UserTurn(text, images=images))

    def add_reply(self, reply: Reply, results: Mapping[int, ToolResult] = {}) -> None:
        """`results` go by the calls' places. A call that has none was stopped."""
        exchanges = tuple(
            Exchange(self._sendable(call), self._fitted(call, results.get(place, UNFINISHED)))
            for place, call in enumerate(reply.calls)
        )
        if exchanges or reply.text.strip():
            self._turns.append(ModelTurn(reply.text if reply.text.strip() else "", exchanges, reply.original))

    def drop_oldest(self) -> bool:
        """Drop the older half of what can go, and say whether anything could. The last request and turn stay."""
        requests = [place for place, turn in enumerate(self._turns) if isinstance(turn, UserTurn)]
        spare = [place for place in range(len(self._turns) - 1) if place not in requests[-1:]]
        dropped = set(spare[: (len(spare) + 1) // 2])
        self._turns = [turn for place, turn in enumerate(self._turns) if place not in dropped]
        if dropped:
            self._turns[0] = self._turns[0]._replace(has_gap=True)
            self._note(f"To fit the model's context window, older turns were dropped: {len(dropped)}.")
        return bool(dropped)

    def rewind(self, turns: tuple[Turn, ...]) -> None:
        self._turns = list(turns)

    def take_back(self, turns: tuple[Turn, ...]) -> None:
        """Return to these earlier turns, less a last message that has had no reply."""
        self.rewind(turns[:-1] if turns and isinstance(turns[-1], UserTurn) else turns)

    def messages(self) -> list[tuple[str, str]]:
        """The role and the text of each message."""
        found = []
        for turn in self._turns:
            found += [("user" if isinstance(turn, UserTurn) else "assistant", turn.text)] if turn.text else []
            found += [("tool", result.text) for _, result in turn.exchanges] if isinstance(turn, ModelTurn) else []
        return found

    def _fitted(self, call: ToolCall, result: ToolResult) -> ToolResult:
        return fitted(result, lambda loss: self._note(f"The result of {call.name} {loss}."))

    def _sendable(self, call: ToolCall) -> ToolCall:
        """Some local servers give every call the same id, or none. A name that is not valid would fail each request."""
        id_ = call.id
        while not id_ or id_ in self._ids:
            id_ = f"{id_ or 'call'}_{len(self._ids)}"
        self._ids.add(id_)
        return call._replace(id=id_, name=re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:LONGEST_NAME] or "unnamed")
