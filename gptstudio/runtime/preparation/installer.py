"""What the preparations for each language have in common."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.preparation.set_up import set_up
from gptstudio.runtime.processes.interpreter import find_program
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.questions.user import Permission
from gptstudio.storage.locks import exclusive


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
        await set_up(self.context, title, folder, {**self.variables, **more}, *commands)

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
