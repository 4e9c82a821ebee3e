"""`gptstudio [PATH…]`"""

import os
from argparse import ArgumentParser, Namespace

from gptstudio.cli.messages import refuse
from gptstudio.library.files import absolute


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a .gpt file, an index.yaml or a folder to open")


def main(options: Namespace) -> int:
    for path in options.paths:
        if not os.path.lexists(path):
            return refuse(f"'{path}' is not a command, a file or a folder. Try 'gptstudio --help'.")
    from gptstudio.ui.app import run_app

    return run_app([absolute(path) for path in options.paths])
