"""`gptstudio credential list | set ALIAS KEY… | forget ALIAS | allow ALIAS WHO… | revoke ALIAS WHO…`"""

import asyncio
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gptstudio.cli.messages import refuse, say
from gptstudio.cli.options import add_environment_option
from gptstudio.cli.terminal import terminal_user
from gptstudio.config.credential import MODEL_CREDENTIAL, Credential
from gptstudio.formats.problems import FileError
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.language.variables import is_variable_name
from gptstudio.library.environment_files import find_environment
from gptstudio.library.environments import Environment
from gptstudio.library.files import INDEX_NAME, absolute, is_folder, registry_of
from gptstudio.library.remotes import find_remote
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.credentials.ownership import owner_of
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question
from gptstudio.storage.vault import Vault


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s list | set ALIAS KEY [KEY ...] | forget ALIAS | allow ALIAS WHO | revoke ALIAS WHO"
    add = parser.add_argument
    add("action", choices=["list", "set", "forget", "allow", "revoke"])
    add("alias", metavar="ALIAS", nargs="?", help="the name after 'as' in a tool's Credential line")
    add(
        "words",
        metavar="KEY | WHO",
        nargs="*",
        help="a variable, whose value is taken from the environment or asked for; or a registry or a remote reference",
    )
    add_environment_option(parser)


def main(options: Namespace) -> int:
    takes_words = options.action not in ("list", "forget")
    if (bool(options.alias), bool(options.words)) != (options.action != "list", takes_words):
        forms = "'set ALIAS KEY...', 'forget ALIAS', 'allow ALIAS WHO' or 'revoke ALIAS WHO'"
        return refuse(f"after 'credential', write 'list', {forms}")
    if options.action == "set" and not all(map(is_variable_name, options.words)):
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
        rows = [
            (name, ", ".join(credential.env), credential.state, _users(credential))
            for name, credential in stored.items()
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True) if width).rstrip())
    elif options.action == "set":
        values = await _values(options.alias, options.words)
        _check_kept(await store.set_values(options.alias, values))
        say(f"stored {', '.join(values)} as '{store.full_name(options.alias)}'")
    elif options.alias not in stored and (options.action, options.alias) != ("allow", MODEL_CREDENTIAL):
        hint = did_you_mean(closest_match(options.alias, stored))
        raise CallError(f"no credential is stored as '{store.full_name(options.alias)}'{hint}")
    elif options.action == "forget":
        _check_kept(await store.put(options.alias, None))
        say(f"forgot '{store.full_name(options.alias)}'")
    elif options.action == "allow":
        _check_kept(await store.allow(options.alias, users := list(map(_user, options.words))))
        say(f"{' and '.join(users)} may use '{store.full_name(options.alias)}'")
    else:
        known = stored[options.alias].users or ()
        users = [word if word in known else _user(word) for word in options.words]
        if unknown := [each for each in users if each not in known]:
            raise CallError(f"{unknown[0]} may not use '{options.alias}' as it is; 'credential list' says who may")
        _check_kept(await store.revoke(options.alias, users))
        say(f"{' and '.join(users)} may no longer use '{store.full_name(options.alias)}'")


def _users(credential: Credential) -> str:
    return "" if credential.users is None else f"for {', '.join(credential.users) or 'nobody'}"


def _user(word: str) -> str:
    """A path stands for its registry. A remote reference or an origin is taken as it is."""
    if os.path.lexists(path := absolute(word)):
        return owner_of(path / INDEX_NAME if is_folder(path) else path)
    if not (word.startswith("github.com/") or ":" in word):
        raise CallError(f"{word} is neither a registry nor a remote reference")
    return str(found[0]) if (found := find_remote(word)) else word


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
