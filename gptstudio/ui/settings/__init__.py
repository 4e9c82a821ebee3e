"""The Settings command, and the settings that belong to no other feature."""

from PySide6.QtWidgets import QLayout, QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu


def contribute(app: App) -> None:
    def build_looks() -> QLayout:
        from gptstudio.ui.settings.general import looks_row

        return looks_row(app.settings)

    def build_program() -> QWidget:
        from gptstudio.ui.settings.general import program_field

        return program_field(app.backend.config)

    app.commands.add(
        Command("Settings…", app.settings_pages.open_general, (Menu.FILE, 505), keys=("Ctrl+,",), icon="settings")
    )
    app.settings_pages.add_to_general(10, build_looks)
    app.settings_pages.add_to_general(30, build_program)
