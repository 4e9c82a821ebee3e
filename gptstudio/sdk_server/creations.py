"""What tools have made through their SDKs."""

from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from weakref import WeakKeyDictionary

from gptstudio.config.credential import Credential
from gptstudio.language.body import BodyKind
from gptstudio.library.tool_ref import ToolRef
from gptstudio.sdk_server.callers import Caller
from gptstudio.storage.workspaces import ID_PREFIX, remove_orphaned_revisions


@dataclass
class Created:
    """What one tool has made."""

    workspaces: set[str] = field(default_factory=set)
    credentials: dict[str, Credential | None] = field(default_factory=dict)
    """The credentials are kept by name. None stands for one that the tool has deleted."""


class Creations:
    def __init__(self) -> None:
        self._by_owner: WeakKeyDictionary[object, dict[ToolRef, Created]] = WeakKeyDictionary()
        self._folders: list[TemporaryDirectory[str]] = []

    def of(self, caller: Caller) -> Created:
        """A command finds what it made in its earlier calls of the same run. A daemon keeps its own while it lives."""
        owner = caller if caller.tool.tool.body.kind is BodyKind.DAEMON else caller.run
        return self._by_owner.setdefault(owner, {}).setdefault(caller.tool.ref, Created())

    def new_workspace(self, caller: Caller) -> str:
        """The id of an empty workspace, which lasts until the program ends."""
        self._folders.append(folder := temporary_workspace())
        self.of(caller).workspaces.add(id_ := ID_PREFIX + folder.name)
        return id_

    def remove(self) -> None:
        while self._folders:
            self._folders.pop().cleanup()
        remove_orphaned_revisions()


def temporary_workspace() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="gptstudio-workspace-", ignore_cleanup_errors=True)
