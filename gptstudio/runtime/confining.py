"""Putting a run into its sandbox. This is loaded only for a run that has one."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from gptstudio.config.sandbox import HOST, Policy
from gptstudio.library.files import is_gone
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.sandbox import confined_to
from gptstudio.runtime.sandbox.bubblewrap import UnavailableError, find_bubblewrap
from gptstudio.runtime.sandbox.record import HINT, Record, complaints, symptoms
from gptstudio.runtime.sandbox.variables import about_hidden, confined


def _bubblewrap_for(policy: Policy) -> str:
    """A run that cannot have its sandbox ends here, before it has done anything."""
    for kind, target in sorted(policy.allowances):
        if kind != HOST and is_gone(Path(target)):
            raise NotStartedError(f"{target} does not exist: create it, or take back the allowance to {kind} it")
    try:
        return find_bubblewrap()
    except UnavailableError as error:
        raise NotStartedError(f"nothing was run, since there can be no sandbox: {error}") from None


@asynccontextmanager
async def confinement(context: CallContext, policy: Policy) -> AsyncIterator[None]:
    """Confine the run's first call, and so all the others."""
    finding = asyncio.get_running_loop().run_in_executor(None, _bubblewrap_for, policy)
    if sys.platform != "linux":  # The imports below would fail. On Linux they overlap with the trial of bubblewrap.
        await finding
    from gptstudio.runtime.sandbox.enclosure import Group
    from gptstudio.runtime.sandbox.sandbox import Sandbox
    from gptstudio.runtime.sandbox.view import View, is_too_wide

    variables = context.variables.all()
    system, program = View.of_system(variables.get("PATH", os.defpath)), await finding
    run, request, workspace = context.run, context.request, context.variables.workspace
    # Each test has a workspace, and so daemons, of its own.
    groups = run.services.sandboxes
    for ended in [groups.pop(key) for key, each in list(groups.items()) if not each.records and is_gone(key[0])]:
        await uninterrupted(run.services.supervisor.retire(ended))
    tools: list[Path] = list(request.repositories.values())
    if run.file and run.registry:
        # A file that is a link may have come with its folder, and lead to one of the user's.
        own = [run.registry.root, run.file.parent, *([] if run.file.is_symlink() else [run.file])]
        tools += [*[each for each in own if not is_too_wide(each)][:1], *run.registry.repositories.values()]
    group = groups.setdefault((workspace, (policy, request.folder, *tools)), Group())
    context.sandbox = sandbox = Sandbox(program, policy, system, variables, group, record := Record(run.output))
    sandbox.show_workspace(workspace)
    sandbox.view.show(*([] if is_too_wide(request.folder) else [request.folder]))
    sandbox.show_tools(*tools)
    context.variables = run.scope.variables = confined(context.variables)
    group.records.append(record)
    has_failed, cause = True, ""
    try:
        with confined_to(sandbox):
            yield
        has_failed = False
    except CallError as error:
        cause = error.outcome.message
        raise
    finally:
        said = "\n".join([*complaints(run.calls, has_failed=has_failed), cause])
        for line in (lines := symptoms(said)):
            sandbox.explain(line)
        group.records.remove(record)
        if has_failed and (hint := about_hidden(said, context.variables) or HINT * bool(lines and not record.refused)):
            run.output.note(hint)
        if run.registry and (has_failed or record.refused):
            from gptstudio.library.allowances import wanted_by

            for each in sorted(wanted_by(run.registry.root) - policy.allowances):
                run.output.note(f"Its registry asks to {each}, which --allow-{each.kind} grants.")
