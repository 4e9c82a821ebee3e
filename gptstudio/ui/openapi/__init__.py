"""Web APIs in the window: opening one by its address, choosing its server, and the HTTP view of a call."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from gptstudio.language.body import BodyKind
from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_views import CallView
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.widgets.basic import column, framed

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_views import CallPage


def contribute(app: App) -> None:
    def build() -> "CallPage":
        from gptstudio.ui.openapi.http_page import HttpPage

        return HttpPage()

    async def open_address() -> None:
        from gptstudio.ui.openapi.address import open_api

        await open_api(app)

    def build_server_field() -> QWidget:
        """The field, and all that reads a document, loads with the first operation that is shown."""

        def follow() -> None:
            current = app.selection.tool
            is_operation = bool(current and current.tool.body.kind is BodyKind.OPENAPI)
            if is_operation and not holder.count():
                from gptstudio.ui.openapi.server_field import ServerField

                holder.addWidget(field := ServerField(app))
                field.follow()
            frame.setVisible(is_operation)

        frame = framed(holder := column())
        frame.hide()
        app.runs.form_changed.connect(follow)
        return frame

    def carry_servers(source: Path, target: Path) -> None:
        from gptstudio.kinds.openapi.servers import move_remembered

        move_remembered(app.backend.config, source, target)

    app.files.moved.connect(carry_servers)
    app.above_form.insert(0, build_server_field)
    app.call_views.add(CallView("HTTP", lambda item: "http" in item.call.details, build))
    app.commands.add(Command("Open API Address…", open_address, (Menu.FILE, 225)))
