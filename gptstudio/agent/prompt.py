"""One prompt tool at work: it asks its model, makes the calls that the model wants, and asks again."""

import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from gptstudio.agent.conversation import Conversation
from gptstudio.agent.errors import TooLongError
from gptstudio.agent.inspection import REQUEST, SENT, SystemPart, request_details
from gptstudio.agent.protocols import PROTOCOLS, protocol_for
from gptstudio.agent.results import as_text
from gptstudio.agent.toolbox import Toolbox
from gptstudio.agent.transcript import Transcript
from gptstudio.config.models import Service
from gptstudio.language.body import CHAT_FINISH, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import LOADING, PREVIEW, Role
from gptstudio.runtime.filters import context_texts
from gptstudio.runtime.models import Asked, Asker, ModelRequest, ModelTurn, Quirks, Reply, ResultImage, Stop, ToolResult
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.routing import planned_route, route
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes
from gptstudio.secrets.masking import MASK, SeriesMasker, holds_a_mask

TURN_LIMIT = 50
_PREAMBLE = (
    "You are one tool in a program. Do the task below, with the tools you are offered, and reply with its result alone."
)
_JSON_REQUEST = "Reply with one JSON object and nothing else."
_GAP = (
    "Older turns of this conversation, with their calls and results, have been dropped to fit your context window. "
    "Do not guess what they held: look it up again, or say that you no longer have it."
)
_NOT_RUN = ToolResult("This call was not made: your reply was cut short at its limit of tokens.", is_error=True)


class Answer(NamedTuple):
    text: str
    ends_chat: bool = False


class Prompt:
    def __init__(self, context: CallContext) -> None:
        self.context = context
        self.conversation = Conversation(context.output.warn)
        self._warn_once = cache(context.output.warn)
        self.read_tool()
        own_call = next(context.tool_calls())
        own_call.messages = self.conversation.messages
        self._streams_result = not (self._toolbox.offers or self.tool.is_chat)
        self._series = SeriesMasker(context.secrets)
        self._system_before: str | None = None
        if own_call.earlier_turns:
            self.conversation.resume(own_call.earlier_turns)
        elif context.input.strip() != "{}":
            self.hear(context.input)

    def read_tool(self) -> None:
        self.tool = self.context.tool
        _warn_of_dropped_lines(self.tool, self._warn_once)
        self._toolbox = Toolbox(self.context)

    def hear(self, message: str, images: tuple[ResultImage, ...] = ()) -> None:
        text = as_text(message, "The input", self.context.output.warn)
        self.conversation.add_message(self.context.secrets.mask(text), images)

    async def run_once(self) -> None:
        """Text is shown as it comes. It is the result at once only if no call can follow it."""
        emit = self.context.output.write if self._streams_result else self.context.output.show
        answer = await self.answer(lambda text: emit(Stream.STDOUT, to_bytes(text)))
        if not self._streams_result:
            self.context.output.deliver(to_bytes(answer.text))
        if self.context.is_top and self.context.secrets.has_masked and holds_a_mask(answer.text):
            self.context.output.warn(f"The result has {MASK} where the model was not shown a secret.")

    async def preview(self) -> None:
        """Give the prompt's own call the details of its first request, which is not sent."""
        model, service = await planned_route(self.context)
        system = await self._system_message()
        request = self._request(model, service, system)
        protocol, output = PROTOCOLS[protocol_for(service, request)], self.context.output
        output.attach(SENT, {"path": protocol.PATH, "body": protocol.body(service, request)})
        output.attach(REQUEST, request_details(request, service, self.tool, system, self._toolbox.tools))
        output.attach(PREVIEW, {})
        output.note("This is a preview. No model was asked.")

    async def answer(self, on_text: Callable[[str], None], chosen_model: str = "") -> Answer:
        """Go on until the model replies with no calls."""
        model, service = await route(self.context, chosen_model)
        was_cut_short = False
        for _ in range(TURN_LIMIT):
            reply = await self._ask_within_the_window(model, service, on_text)
            results = await self._take(reply, on_text)
            if reply.calls and reply.stop is Stop.CUT_SHORT and was_cut_short:
                raise CallError("the limit of tokens has cut the model's calls short twice in a row")
            was_cut_short = reply.stop is Stop.CUT_SHORT
            texts = (result.text for _, result in sorted(results.items()) if not result.is_error)
            endings = [text for text in texts if text.startswith(CHAT_FINISH)]
            if endings and self.tool.is_chat:
                return Answer(endings[0].removeprefix(CHAT_FINISH), ends_chat=True)
            if not reply.calls:
                return Answer(reply.text)
        raise CallError(f"the model has called tools for {TURN_LIMIT} turns in a row, which is the limit")

    async def _take(self, reply: Reply, on_text: Callable[[str], None]) -> dict[int, ToolResult]:
        """Add a reply to the conversation, with the results of its calls."""
        results: dict[int, ToolResult] = {}
        try:
            if reply.text and (reply.calls or reply.stop is Stop.CUT_SHORT):
                on_text("\n")
            if reply.stop is Stop.CUT_SHORT:
                results = dict.fromkeys(range(len(reply.calls)), _NOT_RUN)
                self.context.output.warn("The reply was cut short at its limit of tokens.")
            else:
                await self._toolbox.run(reply.calls, results)
        finally:
            self.conversation.add_reply(reply, results)
        return results

    async def _ask_within_the_window(self, model: str, service: Service, on_text: Callable[[str], None]) -> Reply:
        system = await self._system_message()
        whole = self.conversation.turns
        while True:
            gap = [SystemPart(_GAP, "built-in")] * self.conversation.has_gap
            try:
                return await self._ask(model, service, [*system, *gap], on_text)
            except TooLongError:
                if not self.conversation.drop_oldest():
                    self.conversation.take_back(whole)  # So that a chat can go on from where it was.
                    raise

    async def _ask(
        self, model: str, service: Service, system: list[SystemPart], on_text: Callable[[str], None]
    ) -> Reply:
        request = self._request(model, service, system)
        replies: list[Reply] = []
        began = time.monotonic()
        await self.context.run.model_client.prepare(service)
        loading = {"seconds": round(time.monotonic() - began, 3)}

        async def ask(turn: CallContext) -> None:
            series, streams = self._series, self._streams_result
            transcript = Transcript(turn.output, self.context.output, series, on_text, is_result=streams)
            turn.run.requests[turn.output.call] = Asked(request)
            details = request_details(request, service, self.tool, system, self._toolbox.tools)
            turn.output.attach(REQUEST, details, series)
            turn.output.attach(LOADING, loading)
            try:
                replies.append(reply := await turn.run.model_client.complete(service, request, transcript))
            except BaseException:
                self.conversation.add_reply(Reply(transcript.heard))  # The user has read it, and may refer to it.
                raise
            turn.run.requests[turn.output.call] = Asked(request, reply)
            turn.run.services.quirks[service.base, model] = reply.quirks
            transcript.finish(reply)
            if reply.stop is Stop.REFUSED:
                raise CallError(f"{service.name} refused or withheld the reply: {reply.stop_reason}")

        shown, self._system_before = _shown(request, self._system_before), request.system
        (await self.context.call(model, shown, Role.MODEL, work=ask)).checked()
        return replies[0]._replace(calls=tuple(map(self._toolbox.recognised, replies[0].calls)))

    async def _system_message(self) -> list[SystemPart]:
        tool = self.tool.tool
        has_preamble = tool.values.get(Directive.INTERNAL_PROMPT) is not False and not self.tool.is_chat
        texts = await context_texts(self.context, links := self.tool.context())
        parts = [
            SystemPart(_PREAMBLE * has_preamble, "built-in"),
            *(
                SystemPart(as_text(text, f"The context '{link.target.title}'", self._warn_once), "context", link.target)
                for link, text in zip(links, texts, strict=True)
            ),
            SystemPart(tool.body.text.removeprefix("!!").lstrip(), "prompt", self.tool),
            SystemPart(_JSON_REQUEST * tool.has(Directive.JSON_RESPONSE), "built-in"),
        ]
        # That a context tool has given nothing is worth seeing.
        return [part for part in parts if part.text or part.kind == "context"]

    def _request(self, model: str, service: Service, system: list[SystemPart]) -> ModelRequest:
        values = self.tool.tool.values
        temperature = values.get(Directive.TEMPERATURE)
        bodies = [link.target.tool.body for link in self.tool.context()]
        fixed_context = "\n".join(body.fixed_text for body in bodies if body.kind is BodyKind.ECHO)
        return ModelRequest(
            model,
            self.context.secrets.mask("\n".join(part.text for part in system if part.text)),
            self.conversation.turns,
            self._toolbox.offers,
            None if temperature is None else float(temperature),
            int(values.get(Directive.MAX_TOKENS, 0)) or None,
            self.tool.tool.has(Directive.JSON_RESPONSE),
            self.context.run.services.quirks.get((service.base, model), Quirks()),
            asker=Asker(self.context.output.call, self.tool.title, self.tool.tool.body.text, fixed_context),
        )


def _warn_of_dropped_lines(tool: LoadedTool, warn: Callable[[str], None]) -> None:
    """As in gptscript, `note: be brief` above a prompt is an unknown directive, although it looks like its start."""
    document = tool.file.document
    for span in document.dropped:
        if tool.tool.span.start <= span.start < tool.tool.span.end:
            key = span.of(document.text).partition(":")[0]
            cause = f"'{key}' is no directive, so the model does not get this line; move it below a line of ==="
            warn(f"{tool.problem(cause, span.start)}.")


def _shown(request: ModelRequest, system_before: str | None) -> str:
    """What is new since the prompt's last request. The rest is in the call's details."""
    news = [
        "\n".join(f"[{call.name}] {result.text}" for call, result in turn.exchanges)
        if isinstance(turn, ModelTurn)
        else f"[user] {turn.text}"
        for turn in request.turns[-1:]
    ]
    return "\n\n".join(news if request.system == system_before else [*news, f"[system] {request.system}"])
