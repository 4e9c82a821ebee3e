"""Web APIs in the window: opening one by its address, and the HTTP view of a call to one of its operations."""

from typing import TYPE_CHECKING

from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_views import CallView
from gptstudio.ui.shell.commands import Command, Menu

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_views import CallPage


def contribute(app: App) -> None:
    def build() -> "CallPage":
        from gptstudio.ui.openapi.http_page import HttpPage

        return HttpPage()

    async def open_address() -> None:
        from gptstudio.ui.openapi.address import open_api

        await open_api(app)

    app.call_views.add(CallView("HTTP", lambda item: "http" in item.call.details, build))
    app.commands.add(Command("Open API Address…", open_address, (Menu.FILE, 225)))
