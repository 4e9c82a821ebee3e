"""Pasting another client's `mcpServers` JSON into a .gpt file."""

from collections.abc import Collection

from PySide6.QtGui import QTextCursor

from gptstudio.config.registries import Variable
from gptstudio.formats.spans import Span
from gptstudio.guidance.pasted_servers import Paste, pasted_servers
from gptstudio.library.files import registry_of
from gptstudio.storage.vault import NOT_KEPT
from gptstudio.ui.app.app import App
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.possible_secrets import chosen_secrets
from gptstudio.ui.widgets.basic import counted


def paste_servers(app: App, tasks: Tasks, buffer: Buffer, text: str) -> bool:
    """False if the text is to be pasted as it is."""
    if not (buffer.holds_tools and (paste := _read(app, buffer, text))):
        return False
    if paste.in_doubt:
        tasks.start(add_servers(app, buffer, text))
    elif secrets := _apply(app, buffer, paste):
        tasks.start(_keep(app, buffer, secrets))
    return True


async def add_servers(app: App, buffer: Buffer, text: str) -> bool:
    """Ask about the values that may be secrets, and add the blocks. Once this is True, their variables are set."""
    if not (paste := _read(app, buffer, text)):
        return False
    if paste.in_doubt:
        before = buffer.document.text
        chosen = await chosen_secrets(app.window, paste.in_doubt, buffer.path.name)
        buffer.parse_now()
        if buffer.document.text != before:
            buffer.say("Nothing was pasted, since the file has changed meanwhile. Paste again.")
        if chosen is None or buffer.document.text != before:
            return False
        paste = _read(app, buffer, text, paste.in_doubt.keys() - chosen) or paste
    if secrets := _apply(app, buffer, paste):
        await _keep(app, buffer, secrets)
    return True


def _read(app: App, buffer: Buffer, text: str, plain: Collection[str] = ()) -> Paste | None:
    buffer.parse_now()
    anchor = QTextCursor(buffer.qt_document)
    anchor.setPosition(buffer.cursor.anchor())
    selected = Span(*sorted(map(buffer.offset_of, (anchor, buffer.cursor))))
    taken = app.backend.config.registry(registry_of(buffer.path)).variable_names
    return pasted_servers(text, buffer.document, selected, taken, plain)


def _apply(app: App, buffer: Buffer, paste: Paste) -> dict[str, str]:
    """Gives the secrets that are still to be stored."""
    buffer.apply(paste.edits)
    buffer.go_to(buffer.document.line_of(paste.start))
    words = [f"Added {counted(paste.servers, 'MCP server')}."]
    if secrets := {name: value for name, value in paste.secrets.items() if value}:
        words.append(f"Kept out of the file, as secret variables of the registry: {', '.join(secrets)}.")
    if blanks := paste.secrets.keys() - secrets:
        words.append(f"Still to be given a value, in Settings under Variables: {', '.join(sorted(blanks))}.")
    if paste.left_out:
        words.append(f"Left out, since GPT Studio has no use for them: {', '.join(paste.left_out)}.")
    (buffer.say if words[1:] else app.window.say)(" ".join(words))
    return secrets


async def _keep(app: App, buffer: Buffer, secrets: dict[str, str]) -> None:
    registry = app.backend.config.registry(registry_of(buffer.path))
    added = [Variable(name, value, is_secret=True) for name, value in secrets.items()]
    if not await registry.set_variables([*await registry.variables(), *added]):
        app.window.warn(NOT_KEPT)
    app.registries.variables_changed.emit()
