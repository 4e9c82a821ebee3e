"""`gptstudio parse FILE`"""

import gc
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from gptstudio.cli.messages import refuse
from gptstudio.formats.problems import FileError
from gptstudio.language.document import Document, FaultScope
from gptstudio.language.gptscript_json import nodes_of
from gptstudio.language.parser import parse
from gptstudio.library.files import file_for, is_tool_file, read_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a .gpt file, or a folder with a tool.gpt")


def main(options: Namespace) -> int:
    gc.disable()  # The document is kept to the end, so looking for garbage in it is time lost.
    path = file_for(options.file) or options.file
    try:
        document = _read(path)
        if faults := [fault for fault in document.diagnostics if fault.scope is FaultScope.SYNTAX]:
            raise FileError(*(document.problem(path, fault) for fault in faults))
    except FileError as error:
        return refuse(error)
    _print_nodes(nodes_of(document, str(path)))
    return 0


def _read(path: Path) -> Document:
    if is_tool_file(path):
        return parse(read_text(path).text)
    from gptstudio.kinds import SOURCES

    return SOURCES.read(path, SOURCES.read_text(path).text)


def _print_nodes(nodes: Iterator[object]) -> None:
    """A few at a time, since the JSON of a huge file takes twice as long when it is made whole."""
    opening, closing = '{"nodes": [', "{}"
    while some := list(islice(nodes, 100)):
        print(opening, json.dumps(some, ensure_ascii=False, check_circular=False)[1:-1], sep="", end="")
        opening, closing = ", ", "]}"
    print(closing)
