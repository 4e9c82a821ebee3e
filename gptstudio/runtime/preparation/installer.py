"""What all preparations have in common: asking first, and running programs as a call that shows their progress."""

import asyncio
import re
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import SET_UP, Role
from gptstudio.runtime.outcome import check_exit
from gptstudio.runtime.processes.interpreter import find_program
from gptstudio.runtime.processes.process import Launch, run_process, uninterrupted
from gptstudio.runtime.questions.user import Permission
from gptstudio.runtime.spool import Stream
from gptstudio.storage.locks import exclusive

_INDEX_VARIABLE = r"(?i)(PIP|UV)_\w*(INDEX|FIND_LINKS)\w*|NPM_CONFIG_\w*REGISTRY|GOPROXY|(HTTPS?|ALL)_PROXY"
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
TOKEN = "GITHUB_AUTH_TOKEN"
_KEY = "credential.https://github.com.helper"
# The helper reads the token from its environment, so it is in no command line and no file.
_HELPER = f"""!f() {{ test "$1" != get || printf 'username=x-access-token\\npassword=%s\\n' "${TOKEN}"; }}; f"""


class Packages(NamedTuple):
    """What has to be installed or built for a tool."""

    title: str
    """The title is empty where nothing but the interpreter has to be installed."""
    place: Path
    """Where they go. Tools that share their packages have the same place."""
    is_ready: bool
    programs: tuple[str, ...] = ()
    """The programs that preparing them would start."""
    gives_interpreter: bool = False


class Installation(NamedTuple):
    folder: Path
    key: str
    """A fingerprint of what the folder is to hold."""

    @property
    def stamp(self) -> Path:
        return self.folder / ".gptstudio-ready"

    @property
    def is_ready(self) -> bool:
        try:
            return self.stamp.read_bytes() == self.key.encode()
        except OSError:
            return False


class Installer:
    """An installer asks, and runs programs, to prepare one tool for a call."""

    def __init__(self, context: CallContext, tool: LoadedTool, variables: Mapping[str, str]) -> None:
        self.context = context
        self.tool = tool
        self.variables = variables

    def program(self, name: str) -> str:
        return find_program(name, self.variables, self.tool.folder)

    async def ask(self, what: str) -> None:
        detail = f"'{self.tool.title}' needs this before it can run. It may download packages and run their code."
        await self.context.run.permissions.require(Permission("Install", f"{what}?", detail))

    async def run(self, title: str, folder: Path, *commands: Sequence[str], more: Mapping[str, str] = {}) -> None:
        # Without the user's private index, a package of the same name would come from the public one.
        withheld = self.context.variables.for_tool(self.tool).withheld
        indexes = {name: value for name, value in withheld.items() if re.fullmatch(_INDEX_VARIABLE, name)}
        await set_up(self.context, title, folder, {**indexes, **self.variables, **more}, *commands)

    async def install_once(self, installation: Installation, what: str, install: Callable[[], Awaitable[None]]) -> None:
        """Fill the installation's folder, unless it is ready. If that fails, a folder that we made is removed."""
        if installation.is_ready:
            return
        folder, stamp = installation.folder, installation.stamp
        await self.ask(what)
        async with exclusive(folder):
            if installation.is_ready:
                return
            is_ours = not folder.exists()
            stamp.unlink(missing_ok=True)
            try:
                await install()
                folder.mkdir(exist_ok=True)
                stamp.write_text(installation.key)
            except BaseException:
                if is_ours:
                    await uninterrupted(remove_tree(folder))
                raise


async def remove_tree(folder: Path) -> None:
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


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
