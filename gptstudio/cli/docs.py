"""`gptstudio docs PATH [--output FOLDER]`"""

import asyncio
import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from gptstudio.cli.messages import counted, missing_path_problem, refuse, say
from gptstudio.formats.problems import FileError
from gptstudio.library.collection import collection_root
from gptstudio.library.files import absolute, read_text
from gptstudio.review.pages import Publisher, with_contents
from gptstudio.storage.atomic import write_atomically

_MARK = "<!-- Written by `gptstudio docs`, which replaces or removes this page. -->"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a registry, a folder, a .gpt file or an OpenAPI document")
    parser.add_argument("--output", metavar="FOLDER", type=Path, help="write a page for each entry, and index.md")


def main(options: Namespace) -> int:
    if missing := missing_path_problem([options.path]):
        return refuse(missing)
    publisher = Publisher(collection_root(absolute(options.path)))
    pages = asyncio.run(publisher.pages())
    for problem in dict.fromkeys(publisher.problems):
        say(problem)
    if not pages:
        return refuse(f"there are no tools in {options.path}")
    if not options.output:
        print("\n\n".join(page.text for page in pages))
        return int(bool(publisher.problems))
    files = {options.output / name: text for name, text in with_contents(pages).items()}
    if other := next((path for path in files if os.path.lexists(path) and not _is_ours(path)), None):
        return refuse(f"{other} was not written by this command; move it, or choose another folder")
    options.output.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        write_atomically(path, f"{text}\n\n{_MARK}\n".encode())
    # The page of an entry that cannot be read just now stays.
    for path in () if publisher.problems else filter(_is_ours, set(options.output.glob("*.md")) - files.keys()):
        path.unlink()
        say(f"removed {path}, which has no entry any more")
    say(f"wrote {counted(len(files), 'page')} to {options.output}")
    return int(bool(publisher.problems))


def _is_ours(path: Path) -> bool:
    with suppress(FileError):
        return read_text(path).text.rstrip().endswith(_MARK)
    return False
