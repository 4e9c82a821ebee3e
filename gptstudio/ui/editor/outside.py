"""Going on with a file in the user's own editor, or in a terminal."""

import asyncio
import os
import time
from collections.abc import Mapping
from pathlib import Path

from gptstudio.desktop.programs import NoProgramError, editor_command, terminal_command
from gptstudio.formats.problems import FileError
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.preparation import packages_of
from gptstudio.runtime.variables import inherited_variables
from gptstudio.ui.app.app import App
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.editor.tabs import EditorTabs
from gptstudio.ui.shell.desktop import start_program

_START_SECONDS = 5


async def open_in_editor(app: App, tabs: EditorTabs, buffer: Buffer) -> None:
    """The other editor reads the disk, so the file is saved first."""
    if buffer.is_modified or not buffer.is_on_disk:
        await tabs.save([buffer])
    if buffer.is_modified or not buffer.is_on_disk:
        return
    try:
        command = editor_command(buffer.path)
    except NoProgramError as error:
        app.window.warn(str(error))
    else:
        _start(app, command, buffer.path.parent)


async def open_terminal(app: App, buffer: Buffer) -> None:
    tool = app.selection.tool.loaded if app.selection.tool else None
    folder = tool.folder if tool else buffer.path.parent
    try:
        variables, lack = await asyncio.to_thread(_variables_of, tool) if tool else ({}, "")
        command = terminal_command(folder, variables)
    except (NoProgramError, FileError) as error:
        app.window.warn(str(error))
        return
    _start(app, command, folder, variables)
    if lack:
        app.window.warn(f"The terminal lacks the {lack}. Run the tool once, outside the sandbox, to install that.")


def _variables_of(tool: LoadedTool) -> tuple[dict[str, str], str]:
    """With the title of what is not installed yet."""
    inherited, own = inherited_variables(), {"GPTSCRIPT_TOOL_DIR": str(tool.folder)}
    if not (packages := packages_of(tool, inherited)):
        return own, ""
    if not packages.is_ready:
        return own, packages.title or "tool's interpreter"
    path = os.pathsep.join([str(packages.commands), inherited.get("PATH", os.defpath)])
    return {**own, **packages.variables, "PATH": path}, ""


def _start(app: App, command: list[str], folder: Path, variables: Mapping[str, str] = {}) -> None:
    def fail() -> None:
        if time.monotonic() - began < _START_SECONDS:  # Later, a terminal ends with the code of its last command.
            app.window.warn(f"{Path(command[0]).name} could not be opened.")

    began = time.monotonic()
    start_program(command, app.window, fail, folder, variables)
