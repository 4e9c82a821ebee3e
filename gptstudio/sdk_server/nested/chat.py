"""A chat that takes one request for each message. Between requests the caller holds its state.

The state has the turns of each chat tool that is open, the outermost first: a chat tool that is called takes the chat
over until it finishes.
"""

import asyncio
from typing import Any, NamedTuple

from gptstudio.agent.prompt import Prompt
from gptstudio.agent.results import as_text
from gptstudio.agent.state import turns_from_json, turns_to_json
from gptstudio.language.body import CHAT_FINISH, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.program_json import tool_id
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.filters import filter_output
from gptstudio.runtime.models import ModelTurn, ToolResult, Turn
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes
from gptstudio.sdk_server.members import Members, bad_request

_VERSION = 1
# The result of a called chat that goes on. It makes the calling chat stop asking its model, until the real one comes.
_TAKEN_OVER = f"{CHAT_FINISH}The conversation goes on with this tool."


class _OpenChat(NamedTuple):
    tool: str
    turns: tuple[Turn, ...]


class Chat:
    def __init__(self, state: str) -> None:
        self._earlier = _read_state(state)
        self._open: list[_OpenChat] = []
        self._reply: str | None = None

    @property
    def speaker(self) -> str:
        """The id of the tool that has replied and waits for the next message, if one does."""
        return self._open[-1].tool if self._open else ""

    def state(self) -> dict[str, Any] | None:
        chats = [{"tool": each.tool, "turns": turns_to_json(each.turns)} for each in self._open]
        return {"version": _VERSION, "chats": chats} if chats else None

    @staticmethod
    def takes_part(context: CallContext) -> bool:
        """Whether a call is to a chat that the caller talks to, rather than one inside a prompt or a filter."""
        return context.tool.is_chat and all(
            each.output.call.role is Role.CALLED
            and (each.tool.is_chat or each.tool.tool.body.kind in (BodyKind.BUNDLE, BodyKind.CALL))
            for each in context.tool_calls()
        )

    async def take_turn(self, context: CallContext) -> None:
        """The body of a chat tool: one reply, by itself or by a chat that it has called."""
        if self._reply is not None:
            raise CallError("another tool has taken the conversation over")
        turns = self._earlier.pop(0).turns if self._earlier else ()
        if self._earlier:
            turns = await self._pass_message_on(context, turns)
        prompt = Prompt(context)
        prompt.conversation.resume(turns)
        try:
            has_finished = self._reply is None and await self._answer(prompt)
        except asyncio.CancelledError:  # After an abort the chat goes on, but not one that it has only just called.
            self._open = [_OpenChat(tool_id(context.tool), prompt.conversation.turns)]
            raise
        if not has_finished:
            self._open.insert(0, _OpenChat(tool_id(context.tool), prompt.conversation.turns))
            is_called = any(each.tool.is_chat for each in list(context.tool_calls())[1:])
            context.output.deliver(to_bytes(_TAKEN_OVER if is_called else self._reply or ""))

    async def _answer(self, prompt: Prompt) -> bool:
        """Ask the model, and say whether that has finished its chat."""
        context = prompt.context
        answer = await prompt.answer(lambda text: context.output.show(Stream.STDOUT, to_bytes(text)))
        if self._reply is not None:
            return False
        text = await filter_output(context, answer.text, goes_on=not answer.ends_chat)
        if answer.ends_chat:
            context.output.give(text)
        else:
            self._reply = text
        return answer.ends_chat

    async def _pass_message_on(self, context: CallContext, turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
        """Give the message to the chat that has taken over. If that finishes, its result joins the turns."""
        own, peers = context.tool.linked(Directive.AGENTS), next(context.tool_calls()).agents
        groups = ((context.tool.callable_tools(), ()), (peers, peers), (own, own))
        called = {tool_id(link.target): (link.target, agents) for links, agents in groups for link in links}
        if self._earlier[0].tool not in called or not (turns and isinstance(last := turns[-1], ModelTurn)):
            raise CallError("'chatState' is from a chat with other tools")
        target, agents = called[self._earlier[0].tool]
        message, context.input = context.input, ""
        try:
            text = (await context.call(target, message, agents=agents)).checked()
        except asyncio.CancelledError:
            self._open.insert(0, _OpenChat(tool_id(context.tool), turns))
            raise
        text = as_text(text, f"The result of {target.title}", context.output.warn)
        result = ToolResult(context.secrets.mask(text).strip() or "(no output)")
        done = (each._replace(result=result) if each.result.text == _TAKEN_OVER else each for each in last.exchanges)
        return (*turns[:-1], last._replace(exchanges=tuple(done)))


def _read_state(text: str) -> list[_OpenChat]:
    if not (state := Members.parse(text, "'chatState'")).given:
        return []
    try:
        if state.get("version") != _VERSION:
            raise ValueError("it is not from this version of GPT Studio")
        return [_OpenChat(each.text("tool"), turns_from_json(each.get("turns"))) for each in state.objects("chats")]
    except ValueError as error:
        raise bad_request(f"'chatState' cannot be read: {error}") from None
