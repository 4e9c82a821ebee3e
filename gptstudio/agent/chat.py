"""A prompt with `Chat: true`: replies and the user's messages take turns until one of them ends it."""

import asyncio

from gptstudio.agent.chat_marks import mark
from gptstudio.agent.prompt import Answer, Prompt
from gptstudio.runtime.filters import filter_input, filter_output
from gptstudio.runtime.outcome import AbortError, CallError
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes


async def run_chat(prompt: Prompt) -> None:
    """A chat at any depth speaks through the run's first call, where the user is looking."""
    run, output = prompt.context.run, prompt.context.output
    if not (prompt.context.user.can_chat and prompt.context.request.may_chat):
        output.give(await _filtered(prompt, await prompt.answer(lambda _: None)))
        return
    last = await _reply_unless_stopped(prompt, None)
    while not last.ends_chat and (message := await _next_message(prompt)) is not None:
        run.calls_made = 0
        run.output.show(Stream.MESSAGE, to_bytes(f"{message}\n"))
        last = await _reply_unless_stopped(prompt, message)
    if last.ends_chat:
        mark(run, prompt.tool.title)
        output.give(last.text)
    elif output is not run.output:
        output.give(f"The user ended the conversation. The last reply was: {last.text}")
    mark(run, run.title)


async def _next_message(prompt: Prompt) -> str | None:
    run = prompt.context.run
    mark(run, prompt.tool.title, is_waiting=True)
    try:
        run.messages.append(message := await prompt.context.user.chat(run.call, prompt.tool.title))
    finally:
        mark(run, prompt.tool.title)
    return message


async def _reply_unless_stopped(prompt: Prompt, message: str | None) -> Answer:
    """Stop, or a failure once the user has begun to talk, ends only this reply."""
    run = prompt.context.run
    turn = asyncio.create_task(_reply(prompt, message))
    run.chat_turns.append(turn)
    try:
        await asyncio.wait([turn])
    finally:
        run.chat_turns.remove(turn)
        turn.cancel()
        await uninterrupted(asyncio.gather(turn, return_exceptions=True))
    mark(run, prompt.tool.title)
    if turn.cancelled():
        run.output.note("Stopped.")
        return Answer("")
    if message is not None and isinstance(error := turn.exception(), CallError) and not isinstance(error, AbortError):
        run.output.show(Stream.STDERR, to_bytes(f"{error}\n"))
        return Answer("")
    return turn.result()


async def _reply(prompt: Prompt, message: str | None) -> Answer:
    def say(text: str) -> None:
        mark(prompt.context.run, prompt.tool.title)
        prompt.context.run.output.give(text)

    mark(prompt.context.run, prompt.tool.title)
    if message is not None:
        prompt.context.latest_message = await filter_input(prompt.context, message)
        prompt.hear(prompt.context.latest_message)
    is_filtered = bool(prompt.tool.output_filters())
    answer = await prompt.answer((lambda _: None) if is_filtered else say)
    answer = answer._replace(text=await _filtered(prompt, answer))
    if not answer.ends_chat:
        say(f"{answer.text if is_filtered else ''}\n")
    return answer


async def _filtered(prompt: Prompt, answer: Answer) -> str:
    return await filter_output(prompt.context, answer.text, goes_on=not answer.ends_chat)
