"""The one record of a kind of tool."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from gptstudio.library.sources import Source

if TYPE_CHECKING:
    from gptstudio.formats.shapes import Schema
    from gptstudio.library.program import LoadedTool
    from gptstudio.library.server_tools import Listing
    from gptstudio.runtime.call import CallContext
    from gptstudio.runtime.needs import Need, Setup


class BodyIcon(NamedTuple):
    body: str
    name: str
    """A file of resources/icons."""
    tint: str


class Contract(NamedTuple):
    """What an API's clients rely on, beside the schema of a tool's input."""

    server: str
    places: Mapping[str, str]
    """How each argument is sent, as in "in the query"."""
    media_types: list[str]
    """Those that a request's body may have."""
    scopes: Mapping[str, tuple[str, ...]]
    """Those that a token needs, by the name of its scheme."""
    replies: Mapping[str, Mapping[str, "Schema"]]
    """By status, and then by media type."""


class Kind(Source):
    """A kind is made at each start, before the first paint. So its methods import the code that does their work."""

    bodies: tuple[BodyIcon, ...] = ()
    """The kinds of body that it runs, each with its icon."""

    async def run(self, context: "CallContext") -> None:
        """Write the result of a call to `context.output`, or raise `CallError`."""
        raise NotImplementedError

    async def connect(self, context: "CallContext") -> "Listing":
        """The tools of a block, for a kind that lists them by connecting."""
        raise NotImplementedError

    async def needs(self, tool: "LoadedTool", setup: "Setup") -> "list[Need]":
        """What `run` or `connect` could not do without. This runs nothing, and uses no network."""
        return []

    def script(self, tool: "LoadedTool") -> "LoadedTool | None":
        """The script whose packages a tool of this kind gets, if it gets any. Raises `FileError`."""
        return None

    def variables(self, tool: "LoadedTool") -> dict[str, bool]:
        """The variables that a tool of this kind takes its keys from, each with whether it cannot do without."""
        return {}

    def is_outside(self, tool: "LoadedTool") -> bool:
        """Whether the tool's result comes from outside its author's code, so that a test's recording keeps it."""
        return False

    def contract(self, tool: "LoadedTool") -> Contract | None:
        """For a tool that stands for an operation of an API."""
        return None

    async def review(self, context: "CallContext") -> str | None:
        """What the user must see and approve before a model may make this call, if anything."""
        return None

    async def stakes(self, context: "CallContext") -> str:
        """What sets this call apart, as in "in production". Allowing the tool's other calls does not allow this one."""
        return ""

    def lock(self, context: "CallContext") -> AbstractAsyncContextManager[object]:
        """What a call holds from its review to its end, so that it does just what was approved."""
        return nullcontext()
