"""What a built-in can reach."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.runtime.calls import OpenCall
from gptstudio.runtime.frames import Frames
from gptstudio.runtime.scope import Scope


class Surroundings(NamedTuple):
    folder: Path
    root: Path
    """What the file tools are confined to."""
    variables: Mapping[str, str]
    callers: Frames = ()
    call: OpenCall | None = None
    scope: Scope | None = None

    @classmethod
    def outside_a_run(cls) -> "Surroundings":
        return cls(Path.cwd(), Path.cwd(), os.environ)
