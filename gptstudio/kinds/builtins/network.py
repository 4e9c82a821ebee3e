"""Built-ins for the web."""

import asyncio
import os
import re
from pathlib import Path
from tempfile import TemporaryFile

from gptstudio.formats.encoding import Encoding
from gptstudio.kinds.builtins.definition import Arguments, Field, builtin
from gptstudio.library.files import is_folder
from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.sandbox import on_files, writable
from gptstudio.runtime.saving import folder_for_files, note_saved
from gptstudio.runtime.variables import to_bytes
from gptstudio.storage.atomic import write_atomically


class Get(Arguments):
    url: str = Field(description="The address")


@builtin("sys.http.get", Get, "Gives what an address answers to a GET")
async def get(given: Get, _context: CallContext) -> str:
    return await _text("GET", given.url)


@builtin("sys.http.html2text", Get, "Gives a web page as Markdown text")
async def html_to_text(given: Get, _context: CallContext) -> str:
    async with web.request("GET", _address(given.url)) as response:
        await web.check_status(response)
        page = await web.read_whole(response, RESULT_LIMIT)
    if page.startswith(b"%PDF-") or (b"\0" in page[:1000] and not Encoding.of(page).mark):
        raise CallError(f"{given.url} is a binary file, not a web page; sys.download saves it")
    return await asyncio.to_thread(_markdown, page, "utf-8" if response.charset_encoding else None)


class Post(Get):
    content: str = Field("", description="The text to send")
    content_type: str = Field("", alias="contentType", description="Its media type, such as application/json")


@builtin(
    "sys.http.post",
    Post,
    "Sends text to an address, and gives the answer",
    review=lambda given, _: f"POST to {given.url}\n\n{given.content}",
)
async def post(given: Post, _context: CallContext) -> str:
    headers = [(b"Content-Type", to_bytes(given.content_type))] if given.content_type else []
    return await _text("POST", given.url, to_bytes(given.content), headers)


class Download(Get):
    location: str = Field("", description="The file to write, or a folder for it; the workspace if left out")
    override: bool = Field(False, description="Whether to replace a file that is there")


@builtin(
    "sys.download",
    Download,
    "Saves what an address answers as a file, and gives the file's path",
    review=lambda given, context: (
        f"Download {given.url}\nto {context.folder / given.location if given.location else folder_for_files(context)}"
    ),
    uses_files=True,
)
async def download(given: Download, context: CallContext) -> str:
    name, location = web.file_name(_address(given.url)) or "download", given.location
    if location and (location.endswith(("/", os.sep)) or is_folder(context.folder / location)):
        location = str(Path(location, name))
    if location and writable(context.folder / location).exists() and not given.override:
        raise CallError(f"{location} exists; set override to replace it")
    with TemporaryFile() as received:
        async with web.request("GET", _address(given.url)) as response:
            await web.check_status(response)
            async for chunk in response.aiter_bytes():
                received.write(chunk)
        location = location or _unused_path(folder_for_files(context), name)
        path = context.folder / location
        received.seek(0)

        def keep() -> None:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, iter(lambda: received.read(2**20), b""))

        # A new file in our own downloads is the call's result, which even a sandboxed call may give.
        is_result = not given.location and path.parent != context.variables.workspace
        await (asyncio.to_thread(keep) if is_result else on_files(keep))
    note_saved(context, path)
    return location


async def _text(
    method: str, url: str, content: bytes | None = None, headers: list[tuple[bytes, bytes]] | None = None
) -> str:
    async with web.request(method, _address(url), content, headers or ()) as response:
        await web.check_status(response)
        return (await web.read_whole(response, RESULT_LIMIT, is_text=True)).decode(errors="surrogateescape")


def _address(url: str) -> str:
    return url if "://" in url else f"https://{url}"


def _unused_path(folder: Path, name: str) -> str:
    path, number = folder / name, 1
    while path.exists():
        path = folder / f"{(number := number + 1)}-{name}"
    return str(path)


def _markdown(page: bytes, encoding: str | None) -> str:
    """With no encoding given, the page's own `<meta>` tells. Unlike Python's parser, lxml knows implied end tags."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(page, "lxml", from_encoding=encoding)
    try:
        text = MarkdownConverter(heading_style="ATX", escape_underscores=False).convert_soup(soup)
    except RecursionError:  # Tags that are never closed nest without end. Such a page keeps its words, if no more.
        text = soup.get_text("\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()
