"""What a user can send to a chat, where that is more than a line of text."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gptstudio.runtime.models import ResultImage

OPENING = -1
"""The place of a chat's input, which is not in the run's output."""


class Attachment(NamedTuple):
    name: str
    text: str = ""
    image: "ResultImage | None" = None


class Message(NamedTuple):
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    replaces: int | None = None
    """Where an earlier message starts in the run's output. The chat goes back to before it."""
    is_retry: bool = False
    """True to ask for the last reply again, in place of saying anything."""
    model: str = ""
    """The model for this one reply."""
    unsaved: Mapping[Path, str] | None = None
    """Text to read in place of these files from now on."""
