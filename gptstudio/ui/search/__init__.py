"""Finding and replacing in all files."""

from functools import partial
from typing import TYPE_CHECKING

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.search.pane import SearchPane


def contribute(app: App) -> None:
    def build() -> "SearchPane":
        from gptstudio.ui.search.pane import SearchPane

        return SearchPane(app.registries, app.documents, app.files, app.navigation)

    def begin(*, replacing: bool) -> None:
        buffer = app.documents.current
        pane.reveal()
        pane.content().begin(buffer.cursor.selectedText() if buffer else "", replacing=replacing)

    pane = app.window.add_pane(Area.BOTTOM, "Search", build, is_offered=False)
    find, replace = partial(begin, replacing=False), partial(begin, replacing=True)
    app.commands.add(
        Command("Find in Files…", find, (Menu.EDIT, 330), keys=("Ctrl+Shift+F",)),
        Command("Replace in Files…", replace, (Menu.EDIT, 340), keys=("Ctrl+Shift+H",)),
    )
