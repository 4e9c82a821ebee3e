"""What outlasts a run."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from gptstudio.config.config import Config
from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.sources import Sources
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.supervisor import Supervisor

if TYPE_CHECKING:
    from gptstudio.formats.edits import TextEdit
    from gptstudio.runtime.models import Quirks
    from gptstudio.runtime.sandbox.enclosure import Group


class Services:
    """What all the runs of one engine share."""

    def __init__(self, config: Config, sources: Sources) -> None:
        self.config = config
        self.sources = sources
        self.documents = DocumentCache()
        self.credentials = CredentialStore(config.vault)
        self.supervisor = Supervisor()
        self.sandboxes: dict[tuple[Path, Hashable], Group] = {}
        """By their workspace, and all else that runs must agree on to be in one."""
        self.quirks: dict[tuple[str, str], Quirks] = {}
        """What each model has refused so far, by its address and its name."""
        self.amend_file: Callable[[Path, Callable[[str], list[TextEdit]]], None] | None = None
        """Edits a file of the user's, which may be open. Only the window does that."""

    async def close(self) -> None:
        await self.supervisor.close()
        await self.config.vault.flush()
