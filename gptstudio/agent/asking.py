"""Getting one reply: a refused request is adjusted and sent again, and a passing failure is waited out."""

import re
from functools import partial
from typing import TYPE_CHECKING

from gptstudio.agent.errors import RefusalError, ServiceError, UnreachableError, secrets_of
from gptstudio.agent.protocols import PROTOCOLS, protocol_for
from gptstudio.agent.protocols.parts import with_own_name
from gptstudio.agent.quirks import adjustment_for
from gptstudio.agent.think_tags import ThinkTags
from gptstudio.config.models import Service
from gptstudio.runtime.models import ModelRequest, Reply, ReplyListener

if TYPE_CHECKING:
    from gptstudio.agent.connection import Connection


async def ask(connection: "Connection", request: ModelRequest, listener: ReplyListener) -> Reply:
    """Raises `CallError`."""
    while True:
        try:
            return await _ask_with_retries(connection, request, listener)
        except RefusalError as refusal:
            if not (adjustment := adjustment_for(refusal, connection.service, request)):
                raise refusal.explained(connection.service, len(request.offers)) from None
            request = adjustment.request
            listener.retry(adjustment.note)


async def _ask_with_retries(connection: "Connection", request: ModelRequest, listener: ReplyListener) -> Reply:
    service = connection.service

    def announce(error: Exception, seconds: float) -> None:
        reason = error.explained(service) if isinstance(error, RefusalError) else error
        when = f" in {seconds:.0f} s" if seconds > 1 else ""
        listener.retry(f"Trying again{when}, since {reason}")

    once = partial(_ask_once, connection, request, listener)
    try:
        return await once()
    except (RefusalError, UnreachableError) as error:
        from gptstudio.agent.retries import retried

        return await retried(error, once, partial(_backoff, service, request), announce)


def _backoff(service: Service, request: ModelRequest, error: BaseException) -> bool | float:
    """Whether to send the same request again, or after how many seconds if the service has said."""
    if isinstance(error, RefusalError) and error.may_pass and not adjustment_for(error, service, request):
        return error.retry_after or True
    return isinstance(error, UnreachableError)


async def _ask_once(connection: "Connection", request: ModelRequest, listener: ReplyListener) -> Reply:
    service = connection.service
    protocol = PROTOCOLS[protocol_for(service, request)]
    body = protocol.body(service, request)
    reader = protocol.reader(body, tags := ThinkTags(listener))
    listener.sending(protocol.PATH, body)
    try:
        reply = await connection.stream(protocol.PATH, body, reader)
    except RefusalError as refusal:
        listener.received(secrets_of(service).mask_json(refusal.body))
        raise
    listener.received(reader.whole())
    if reply is None:
        raise ServiceError(f"the reply from {service.name} broke off before its end", service)
    text, calls = tags.finish(reply), tuple(with_own_name(call, request.offers) for call in reply.calls)
    # Beside tools, some services take no JSON mode, and their models then put the object in a block of Markdown.
    if request.wants_json and request.offers and (block := re.fullmatch(r"(?s)\s*```(?:json)?\n(.*)\n```\s*", text)):
        text = block[1]
    return reply._replace(text=text, calls=calls, quirks=request.quirks)
