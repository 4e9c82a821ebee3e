"""The built-ins as tools. Naming this costs nothing: their schemas need pydantic, which loads with the first call."""

from collections.abc import Mapping

from gptstudio.language.document import Tool


def builtin_tools() -> Mapping[str, Tool]:
    from gptstudio.runtime.builtins import BUILTINS

    return {name: builtin.as_tool() for name, builtin in BUILTINS.items()}
