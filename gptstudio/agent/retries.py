"""Waiting out a failure that may pass. This is imported only after one, since most runs have none."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from functools import partial

import stamina
from stamina.instrumentation import RetryDetails, RetryHook, get_on_retry_hooks, set_on_retry_hooks

from gptstudio.runtime.models import Reply

_ATTEMPTS = 3


async def retried(
    first: Exception,
    again: Callable[[], Awaitable[Reply]],
    backoff: Callable[[BaseException], bool | float],
    announce: Callable[[Exception, float], None],
) -> Reply:
    """`backoff` says whether to try again, or after how many seconds. `announce` hears of each wait."""
    attempts = stamina.retry_context(backoff, _ATTEMPTS, None, wait_initial=0.5, wait_jitter=0.25, name=__name__)
    async for attempt in attempts:
        with attempt:
            try:
                if attempt.num == 1:
                    raise first
                return await again()
            except Exception as error:
                if attempt.num < _ATTEMPTS and (seconds := backoff(error)):
                    announce(error, seconds)
                raise
    raise AssertionError("the last attempt raises")


def _unless_ours(hook: RetryHook, details: RetryDetails) -> AbstractContextManager[None] | None:
    return None if details.name == __name__ else hook(details)


# Stamina's own hooks would print our retries among a run's output. A program that embeds us keeps them for its own.
set_on_retry_hooks([partial(_unless_ours, hook) for hook in get_on_retry_hooks()])
