"""What to run, and how."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.runtime.inputs import json_object, to_json
from gptstudio.runtime.outcome import NotStartedError


class RunRequest(NamedTuple):
    source: str
    """A file, a folder, a built-in or a remote reference."""
    folder: Path
    """The working folder."""
    tool: str | None = None
    input: str = ""
    arguments: Mapping[str, str] = {}
    """Added to the input. Each must name a parameter of the tool."""
    variables: Mapping[str, str] = {}
    secrets: frozenset[str] = frozenset()
    """Those values of the arguments and variables that must not be shown."""
    workspace: Path | None = None
    timeout: float | None = None
    credential_overrides: Mapping[str, Mapping[str, str]] = {}
    unsaved: Mapping[Path, str] = {}
    """Text to read in place of these files."""
    is_permitted: bool = False
    """Fetch and install without asking."""
    refresh: bool = False
    """Fetch remote references again."""

    def whole_input(self) -> str:
        if not self.arguments:
            return self.input
        given = json_object(self.input or "{}")
        if given is None:
            raise NotStartedError("arguments can only be added to an input that is a JSON object")
        return to_json(given | dict(self.arguments))
