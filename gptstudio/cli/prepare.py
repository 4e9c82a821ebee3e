"""`gptstudio prepare PATH…`"""

from argparse import ArgumentParser, Namespace

from gptstudio.cli.messages import missing_path_problem, refuse, say
from gptstudio.cli.options import add_environment_option, add_map_option, mapped_folders
from gptstudio.cli.terminal import run_to_the_end
from gptstudio.config.sandbox import Policy
from gptstudio.library.collection import collection_root
from gptstudio.library.files import absolute
from gptstudio.needs.preparing import preparing
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.request import Grant
from gptstudio.runtime.spool import Stream


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a registry, a folder or a .gpt file")
    parser.add_argument("--sandbox", action="store_true", help="in the sandbox, and for runs in it")
    add_environment_option(parser)
    add_map_option(parser)


def main(options: Namespace) -> int:
    if missing := missing_path_problem(options.paths):
        return refuse(missing)
    code = 0
    for path in options.paths:
        request, action = preparing(collection_root(absolute(path)))
        # To give this command is to agree to what it does.
        request = request._replace(
            grants=Grant.INSTALL,
            sandbox=Policy() if options.sandbox else None,
            repositories=mapped_folders(options),
            environment=options.environment,
        )
        outcome = run_to_the_end(request, (Stream.STDERR, Stream.NOTE), action=action)
        if outcome.message:
            say(outcome.message)
        if outcome.ending is Ending.STOPPED:
            return outcome.exit_code
        code = max(code, outcome.exit_code)
    return code
