"""`/run` and `/evaluate`, which differ in name only; the caller's replies to such runs; and questions for the user."""

from http import HTTPStatus

from starlette.background import BackgroundTask
from starlette.responses import Response, StreamingResponse

from gptstudio.runtime.questions.user import ask, read_question
from gptstudio.sdk_server.members import bad_request, unknown
from gptstudio.sdk_server.nested.run import NestedRun
from gptstudio.sdk_server.request import SdkRequest


async def start(request: SdkRequest) -> Response:
    run = NestedRun(request)
    task = await run.start()

    async def stop_if_hung_up() -> None:
        task.cancel()

    return StreamingResponse(run.events, media_type="text/event-stream", background=BackgroundTask(stop_if_hung_up))


async def ask_user(request: SdkRequest) -> Response:
    """What `GPTSCRIPT_PROMPT_URL` leads to. The answer is a bare object of the fields."""
    caller = request.caller
    try:
        question = read_question(caller.tool.title, request.body.given)
    except ValueError as error:
        raise bad_request(str(error)) from None
    answer = await ask(caller.user, question, caller.secrets)
    return Response(answer.encode(errors="replace"), media_type="application/json")


async def accept(request: SdkRequest) -> Response:
    _deliver(request)
    return Response(status_code=HTTPStatus.ACCEPTED)


async def abort(request: SdkRequest) -> str:
    _deliver(request)
    return "The run is stopping"


def _deliver(request: SdkRequest) -> None:
    expected = request.caller.expected.get(request.path)
    if expected is None or expected.done():
        raise unknown(f"nothing waits at {request.path}")
    expected.set_result(dict(request.body.given))
