"""`--environment`, which every command that runs or surveys tools has."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem
from gptstudio.library.environments import FILE_NAME, find_environment
from gptstudio.library.files import registry_of


def add_environment_option(parser: ArgumentParser) -> None:
    parser.add_argument("--environment", metavar="NAME", default="", help=f"one of the registry's, in {FILE_NAME}")


def environment_problem(name: str, files: Iterable[Path]) -> Problem | None:
    """Why the registry of one of these files cannot give that environment."""
    try:
        for root in dict.fromkeys(map(registry_of, files if name else ())):
            find_environment(root, name)
    except FileError as error:
        return error.problem
    return None
