"""Running programs on a tool's behalf, as a call of their own that shows their progress."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import SET_UP, Role
from gptstudio.runtime.outcome import check_exit
from gptstudio.runtime.preparation.github import TOKEN, with_github_access
from gptstudio.runtime.processes.process import Launch, run_process
from gptstudio.runtime.spool import Stream

_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


async def set_up(
    context: CallContext, title: str, folder: Path, variables: Mapping[str, str], *commands: Sequence[str]
) -> None:
    context.secrets.add([variables.get(TOKEN, "")])
    # Run from a git hook, we would inherit the way to the user's own repository.
    own = {name: value for name, value in variables.items() if name not in _GIT_PLACES}
    own = with_github_access(own) | {"GIT_TERMINAL_PROMPT": "0"}

    async def run_commands(step: CallContext) -> None:
        step.output.attach(SET_UP, {"folder": str(folder)})
        step.output.note(f"{title}…")
        for argv in commands:
            launch = Launch(argv, folder, own)
            check_exit(await run_process(launch, lambda _, data: step.output.write(Stream.NOTE, data)))

    (await context.call(title, role=Role.SET_UP, work=run_commands)).checked()
