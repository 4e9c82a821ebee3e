"""Fetching remote references into the cache. A copy appears there whole, or not at all."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit, urlunsplit

from gptstudio.formats.encoding import EncodingError, decode
from gptstudio.library.files import API_SIZE_LIMIT, FOLDER_DEFAULTS
from gptstudio.library.json_layout import laid_out
from gptstudio.library.remotes import ADDRESS_FILE, Remote
from gptstudio.library.sources import Source
from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.preparation.installer import Place, set_up
from gptstudio.runtime.processes.interpreter import find_program
from gptstudio.runtime.questions.user import Permission
from gptstudio.runtime.sandbox import confined_to
from gptstudio.storage.in_use import once_free
from gptstudio.storage.locks import exclusive

_PART_LIMIT = 1_000


async def fetch(context: CallContext, remote: Remote) -> None:
    detail = "This tool uses tools from another machine. They are kept in a cache. "
    detail += "They run in the sandbox." if context.sandbox else "Outside the sandbox, they run with your permissions."
    if not context.request.wants_api:
        await context.run.permissions.require(Permission("Fetch", f"Fetch {remote}?", detail, context.run.call))
    remote.folder.parent.mkdir(parents=True, exist_ok=True)
    async with exclusive(remote.folder):
        with TemporaryDirectory(dir=remote.folder.parent, prefix=".fetching-") as scratch:
            fresh = Path(scratch, "fresh")
            fresh.mkdir()
            try:
                if remote.revision is None:
                    download = partial(_download, remote, fresh)
                    (await context.call(f"Fetching {remote}", role=Role.SET_UP, work=download)).checked()
                else:
                    await _clone(remote, fresh, context)
            except CallError as error:
                raise NotStartedError(str(error)) from None
            if remote.is_fetched:
                once_free(lambda: remote.folder.rename(Path(scratch, "stale")))
            remote.source_file.write_text(str(remote), "utf-8")
            once_free(lambda: fresh.rename(remote.folder))


def _is_agreed(context: CallContext) -> bool:
    """Whether a sandboxed fetch may reach any host. In a nested run, the address could carry what was read."""
    return context.scope is context.run.scope


async def _clone(remote: Remote, folder: Path, context: CallContext) -> None:
    variables = context.run.scope.variables.inherited if context.sandbox else context.scope.variables.with_withheld()
    git = find_program("git", variables, folder)
    revision = remote.revision or "HEAD"
    # A server gives one commit only for its whole hash; a shortened one has to be found among them all.
    if re.fullmatch(r"[0-9a-f]{7,39}", revision):
        commands = [
            [git, "clone", "--no-checkout", "--origin=source", remote.address, "."],
            [git, "checkout", "--quiet", revision, "--"],
        ]
    else:
        commands = [
            [git, "init", "--quiet"],
            [git, "fetch", "--depth=1", remote.address, revision],
            [git, "checkout", "--quiet", "FETCH_HEAD"],
        ]
    await set_up(
        context, f"Fetching {remote}", Place(folder, folder, remote.folder, _is_agreed(context)), variables, *commands
    )


async def _download(remote: Remote, folder: Path, context: CallContext) -> None:
    context.output.note(f"Fetching {remote}…")
    with confined_to(context.sandbox.for_fetching() if context.sandbox and _is_agreed(context) else context.sandbox):
        await _download_any(remote, folder, context)


async def _download_any(remote: Remote, folder: Path, context: CallContext) -> None:
    """An address with no extension may be an OpenAPI document, or else a folder, or else a file of any kind."""
    if context.request.wants_api:
        if await _keep(remote.address, folder, context, only_api=True):
            return
        raise CallError(f"{remote} is no OpenAPI document; the right address often ends in .json or .yaml")
    inside = _files_inside(remote.address)
    if inside:
        with suppress(CallError):
            if await _keep(remote.address, folder, context, only_api=True):
                return
    for address in inside:
        with suppress(web.StatusError):
            await _keep(address, folder, context)
            return
    await _keep(remote.address, folder, context)


async def _keep(address: str, folder: Path, context: CallContext, *, only_api: bool = False) -> bool:
    data, path = await _get(address), folder / (web.file_name(address) or ("api" if only_api else "tool.gpt"))
    source = await asyncio.to_thread(context.run.services.sources.claimant, path, text := _text_of(data))
    document = await asyncio.to_thread(source.read, path, text) if source else None
    if only_api and document and document.server_indexes:  # It would start programs, and nobody has been asked.
        return False
    if source and document:
        data = (await asyncio.to_thread(laid_out, text)).encode()
        await _keep_parts(source, address, text, folder, context)
    elif only_api:
        return False
    path.write_bytes(data)
    (folder / ADDRESS_FILE).write_text(f"{path.name}\n{address}", "utf-8")
    return True


async def _keep_parts(source: Source, address: str, text: str, folder: Path, context: CallContext) -> None:
    """Fetch what a document refers to. A file that cannot be had spoils only the tools that need it."""
    seen, waiting = {address}, [(address, text)]
    while waiting:
        parts = await asyncio.to_thread(source.parts, *waiting.pop(), folder)
        for other in [each for each in parts if each not in seen]:
            seen.add(other)
            if len(seen) > _PART_LIMIT:
                raise CallError(f"the document refers to more than the limit of {_PART_LIMIT:,} files")
            try:
                data = await _get(other, follow=False)
            except CallError as error:
                context.output.note(str(error))
            else:
                waiting.append((other, _text_of(data)))
                parts[other].parent.mkdir(exist_ok=True)
                parts[other].write_bytes(data)


async def _get(address: str, *, follow: bool = True) -> bytes:
    async with web.request("GET", address, follow=follow) as response:
        await web.check_status(response)
        return await web.read_whole(response, API_SIZE_LIMIT)


def _text_of(data: bytes) -> str:
    try:
        return decode(data).text
    except EncodingError:
        return ""


def _files_inside(address: str) -> list[str]:
    try:
        parts = urlsplit(address)
    except ValueError:
        return []
    inside = (parts._replace(path=f"{parts.path.rstrip('/')}/{name}") for name in FOLDER_DEFAULTS)
    return [] if PurePosixPath(parts.path).suffix else list(map(urlunsplit, inside))
