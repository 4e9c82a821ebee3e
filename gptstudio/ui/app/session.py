"""The session is what was open and how it was laid out. It shares the settings' file, but the user never sets it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from gptstudio.config.settings import Setting, Settings
from gptstudio.library.examples import EXAMPLES, is_example
from gptstudio.library.files import is_file
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.background import timer
from gptstudio.ui.shell.window import Layout, MainWindow

# The examples are stored by name, since their folder moves with each installation.
_EXAMPLES_NAME = Path("examples")
_RECENT_KEPT = 12


@dataclass(frozen=True)
class SessionState:
    roots: list[Path] = field(default_factory=lambda: [_EXAMPLES_NAME])
    recent: list[Path] = field(default_factory=list)
    tabs: dict[str, int] = field(default_factory=dict)
    """The cursor's line in each open file."""
    current: Path | None = None
    layout: Layout | None = None
    folded: list[Path] = field(default_factory=list)
    """The roots whose rows are closed."""
    beside: Path | None = None
    """The file in the editor's second view."""


_SESSION = Setting("session", SessionState, SessionState())


class Session(QObject):
    def __init__(self, store: Settings, window: MainWindow, documents: OpenDocuments) -> None:
        super().__init__(window)
        self._store = store
        self._window = window
        self._documents = documents
        self._timer = timer(self, self.keep, 1000)
        for signal in (documents.current_changed, documents.closed):
            signal.connect(lambda: self._timer.start())

    @property
    def roots(self) -> list[Path]:
        """The registries, folders and files that the tree holds."""
        return _read(self._store.get(_SESSION).roots)

    def keep_roots(self, roots: list[Path]) -> None:
        self._update(roots=_written(roots))

    @property
    def folded(self) -> list[Path]:
        return _read(self._store.get(_SESSION).folded)

    def keep_folded(self, roots: list[Path]) -> None:
        self._update(folded=_written(roots))

    @property
    def current(self) -> Path | None:
        return self._store.get(_SESSION).current

    @property
    def beside(self) -> Path | None:
        return self._store.get(_SESSION).beside

    def keep_beside(self, file: Path | None) -> None:
        self._update(beside=file)

    @property
    def recent(self) -> list[Path]:
        return self._store.get(_SESSION).recent

    def note_recent(self, path: Path) -> None:
        if path.is_absolute() and not is_example(path):
            self._update(recent=list(dict.fromkeys([path, *self.recent]))[:_RECENT_KEPT])

    def clear_recent(self) -> None:
        self._update(recent=[])

    def restore(self) -> None:
        """Bring back the layout and the tabs of the last launch."""
        state = self._store.get(_SESSION)
        if state.layout:
            self._window.restore_layout(state.layout)
        for name, line in state.tabs.items():
            if is_file(Path(name)):
                self._documents.open(Path(name)).go_to(max(line, 1))
        if state.current and (buffer := self._documents.find(state.current)):
            self._documents.make_current(buffer)

    def keep(self) -> None:
        """Store the layout and the tabs as they are now."""
        tabs, current = {str(buffer.path): buffer.line for buffer in self._documents.files}, self._documents.current
        self._update(tabs=tabs, current=current and current.path, layout=self._window.saved_layout())

    def _update(self, **changes: Any) -> None:
        before = self._store.get(_SESSION)
        if repr(after := replace(before, **changes)) != repr(before):  # The order of tabs counts.
            self._store.set(_SESSION, after)


def _read(roots: list[Path]) -> list[Path]:
    return [EXAMPLES if path == _EXAMPLES_NAME else path for path in roots]


def _written(roots: list[Path]) -> list[Path]:
    return [_EXAMPLES_NAME if path == EXAMPLES else path for path in roots]
