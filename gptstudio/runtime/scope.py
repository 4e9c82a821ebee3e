"""What all the calls of one run share."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gptstudio.library.files import registry_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import Remote
from gptstudio.runtime.calls import OpenCall
from gptstudio.runtime.environment import Environment
from gptstudio.runtime.events import Role
from gptstudio.runtime.model_services import ModelServices
from gptstudio.runtime.outcome import NotStartedError, check_exit
from gptstudio.runtime.process import Launch, run_process
from gptstudio.runtime.registry_settings import RegistrySettings
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.user import Permission, User


@dataclass
class Scope:
    request: RunRequest
    user: User
    registry: RegistrySettings | None
    """None for a built-in or a remote tool."""
    environment: Environment
    """Before any credential."""
    models: ModelServices
    file_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    approval_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    approved: set[str] = field(default_factory=set)
    """The built-ins that a model may call for the rest of this run."""
    fetched: set[Remote] = field(default_factory=set)
    built: set[Path] = field(default_factory=set)
    """The folders whose Go program this run has built."""
    _permitted: set[str] = field(default_factory=set)

    def registry_of(self, tool: LoadedTool) -> RegistrySettings:
        return RegistrySettings(registry_of(tool.file.path), *self.models)

    async def require(self, permission: Permission) -> None:
        """Ask, unless the user has agreed to this kind of action for the registry."""
        remembered = self.registry.permitted if self.registry else []
        if self.request.is_permitted or permission.action in {*remembered, *self._permitted}:
            return
        if not await self.user.permit(permission):
            raise NotStartedError(f"not permitted: {permission.question}")
        self._permitted.add(permission.action)
        if self.registry:
            self.registry.set_permitted([*self.registry.permitted, permission.action])


async def set_up(
    call: OpenCall, title: str, folder: Path, variables: Mapping[str, str], *commands: Sequence[str]
) -> None:
    """Run programs on a tool's behalf, as a call of their own that shows their progress."""
    with call.child(Role.SET_UP, title) as step:
        step.note(f"{title}…")
        for argv in commands:
            launch = Launch(argv, folder, variables)
            check_exit(await run_process(launch, lambda _, data: step.write(Stream.NOTE, data)))
