"""Making and maintaining registries: new tools and providers, the index, and each registry's settings."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu

if TYPE_CHECKING:
    from gptstudio.ui.registries.creator import Creator
    from gptstudio.ui.registries.index_menu import IndexMenu


def contribute(app: App) -> None:
    def creator() -> "Creator":
        from gptstudio.ui.registries.creator import Creator

        return Creator(app.window, app.registries, app.selection, app.navigation, app.files)

    @cache
    def index_menu() -> "IndexMenu":
        from gptstudio.ui.registries.index_menu import IndexMenu

        return IndexMenu(app.registries, app.files)

    def build_page() -> QWidget:
        from gptstudio.ui.registries.settings_page import RegistryPage

        page = RegistryPage(app.backend.config)
        app.settings_pages.opening.connect(lambda: page.show_registries(app.selection.registries))
        return page

    open_page = app.settings_pages.add("Registries", "registry", 20, build_page)
    app.commands.add(
        Command(
            "New Tool from a Template…",
            lambda: creator().tool(),
            (Menu.FILE, 120),
            keys=("Ctrl+Shift+N",),
            icon="command",
        ),
        Command("New Registry…", lambda: creator().registry(), (Menu.FILE, 150), icon="registry"),
        Command("Workspace and Permissions…", open_page, (Menu.SETTINGS, 120), icon="registry"),
    )
    app.tree_rows.add_to_menu(310, lambda menu, row: index_menu().extend(menu, row))
