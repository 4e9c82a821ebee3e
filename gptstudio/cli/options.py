"""`--environment`, `--format` and `--map`, which several commands take."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem
from gptstudio.library.environments import FILE_NAME
from gptstudio.library.files import absolute, registry_of
from gptstudio.library.local_copies import repository_name


def add_environment_option(parser: ArgumentParser) -> None:
    parser.add_argument("--environment", metavar="NAME", default="", help=f"one of the registry's, in {FILE_NAME}")


def environment_problem(name: str, files: Iterable[Path]) -> Problem | None:
    """Why the registry of one of these files cannot give that environment."""
    from gptstudio.library.environment_files import find_environment

    try:
        for root in dict.fromkeys(map(registry_of, files if name else ())):
            find_environment(root, name)
    except FileError as error:
        return error.problem
    return None


def add_format_option(parser: ArgumentParser, noun: str, *others: str) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--format", choices=("text", "json", *others), help=f"how to print the {noun}s")
    meaning = f"print a JSON list with an object for each {noun}"
    add("--json", dest="format", action="store_const", const="json", help=meaning)
    parser.set_defaults(format="text")


def add_map_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map",
        metavar="github.com/OWNER/REPO=FOLDER",
        type=_mapping,
        action="append",
        default=[],
        help="read a repository from a folder instead of fetching it; repeat for more",
    )


def mapped_folders(options: Namespace, start: str = ".") -> dict[str, Path]:
    return {name: absolute(Path(start, folder)) for name, folder in options.map}


def _mapping(text: str) -> tuple[str, Path]:
    name, _, folder = text.partition("=")
    if not folder:
        raise ArgumentTypeError(f"'{text}' is not github.com/OWNER/REPO=FOLDER")
    try:
        # A shell leaves a `~` alone in the middle of a word.
        return repository_name(name), Path(folder).expanduser()
    except (ValueError, RuntimeError) as error:
        raise ArgumentTypeError(str(error)) from None
