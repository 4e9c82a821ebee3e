"""All the tools that can be named: the library's and the built-ins. Every resolver is made here."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from gptstudio.language.document import Tool
from gptstudio.library.local_copies import NO_SETTINGS, LocalCopies
from gptstudio.library.remotes import Remote
from gptstudio.library.resolver import Resolver
from gptstudio.library.server_tools import BlockKey, Listing


def new_resolver(
    unsaved: Mapping[Path, str] = {},
    copies: LocalCopies = NO_SETTINGS,
    *,
    is_usable: Callable[[Remote], bool] = lambda remote: remote.is_fetched,
    keeps_broken: bool = False,
    listings: Mapping[BlockKey, Listing] = {},
) -> Resolver:
    """A fresh view of the disk, in which `unsaved` texts stand in for their files."""
    return Resolver(builtin_tools, unsaved, is_usable, copies, keeps_broken=keeps_broken, listings=listings)


@cache
def builtin_tools() -> Mapping[str, Tool]:
    """The built-ins by name. Their schemas need pydantic, which loads only when one of them is asked for."""
    from gptstudio.kinds.builtins import BUILTINS

    return {name: builtin.as_tool() for name, builtin in BUILTINS.items()}
