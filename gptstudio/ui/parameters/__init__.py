"""The Properties pane, which writes the current tool's `Param:` lines, its `inputSchema` and its other metadata."""

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area


def contribute(app: App) -> None:
    def build() -> QWidget:
        from gptstudio.ui.parameters.pane import PropertiesPane

        properties = PropertiesPane(app.selection, app.documents)
        properties.parameters.line_requested.connect(app.navigation.go_to_line)
        return properties

    def can_edit() -> bool:
        buffer = app.documents.current
        return bool(app.selection.is_on_own_tool and buffer and buffer.holds_tools)

    pane = app.window.add_pane(Area.RIGHT, "Properties", build, is_offered=False)
    app.selection.tool_changed.connect(lambda: pane.offer(can_edit()))
    app.commands.add(Command("Properties", pane.focus, (Menu.VIEW, 232), when=can_edit))
