"""The sandbox in the window: a shield by Run, and the console's list of what a run has reached and been refused."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_views import CallView
from gptstudio.ui.sandbox.switch import Switch
from gptstudio.ui.shell.commands import Command, Menu

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_item import CallItem
    from gptstudio.ui.calls.call_views import CallPage


def contribute(app: App) -> None:
    def build_shield() -> QWidget:
        from gptstudio.ui.sandbox.shield import Shield

        return Shield(switch)

    def build_summary() -> QWidget:
        from gptstudio.ui.sandbox.shield import Summary

        return Summary(switch)

    def build_page() -> "CallPage":
        from gptstudio.ui.sandbox.page import SandboxPage

        return SandboxPage(switch, app.runs)

    def was_refused(item: "CallItem") -> object:
        return item.call.details.get("sandbox", {}).get("refused")

    def has_news(item: "CallItem") -> bool:
        return any(item.call.details.get("sandbox", {}).values())

    switch = Switch(app)
    app.beside_run.append(build_shield)
    app.above_form.append(build_summary)
    app.runs.add_sandbox(switch.move_inside)
    app.call_views.add(CallView("Sandbox", has_news, build_page, leads=was_refused))
    app.commands.add(
        Command(
            "Use the Sandbox", switch.toggle, (Menu.RUN, 405), when=lambda: switch.current, is_on=lambda: switch.is_on
        )
    )
