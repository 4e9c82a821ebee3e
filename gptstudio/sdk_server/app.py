"""The Starlette application: who is admitted, how a request is read, and how its answer is written."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from gptstudio.formats.problems import limit_in_words
from gptstudio.runtime.logs import masking_logger, secrets_in_use
from gptstudio.runtime.outcome import failure_of
from gptstudio.sdk_server.callers import Caller
from gptstudio.sdk_server.creations import Creations
from gptstudio.sdk_server.members import Members, bad_request, encoded, failure_text
from gptstudio.sdk_server.request import Handler, SdkRequest
from gptstudio.sdk_server.routes import GETS, POSTS

BODY_LIMIT = 96 * 2**20
_NOT_ADMITTED = "send GPTSCRIPT_TOKEN, or for a question GPTSCRIPT_PROMPT_TOKEN, as 'Authorization: Bearer'"

_log = masking_logger(__name__)


def new_app(callers: Mapping[str, Caller], creations: Creations) -> ASGIApp:
    def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            body = Members.parse(await _read(request), "the request")
            # The caller may have ended while its request was on the way.
            if not (caller := callers.get(request.state.token)):
                raise HTTPException(HTTPStatus.UNAUTHORIZED, _NOT_ADMITTED)
            return await _answer(handler, SdkRequest(caller, request.scope["path"], body, creations), request.receive)

        return respond

    routes = [Route(path, endpoint(handler), methods=["GET", "POST"]) for path, handler in GETS.items()]
    routes += [Route(path, endpoint(handler), methods=["POST"]) for path, handler in POSTS.items()]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refuse, ClientDisconnect: _refuse})
    app.router.redirect_slashes = False

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        """Node sends the token in a header and drops the address's path. Go mostly has it in the path alone."""
        token, _, rest = scope["path"][1:].partition("/")
        if token in callers:
            scope["path"] = f"/{rest}"
        else:
            scheme, _, token = Request(scope).headers.get("authorization", "").partition(" ")
            token = token if scheme.lower() == "bearer" else ""
        scope["state"]["token"] = token
        await (app if token in callers else _error(HTTPStatus.UNAUTHORIZED, _NOT_ADMITTED))(scope, receive, send)

    return admit


async def _read(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_LIMIT:
            raise bad_request(f"the request is larger than the limit of {limit_in_words(BODY_LIMIT)}")
    return bytes(body)


async def _answer(handler: Handler, request: SdkRequest, receive: Receive) -> Response:
    """The work is stopped if its caller hangs up or ends."""

    async def handle() -> object:
        return await handler(request)

    secrets_in_use.set(request.caller.secrets)
    _log.debug("'%s' asks for %s", request.caller.tool.title, request.path)
    work = request.caller.start(handle())
    hang_up = asyncio.ensure_future(receive())
    hang_up.add_done_callback(lambda _: work.cancel())
    await asyncio.wait([work])
    hang_up.cancel()
    error = failure_of(work)
    if isinstance(error, HTTPException):
        raise error
    if error:
        return _error(HTTPStatus.INTERNAL_SERVER_ERROR, failure_text(error))
    return value if isinstance(value := work.result(), Response) else _json(HTTPStatus.OK, {"stdout": value})


async def _refuse(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return _error(HTTPStatus.BAD_REQUEST, "the request broke off")
    is_bare = error.detail == HTTPStatus(error.status_code).phrase
    cause = f"there is no route {request.method} {request.scope['path']}" if is_bare else error.detail
    return _error(error.status_code, cause)


def _error(status: int, cause: str) -> Response:
    return _json(status, {"stderr": cause})


def _json(status: int, value: object) -> Response:
    return Response(encoded(value) + "\n", status, media_type="application/json")
