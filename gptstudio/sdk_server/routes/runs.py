"""The routes for tools: parsing, formatting and loading their files, and running them."""

import asyncio
from http import HTTPStatus
from typing import Any

from starlette.background import BackgroundTask
from starlette.responses import Response, StreamingResponse

from gptstudio.formats.problems import FileError
from gptstudio.language.document import FaultScope
from gptstudio.language.gptscript_json import nodes_of
from gptstudio.language.parser import parse
from gptstudio.library.files import absolute, file_for, read_text
from gptstudio.library.program_json import program_json
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.loading import load
from gptstudio.runtime.questions.user import ask, read_question
from gptstudio.sdk_server.members import bad_request, unknown
from gptstudio.sdk_server.nested.options import nested_context
from gptstudio.sdk_server.nested.run import NestedRun
from gptstudio.sdk_server.programs import Program
from gptstudio.sdk_server.request import SdkRequest
from gptstudio.sdk_server.tool_text import text_of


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


async def parse_text(request: SdkRequest) -> dict[str, Any]:
    text, file = request.body.text("content").replace("\r\n", "\n"), request.body.path("file")
    if file and not text:
        text = await _text_in(request, file)
    document = await asyncio.to_thread(parse, text)
    if faults := [fault for fault in document.diagnostics if fault.scope is FaultScope.SYNTAX]:
        raise FileError(*(document.problem(file or "content", fault) for fault in faults))
    return {"nodes": list(nodes_of(document, file))}


async def format_nodes(request: SdkRequest) -> str:
    return text_of(request.body.objects("nodes"))


async def load_program(request: SdkRequest) -> dict[str, Any]:
    program = Program(request.body, request.caller.folder)
    context = nested_context(request, program)
    return {"program": program_json(await load(context, program.find))}


async def _text_in(request: SdkRequest, file: str) -> str:
    folder = request.caller.folder
    if path := file_for(absolute(folder / file)):
        return (await asyncio.to_thread(read_text, path)).text
    remote = await load(request.context(), lambda resolver: resolver.find(ToolRef(file), folder))
    return remote.file.document.text
