"""`gptstudio diff OLD NEW` and `gptstudio diff --base REV PATH`"""

import json
from argparse import ArgumentParser, Namespace
from itertools import groupby
from pathlib import Path

from gptstudio.cli.messages import counted, missing_path_problem, refuse, say
from gptstudio.cli.options import add_format_option, add_map_option, mapped_folders
from gptstudio.config.settings import Settings
from gptstudio.formats.problems import printable, short_path
from gptstudio.library.collection import collection_root
from gptstudio.library.files import absolute, is_folder
from gptstudio.library.local_copies import LocalCopies
from gptstudio.review import markdown
from gptstudio.review.changes import Change, Comparison, compare_with_revision
from gptstudio.review.git import GitError
from gptstudio.review.interface import Interface

# GitHub takes a comment of 65,536 characters.
_COMMENT_ROOM = 60_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] OLD NEW\n       %(prog)s [OPTIONS] --base REV [PATH]"
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", help="a registry, a folder, a .gpt file or an OpenAPI document"
    )
    parser.add_argument("--base", metavar="REV", help="compare PATH with what it was at this revision of git")
    add_format_option(parser, "change", "markdown")
    add_map_option(parser)


def main(options: Namespace) -> int:
    paths = options.paths or ["."]
    if len(paths) != (2 if options.base is None else 1):
        return refuse("give OLD and NEW, or --base REV and one PATH")
    # What has been removed since a revision is a change like any other.
    if (missing := missing_path_problem(paths)) and options.base is None:
        return refuse(missing)
    roots = [collection_root(absolute(path)) for path in paths]
    if is_folder(roots[0]) != is_folder(roots[-1]):
        return refuse("give two files or two folders")
    copies = LocalCopies(Settings(say), mapped_folders(options))
    try:
        if options.base is None:
            comparison = Comparison(Interface(roots[0], copies), Interface(roots[1], copies))
        else:
            comparison = compare_with_revision(roots[0], options.base, copies, say)
    except GitError as error:
        return refuse(missing or error)
    old, new, changes = comparison.old, comparison.new, comparison.changes
    if not any((old.files, old.is_registry, new.files, new.is_registry, new.faults)):
        return refuse(missing or f"there are no tools in {' or '.join(paths)}")
    for path in sorted(old.faults.keys() & new.faults.keys()):
        say(f"{new.faults[path]}; so it may not be compared in full")
    if options.format == "json":
        print(json.dumps(list(map(_as_json, changes)), indent=2, ensure_ascii=False))
    elif options.format == "markdown":
        print(_comment(changes))
    else:
        for file, of_file in groupby(changes, lambda change: change.file):
            print(printable(short_path(file)))
            for change in of_file:
                verdict = "breaking" if change.is_breaking else "safe"
                print(printable(f"  {verdict:<8}  {change.tool}{': ' * bool(change.tool)}{change.text}"), flush=True)
        say(_summary(changes))
    return int(any(change.is_breaking for change in changes))


def _summary(changes: list[Change]) -> str:
    if not changes:
        return "no changes for callers or models"
    breaking = sum(change.is_breaking for change in changes)
    return f"{counted(breaking, 'breaking change')}, {counted(len(changes) - breaking, 'safe change')}"


def _file(change: Change) -> str:
    return Path(short_path(change.file)).as_posix()


def _as_json(change: Change) -> dict[str, object]:
    return {"file": _file(change), "tool": change.tool or None, "change": change.text, "breaking": change.is_breaking}


def _comment(changes: list[Change]) -> str:
    parts, room = [f"### Tools: {_summary(changes)}"], _COMMENT_ROOM
    for title, is_breaking in (("Breaking", True), ("Safe", False)):
        chosen = (each for each in changes if each.is_breaking == is_breaking)
        rows = [[markdown.text(cell) for cell in (_file(each), each.tool, each.text)] for each in chosen]
        shown = [row for row in rows if (room := room - len(" | ".join(row)) - 5) > 0]
        parts += [f"**{title}**"] * bool(rows) + [markdown.table(("File", "Tool", "Change"), shown)] * bool(shown)
        if left := len(rows) - len(shown):
            parts.append(f"A comment has no room for {left:,} more. `gptstudio diff` lists them all.")
    return "\n\n".join(parts)
