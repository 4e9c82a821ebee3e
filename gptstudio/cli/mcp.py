"""`gptstudio mcp [OPTIONS] PATH…`"""

import asyncio
import gc
import os
import signal
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from gptstudio.cli.messages import refuse, say
from gptstudio.cli.options import environment_problem
from gptstudio.cli.run_options import add_run_options, request_for
from gptstudio.cli.terminal import on_signals
from gptstudio.composition import new_engine
from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.history.store import History
from gptstudio.library.collection import collection_root
from gptstudio.library.files import INDEX_NAME, absolute, is_folder
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.tool_ref import ToolRef
from gptstudio.mcp_server.catalogue import Catalogue
from gptstudio.mcp_server.endpoint import (
    ANNOUNCEMENT,
    TOKEN_VARIABLE,
    Endpoint,
    EndpointError,
    new_token,
    read_address,
    read_proxy,
)
from gptstudio.mcp_server.instructions import instructions_for, loss_in
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.workspaces import Workspaces
from gptstudio.runtime.call import end_tasks
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.processes.spares import Spares
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.threads import DaemonThreads, watch_children_without_threads, without_collector

_INSTRUCTIONS_SECONDS = 2


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="a registry, a folder, a .gpt file or an OpenAPI document")
    add(
        "--only",
        metavar="ENTRY",
        action="append",
        default=[],
        help="serve just this entry of the index, or this file; repeatable",
    )
    add("--by-entry", action="store_true", help="name each tool ENTRY_Tool")
    add("--http", metavar="[HOST:]PORT", type=_read_by(read_address), help="serve over HTTP, on loopback unless told")
    add("--certificate", metavar="FILE", type=Path, help="serve HTTPS with this PEM certificate")
    add("--key", metavar="FILE", type=Path, help="its key, if that is in a file of its own")
    add("--proxy", metavar="URL", type=_read_by(read_proxy), help="the address of a proxy with TLS that is in front")
    add_run_options(parser)


def _read_by(read: Callable[[str], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return read(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return convert


def main(options: Namespace) -> int:
    template = request_for(ToolRef(""), options)._replace(client="The MCP client")
    if not is_folder(template.folder):
        return refuse(f"the working folder {template.folder} does not exist")
    paths = [collection_root(absolute(template.folder / path)) for path in options.paths]
    if not any(map(os.path.lexists, paths)):
        return refuse(f"{', '.join(options.paths)}: no such file or directory")
    files = (path / INDEX_NAME if is_folder(path) else path for path in paths)
    if problem := environment_problem(template.environment, files):
        return refuse(problem)
    scope = Scope(paths, options.only, options.by_entry, template.folder)
    if scope.only and not scope.chosen(entries := scope.entries()):
        return refuse(scope.faults(entries)[0])
    try:
        asyncio.run(_serve(scope, template, _endpoint_of(options, template.folder)))
    except EndpointError as error:
        return refuse(error)
    return 0


def _endpoint_of(options: Namespace, folder: Path) -> Endpoint | None:
    given = os.environ.pop(TOKEN_VARIABLE, "").strip()  # Taken out, so that no tool inherits it.
    if not options.http:
        if options.certificate or options.key or options.proxy:
            raise EndpointError("--certificate, --key and --proxy need --http")
        return None
    host, port = options.http
    certificate, key = (path and folder / path for path in (options.certificate, options.key))
    endpoint = Endpoint(host, port, given or new_token(), not given, certificate, key, options.proxy or "")
    endpoint.validate()
    return endpoint


async def _serve(scope: Scope, template: RunRequest, endpoint: Endpoint | None) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(DaemonThreads())
    watch_children_without_threads()
    engine = new_engine(Config(Settings(say)))
    history = History(engine.config.settings, say)
    signals: asyncio.Queue[int] = asyncio.Queue()
    on_signals(lambda number: loop.call_soon_threadsafe(signals.put_nowait, number))
    signalled = asyncio.create_task(signals.get())
    serving = asyncio.create_task(_answer(scope, template, endpoint, engine, history))
    with Spares.keeping():
        await asyncio.wait([signalled, serving], return_when=asyncio.FIRST_COMPLETED)
    if endpoint:
        await end_tasks([serving])  # Or else other clients' calls would begin as the engine closes.
    await engine.close()
    await history.flush()
    if signalled.done():
        # A normal exit would wait for the SDK's thread, which waits for standard input.
        signal.signal(signalled.result(), signal.SIG_DFL)
        signal.raise_signal(signalled.result())
    serving.result()


async def _answer(
    scope: Scope, template: RunRequest, endpoint: Endpoint | None, engine: Engine, history: History
) -> None:
    """The instructions are gathered while the SDK loads. A client is not kept waiting long for them."""
    copies = LocalCopies(engine.config.settings, template.repositories)
    gathering = asyncio.get_running_loop().run_in_executor(None, instructions_for, scope, copies)
    with without_collector():
        from gptstudio.mcp_server.server import ToolServer

        gc.freeze()

    try:
        # Over HTTP, no client is there yet.
        instructions = await asyncio.wait_for(gathering, None if endpoint else _INSTRUCTIONS_SECONDS)
    except TimeoutError:
        instructions = ""
        say("the files are slow to read, so the client gets no instructions until the next start")
    if loss := loss_in(instructions):
        say(loss)
    catalogue = Catalogue(scope, copies, engine.services.documents, say)
    if not endpoint:
        await ToolServer(catalogue, engine, history, template, instructions).serve_stdio()
        return
    from gptstudio.mcp_server.http import serve_http

    root = absolute(template.folder / (template.workspace or engine.scratch))
    workspaces = Workspaces(root, say, is_kept=bool(template.workspace))
    await serve_http(ToolServer(catalogue, engine, history, template, instructions, workspaces), endpoint, _announce)


def _announce(endpoint: Endpoint) -> None:
    say(f"{ANNOUNCEMENT} {endpoint.url}")
    if endpoint.is_token_new:
        say(f"clients must send the header Authorization: Bearer {endpoint.token}")
