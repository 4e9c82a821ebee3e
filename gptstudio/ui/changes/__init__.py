"""What differs from a commit: marks in the tree and the gutter, and the Changes pane."""

from functools import cache
from typing import TYPE_CHECKING

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.changes.pane import ChangesPane
    from gptstudio.ui.changes.tracker import Tracker


def contribute(app: App) -> None:
    trackers: list[Tracker] = []

    @cache
    def tracker() -> "Tracker":
        from gptstudio.ui.changes.tracker import Tracker

        trackers.append(made := Tracker(app.registries, app.documents, app.tree_rows, app.gutter_marks))
        made.changed.connect(offer)
        return made

    def follow_scans() -> None:
        from gptstudio.library.examples import is_example
        from gptstudio.library.local_copies import checkout_of

        if trackers or any(not is_example(root) and checkout_of(root) for root in app.registries.collections):
            tracker().refresh_soon()

    def is_in_git() -> bool:
        return any(each.commits for each in trackers)

    def offer() -> None:
        pane.offer(is_in_git())
        app.commands.refresh()

    def build() -> "ChangesPane":
        from gptstudio.ui.changes.pane import ChangesPane

        return ChangesPane(tracker(), app.registries, app.selection, app.navigation.go)

    pane = app.window.add_pane(Area.BOTTOM, "Changes", build, is_offered=False)
    app.commands.add(Command("Changes", pane.focus, (Menu.VIEW, 360), when=is_in_git, hides=True))
    app.registries.scanned.connect(follow_scans)
