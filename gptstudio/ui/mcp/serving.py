"""Starting the HTTP server from the window."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from gptstudio.config.settings import Setting
from gptstudio.library.files import is_folder
from gptstudio.mcp_server.child import HttpChild, Order
from gptstudio.mcp_server.endpoint import LAST_PORT, new_token
from gptstudio.ui.app.app import App
from gptstudio.ui.mcp.choice_dialog import choose_entries
from gptstudio.ui.shell.commands import Intent
from gptstudio.ui.widgets.basic import STRETCH, column, framed, label, row, titled

HTTP_PORT = Setting("httpPort", int, 8765)
_WHO = "Clients on this machine can call these tools as you, if they have the token."


@dataclass
class _Options:
    port: int
    allows_actions: bool = False
    replaces_token: bool = False


async def serve(app: App, title: str, path: Path) -> None:
    """The port and the token are remembered, so that a client's configuration goes on working."""
    vault, entry = app.backend.config.vault, f"tokens/{path}"
    token = await vault.get(entry)
    options = _Options(app.settings.get(HTTP_PORT, path), replaces_token=not token)
    if not (choice := await choose_entries(app, title, path, "Serve", _editor_of(options))):
        return
    app.settings.set(HTTP_PORT, options.port, path)
    if options.replaces_token and not await vault.put(entry, token := new_token()):
        app.window.warn("No keyring has taken the server's token, so it lasts only until GPT Studio ends.")
    folder = path if is_folder(path) else path.parent
    child = app.backend.engine.services.supervisor.own(HttpChild, path)
    await child.restart(Order(choice, options.port, token, folder, options.allows_actions))
    app.commands.trigger(Intent.SERVICES)


def _editor_of(options: _Options) -> QWidget:
    port = QSpinBox(minimum=1, maximum=LAST_PORT, value=options.port)
    port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    port.valueChanged.connect(partial(setattr, options, "port"))
    boxes = {"allows_actions": QCheckBox("Allow calls that need approval")}
    if not options.replaces_token:
        boxes["replaces_token"] = QCheckBox("Replace the token, which shuts out those who have it")
    for name, box in boxes.items():
        box.toggled.connect(partial(setattr, options, name))
    who = label(_WHO, "muted", wraps=True)
    return framed(column(*boxes.values(), row(titled("Port", port), STRETCH), who, spacing=12))
