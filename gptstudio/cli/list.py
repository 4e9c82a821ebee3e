"""`gptstudio list PATH`"""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gptstudio.cli.connect_option import Connector, add_connect_option, is_remote
from gptstudio.cli.messages import refuse, say
from gptstudio.formats.problems import printable, short_path
from gptstudio.kinds import SOURCES
from gptstudio.language.directives import Directive
from gptstudio.library.collection import Collection, CollectionKind, collection_root, scan
from gptstudio.library.files import absolute
from gptstudio.library.outline import ToolOutline, outline, outline_tool


class _Row(NamedTuple):
    section: str | None
    entry: str | None
    file: Path | str
    """A file, or an address."""
    tools: tuple[ToolOutline, ...]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a registry, a folder, a .gpt file or an OpenAPI document")
    parser.add_argument("--json", action="store_true", help="print a JSON list with an object for each tool")
    add_connect_option(parser)


def main(options: Namespace) -> int:
    connector = Connector(options)
    if is_remote(options.path):
        if not options.connect:
            return refuse(f"{options.path}: no such file or directory; if it is an address, --connect fetches it")
        if not (file := connector.fetched(options.path)):
            return 2
        collection = Collection(file.path, CollectionKind.FILE, {file.path: outline(file.document, file.path)}, ())
        rows = [_Row(None, None, options.path, collection.files[file.path].tools)]
    elif os.path.lexists(options.path):
        collection = scan(SOURCES, collection_root(absolute(options.path)))
        rows = list(_rows(collection))
    else:
        return refuse(f"{options.path}: no such file or directory")
    if options.connect:
        rows = [row._replace(tools=tuple(_with_server_tools(row, connector))) for row in rows]
    if options.json:
        print(json.dumps([_as_json(row, tool) for row in rows for tool in row.tools], indent=2, ensure_ascii=False))
    else:
        for line in _lines(rows, is_registry=collection.kind is CollectionKind.REGISTRY):
            print(printable(line))
    for problem in collection.problems:
        say(problem)
    if not collection.files:
        say(f"there are no .gpt files in {options.path}")
    return 1 if collection.problems or connector.has_failed else 0


def _with_server_tools(row: _Row, connector: Connector) -> Iterator[ToolOutline]:
    """A name that would lead to another tool is shown with its server's, as `--sub-tool` takes it."""
    own, taken = {tool.name.lower() for tool in row.tools}, set[str]()
    for tool in row.tools:
        yield tool
        for each in connector.server_tools(row.file, tool.name) if tool.is_block else ():
            name = each.ref.name if each.tool.name in taken or each.tool.name.lower() in own else each.tool.name
            taken.add(each.tool.name)
            yield outline_tool(
                each.tool._replace(values={**each.tool.values, Directive.NAME: name or ""}), each.file.path
            )


def _rows(collection: Collection) -> Iterator[_Row]:
    for section in collection.sections:
        for entry in section.entries:
            if entry.file:
                yield _Row(section.key, entry.key, entry.file, collection.files[entry.file].tools)
    for file in collection.unregistered:
        yield _Row(None, None, file, collection.files[file].tools)


def _lines(rows: list[_Row], *, is_registry: bool) -> Iterator[str]:
    indent = "  " if is_registry else ""
    for index, row in enumerate(rows):
        if is_registry and (index == 0 or row.section != rows[index - 1].section):
            yield row.section or "not registered"
        yield indent + (f"{row.entry} ({short_path(row.file)})" if row.entry else short_path(row.file))
        for tool in row.tools:
            parameters = f"({', '.join(tool.parameters)})" if tool.parameters else ""
            yield f"{indent}  {tool.title}{parameters}  [{tool.kind}]"


def _as_json(row: _Row, tool: ToolOutline) -> dict[str, object]:
    return {
        "section": row.section,
        "entry": row.entry,
        "file": str(row.file),
        "name": tool.title,
        "kind": tool.kind,
        "description": tool.description,
        "parameters": tool.parameters,
    }
