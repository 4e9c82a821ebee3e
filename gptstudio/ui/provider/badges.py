"""Following the providers in the tree: their states, for their badges, and their names."""

import asyncio

from PySide6.QtCore import QObject

from gptstudio.config.config import Config
from gptstudio.language.provider_meta import NO_META
from gptstudio.providers.status import providers_in, read_status
from gptstudio.providers.trials import State
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import Badge, TreeRows
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place

TINTS = {
    State.NOT_CONFIGURED: "muted",
    State.CONFIGURED: "blue",
    State.STARTS: "teal",
    State.VALID: "green",
    State.FAILED: "error",
}


class ProviderBadges(QObject):
    def __init__(self, config: Config, registries: OpenRegistries, rows: TreeRows) -> None:
        super().__init__(registries)
        self._config = config
        self._registries = registries
        self._rows = rows
        self._tasks = Tasks(self)
        registries.changed.connect(self.refresh)
        registries.variables_changed.connect(self.refresh)
        registries.scanned.connect(self._follow_names)
        self._follow_names()

    def refresh(self) -> None:
        self._tasks.start(self._read(), replacing="read")

    def _follow_names(self) -> None:
        files = (pair for each in filter(None, self._registries.collections.values()) for pair in each.files.items())
        self._config.providers.follow_names({each.path: each.neighbours for each, *_ in providers_in(dict(files))})

    async def _read(self) -> None:
        badges: dict[Place, Badge] = {}
        for provider, index, tool in providers_in(self._registries.outlines()):
            await asyncio.sleep(0)  # Reading may not wait for anything, and there may be hundreds.
            state = (await read_status(self._config, provider, tool.meta or NO_META)).state
            badges[Place(provider.path, index)] = badge = Badge(state.value, TINTS[state])
            badges.setdefault(Place(provider.path), badge)
        self._rows.show_badges(badges)
