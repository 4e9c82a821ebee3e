"""The command line. Each command is a module with `add_arguments` and `main`, imported only when it is used."""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module

from gptstudio import __version__

_COMMANDS = {
    "run": "run a tool",
    "parse": "print a .gpt file as gptscript's JSON",
    "list": "list the tools of a registry, folder or file",
    "install-desktop": "add the launcher, the icon and the .gpt file type to this user's desktop",
}


def main() -> int:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in _COMMANDS:
        name = arguments.pop(0)
        parser = ArgumentParser(f"gptstudio {name}", description=_COMMANDS[name].capitalize() + ".", allow_abbrev=False)
    else:
        name, parser = "window", _main_parser()
    command = import_module(f"{__name__}.{name.replace('-', '_')}")
    command.add_arguments(parser)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Options may stand between FILE and INPUT, but that kind of parsing loses a `--`.
        parse = parser.parse_args if "--" in arguments else parser.parse_intermixed_args
        code = int(command.main(parse(arguments)))
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains as it exits.
        return 141
    return code


def _main_parser() -> ArgumentParser:
    commands = "\n".join(f"  {name:<18}{summary}" for name, summary in _COMMANDS.items())
    parser = ArgumentParser(
        "gptstudio",
        usage="gptstudio [PATH ...]\n       gptstudio COMMAND [--help] ...",
        description=f"Write and run GPTScript tools. With no command, opens the window.\n\ncommands:\n{commands}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gptstudio {__version__}")
    return parser
