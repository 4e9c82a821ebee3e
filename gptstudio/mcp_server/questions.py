"""A tool's questions, as the requests for input of each generation of the protocol."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from gptstudio.formats.json_values import as_text
from gptstudio.mcp_server.calling import Ask, Reply, Report
from gptstudio.mcp_server.endpoint import new_token
from gptstudio.runtime.call import end_tasks
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, Question, UnansweredError
from gptstudio.runtime.variables import sendable

ANSWER_SECONDS = 600
_KEY = "question"
_FORMS = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))

Context = ServerRequestContext[Any]
Work = Callable[[Report, Ask], Coroutine[Any, Any, Reply]]


def can_answer(context: Context) -> bool:
    return context.session.check_client_capability(_FORMS)


async def ask_directly(context: Context, question: Question) -> Mapping[str, str]:
    """A client with a handshake takes requests from its server."""
    form = _form_of(question)
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            result = await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
    except (MCPError, TimeoutError):
        raise UnansweredError from None
    return _answers_in(result, question)


class Exchange:
    """A call for a client with no handshake. A question ends its request, and the run waits for the next one."""

    def __init__(self, work: Work, asked: object) -> None:
        self.asked = asked
        """What each request of the exchange must repeat."""
        self._reports: asyncio.Future[Report | None] = asyncio.Future()
        self._question: asyncio.Future[Question] = asyncio.Future()
        self._answer: asyncio.Future[types.ElicitResult] = asyncio.Future()
        self._turn = asyncio.Lock()
        self.task = asyncio.create_task(work(self._report, self._ask))

    async def advance(self, report: Report | None, answer: object) -> Reply | Question:
        """Go on to the reply or the next question. Without an answer, that is the last question again."""
        if self._question.done() and isinstance(answer, types.ElicitResult):
            self._question = asyncio.Future()
            if not self._answer.done():  # The tool may have given up meanwhile.
                self._answer.set_result(answer)
        self._reports.set_result(report)
        try:
            steps: list[asyncio.Future[Any]] = [self.task, self._question]
            await asyncio.wait(steps, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.task.cancel()
            raise
        finally:
            self._reports = asyncio.Future()
        return self.task.result() if self.task.done() else self._question.result()

    async def _report(self, count: int, lines: str) -> None:
        if report := await asyncio.shield(self._reports):
            await report(count, lines)

    async def _ask(self, question: Question) -> Mapping[str, str]:
        async with self._turn:
            if self._question.done():  # An answer is on its way to a question that was given up, and not to this one.
                raise UnansweredError
            self._answer = asyncio.Future()
            self._question.set_result(question)
            return _answers_in(await self._answer, question)


class Exchanges:
    """The calls that wait for an answer, each under a state that only its client knows."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Exchange, asyncio.TimerHandle]] = {}

    async def serve(
        self, wanted: types.CallToolRequestParams, work: Work, report: Report | None
    ) -> Reply | types.InputRequiredResult:
        asked, state = (wanted.name, wanted.arguments or {}), wanted.request_state
        if state is None:
            exchange = Exchange(work, asked)
        elif state in self._waiting and self._waiting[state][0].asked == asked:
            exchange = self._take(state)
        else:
            raise MCPError(types.INVALID_PARAMS, "this call waits for no answer; make it again without 'requestState'")
        step = await exchange.advance(report, (wanted.input_responses or {}).get(_KEY))
        if isinstance(step, Reply):
            return step
        new_state = new_token()
        expiry = asyncio.get_running_loop().call_later(ANSWER_SECONDS, lambda: self._take(new_state).task.cancel())
        self._waiting[new_state] = exchange, expiry
        request = types.ElicitRequest(params=_form_of(step))
        return types.InputRequiredResult(input_requests={_KEY: request}, request_state=new_state)

    async def close(self) -> None:
        await end_tasks([self._take(state).task for state in list(self._waiting)])

    def _take(self, state: str) -> Exchange:
        exchange, expiry = self._waiting.pop(state)
        expiry.cancel()
        return exchange


def _form_of(question: Question) -> types.ElicitRequestFormParams:
    properties = {sendable(field.name): _schema_of(field) for field in question.fields}
    required = [sendable(field.name) for field in question.fields if field.is_required]
    schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    asked = question.message or f"'{question.asker}' has a question."
    message = sendable(f"{asked}\n\n{question.problem}".strip())
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)


def _schema_of(field: Field) -> dict[str, Any]:
    options = list(map(sendable, field.options))
    more = {"description": sendable(field.description), "enum": options, "default": sendable(field.value)}
    return {"type": "string"} | {key: value for key, value in more.items() if value}


def _answers_in(result: types.ElicitResult, question: Question) -> dict[str, str]:
    if result.action != "accept":
        raise UnansweredError
    answers = {}
    for field in question.fields:
        given = (result.content or {}).get(sendable(field.name))
        answer = answers[field.name] = field.value if given is None else as_text(given)
        if field.is_required and not answer:
            raise UnansweredError
        if answer and field.options and answer not in field.options:
            raise CallError(f"the answer for '{field.name}' must be one of: {', '.join(field.options)}")
    return answers
