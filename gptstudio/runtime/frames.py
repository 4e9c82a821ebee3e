"""The tools that a call is inside of."""

from collections.abc import Callable
from typing import NamedTuple

from gptstudio.library.program import Link, LoadedTool

CHAT_FINISH = "CHAT FINISH: "
"""A result that starts so ends the chat that called for it."""


class Frame(NamedTuple):
    tool: LoadedTool
    agents: tuple[Link, ...] = ()
    """For a prompt: the `Agents:` list that it was called from."""
    messages: Callable[[], list[tuple[str, str]]] | None = None
    """For a prompt: each role and text so far."""
    asker: str = ""
    """The prompt whose model called it, if one did."""


Frames = tuple[Frame, ...]
