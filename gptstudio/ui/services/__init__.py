"""The daemons and MCP servers that runs have started, with their logs."""

from typing import TYPE_CHECKING

from gptstudio.kinds.mcp.servers import Servers
from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.services.pane import Service, ServicesPane


def contribute(app: App) -> None:
    tasks = Tasks(app)

    def build() -> "ServicesPane":
        from gptstudio.ui.services.pane import ServicesPane

        services = ServicesPane()
        services.changed.connect(lambda: pane.show_count(services.alive))
        services.restart_requested.connect(lambda service: tasks.start(_restart(app, service)))
        return services

    def watch() -> None:
        services = app.backend.engine.services
        services.daemons.watchers.append(lambda daemon: pane.content().hear(daemon))
        services.part(Servers).watchers.append(lambda server: pane.content().hear(server))

    pane = app.window.add_pane(Area.BOTTOM, "Services", build)
    app.started.connect(watch)
    app.commands.add(Command("Services", pane.focus, (Menu.VIEW, 320), keys=("Ctrl+4",)))


async def _restart(app: App, service: "Service") -> None:
    """A service restarts with the text and the saved variables of now, and otherwise as the run that started it."""
    from gptstudio.kinds.mcp.server import Server
    from gptstudio.runtime.engine import connect_server, restart_daemon

    if isinstance(service, Server):
        await service.stop()
        tool, action = service.recipe.block, connect_server
    else:
        tool, action = service.recipe.tool, restart_daemon
    request = service.recipe.request._replace(tool=tool.ref, input="", arguments={}, timeout=None, refresh=False)
    app.runs.start(request, action)
