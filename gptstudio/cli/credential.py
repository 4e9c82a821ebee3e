"""`gptstudio credential list | set ALIAS KEY… | forget ALIAS`"""

import asyncio
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gptstudio.cli.messages import refuse, say
from gptstudio.cli.options import add_environment_option
from gptstudio.cli.terminal import terminal_user
from gptstudio.formats.problems import FileError
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.language.variables import is_variable_name
from gptstudio.library.environments import Environment, find_environment
from gptstudio.library.files import INDEX_NAME, registry_of
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question
from gptstudio.storage.vault import Vault


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s list | set ALIAS KEY [KEY ...] | forget ALIAS"
    add = parser.add_argument
    add("action", choices=["list", "set", "forget"])
    add("alias", metavar="ALIAS", nargs="?", help="the name after 'as' in a tool's Credential line")
    add("keys", metavar="KEY", nargs="*", help="a variable, whose value is taken from the environment or asked for")
    add_environment_option(parser)


def main(options: Namespace) -> int:
    if (bool(options.alias), bool(options.keys)) != (options.action != "list", options.action == "set"):
        return refuse("write 'credential list', 'credential set ALIAS KEY...' or 'credential forget ALIAS'")
    if not all(map(is_variable_name, options.keys)):
        return refuse("a KEY is a variable's name alone; a value here would stay in your shell's history")
    try:
        environment = find_environment(registry_of(Path.cwd() / INDEX_NAME), options.environment)
        asyncio.run(_perform(options, environment))
    except FileError as error:
        return refuse(error)
    except CallError as error:
        say(error)
        return 1
    return 0


async def _perform(options: Namespace, environment: Environment) -> None:
    vault = Vault()
    store = CredentialStore(vault).within(environment)
    stored = await store.all()
    if not await vault.is_lasting():
        if options.action != "list" or vault.is_locked:
            raise CallError(f"the system keyring is {'locked' if vault.is_locked else 'missing'}")
        say("there is no system keyring, so nothing is stored")
    elif options.action == "list":
        rows = [(name, ", ".join(credential.env), credential.state) for name, credential in stored.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    elif options.action == "set":
        values = await _values(options.alias, options.keys)
        _check_kept(await store.set_values(options.alias, values))
        say(f"stored {', '.join(values)} as '{store.full_name(options.alias)}'")
    elif options.alias in stored:
        _check_kept(await store.put(options.alias, None))
        say(f"forgot '{store.full_name(options.alias)}'")
    else:
        hint = did_you_mean(closest_match(options.alias, stored))
        raise CallError(f"no credential is stored as '{store.full_name(options.alias)}'{hint}")


async def _values(alias: str, keys: list[str]) -> dict[str, str]:
    values = {key: os.environ.get(key, "") for key in keys}
    if missing := [key for key, value in values.items() if not value]:
        fields = tuple(Field(key, sensitive=True, is_required=True) for key in missing)
        try:
            values |= await terminal_user().answer(Question(alias, "What you type is not shown.", fields))
        except NobodyToAskError:
            raise CallError(f"there is nobody to ask, and the environment lacks {', '.join(missing)}") from None
    return values


def _check_kept(is_kept: bool) -> None:
    if not is_kept:
        raise CallError("the system keyring refused the change")
