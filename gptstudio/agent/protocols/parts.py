"""What the protocols do alike."""

from collections.abc import Callable, Iterable

from gptstudio.agent.errors import RefusalError
from gptstudio.agent.offers import LONGEST_NAME
from gptstudio.agent.schemas import plain_schema, portable_schema
from gptstudio.config.models import Api, ModelProtocol
from gptstudio.runtime.models import (
    Json,
    ModelRequest,
    ModelTurn,
    Offer,
    Original,
    Stop,
    ToolCall,
    ToolResult,
    Turn,
    UserTurn,
)

JSON_OBJECT = "json_object"
JSON_MODE, JSON_WITH_TOOLS = "JSON mode", "JSON mode with tools"
ANY_OBJECT = {"name": "reply", "schema": {"type": "object"}, "strict": False}
"""How to ask for JSON where that takes a schema."""
_OPENING = UserTurn("Begin.")
_URGING = UserTurn("Go on.")
_UNSEEN = "[The service has refused this {}'s images, so you cannot see them.]"
# Servers that copy a protocol often keep their own words, or those of another protocol.
_STOPS = {
    **dict.fromkeys(
        ("", "null", "none", "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token"), Stop.COMPLETE
    ),
    **dict.fromkeys(("complete", "completed", "finished", "tool_call", "tool_calls", "tool_use"), Stop.COMPLETE),
    **dict.fromkeys(("function_call", "normal"), Stop.COMPLETE),
    **dict.fromkeys(("length", "model_length", "max_tokens", "model_context_window_exceeded"), Stop.CUT_SHORT),
    **dict.fromkeys(("content_filter", "safety", "prohibited_content", "recitation", "refusal"), Stop.REFUSED),
    **dict.fromkeys(("error", "insufficient_system_resource", "schema_enforcement_failed"), Stop.REFUSED),
}


def sendable_turns(request: ModelRequest) -> tuple[Turn, ...]:
    """The turns, with a user's message first and no reply last: several services refuse any other conversation."""
    turns = tuple(_sendable_turn(turn, request) for turn in request.turns)
    turns = turns if turns and isinstance(turns[0], UserTurn) else (_OPENING, *turns)
    return turns if isinstance(turns[-1], UserTurn) or turns[-1].exchanges else (*turns, _URGING)


def _sendable_turn(turn: Turn, request: ModelRequest) -> Turn:
    if isinstance(turn, UserTurn) and not request.quirks.refused_images.isdisjoint(map(hash, turn.images)):
        return turn._replace(text=f"{turn.text}\n{_UNSEEN.format('message')}", images=())
    return turn


def sendable_name(name: str) -> str:
    """Gemini refuses a whole request for one name that starts with a digit."""
    if not name[:1].isdigit():
        return name
    half = LONGEST_NAME // 2  # Long names differ at their ends, if they have been told apart.
    return f"_{name}" if len(name) < LONGEST_NAME else f"_{name[: half - 1]}{name[-half:]}"


def with_own_name(call: ToolCall, offers: Iterable[Offer]) -> ToolCall:
    """The call under its tool's own name, if that was offered under another."""
    said = call.name.strip().rpartition(".")[2].lower()
    own = (offer.name for offer in offers if offer.name.lower() != said == sendable_name(offer.name).lower())
    return call._replace(name=next(own, call.name))


def sendable_tools(request: ModelRequest, api: Api) -> list[Json]:
    """The offers themselves stay as they are, since recordings and MCP clients have them too."""

    def sendable(offer: Offer) -> Offer:
        simplified = plain_schema if offer in request.quirks.plain_tools else portable_schema
        return offer._replace(name=sendable_name(offer.name), schema=simplified(offer.schema))

    return [sendable(offer).to_json(api) for offer in request.offers]


def sendable_result(result: ToolResult, request: ModelRequest) -> ToolResult:
    if request.quirks.refused_images.isdisjoint(map(hash, result.images)):
        return result
    return ToolResult(f"{result.text}\n{_UNSEEN.format('result')}", result.is_error)


def json_mode(request: ModelRequest) -> str:
    """The type of format to ask for, if any."""
    refused = request.quirks.refused
    if not request.wants_json or JSON_MODE in refused or (request.offers and JSON_WITH_TOOLS in refused):
        return ""
    return "json_schema" if JSON_OBJECT in refused else JSON_OBJECT


def stop_for(reason: str, whole: Callable[[], Json]) -> Stop:
    """A reason that is not known is no sign of a whole reply. Gemini, for one, ends a broken call with its own."""
    if not (stop := _STOPS.get(reason.lower().partition(":")[0])):
        raise RefusalError({"message": f"it stopped for the reason '{reason}'", "reply": whole()})
    return stop


def token_limit(request: ModelRequest, default: int | None = None) -> int | None:
    limit, most = request.max_tokens or default, request.quirks.most_tokens
    return min(limit, most) if limit and most else limit


def options(request: ModelRequest, **members: object) -> Json:
    """Those of a request's optional members that have a value, and that the model has not refused."""
    return {name: value for name, value in members.items() if value is not None and name not in request.quirks.refused}


def original_of(turn: ModelTurn, protocol: ModelProtocol, request: ModelRequest) -> Original | None:
    """A turn as it came, if that was from this model in this protocol. No other could read its signatures."""
    original = turn.original
    return original if original and (original.protocol, original.model) == (protocol, request.model) else None


def with_calls(parts: list[Json], kind: str, turn: ModelTurn, write: Callable[[ToolCall], Json]) -> list[Json]:
    """A reply's parts in their order, with the turn's calls written over those of this `type`, or else after them.

    Only the turn's exchanges say what calls there are, so none can be sent without its result.
    """
    calls = (write(call) for call, _ in turn.exchanges)
    kept = []
    for part in parts:
        if part.get("type") != kind:
            kept.append(part)
        elif call := next(calls, None):
            kept.append(part | call)
    return [*kept, *calls]
