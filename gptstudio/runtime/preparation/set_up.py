"""Running programs on a tool's behalf, as a call of their own that shows their progress."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import SET_UP, Role
from gptstudio.runtime.outcome import check_exit
from gptstudio.runtime.processes.process import Launch, run_process
from gptstudio.runtime.spool import Stream

_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
TOKEN = "GITHUB_AUTH_TOKEN"
_KEY = "credential.https://github.com.helper"
# The helper reads the token from its environment, so it is in no command line and no file.
_HELPER = f"""!f() {{ test "$1" != get || printf 'username=x-access-token\\npassword=%s\\n' "${TOKEN}"; }}; f"""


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


def with_github_access(variables: Mapping[str, str]) -> dict[str, str]:
    """Those variables, and the ones that make git offer the token when github.com asks, also under uv, npm or go."""
    if not variables.get(TOKEN):
        return dict(variables)
    given = variables.get("GIT_CONFIG_COUNT", "")
    count, result = int(given) if given.isdecimal() else 0, dict(variables)
    # The empty helper sets the user's own aside, which would store the token.
    for helper in ("", _HELPER):
        result |= {f"GIT_CONFIG_KEY_{count}": _KEY, f"GIT_CONFIG_VALUE_{count}": helper}
        count += 1
    return result | {"GIT_CONFIG_COUNT": str(count)}
