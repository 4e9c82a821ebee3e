"""The daemons and MCP servers that runs have started, and our own HTTP servers, with their logs."""

from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QGuiApplication

from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.mcp_server.child import HttpChild
    from gptstudio.runtime.supervisor import ManagedProcess
    from gptstudio.ui.services.pane import ServicesPane


def contribute(app: App) -> None:
    tasks = Tasks(app)

    def build() -> "ServicesPane":
        from gptstudio.ui.services.pane import ServicesPane

        services = ServicesPane()
        services.changed.connect(lambda: pane.show_count(services.alive))
        services.restart_requested.connect(lambda service: tasks.start(_restart(app, service)))
        services.serving_requested.connect(lambda: app.commands.trigger(Intent.SERVE_OVER_HTTP))
        services.configuration_requested.connect(copy_configuration)
        return services

    def copy_configuration(child: "HttpChild") -> None:
        QGuiApplication.clipboard().setText(child.configuration())
        app.window.say("Copied, with the token. Copy again for each client, so that it has a workspace of its own.")

    def watch() -> None:
        app.backend.engine.services.supervisor.watchers.append(lambda service: pane.content().hear(service))

    pane = app.window.add_pane(Area.BOTTOM, "Services", build)
    app.started.connect(watch)
    app.commands.add(Command("Services", pane.focus, (Menu.VIEW, 320), keys=("Ctrl+4",), intent=Intent.SERVICES))


async def _restart(app: App, service: "ManagedProcess[Any] | HttpChild") -> None:
    """A service restarts with the text and the saved variables of now, and otherwise as the run that started it."""
    from gptstudio.mcp_server.child import HttpChild
    from gptstudio.runtime.engine import connect_server, restart_daemon

    if isinstance(service, HttpChild):
        await service.restart()
        return
    await service.stop()
    tool = service.recipe.tool
    request = service.recipe.request._replace(tool=tool.ref, input="", arguments={}, timeout=None, refresh=False)
    app.runs.start(request, connect_server if tool.tool.body.is_block else restart_daemon)
