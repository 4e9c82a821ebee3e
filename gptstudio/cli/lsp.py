"""`gptstudio lsp`"""

import logging
import sys
from argparse import ArgumentParser, Namespace

from gptstudio.cli.messages import say
from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.language_server.server import Server


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(options: Namespace) -> int:
    server = Server(Config(Settings(say)))
    # The editor is told of each error. pygls would print a traceback too, also for a name that is merely refused.
    logging.getLogger("pygls").addHandler(logging.NullHandler())
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes what it is given.
        server.start_io(stdout=output)
    return int(not server.was_shut_down)
