"""Which server an operation is sent to: the run's, the environment's, the registry's, or else the document's."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gptstudio.config.config import Config
from gptstudio.config.registries import SERVERS
from gptstudio.kinds.openapi.operation import PLACEHOLDER, Operation, Server
from gptstudio.library.environments import FILE_NAME, Environment, server_fault
from gptstudio.library.files import absolute, is_file, registry_of
from gptstudio.library.remotes import address_of, fetched_folder, fetched_from, find_remote
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.needs import Setup
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question
from gptstudio.runtime.request import ANY_DOCUMENT
from gptstudio.storage.moving import moved

_SERVER = "Server"


class NoServerError(ValueError):
    """A request has nowhere to go."""


class UndecidedError(NoServerError):
    """The environment does not say which of several servers is its own, and a guess could be production."""

    def __init__(self, environment: Environment, document: str, candidates: list[str]) -> None:
        remedy = f"add 'servers: {{{document}: URL}}' to it in {FILE_NAME}, or pass --server URL"
        super().__init__(
            f"the environment '{environment.name}' names no server for {document}, "
            f"which has {', '.join(candidates)}; {remedy}"
        )
        self.document = document
        self.candidates = candidates


def document_name(path: Path, root: Path) -> str:
    """What `servers:` calls a document: its address, or its path from the registry's root."""
    if source := fetched_from(path):
        return address_of(path) or "/".join([source.partition("@")[0], *path.relative_to(fetched_folder()).parts[1:]])
    return Path(os.path.relpath(path, root)).as_posix() if path.anchor == root.anchor else path.as_posix()


def server_for(path: Path, operation: Operation, setup: Setup) -> str:
    """The address that the operation's path is added to. Raises `NoServerError`."""
    request, environment = setup.request, setup.environment
    chosen = _named(request.servers, request.folder, path, "--server") or request.servers.get(ANY_DOCUMENT)
    if not chosen:
        servers = setup.config.registry(root := setup.registry_of(path)).servers
        remembered = servers.get(document_name(path, root), "") if servers else ""
        chosen = _of_environment(path, operation, environment, remembered) if environment.name else remembered
    if chosen and (fault := server_fault(chosen)):
        raise NoServerError(fault)
    server = operation.servers[0]
    if chosen:
        variables = {name: each for known in reversed(operation.all_servers) for name, each in known.variables.items()}
        server = next((each for each in operation.all_servers if each.url == chosen), Server(chosen, variables))
    if request.validates:
        _check_variables(server, setup.variables.given)
    return _usable(operation.address_at(server, setup.variables.given))


async def server_of_call(context: CallContext, operation: Operation) -> str:
    """In the window, an environment's missing choice is asked for once, and written into its file."""
    run, path = context.run, context.tool.file.path

    def current() -> str:
        return server_for(path, operation, Setup.of(context, context.scope.variables))

    try:
        return current()
    except UndecidedError as undecided:
        if not (amend := run.services.amend_file):
            raise
        from gptstudio.library.environment_edits import set_server

        async with run.credentials.turn(undecided.document):  # A model may make many calls at once.
            if undecided.document not in run.environment.servers:
                environment, server = run.environment, await _asked(context, undecided)
                run.environment = environment._replace(servers={**environment.servers, undecided.document: server})
                file = environment.root / FILE_NAME
                amend(file, partial(set_server, path=file, name=environment.name, servers={undecided.document: server}))
    return current()


def move_remembered(config: Config, source: Path, target: Path) -> None:
    """A chosen server follows its document, whose requests would otherwise go back to the first that it lists."""
    for root, servers in config.settings.by_registry(SERVERS).items():
        for name, server in servers.items():
            if not find_remote(name) and (path := moved(root / name, {source: target})) != root / name:
                config.registry(root).set_server(name, "")
                config.registry(new_root := registry_of(path)).set_server(document_name(path, new_root), server)


async def _asked(context: CallContext, undecided: UndecidedError) -> str:
    name, problem = context.run.environment.name, ""
    message = f"{undecided.document} has several. The answer is written into {FILE_NAME}."
    field = Field(_SERVER, suggestions=tuple(undecided.candidates), is_required=True)
    while True:
        question = Question(context.tool.title, message, (field,), f"Which server does '{name}' use?", problem)
        try:
            server = (await context.user.answer(question))[_SERVER].strip()
        except NobodyToAskError:
            raise undecided from None
        if not (problem := server_fault(server)):
            return server
        field = field._replace(value=server)


def _named(servers: Mapping[str, str], root: Path, path: Path, chooser: str) -> str:
    """The server that is given for a document, by any of its names."""
    for name, server in servers.items():
        if name and (absolute(root / name) == path or name in (fetched_from(path), document_name(path, root))):
            return server
    # It may be this document under a misspelt or an earlier name.
    if lost := [name for name in servers if name and not (find_remote(name) or is_file(root / name))]:
        raise NoServerError(f"{chooser} names a server for {lost[0]}, and there is no such file")
    return ""


def _of_environment(path: Path, operation: Operation, environment: Environment, remembered: str) -> str:
    if server := _named(environment.servers, environment.root, path, f"the environment '{environment.name}'"):
        return server
    if remembered or operation.has_several_servers:
        candidates = dict.fromkeys([*(each.url for each in operation.all_servers), remembered])
        usable = [each for each in candidates if each not in ("", "/")]
        raise UndecidedError(environment, document_name(path, environment.root), usable)
    return ""


def _check_variables(server: Server, given: Mapping[str, str]) -> None:
    for name in PLACEHOLDER.findall(server.url):
        choices = server.variables[name].choices if name in server.variables else ()
        if choices and name in given and given[name] not in choices:
            raise NoServerError(f"its server's variable '{name}' must be one of {', '.join(choices)}")


def _usable(address: str) -> str:
    if variable := PLACEHOLDER.search(address):
        remedy = f"set it in the environment, or with --env {variable[1]}=VALUE"
        raise NoServerError(f"its server's variable '{variable[1]}' has no default; {remedy}")
    if re.match(r"(?i)https?://[^/]", address):
        return address
    found = f"its server '{address}' is no http or https address" if address else "it has no server"
    example = f"https://HOST{address if address.startswith('/') else ''}"
    raise NoServerError(f"{found}; choose one in the form's Server field, or with --server {example}")
