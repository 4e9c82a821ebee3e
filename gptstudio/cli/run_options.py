"""The options that say how a tool runs, which `run` and `mcp` share."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path

from gptstudio.cli.options import add_environment_option, add_map_option, mapped_folders
from gptstudio.config.sandbox import HOST, READ, WRITE, Allowance, Policy
from gptstudio.library.environments import server_fault
from gptstudio.library.files import absolute
from gptstudio.library.remotes import find_remote
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.request import ANY_DOCUMENT, Grant, RunRequest, read_override, read_timeout


def add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for flag, meaning in (
        ("--env", "one extra variable, from your shell if it has no VALUE; repeat for more"),
        ("--secret-env", "one that is secret, whatever its name"),
    ):
        add(flag, metavar="NAME[=VALUE]", type=_variable, action="append", default=[], help=meaning)
    add_environment_option(parser)
    add("--timeout", metavar="SECONDS", type=_seconds, help="stop a tool after this long")
    add("--chdir", metavar="FOLDER", default=".", help="the working folder, which the other paths start from")
    add("--workspace", metavar="FOLDER", type=Path, help="the workspace, instead of a temporary one")
    add_substitute_options(parser)
    add_map_option(parser)
    add("--model", metavar="MODEL", default="", help="for the tool itself, whatever its Model line says")
    add_grant_options(parser)
    add_validation_option(parser)


def add_grant_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--allow-install", action="store_true", help="fetch remote tools, and install or build, without asking")
    add("--allow-actions", action="store_true", help="make a model's or a client's calls without asking for approval")
    add("--yes", action="store_true", help="both of those")
    add("--sandbox", action="store_true", help="keep tools from your files, variables and network")
    for kind, metavar, meaning in (
        (READ, "PATH", "read this"),
        (WRITE, "PATH", "write this"),
        (HOST, "HOST[:PORT]", "reach this"),
    ):
        meaning = f"in the sandbox, which this turns on, {meaning} too; repeat for more"
        add(
            f"--allow-{kind}",
            metavar=metavar,
            type=partial(_allowance, kind),
            action="append",
            default=[],
            dest="allowances",
            help=meaning,
        )


def sandbox_of(options: Namespace, folder: str = ".") -> Policy | None:
    allowances = frozenset(Allowance.of(kind, text, absolute(folder)) for kind, text in options.allowances)
    return Policy(allowances) if options.sandbox or allowances else None


def grants_of(options: Namespace) -> Grant:
    return Grant.of(install=options.yes or options.allow_install, actions=options.yes or options.allow_actions)


def add_validation_option(parser: ArgumentParser) -> None:
    meaning = "send an API or an MCP server a value that breaks its schema"
    parser.add_argument("--no-validate", dest="validates", action="store_false", help=meaning)


def add_substitute_options(parser: ArgumentParser) -> None:
    """The options that stand in for what the user has set up, which `test` and `needs` take too."""
    parser.add_argument(
        "--credential-override",
        metavar="ALIAS:KEY=VALUE[,KEY...]",
        type=_override,
        action="append",
        default=[],
        help="variables that stand in for a credential tool; a bare KEY is read from the environment",
    )
    meaning = "where the operations of an OpenAPI document, or of all, are sent; repeat for more"
    parser.add_argument("--server", metavar="[DOCUMENT=]URL", type=_server, action="append", default=[], help=meaning)
    parser.add_argument("--default-model", metavar="MODEL", default="", help="for prompts with no Model line")


def credential_overrides(options: Namespace) -> dict[str, dict[str, str]]:
    overrides: dict[str, dict[str, str]] = {}
    for alias, variables in options.credential_override:
        overrides.setdefault(alias, {}).update(variables)
    return overrides


def chosen_servers(options: Namespace, folder: str = ".") -> dict[str, str]:
    """A path starts from `folder`, since each test has a working folder of its own."""
    return {
        document if not document or find_remote(document) else str(absolute(Path(folder, document))): server
        for document, server in options.server
    }


def add_pairs(parser: ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(
        flag, metavar="NAME=VALUE", type=_pair, action="append", default=[], help=f"{meaning}; repeat for more"
    )


def request_for(tool: ToolRef, options: Namespace) -> RunRequest:
    variables, marked = dict(options.env + options.secret_env), dict(options.secret_env)
    return RunRequest(
        tool,
        absolute(options.chdir),
        variables=variables,
        secret_variables=frozenset(marked),
        workspace=options.workspace,
        timeout=options.timeout,
        credential_overrides=credential_overrides(options),
        repositories=mapped_folders(options, options.chdir),
        model=options.model,
        default_model=options.default_model,
        grants=grants_of(options),
        sandbox=sandbox_of(options, options.chdir),
        environment=options.environment,
        servers=chosen_servers(options, options.chdir),
        validates=options.validates,
    )


def _allowance(kind: str, text: str) -> tuple[str, str]:
    try:
        Allowance.of(kind, text, Path())
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return kind, text


def _variable(text: str) -> tuple[str, str]:
    if "=" not in text and text not in os.environ:
        raise ArgumentTypeError(f"'{text}' is not NAME=VALUE, nor the name of a variable that is set")
    return _pair(text) if "=" in text else (text, os.environ[text])


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def _server(text: str) -> tuple[str, str]:
    named = re.fullmatch(r"(.+)=((?i:https?://).*)", text)
    document, server = (named[1], named[2]) if named else (ANY_DOCUMENT, text)
    if fault := server_fault(server):
        raise ArgumentTypeError(fault)
    return document, server


def _seconds(text: str) -> float:
    try:
        return read_timeout(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _override(text: str) -> tuple[str, dict[str, str]]:
    try:
        return read_override(text, os.environ)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
