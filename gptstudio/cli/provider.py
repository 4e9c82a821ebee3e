"""`gptstudio provider show|validate|models PATH`"""

import asyncio
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from gptstudio.cli.messages import refuse, say
from gptstudio.cli.terminal import run_to_the_end
from gptstudio.config.config import Config
from gptstudio.config.providers import ProviderId
from gptstudio.config.settings import Settings
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import FileError, Problem
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.language.provider_meta import is_provider, meta_fault, read_meta
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError, pick
from gptstudio.library.tool_ref import ToolRef
from gptstudio.providers.status import read_status, record_trial
from gptstudio.providers.trials import list_models, validate
from gptstudio.runtime.engine import Action
from gptstudio.runtime.outcome import Outcome
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.request import Grant, RunRequest
from gptstudio.runtime.spool import Stream


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["show", "validate", "models"])
    parser.add_argument("path", metavar="PATH", help="the provider's file or folder")
    parser.add_argument("--sub-tool", metavar="NAME", help="the provider, if the file has several")
    parser.add_argument(
        "--yes", "--allow-install", action="store_true", help="fetch references and install dependencies without asking"
    )


def main(options: Namespace) -> int:
    try:
        provider = _find(options.path, options.sub_tool)
        if options.action == "show":
            return asyncio.run(_show(provider))
    except (FileError, NotFetchedError, UnresolvedError) as error:
        return refuse(error)
    request = RunRequest(ToolRef.of(options.path, provider.tool), Path.cwd(), grants=Grant.of(install=options.yes))
    collector = Collector()
    action = validate if options.action == "validate" else list_models
    # A validate tool's standard error is shown beneath the verdict, so it is not streamed as well.
    outcome = run_to_the_end(request, (Stream.NOTE,), collector.add, action)
    asyncio.run(_record(provider, action, outcome, collector.text))
    if not outcome.is_success:
        say(f"{provider.title}: failed: {outcome.message or outcome}")
        return 130 if outcome.exit_code == 130 else 1
    if action is validate:
        say(f"{provider.title}: {collector.text}")
    else:
        print(collector.text, end="")
    return 0


def _find(path: str, name: str | None) -> LoadedTool:
    tools = Resolver(SOURCES).open(path, Path.cwd())
    if name:
        return pick(tools, name)[0]
    daemons = (item for item in tools if item.tool.body.kind is BodyKind.DAEMON)
    if found := next((item for item in tools if is_provider(item.tool)), None) or next(daemons, None):
        return found
    raise FileError(Problem(tools[0].file.path, "there is no provider in this file"))


async def _record(provider: LoadedTool, action: Action, outcome: Outcome, result: str) -> None:
    """Keep the verdict on settings that the window has stored, so that it shows the same verdict."""
    document, config = provider.file.document, Config(Settings(say))
    identity = ProviderId.of(provider.file.path, document, provider.tool)
    with suppress(JsonError):
        status = await read_status(config, identity, read_meta(document, provider.tool))
        if status.configuration.stored:
            await record_trial(config, identity, status, action, outcome, result)


async def _show(provider: LoadedTool) -> int:
    document = provider.file.document
    try:
        meta = read_meta(document, provider.tool)
    except JsonError as error:
        raise FileError(provider.problem(meta_fault(error), error.offset)) from None
    identity = ProviderId.of(provider.file.path, document, provider.tool)
    status = await read_status(Config(Settings(say)), identity, meta)
    stored, values = status.configuration.stored, status.configuration.values
    print(f"{provider.title}: {status.state.value}")
    width = max((len(variable.name) for variable in meta.variables), default=0)
    for variable in meta.variables:
        need = "required" if variable in meta.required else "optional"
        place = "keyring" if stored.get(variable.name) else "environment"
        state = f"set ({place})" if variable.name in values else "not set"
        print(f"  {variable.name:<{width}}  {need}  {state:<17}  {variable.friendly_name}".rstrip())
    return 0
