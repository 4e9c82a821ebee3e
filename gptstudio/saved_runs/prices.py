"""Tokens, and an estimate of their cost from the prices that come with genai-prices. Those are never fetched."""

from collections.abc import Iterable
from functools import lru_cache
from math import floor, log10
from typing import NamedTuple

from gptstudio.runtime.events import Tokens
from gptstudio.runtime.run import Run
from gptstudio.runtime.threads import import_on_thread


class Usage(NamedTuple):
    tokens: int = 0
    cost: float | None = 0
    """In US dollars. None if the price of a model is unknown, since a part would pass for the whole."""

    @classmethod
    async def of(cls, run: Run) -> "Usage":
        used = [(request.model, reply.tokens) for request, reply in run.requests.values() if reply and reply.tokens]
        if used:
            await import_on_thread("genai_prices.data")
        return cls.total(cls(sum(tokens), _cost(model, tokens)) for model, tokens in used)

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        tokens, cost, is_known = 0, 0.0, True
        for part in parts:
            tokens, cost, is_known = tokens + part.tokens, cost + (part.cost or 0), is_known and part.cost is not None
        return cls(tokens, cost if is_known else None)

    def divided(self, count: int) -> "Usage":
        return Usage(round(self.tokens / count), self.cost and self.cost / count)

    @property
    def price(self) -> str:
        """The estimate as it is shown, if there is one."""
        if not self.cost:
            return ""
        return f"~${self.cost:,.{max(1 - floor(log10(self.cost)), 2)}f}"

    @property
    def words(self) -> list[str]:
        return list(filter(None, [f"{self.tokens:,} tokens" * bool(self.tokens), self.price]))


@lru_cache(1024)
def _cost(model: str, tokens: Tokens) -> float | None:
    import genai_prices

    try:
        usage = genai_prices.Usage(input_tokens=tokens.sent, output_tokens=tokens.received)
        return float(genai_prices.calc_price(usage, model).total_price)
    except (LookupError, ValueError):
        return None
