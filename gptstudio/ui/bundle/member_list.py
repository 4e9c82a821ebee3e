"""The list of what the current bundle shares. Each row opens its tool. It takes no room for any other tool."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPushButton, QWidget

from gptstudio.language.body import BodyKind
from gptstudio.library.outline import kind_of
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.selection import CurrentTool, Selection
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon, kind_icon
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, discard, label, row, tooltip
from gptstudio.ui.widgets.notices import Picture

if TYPE_CHECKING:
    from gptstudio.guidance.graph import Member

_MOST_ROWS = 100
_MOST_OPERATIONS = 12  # The tree has them all, by tag, and rows are slow to make.
_AFTER_AN_EDIT_MS = 300


class _Shown(NamedTuple):
    title: str
    description: str
    picture: QIcon
    place: Place | None

    @classmethod
    def of(cls, member: "Member") -> "_Shown":
        if not (found := member.tool):
            return cls(member.title, "Missing, or not fetched yet", icon("warning"), None)
        place = Place(found.file.path, found.file.document.index_named(found.tool.name) or 0)
        return cls(member.title, " ".join(found.tool.description.split()), kind_icon(kind_of(found.tool)), place)


class MemberList(QWidget):
    def __init__(self, selection: Selection, registries: OpenRegistries, go: Callable[[Place], None]) -> None:
        super().__init__()
        self._selection = selection
        self._registries = registries
        self._go = go
        self._tasks = Tasks(self)
        self._place: Place | None = None
        self._shown: list[_Shown] = []
        self._rows: list[QWidget] = []
        self._heading = label(role="name")
        self._list = column(self._heading, spacing=2)
        self.setLayout(self._list)
        self.setAccessibleName("Tools of the bundle")
        self.hide()
        self._timer = timer(self, self._read)
        selection.tool_changed.connect(self._follow)
        registries.scanned.connect(lambda: self._follow())
        self._follow()

    @property
    def _bundle(self) -> CurrentTool | None:
        current = self._selection.tool
        return current if current and current.tool.body.kind is BodyKind.BUNDLE and not current.is_builtin else None

    def _follow(self) -> None:
        bundle = self._bundle
        before, self._place = self._place, Place(bundle.path, bundle.number) if bundle else None
        self._tasks.cancel("read")
        if before != self._place:
            self.hide()
        if bundle:
            self._timer.start(_AFTER_AN_EDIT_MS if before == self._place else 0)

    def _read(self) -> None:
        async def read(bundle: CurrentTool) -> None:
            from gptstudio.guidance.graph import members_of

            links = self._registries.links()
            tool = links.tools(bundle.path, bundle.document)[bundle.number]
            members = await asyncio.to_thread(members_of, links, tool)
            self._show(members, _MOST_ROWS if bundle.document.is_gpt else _MOST_OPERATIONS)

        if bundle := self._bundle:
            self._tasks.start(read(bundle), replacing="read")

    def _show(self, members: list["Member"], most: int) -> None:
        contexts = sum(member.is_context for member in members)
        tools = len(members) - contexts
        part = f"the first {most} of " if tools > most else ""
        self._heading.setText(f"Its tools ({part}{tools:,})" + f" and context ({contexts:,})" * bool(contexts))
        if (shown := list(map(_Shown.of, members[:most]))) != self._shown:
            for old in self._rows:
                discard(old)
            self._shown, self._rows = shown, list(map(self._row, shown))
            for each in self._rows:
                self._list.addWidget(each)
        self.setVisible(bool(members))

    def _row(self, member: _Shown) -> QPushButton:
        made = button("", partial(self._go, member.place) if member.place else lambda: None, role="quiet")
        title, about = (ElidedLabel(role, Qt.TextElideMode.ElideRight) for role in ("", "muted"))
        title.setText(member.title[:300])
        about.setText(member.description[:300])
        lines = column(title, *([about] if member.description else []), spacing=0)
        made.setLayout(layout := row(Picture(member.picture), lines, margins=(6, 4, 6, 4), spacing=8))
        made.setFixedHeight(layout.sizeHint().height())
        made.setAccessibleName(f"Open {member.title}")
        made.setToolTip(tooltip(member.description))
        made.setEnabled(bool(member.place))
        return made
