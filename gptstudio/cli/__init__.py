"""The command line. Each command is a module with `add_arguments` and `main`, imported only when it is used."""

import atexit
import gc
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from importlib import import_module
from typing import NoReturn

from gptstudio import __version__
from gptstudio.cli.gptscript_variables import options_from
from gptstudio.cli.messages import refuse, say
from gptstudio.formats.problems import is_broken_pipe

_COMMANDS = {
    "run": "run a tool",
    "parse": "print a .gpt file as gptscript's JSON",
    "list": "list the tools of a registry, folder or file",
    "check": "report mistakes in registries, folders or files, without running anything",
    "diff": "list what a change does to callers and models, and whether it breaks them",
    "needs": "list what each tool lacks before it can run, without running anything",
    "prepare": "fetch, install and build what tools need, without running any",
    "docs": "write Markdown about the tools of a registry, folder or file",
    "schema": "print a file's tools as a model is offered them",
    "provider": "show a provider's settings, validate them, or list its models",
    "credential": "list, set or forget stored credentials, and say who may use them",
    "test": "run the saved runs of registries, folders or files as tests",
    "mcp": "serve tools to an MCP client, on standard input and output",
    "lsp": "serve checks, completion and renaming to an editor, on standard input and output",
    "install-desktop": "add the launcher, the icon and the .gpt file type to this user's desktop",
}


def program() -> int:
    """`main` as a process, which ends after its exit handlers without taking each module apart: that is 5% of a run."""
    code = None

    @atexit.register  # The first to be registered runs last.
    def leave() -> None:
        if code is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            exit_now(code)

    code = main()
    return code


def exit_now(code: int) -> NoReturn:
    """On Windows, `os._exit` still runs each DLL's clean-up. With Qt loaded, that often hangs under Wine."""
    if sys.platform == "win32":
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), code)
    os._exit(code)


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["--debug"] and arguments[1:2] and arguments[1] in _COMMANDS:
        arguments[:2] = reversed(arguments[:2])
    if arguments and arguments[0] in _COMMANDS:
        name = arguments.pop(0)
        parser = ArgumentParser(
            f"gptstudio {name}", description=f"{_COMMANDS[name][0].upper()}{_COMMANDS[name][1:]}.", allow_abbrev=False
        )
    else:
        name, parser = "window", _main_parser()
    # What is imported stays to the end, so looking for garbage in it would only delay the start and the exit.
    gc.disable()
    command = import_module(f"{__name__}.{name.replace('-', '_')}")
    gc.freeze()
    gc.enable()
    command.add_arguments(parser)
    parser.add_argument("--debug", action="store_true", help="log each call, process and request, with secrets masked")
    _prepare_streams()
    try:
        options = _parse(parser, [*_from_variables(parser, name), *arguments])
        if options.debug and name != "window":
            from gptstudio.cli.debug import log_to_standard_error

            log_to_standard_error(name)
        code = int(command.main(options))
        sys.stdout.flush()
        gc.freeze()
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains as it exits.
        if is_broken_pipe(error):
            return 141
        say(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        return 1
    return code


def _from_variables(parser: ArgumentParser, command: str) -> list[str]:
    try:
        return options_from(os.environ, command)
    except ValueError as error:
        parser.exit(refuse(error))


def _parse(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    """Options may stand between FILE and INPUT. But that kind of parsing is slow to start, and loses a `--`."""
    if "--" in arguments:
        return parser.parse_args(arguments)
    options, left_over = parser.parse_known_args(arguments)
    return parser.parse_intermixed_args(arguments) if left_over else options


def _prepare_streams() -> None:
    """A stream that was closed, as for a program with no console, leads nowhere. All speak UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if not getattr(sys, name):
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
        if mode == "w" and hasattr(stream := getattr(sys, name), "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _main_parser() -> ArgumentParser:
    commands = "\n".join(f"  {name:<18}{summary}" for name, summary in _COMMANDS.items())
    parser = ArgumentParser(
        "gptstudio",
        usage="gptstudio [--debug] [PATH ...]\n       gptstudio COMMAND [--help] ...",
        description=f"Write and run GPTScript tools. With no command, opens the window.\n\ncommands:\n{commands}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gptstudio {__version__}")
    return parser
