"""Saving what a view shows, to a file that the user names."""

import asyncio
import tempfile
from collections.abc import Iterable
from pathlib import Path

from gptstudio.formats.problems import cause_of
from gptstudio.results.slicing import in_slices
from gptstudio.storage.atomic import write_atomically
from gptstudio.ui.widgets.dialogs import choose_new_file
from gptstudio.ui.widgets.notices import Banner


async def save_pieces(banner: Banner, title: str, name: str, pieces: Iterable[bytes]) -> None:
    """Ask where, suggesting that name. The banner tells of a failure."""
    if not (path := await choose_new_file(banner.parentWidget() or banner, title, Path.home() / name)):
        return
    try:
        # A spool belongs to this thread, so the pieces are staged here and only then written out by another.
        with tempfile.TemporaryFile() as staged:
            async for piece in in_slices(pieces):
                staged.write(piece)
            staged.seek(0)
            await asyncio.to_thread(write_atomically, path, iter(lambda: staged.read(2**20), b""))
    except OSError as error:
        banner.say(f"{path.name}: not saved: {cause_of(error)}", is_error=True, actions={"Dismiss": banner.hide})
