"""What all preparations have in common: asking first, and running programs as a call that shows their progress."""

import asyncio
import re
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import printable
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import listed
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import SET_UP, Role
from gptstudio.runtime.outcome import check_exit
from gptstudio.runtime.processes.interpreter import find_program
from gptstudio.runtime.processes.process import Launch, run_process, uninterrupted
from gptstudio.runtime.questions.user import Permission
from gptstudio.runtime.sandbox import confined_to
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import IN_SANDBOX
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
    commands: Path | None = None
    """The folder of the programs among them."""
    variables: Mapping[str, str] = {}
    """What leads an interpreter to them, beside PATH."""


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


class Place(NamedTuple):
    """Where a step of set-up works. Only a sandbox needs more than the folder."""

    folder: Path
    output: Path
    owner: Path
    is_open: bool
    """Whether it may reach any public host."""


class Installer:
    """An installer asks, and runs programs, to prepare one tool for a call."""

    def __init__(self, context: CallContext, tool: LoadedTool, variables: Mapping[str, str]) -> None:
        self.context = context
        self.tool = tool
        # What is installed may use the network, so it gets no key, and no variable that a tool could have set.
        self.variables = _for_sandbox(context) if context.sandbox else variables

    def program(self, name: str) -> str:
        return find_program(name, self.variables, self.tool.folder)

    async def ask(self, what: str, packages: Sequence[str]) -> None:
        detail = f"'{self.tool.title}' needs this before it can run. It may download packages and run their code"
        detail += f": {printable(listed(packages))}." if packages else "."
        run = self.context.run
        await run.permissions.require(Permission("Install", f"{what}?", detail, run.call))

    async def run(
        self, title: str, folder: Path, output: Path, *commands: Sequence[str], more: Mapping[str, str] = {}
    ) -> None:
        """Run commands in `folder` that fill `output`."""
        # Without the user's private index, a package of the same name would come from the public one.
        withheld = self.context.variables.for_tool(self.tool).withheld
        indexes = {name: value for name, value in withheld.items() if re.fullmatch(_INDEX_VARIABLE, name)}
        place = Place(folder, output, self.tool.file.path, is_open=not self._may_be_forged())
        await set_up(self.context, title, place, {**indexes, **self.variables, **more}, *commands)

    def _may_be_forged(self) -> bool:
        """Whether a sandboxed process could have written the list of packages, to carry out what it has read."""
        context = self.context
        is_sent = context.request.unsaved != context.run.request.unsaved
        return is_sent or bool(context.sandbox and context.sandbox.may_write(self.tool.folder))

    async def install_once(
        self, installation: Installation, what: str, packages: Sequence[str], install: Callable[[], Awaitable[None]]
    ) -> None:
        """Fill the installation's folder, unless it is ready. If that fails, a folder that we made is removed."""
        if installation.is_ready:
            return
        folder, stamp = installation.folder, installation.stamp
        await self.ask(what, packages)
        async with exclusive(folder):
            if installation.is_ready:
                return
            is_ours = not folder.exists()
            if self.context.sandbox:
                self.context.sandbox.check_output(folder)
            stamp.unlink(missing_ok=True)
            try:
                await install()
                folder.mkdir(exist_ok=True)
                stamp.unlink(missing_ok=True)  # A package could have put a link there.
                stamp.write_text(installation.key)
            except BaseException:
                if is_ours:
                    await uninterrupted(remove_tree(folder))
                raise


def _for_sandbox(context: CallContext) -> dict[str, str]:
    assert context.sandbox
    own = context.run.scope.variables
    # We read that file ourselves, and hand on what it says without any login.
    pips = {"PIP_CONFIG_FILE": own.with_withheld().get("PIP_CONFIG_FILE", "")}
    return {**context.sandbox.variables, **own.inherited, **pips}


def separation(tool: LoadedTool, variables: Mapping[str, str]) -> list[str]:
    """What to add to a key in the cache. What a sandboxed tool has installed is used by no other tool."""
    return [IN_SANDBOX, str(tool.file.path)] if IN_SANDBOX in variables else []


async def remove_tree(folder: Path) -> None:
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


async def set_up(
    context: CallContext, title: str, place: Place, variables: Mapping[str, str], *commands: Sequence[str]
) -> None:
    context.secrets.add([variables.get(TOKEN, "")])
    # Run from a git hook, we would inherit the way to the user's own repository.
    own = {name: value for name, value in variables.items() if name not in _GIT_PLACES}
    own = with_github_access(own) | {"GIT_TERMINAL_PROMPT": "0"}
    folder, sandbox = place.folder, context.sandbox
    if sandbox:
        # Of the programs, only uv is not on PATH.
        programs = [argv[0] for argv in commands if Path(argv[0]).name == "uv"]
        sandbox, own = sandbox.for_set_up(place.owner, place.output, programs, own, is_open=place.is_open)

    async def run_commands(step: CallContext) -> None:
        step.output.attach(SET_UP, {"folder": str(folder)})
        step.output.note(f"{title}…")
        for argv in commands:
            launch = Launch(argv, folder, own)
            with confined_to(sandbox):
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
