"""A result that is no text goes into a file, and a line names it."""

import asyncio
import mimetypes
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from gptstudio.runtime.call import CallContext
from gptstudio.storage.folders import downloads_folder


def folder_for_files(context: CallContext) -> Path:
    """The workspace, unless that would be deleted before the user could take a file from it."""
    return (
        downloads_folder()
        if context.request.keeps_files and not context.request.workspace
        else context.variables.workspace
    )


async def saved(context: CallContext, media_type: str, name: str, chunks: Iterable[bytes]) -> str:
    """Save a file that is called after `name` and replaces no other. The result is `MEDIA/TYPE: PATH`."""
    folder = folder_for_files(context)
    stem = re.sub(r"[^\w-]+", "_", name)[:100]
    path = await asyncio.to_thread(_write, folder, stem, media_type, chunks)
    context.run.saved_files[path] = context.output.call
    return f"{media_type}: {path}"


def _write(folder: Path, stem: str, media_type: str, chunks: Iterable[bytes]) -> Path:
    suffix, numbers = mimetypes.guess_extension(media_type) or ".bin", count(1)
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        path = folder / f"{stem}-{next(numbers)}{suffix}"
        try:
            with path.open("xb") as file:
                file.writelines(chunks)
        except FileExistsError:
            continue
        return path
