"""The settings that belong to the whole app."""

from dataclasses import dataclass
from enum import StrEnum, auto

from gptstudio.config.settings import Setting

CODE_SIZES = range(6, 41)


class Theme(StrEnum):
    SYSTEM = auto()
    LIGHT = auto()
    DARK = auto()


@dataclass(frozen=True)
class Appearance:
    theme: Theme = Theme.SYSTEM
    font: str = ""
    """The font family of code and output. Empty stands for the system's."""
    size: int = 0
    """The size of that font in points. Any but one of `CODE_SIZES` stands for the system's."""


APPEARANCE = Setting("appearance", Appearance, Appearance())
HISTORY_MEGABYTES = Setting("historyMegabytes", int, 100)
"""The cap on history's file. At 0, history is off."""
GPTSCRIPT_PROGRAM = Setting("gptscriptProgram", str, "")
"""The path of the gptscript that tools are told of. Empty stands for the one on PATH."""
CHECK_FOR_GPTSCRIPT = Setting("checkForGptscript", bool, False)
"""Whether the window warns of what gptscript would do differently."""
REMOTE_ICONS = Setting("remoteIcons", bool, False)
"""Whether the icons of tools and providers may load from the web."""
