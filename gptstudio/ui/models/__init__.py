"""The settings of model services."""

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Intent, Menu


def contribute(app: App) -> None:
    def build_page() -> QWidget:
        from gptstudio.ui.models.settings_page import ModelsPage

        return ModelsPage(app)

    open_page = app.settings_pages.add("Models", "prompt", 10, build_page)
    app.commands.add(Command("Models…", open_page, (Menu.SETTINGS, 110), icon="prompt", intent=Intent.MODEL_SETTINGS))
