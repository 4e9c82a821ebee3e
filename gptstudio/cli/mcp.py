"""`gptstudio mcp [OPTIONS] PATH…`"""

import asyncio
import gc
import os
import signal
from argparse import ArgumentParser, Namespace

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
from gptstudio.mcp_server.instructions import instructions_for
from gptstudio.mcp_server.scope import Scope
from gptstudio.runtime.engine import Engine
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
    add_run_options(parser)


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
    asyncio.run(_serve(scope, template))
    return 0


async def _serve(scope: Scope, template: RunRequest) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(DaemonThreads())
    watch_children_without_threads()
    engine = new_engine(Config(Settings(say)))
    history = History(engine.config.settings, say)
    signals: asyncio.Queue[int] = asyncio.Queue()
    on_signals(lambda number: loop.call_soon_threadsafe(signals.put_nowait, number))
    signalled = asyncio.create_task(signals.get())
    serving = asyncio.create_task(_answer(scope, template, engine, history))
    await asyncio.wait([signalled, serving], return_when=asyncio.FIRST_COMPLETED)
    await engine.close()
    await history.flush()
    if signalled.done():
        # A normal exit would wait for the SDK's thread, which waits for standard input.
        signal.signal(signalled.result(), signal.SIG_DFL)
        signal.raise_signal(signalled.result())
    serving.result()


async def _answer(scope: Scope, template: RunRequest, engine: Engine, history: History) -> None:
    """The instructions are gathered while the SDK loads. A client is not kept waiting long for them."""
    copies = LocalCopies(engine.config.settings, template.repositories)
    gathering = asyncio.get_running_loop().run_in_executor(None, instructions_for, scope, copies)
    with without_collector():
        from gptstudio.mcp_server.server import ToolServer

        gc.freeze()

    try:
        instructions = await asyncio.wait_for(gathering, _INSTRUCTIONS_SECONDS)
    except TimeoutError:
        instructions = ""
        say("the files are slow to read, so the client gets no instructions until the next start")
    await ToolServer(Catalogue(scope, copies, engine.services.documents, say), engine, history, template).serve(
        instructions
    )
