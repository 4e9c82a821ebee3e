"""A prompt with `Chat: true`: replies and the user's messages take turns until one of them ends it."""

import asyncio
from typing import NamedTuple

from gptstudio.agent.attachments import shown_text, whole_text
from gptstudio.agent.chat_marks import last_mark, mark, note_altered, withdraw
from gptstudio.agent.prompt import Answer, Prompt
from gptstudio.agent.reloading import reload
from gptstudio.runtime.filters import filter_input, filter_output
from gptstudio.runtime.models import Turn
from gptstudio.runtime.outcome import AbortError, CallError
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.questions.messages import OPENING, Message
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes


class _Round(NamedTuple):
    """A message with its reply, and what it takes to go back to before them."""

    place: int
    mark: int
    turns: tuple[Turn, ...]
    message: Message | None
    """None in the round that answers the tool's input, which is among the turns."""


async def run_chat(prompt: Prompt) -> None:
    """A chat at any depth speaks through the run's first call, where the user is looking."""
    run, output = prompt.context.run, prompt.context.output
    if not (prompt.context.user.can_chat and prompt.context.request.may_chat):
        output.give(await _filtered(prompt, await prompt.answer(lambda _: None)))
        return
    last = await _Chat(prompt).hold()
    if last.ends_chat:
        mark(run, prompt.tool.title)
        output.give(last.text)
    elif output is not run.output:
        output.give(f"The user ended the conversation. The last reply was: {last.text}")
    mark(run, run.title)


class _Chat:
    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._context = context = prompt.context
        self._run = context.run
        mark(self._run, prompt.tool.title, anew=True)
        self._rounds = [_Round(OPENING, last_mark(self._run), prompt.conversation.turns, None)]
        # Arguments are more than a message: credentials and other tools have been given them too.
        is_message = context.is_top and not (context.tool.tool.parameters or context.earlier_turns)
        self._opening = Message(context.request.whole_input()) if is_message and prompt.conversation.turns else None

    async def hold(self) -> Answer:
        last = await self._reply_unless_stopped(None)
        while not last.ends_chat and (asked := await self._next_message()) is not None:
            self._run.calls_made = 0
            self._begin_round(asked)
            last = await self._reply_unless_stopped(asked)
        return last

    async def _next_message(self) -> Message | None:
        run, title = self._run, self._prompt.tool.title
        run.editable = {each.place: said for each in self._rounds if (said := each.message or self._opening)}
        mark(run, title, is_waiting=True)
        try:
            answer = await self._context.user.chat(run.call, title)
        finally:
            mark(run, title)
        message = Message(answer) if isinstance(answer, str) else answer
        run.messages.append(message.text if message else None)
        return message

    def _begin_round(self, asked: Message) -> None:
        run, conversation = self._run, self._prompt.conversation
        message: Message | None = asked._replace(unsaved=None)
        if asked.is_retry:
            message = self._take_back(len(self._rounds) - 1).message
        elif asked.replaces is not None:
            taken = self._take_back([each.place for each in self._rounds].index(asked.replaces))
            if not taken.message:
                conversation.rewind(())
                note_altered(run, withdraws_input=True)
        if asked.attachments:
            note_altered(run)
        place = run.call.spool.end if message else OPENING
        self._rounds.append(_Round(place, last_mark(run), conversation.turns, message))
        if message:
            run.output.show(Stream.MESSAGE, to_bytes(f"{shown_text(message)}\n"))
        if asked.is_retry or asked.replaces is not None:
            done = f"Retried on {asked.model}" if asked.model else "Retried" if asked.is_retry else "Edited"
            run.output.note(f"{done}. What this replaces is under Output.")

    def _take_back(self, index: int) -> _Round:
        taken = self._rounds[index]
        del self._rounds[index:]
        self._prompt.conversation.rewind(taken.turns)
        self._context.latest_message = None
        withdraw(self._run, taken.mark)
        return taken

    async def _reply_unless_stopped(self, asked: Message | None) -> Answer:
        """Stop, or a failure once the user has begun to talk, ends only this reply."""
        run = self._run
        turn = asyncio.create_task(self._reply(asked))
        run.chat_turns.append(turn)
        try:
            await asyncio.wait([turn])
        finally:
            run.chat_turns.remove(turn)
            turn.cancel()
            await uninterrupted(asyncio.gather(turn, return_exceptions=True))
        mark(run, self._prompt.tool.title)
        if turn.cancelled():
            run.output.note("Stopped.")
            return Answer("")
        if asked and isinstance(error := turn.exception(), CallError) and not isinstance(error, AbortError):
            run.output.show(Stream.STDERR, to_bytes(f"{error}\n"))
            return Answer("")
        return turn.result()

    async def _reply(self, asked: Message | None) -> Answer:
        prompt, context, run = self._prompt, self._context, self._run

        def say(text: str) -> None:
            mark(run, prompt.tool.title)
            run.output.give(text)

        mark(run, prompt.tool.title)
        if asked and (changed := await reload(prompt, asked.unsaved)):
            note_altered(run)
            run.output.note(f"The changes to {', '.join(changed)} apply from here on.")
        if message := self._rounds[-1].message:
            context.latest_message = await filter_input(context, whole_text(message))
            prompt.hear(context.latest_message, tuple(each.image for each in message.attachments if each.image))
        is_filtered = bool(prompt.tool.output_filters())
        answer = await prompt.answer((lambda _: None) if is_filtered else say, asked.model if asked else "")
        answer = answer._replace(text=await _filtered(prompt, answer))
        if not answer.ends_chat:
            say(f"{answer.text if is_filtered else ''}\n")
        return answer


async def _filtered(prompt: Prompt, answer: Answer) -> str:
    return await filter_output(prompt.context, answer.text, goes_on=not answer.ends_chat)
