"""Learning from a refusal how to ask instead. The service's own answer decides, never a list of model names."""

import re
from typing import NamedTuple

from gptstudio.agent.errors import RefusalError, masked
from gptstudio.agent.protocols import PROTOCOLS, protocol_for
from gptstudio.agent.protocols.parts import JSON_MODE, JSON_OBJECT, JSON_WITH_TOOLS, json_mode, sendable_name
from gptstudio.config.models import ModelProtocol, Service
from gptstudio.runtime.models import Json, ModelRequest, ModelTurn, ToolResult, UserTurn

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_UNASKED = ("stream_options", "include", "reasoning")
"""Options that no tool has asked for, so that nobody needs to hear of their loss."""
_STANDARD_MEMBERS = {"role", "content", "tool_calls", "tool_call_id"}
_SMALLEST_CEILING = 1024
_SAFE_LIMIT = 4096
_ROOM = (
    r"(?P<input>\d+) \+ \d+ > (?P<window>\d+)",
    r"context length is (?:only )?(?P<window>\d+).*?\b(?P<input>\d+) input tokens",
    r"context length is (?:only )?(?P<window>\d+).*?requested (?:about )?(?P<total>\d+) tokens",
    r"context length of (?P<window>\d+).*?\b(?P<input>\d+) tokens from the input",
)
"""The ways in which services say that the input and the limit of tokens do not fit into the window together."""
_ABOUT_JSON = r"response_format|text\.format|json_object|json_schema|json mode|response.mime.type"
_ABOUT_SCHEMAS = r"schema|function_declarations|function\.parameters"
_BAD_CALL = "Your last call of a tool was not made, since it was not valid. Try again. The service said: "
_MOST_BAD_CALLS = 2


class Adjustment(NamedTuple):
    request: ModelRequest
    """The request to send instead. Only its quirks are remembered for later ones."""
    note: str = ""


def adjustment_for(refusal: RefusalError, service: Service, request: ModelRequest) -> Adjustment | None:
    """What to change about a refused request, if anything would help. No change is made twice."""
    protocol = protocol_for(service, request)
    if protocol is ModelProtocol.CHAT and not service.protocol and "/responses" in refusal.words:
        return Adjustment(request._replace(quirks=request.quirks._replace(needs_responses=True)))
    if refusal.is_bad_call:
        return _telling_the_model(masked(refusal.words, service), request)
    if refusal.status == 413 or (refusal.status in (None, 404, 415, 500) and refusal.says("image|multimodal")):
        return _without_images(request)
    if refusal.status not in (400, 422) or refusal.has_too_many_tools:
        return None
    body = PROTOCOLS[protocol].body(service, request)
    limit = next((name for name in _LIMITS if name in body), None)
    if refusal.is_too_long:
        return _with_room_for_the_input(refusal, request, body[limit]) if limit else None
    if "temperature" in body and refusal.names("temperature"):
        note = f"{request.model} refuses this temperature, so none is sent."
        return Adjustment(_without(request, "temperature"), note)
    if limit and any(map(refusal.names, _LIMITS)):
        return _with_another_limit(refusal, request, protocol, limit, body[limit])
    return (
        _with_another_json_mode(refusal, request, protocol)
        or _without_an_unasked_option(refusal, request, protocol, body)
        or _with_plain_schemas(refusal, request)
        or _without_images(request)  # A server that takes none may only say that it expects a string.
    )


def _telling_the_model(words: str, request: ModelRequest) -> Adjustment | None:
    """Some services check a model's calls themselves, so that no call comes that could be answered with an error."""
    if sum(turn.text.startswith(_BAD_CALL) for turn in request.turns) == _MOST_BAD_CALLS:
        return None
    note = f"{request.model} is asked again, since its call was not valid: {words}"
    return Adjustment(request._replace(turns=(*request.turns, UserTurn(_BAD_CALL + words))), note)


def _with_room_for_the_input(refusal: RefusalError, request: ModelRequest, limit: int) -> Adjustment | None:
    """A refusal that names the context window may be of the limit, and not of the conversation."""
    if not (found := next(filter(None, (re.search(each, _plain_numbers(refusal)) for each in _ROOM)), None)):
        ceilings = _ceilings(refusal, limit)
        is_of_the_limit = any(map(refusal.names, _LIMITS)) and not refusal.says("input|prompt|messages")
        return _with_ceiling(request, limit, max(ceilings)) if ceilings and is_of_the_limit else None
    counts = {name: int(digits) for name, digits in found.groupdict().items()}
    room = counts["window"] - (counts["total"] - limit if "total" in counts else counts["input"])
    # With little room left, it is better to drop older turns than to have the reply cut short.
    if not (_SMALLEST_CEILING if len(request.turns) > 1 else 1) <= room < limit:
        return None
    note = f"The context window of {request.model} has room for a limit of {room:,} tokens, so that is sent."
    return Adjustment(request._replace(max_tokens=room), note if request.max_tokens else "")


def _with_another_limit(
    refusal: RefusalError, request: ModelRequest, protocol: ModelProtocol, name: str, limit: int
) -> Adjustment | None:
    if ceilings := _ceilings(refusal, limit):
        return _with_ceiling(request, limit, max(ceilings))
    if protocol is ModelProtocol.MESSAGES:  # There a limit is required.
        return _with_ceiling(request, limit, _SAFE_LIMIT) if limit > _SAFE_LIMIT else None
    has_other_name = protocol is ModelProtocol.CHAT and not request.quirks.refused & set(_LIMITS)
    remedy = "the limit is sent under its other name" if has_other_name else "no limit of tokens is sent"
    return Adjustment(_without(request, name), f"{request.model} refuses {name}, so {remedy}.")


def _with_ceiling(request: ModelRequest, limit: int, ceiling: int) -> Adjustment:
    note = f"{request.model} refuses a limit of {limit:,} tokens, so {ceiling:,} is sent."
    quirks = request.quirks._replace(most_tokens=ceiling)
    return Adjustment(request._replace(quirks=quirks), note if request.max_tokens else "")


def _ceilings(refusal: RefusalError, limit: int) -> list[int]:
    numbers = map(int, re.findall(r"(?<![\w-])\d{1,9}(?![\w-])", _plain_numbers(refusal)))
    return [number for number in numbers if _SMALLEST_CEILING <= number < limit]


def _plain_numbers(refusal: RefusalError) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", refusal.words)


def _with_another_json_mode(refusal: RefusalError, request: ModelRequest, protocol: ModelProtocol) -> Adjustment | None:
    if protocol is ModelProtocol.MESSAGES or not (mode := json_mode(request)) or not refusal.says(_ABOUT_JSON):
        return None
    if mode == JSON_OBJECT and refusal.names("json_schema"):
        return Adjustment(_without(request, JSON_OBJECT))
    name, when = (JSON_WITH_TOOLS, " beside tools") if request.offers else (JSON_MODE, "")
    note = f"{request.model} refuses JSON mode{when}, so only the system message asks for JSON."
    return Adjustment(_without(request, name), note)


def _without_an_unasked_option(
    refusal: RefusalError, request: ModelRequest, protocol: ModelProtocol, body: Json
) -> Adjustment | None:
    unasked = {name for name in _UNASKED if name in body}
    unasked |= {name for message in body.get("messages", ()) for name in message} - _STANDARD_MEMBERS
    unasked |= {"cache_control"} - request.quirks.refused if protocol is ModelProtocol.MESSAGES else set()
    return next((Adjustment(_without(request, name)) for name in sorted(unasked) if refusal.names(name)), None)


def _with_plain_schemas(refusal: RefusalError, request: ModelRequest) -> Adjustment | None:
    """For the tools that the refusal points at, by name or by place, or else for all."""
    offers, known = request.offers, request.quirks.plain_tools
    places = re.findall(r"(?:declarations|tools(?!\[0\]\.function_declarations))[.\[](\d+)", refusal.words)
    blamed = [
        each for at, each in enumerate(offers) if str(at) in places or f"'{sendable_name(each.name)}'" in refusal.words
    ]
    if not refusal.says(_ABOUT_SCHEMAS) or not (new := [each for each in blamed or offers if each not in known]):
        return None
    whose = f"the schema of {new[0].name}" if len(new) == 1 else "the tools' schemas"
    note = f"{request.model} refuses {whose}, so it is offered only types and descriptions. Inputs are still checked."
    return Adjustment(request._replace(quirks=request.quirks._replace(plain_tools=(*known, *new))), note)


def _without_images(request: ModelRequest) -> Adjustment | None:
    """Only these images count as refused, since one of them may be at fault, and not the model."""
    results = (result for turn in request.turns if isinstance(turn, ModelTurn) for _, result in turn.exchanges)
    known = request.quirks.refused_images
    holders: list[ToolResult | UserTurn] = [*results, *(turn for turn in request.turns if isinstance(turn, UserTurn))]
    if not (images := {hash(image) for holder in holders for image in holder.images} - known):
        return None
    note = f"{request.model} refuses the request with images, so it is only told what they are."
    return Adjustment(request._replace(quirks=request.quirks._replace(refused_images=known | images)), note)


def _without(request: ModelRequest, name: str) -> ModelRequest:
    return request._replace(quirks=request.quirks._replace(refused=request.quirks.refused | {name}))
