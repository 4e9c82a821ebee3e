"""A result that is no text goes into the workspace, and a line names it."""

import asyncio
import mimetypes
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from gptstudio.runtime.call import CallContext


async def saved(context: CallContext, media_type: str, name: str, chunks: Iterable[bytes]) -> str:
    """Save a file that is called after `name` and replaces no other. The result is `MEDIA/TYPE: PATH`."""
    folder = context.variables.workspace
    stem = re.sub(r"[^\w-]+", "_", name)[:100]
    return f"{media_type}: {await asyncio.to_thread(_write, folder, stem, media_type, chunks)}"


def _write(folder: Path, stem: str, media_type: str, chunks: Iterable[bytes]) -> Path:
    suffix, numbers = mimetypes.guess_extension(media_type) or ".bin", count(1)
    while True:
        path = folder / f"{stem}-{next(numbers)}{suffix}"
        try:
            with path.open("xb") as file:
                file.writelines(chunks)
        except FileExistsError:
            continue
        return path
