"""How text looks after ANSI's "select graphic rendition" codes."""

import re
from functools import lru_cache
from typing import NamedTuple

from gptstudio.runtime.spool import Stream

Colour = int | tuple[int, int, int]
"""A colour is one of a terminal's 256, or red, green and blue."""


class Pen(NamedTuple):
    stream: Stream
    foreground: Colour | None = None
    background: Colour | None = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    inverse: bool = False


_SWITCHES: dict[int, dict[str, object]] = {
    1: {"bold": True},
    2: {"dim": True},
    3: {"italic": True},
    4: {"underline": True},
    7: {"inverse": True},
    22: {"bold": False, "dim": False},
    23: {"italic": False},
    24: {"underline": False},
    27: {"inverse": False},
    39: {"foreground": None},
    49: {"background": None},
    **{first + n: {"foreground": base + n} for first, base in ((30, 0), (90, 8)) for n in range(8)},
    **{first + n: {"background": base + n} for first, base in ((40, 0), (100, 8)) for n in range(8)},
}


@lru_cache(4096)
def restyled(pen: Pen, parameters: str) -> Pen:
    if not re.fullmatch(r"[0-9;:]*", parameters):
        return pen
    codes = (min(int(code or 0), 255) for code in re.split("[;:]", parameters.replace(":2::", ":2:")))
    for code in codes:
        changes = _SWITCHES.get(code, {})
        if code == 0:
            pen = Pen(pen.stream)
        elif code in (38, 48, 58):
            colour = next(codes, 0) if next(codes, 0) == 5 else (next(codes, 0), next(codes, 0), next(codes, 0))
            changes = {} if code == 58 else {"foreground" if code == 38 else "background": colour}
        pen = pen._replace(**changes)  # type: ignore[arg-type]
    return pen
