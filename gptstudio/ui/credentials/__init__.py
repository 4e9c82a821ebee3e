"""The credentials that are stored."""

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu


def contribute(app: App) -> None:
    def build_page() -> QWidget:
        from gptstudio.ui.credentials.settings_page import CredentialsPage

        return CredentialsPage(app.backend.engine.services.credentials, app.backend.config.vault)

    open_page = app.settings_pages.add("Credentials", "credential", 30, build_page)
    app.commands.add(Command("Credentials…", open_page, (Menu.SETTINGS, 130), icon="credential"))
