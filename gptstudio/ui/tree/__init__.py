"""The tree of registries, folders, files and tools."""

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.tree.pane import TreePane


def contribute(app: App) -> None:
    pane = app.window.add_pane(
        Area.LEFT,
        "Tools",
        lambda: TreePane(app.registries, app.selection, app.navigation, app.tree_rows, app.logos, app.session),
    )
    tree = pane.content()
    tree.warned.connect(app.window.warn)
    tree.ready_only.toggled.connect(lambda: app.commands.refresh())
    app.commands.add(
        Command("Filter Tools", tree.focus_filter, (Menu.VIEW, 210), keys=("Ctrl+1",)),
        Command("Only Tools That Are Ready", tree.ready_only.click, (Menu.VIEW, 505), is_on=tree.ready_only.isChecked),
        Command("Refresh the Tree", app.registries.rescan, (Menu.VIEW, 510), keys=("F5",)),
    )
