"""Runs that meet a need, and do not run the tool that has it."""

from functools import partial

from gptstudio.kinds.openapi.document import operation_of
from gptstudio.kinds.openapi.security import secrets_for
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import Remote
from gptstudio.needs.need import Need, Remedy
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.by_hand import ask_for_missing
from gptstudio.runtime.engine import Action, call_tool
from gptstudio.runtime.loading import load
from gptstudio.runtime.preparation import prepare
from gptstudio.runtime.preparation.fetching import fetch


def mending(need: Need) -> Action:
    """The action that meets a need whose remedy is to fetch, prepare or ask, in a run of the tool that was surveyed."""
    return partial(_mend, need)


async def _mend(need: Need, context: CallContext, _surveyed: LoadedTool) -> None:
    owner = await load(context, lambda resolver: resolver.find(need.tool, context.folder))
    if need.remedy is Remedy.PREPARE:
        await prepare(context, owner, context.variables.all())
    elif need.remedy is Remedy.ASK and (operation := operation_of(owner)):
        await secrets_for(context, owner.title, operation)
    elif need.remedy is Remedy.ASK:
        await (ask_for_missing if owner.credentials() else call_tool)(context, owner)
        return
    elif isinstance(remote := need.identity, Remote) and not remote.is_fetched:  # Loading has fetched most.
        await fetch(context, remote)
    context.output.note(f"Ready: {need.name}.")
