"""A registry's variables: the toolbar's picker of environments, and the page that edits those and the saved ones."""

from PySide6.QtWidgets import QToolBar, QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.environments.picker import EnvironmentPicker
from gptstudio.ui.shell.commands import Command, Intent, Menu


def contribute(app: App) -> None:
    def build_page() -> QWidget:
        from gptstudio.ui.environments.page import VariablesPage

        page = VariablesPage(app.backend.engine.services, app.files, app.environments)
        page.saved_variables.saved.connect(app.registries.variables_changed)
        page.file_requested.connect(lambda path: app.navigation.open([path]))
        app.settings_pages.opening.connect(lambda: page.show_registry(picker.root))
        return page

    edit = app.settings_pages.add("Variables", "environment", 25, build_page)
    picker = EnvironmentPicker(app, edit)
    app.started.connect(lambda: [toolbar.addWidget(picker) for toolbar in app.window.findChildren(QToolBar, "toolbar")])
    app.commands.add(
        Command(
            "Choose Environment…",
            picker.show_choices,
            (Menu.RUN, 412),
            keys=("Ctrl+Alt+E",),
            icon="environment",
            when=lambda: picker.root,
        ),
        Command("Variables and Environments…", edit, (Menu.SETTINGS, 125), intent=Intent.VARIABLES),
    )
