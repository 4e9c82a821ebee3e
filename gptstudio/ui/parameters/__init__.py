"""The Parameters pane, which writes the current tool's `Param:` lines and its `inputSchema`."""

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area


def contribute(app: App) -> None:
    def build() -> QWidget:
        from gptstudio.ui.parameters.pane import ParametersPane

        parameters = ParametersPane(app.selection, app.documents)
        parameters.line_requested.connect(app.navigation.go_to_line)
        return parameters

    def has_parameters_to_edit() -> bool:
        current, buffer = app.selection.tool, app.documents.current
        is_written = current and not (current.is_builtin or current.is_provider or current.tool.schema)
        return bool(is_written and buffer and buffer.holds_tools)

    pane = app.window.add_pane(Area.RIGHT, "Parameters", build, is_offered=False)
    app.selection.tool_changed.connect(lambda: pane.offer(has_parameters_to_edit()))
    app.commands.add(Command("Parameters", pane.focus, (Menu.VIEW, 232), when=has_parameters_to_edit))
