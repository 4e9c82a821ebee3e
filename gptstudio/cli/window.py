"""`gptstudio [PATH…]`, and `gptstudio-window [PATH…]`, which is what a desktop starts."""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from gptstudio.cli import exit_now
from gptstudio.cli.messages import refuse, say
from gptstudio.desktop.display import missing_display, missing_library
from gptstudio.library.files import absolute


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a .gpt file, an index.yaml or a folder to open")


def main(options: Namespace) -> int:
    for path in options.paths:
        if not os.path.lexists(path):
            return refuse(f"'{path}' is not a command, a file or a folder. Try 'gptstudio --help'.")
    return _open([absolute(path) for path in options.paths], is_from_desktop=False, debug=options.debug)


def from_desktop() -> int:
    """Every argument but `--debug` is a path. With no terminal, it is for the window to say that one is missing."""
    paths = [absolute(path) for path in sys.argv[1:] if path != "--debug"]
    return _open(paths, is_from_desktop=True, debug="--debug" in sys.argv)


def _open(paths: list[Path], *, is_from_desktop: bool, debug: bool) -> int:
    gc.disable()  # A launch makes little garbage, and many objects to look through. `run_app` turns it on again.
    from gptstudio.desktop.instance import SingleInstance

    if reason := missing_display():
        return refuse(reason)
    with closing(SingleInstance()) as instance:
        if instance.hand_over(paths):
            return refuse("a window is open already; quit it, and start again with --debug") if debug else 0
        if debug:
            from gptstudio.cli.debug import log_to_file

            say(f"logging to {log_to_file()}")
        try:
            from gptstudio.ui.app.startup import run_app
        except ImportError as error:
            return refuse(missing_library(error))

        def give_up(reason: str) -> NoReturn:
            instance.close()
            exit_now(refuse(reason))  # Qt aborts as soon as it has control again, so nothing can be raised.

        return run_app(paths, instance, give_up, is_from_desktop=is_from_desktop)
