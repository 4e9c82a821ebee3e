"""A conversation as plain JSON, for whoever must carry it from one run to another."""

from collections.abc import Iterable

from pydantic import BaseModel

from gptstudio.runtime.models import Exchange, Json, ModelTurn, Original, Turn, UserTurn


class _StoredTurn(BaseModel):
    is_users: bool
    text: str
    exchanges: tuple[Exchange, ...] = ()
    original: Original | None = None
    has_gap: bool = False


def turns_to_json(turns: Iterable[Turn]) -> list[Json]:
    stored = (_StoredTurn(is_users=isinstance(turn, UserTurn), **turn._asdict()) for turn in turns)
    return [each.model_dump(mode="json", exclude_defaults=True) for each in stored]


def turns_from_json(data: object) -> tuple[Turn, ...]:
    """Read what `turns_to_json` gives. Any other data raises `ValueError`."""
    if not isinstance(data, list):
        raise ValueError("a conversation is a list of turns")
    stored = map(_StoredTurn.model_validate, data)
    return tuple(
        UserTurn(each.text, each.has_gap)
        if each.is_users
        else ModelTurn(each.text, each.exchanges, each.original, each.has_gap)
        for each in stored
    )
