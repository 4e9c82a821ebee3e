"""A result that is no text goes into a file, and a line names it."""

import asyncio
import mimetypes
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from gptstudio.runtime.call import CallContext
from gptstudio.storage.folders import downloads_folder


def folder_for_files(context: CallContext) -> Path:
    """The workspace, unless that would be deleted before the user could take a file from it."""
    if context.request.workspace or not context.request.keeps_files:
        return context.variables.workspace
    folder, sandbox = downloads_folder(), context.sandbox
    if sandbox and sandbox.may_write(folder.parent):  # A tool could have put a link in its place.
        sandbox.check_write(folder)
    return folder


def note_saved(context: CallContext, path: Path) -> None:
    """A run can read what it has saved, also in the downloads, which its sandbox hides."""
    context.run.saved_files[path] = context.output.call
    if (sandbox := context.sandbox) and path.parent == downloads_folder() and not sandbox.may_write(path.parent):
        sandbox.view.show(path)


async def saved(context: CallContext, media_type: str, name: str, chunks: Iterable[bytes]) -> str:
    """The result is `MEDIA/TYPE: PATH`."""

    def write() -> Path:
        with new_file(context, media_type, name) as (path, file):
            file.writelines(chunks)
        return path

    return f"{media_type}: {await asyncio.to_thread(write)}"


@contextmanager
def new_file(context: CallContext, media_type: str, name: str, suggested: str = "") -> Iterator[tuple[Path, IO[bytes]]]:
    """A file that replaces no other, and is gone unless the block ends well.

    It is called after `name` or what a server has `suggested`, and always numbered, so that it is never `conftest.py`.
    """
    own, suffix = re.findall(r"(?s)(.*?)((?:\.tar)?\.\w{1,8}|)\Z", suggested)[0]
    stem = re.sub(r"[^\w-]+", "_", own or name)[:100]
    suffix = suffix or mimetypes.guess_extension(media_type) or ".bin"
    (folder := folder_for_files(context)).mkdir(parents=True, exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            # It is opened only once, or a sandboxed tool could put a link in its place.
            file = (path := folder / f"{stem}-{number}{suffix}").open("xb")
            break
    try:
        with file:
            yield path, file
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    note_saved(context, path)
