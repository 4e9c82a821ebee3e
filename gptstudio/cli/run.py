"""`gptstudio run [OPTIONS] FILE [INPUT]`"""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from gptstudio.cli.messages import refuse, say
from gptstudio.cli.terminal import run_to_the_end
from gptstudio.language.encoding import EncodingError, decode_characters
from gptstudio.language.schema import names_a_secret
from gptstudio.library.files import absolute, cause_of
from gptstudio.runtime.request import RunRequest, read_timeout
from gptstudio.runtime.spool import Stream


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a .gpt file, a folder, a remote reference or a built-in")
    add("text", metavar="INPUT", nargs="?", help="the input, usually a JSON object")
    add("--sub-tool", metavar="NAME", help="the tool to run, if not the file's first")
    add(
        "--arg",
        metavar="NAME=VALUE",
        type=_pair,
        action="append",
        default=[],
        help="one argument; repeat for more",
    )
    add("--input", metavar="FILE", help="read the input from a file, or with - from standard input")
    add(
        "--env",
        metavar="NAME=VALUE",
        type=_pair,
        action="append",
        default=[],
        help="one extra variable; repeat for more",
    )
    add("--timeout", metavar="SECONDS", type=_seconds, help="stop the tool after this long, and exit with 124")
    add("--chdir", metavar="FOLDER", default=".", help="the working folder, which the other paths start from")
    add("--workspace", metavar="FOLDER", type=Path, help="the tool's workspace, instead of a temporary one")
    add(
        "--credential-override",
        metavar="ALIAS:KEY=VALUE[,KEY...]",
        type=_override,
        action="append",
        default=[],
        help="variables that stand in for a credential tool; a bare KEY is read from the environment",
    )
    add("--default-model", metavar="MODEL", default="", help="for prompts with no Model line")
    add("--refresh", action="store_true", help="fetch remote references again")
    add("--yes", action="store_true", help="fetch, install and let a model act, without asking")


def main(options: Namespace) -> int:
    if options.input and options.text is not None:
        return refuse("give INPUT or --input, not both")
    folder = absolute(options.chdir)
    try:
        text = _read_input(options.input, folder) if options.input else options.text or ""
    except OSError as error:
        return refuse(f"{options.input}: {cause_of(error)}")
    except EncodingError as error:
        return refuse(f"{options.input}:{error.line}: {error}")
    overrides: dict[str, dict[str, str]] = {}
    for alias, variables in options.credential_override:
        overrides.setdefault(alias, {}).update(variables)
    arguments, variables = dict(options.arg), dict(options.env)
    request = RunRequest(
        options.file,
        folder,
        options.sub_tool,
        text,
        arguments,
        variables,
        secret_variables=frozenset(filter(names_a_secret, variables)),
        workspace=options.workspace,
        timeout=options.timeout,
        credential_overrides=overrides,
        default_model=options.default_model,
        is_permitted=options.yes,
        refresh=options.refresh,
    )
    outcome = run_to_the_end(request, (Stream.STDERR, Stream.NOTE))
    if outcome.message:
        say(outcome.message)
    return outcome.exit_code


def _read_input(name: str, folder: Path) -> str:
    return decode_characters(sys.stdin.buffer.read() if name == "-" else (folder / name).read_bytes())[0]


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def _seconds(text: str) -> float:
    try:
        return read_timeout(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _override(text: str) -> tuple[str, dict[str, str]]:
    """Its errors quote no value, since any may be a secret."""
    alias, _, items = text.partition(":")
    pairs = [item.partition("=") for item in items.split(",")]
    if not alias or "=" in alias or not all(key for key, _, _ in pairs):
        raise ArgumentTypeError("write it as ALIAS:KEY=VALUE or ALIAS:KEY")
    if not all(equals or key in os.environ for key, equals, _ in pairs):
        raise ArgumentTypeError(f"a KEY with no value for '{alias}' is not set in the environment")
    return alias, {key: value if equals else os.environ[key] for key, equals, value in pairs}
