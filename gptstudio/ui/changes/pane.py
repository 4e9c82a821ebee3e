"""The Changes pane: what `gptstudio diff --base` lists, with the callers and tests that each change touches."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QTreeWidgetItem, QWidget

from gptstudio.library.files import is_file
from gptstudio.library.outline import kind_of
from gptstudio.review.git import GitError, Repository
from gptstudio.review.impact import Impact, impacts_since
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.changes.tracker import Tracker
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon, kind_icon
from gptstudio.ui.widgets.basic import STRETCH, column, counted, label, row, sentence, tooltip
from gptstudio.ui.widgets.notices import Hint
from gptstudio.ui.widgets.tree import AT_END, Tree

_LAST_COMMIT = "Last commit"
_SHOWN = 500
_PLACE = Qt.ItemDataRole.UserRole


class ChangesPane(QWidget):
    def __init__(
        self, tracker: Tracker, registries: OpenRegistries, selection: Selection, go: Callable[[Place], None]
    ) -> None:
        super().__init__()
        self._tracker = tracker
        self._registries = registries
        self._selection = selection
        self._go = go
        self._tasks = Tasks(self)
        self._root: Path | None = None
        self._places: list[Place] = []
        self._base = QComboBox()
        self._base.setAccessibleName("Against")
        self._base.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._base.setMaximumWidth(320)
        self._base.addItem(_LAST_COMMIT, "HEAD")
        self._summary = label(role="muted")
        self._list = Tree("Changes", 3)
        self._list.stretch(0)
        self._list.itemClicked.connect(self._choose)
        self._list.itemActivated.connect(self._choose)
        self._hint = Hint("compare", "Comparing…")
        self._pages = QStackedWidget()
        self._pages.addWidget(self._hint)
        self._pages.addWidget(self._list)
        self.setLayout(
            column(row(label("Against"), self._base, self._summary, STRETCH, margins=(10, 6, 10, 0)), self._pages)
        )
        self.setFocusProxy(self._base)
        self._settling = timer(self, lambda: self._tasks.start(self._read(), replacing="read"), 100)
        for signal in (self._base.activated, tracker.changed, registries.scanned):
            signal.connect(self._refresh)
        selection.changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self._settling.start()

    def _wanted_root(self) -> Path | None:
        root, commits = self._selection.root, self._tracker.commits
        return next((each for each in (root, self._root, *commits) if each in commits), None)

    def _follow_selection(self) -> None:
        if self._wanted_root() != self._root:
            self._refresh()

    async def _read(self) -> None:
        self._root = root = self._wanted_root()
        if not root:
            return
        try:
            self._show_branches(await asyncio.to_thread(Repository.around(Path(os.path.realpath(root))).branches))
            impacts = await asyncio.to_thread(
                impacts_since, root, self._base.currentData(), self._registries.local_copies()
            )
        except (GitError, OSError) as error:
            self._show(root, [], sentence(str(error)))
        else:
            self._show(root, impacts, "No saved change affects what callers and models see.")

    def _show_branches(self, branches: list[str]) -> None:
        if branches != [self._base.itemData(index) for index in range(1, self._base.count())]:
            chosen = self._base.currentData()
            self._base.clear()
            for title, revision in ((_LAST_COMMIT, "HEAD"), *zip(branches, branches, strict=True)):
                self._base.addItem(title, revision)
            self._base.setCurrentIndex(max(self._base.findData(chosen), 0))

    def _show(self, root: Path, impacts: list[Impact], otherwise: str) -> None:
        breaking = sum(each.change.is_breaking for each in impacts)
        counts = f"{breaking:,} breaking and {len(impacts) - breaking:,} safe"
        more = f", of which the first {_SHOWN} are shown" * (len(impacts) > _SHOWN)
        self._summary.setText(f"{root.name}: {counts}{more}" if impacts else root.name)
        self._hint.label.setText(otherwise)
        self._pages.setCurrentWidget(self._list if impacts else self._hint)
        items = (self._list.topLevelItem(index) for index in range(self._list.topLevelItemCount()))
        opened = {item.text(0) for item in items if item and item.isExpanded()}
        scrolled = self._list.verticalScrollBar().value()
        self._list.clear()
        self._places = []
        for impact in sorted(impacts, key=lambda each: not each.change.is_breaking)[:_SHOWN]:
            item = self._add(root, impact)
            item.setExpanded(item.text(0) in opened)
        self._list.verticalScrollBar().setValue(scrolled)

    def _add(self, root: Path, impact: Impact) -> QTreeWidgetItem:
        def add(parent: Tree | QTreeWidgetItem, picture: QIcon, text: str, aside: str, place: Place) -> QTreeWidgetItem:
            where = Path(os.path.relpath(place.path, root.parent if is_file(root) else root)).as_posix()
            item = QTreeWidgetItem(parent, [text, aside, where])
            item.setIcon(0, picture)
            item.setToolTip(0, tooltip(text))
            item.setTextAlignment(2, AT_END)
            item.setData(0, _PLACE, len(self._places))
            self._places.append(place)
            return item

        change, callers, tests = impact
        picture = icon("failure", "error") if change.is_breaking else icon("edit", "muted")
        touched = [counted(len(each), noun) for each, noun in ((callers, "caller"), (tests, "test")) if each]
        text = f"{change.tool}: {change.text}" if change.tool else f"The file {change.text}"
        top = add(
            self._list,
            picture,
            text,
            ", ".join(["breaking"] * change.is_breaking + touched),
            Place(change.file, line=change.line),
        )
        for caller in callers:
            add(top, kind_icon(kind_of(caller.tool)), caller.title, "caller", Place(caller.file.path, line=caller.line))
        for test in tests:
            add(top, icon("test", "muted"), test.title, "test", Place(test.file, line=test.line))
        return top

    def _choose(self, item: QTreeWidgetItem) -> None:
        if is_file((place := self._places[item.data(0, _PLACE)]).path):
            self._go(place)
