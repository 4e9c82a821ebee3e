"""`gptstudio list PATH`"""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gptstudio.cli.messages import refuse, say
from gptstudio.library.collection import Collection, CollectionKind, collection_root, scan
from gptstudio.library.files import absolute, printable, short_path
from gptstudio.library.outline import ToolOutline


class _Row(NamedTuple):
    section: str | None
    entry: str | None
    file: Path
    tools: tuple[ToolOutline, ...]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a registry, a folder or a .gpt file")
    parser.add_argument("--json", action="store_true", help="print a JSON list with an object for each tool")


def main(options: Namespace) -> int:
    if not os.path.lexists(options.path):
        return refuse(f"{options.path}: no such file or directory")
    collection = scan(collection_root(absolute(options.path)))
    rows = list(_rows(collection))
    if options.json:
        print(json.dumps([_as_json(row, tool) for row in rows for tool in row.tools], indent=2, ensure_ascii=False))
    else:
        for line in _lines(rows, is_registry=collection.kind is CollectionKind.REGISTRY):
            print(printable(line))
    for problem in collection.problems:
        say(problem)
    if not collection.files:
        say(f"there are no .gpt files in {options.path}")
    return 1 if collection.problems else 0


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
            yield f"{indent}  {tool.title}{parameters}  [{tool.kind.value}]"


def _as_json(row: _Row, tool: ToolOutline) -> dict[str, object]:
    return {
        "section": row.section,
        "entry": row.entry,
        "file": str(row.file),
        "name": tool.title,
        "kind": tool.kind.value,
        "description": tool.description,
        "parameters": tool.parameters,
    }
