"""The commands that open the user's own editor or terminal."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from gptstudio.storage.folders import cache_folder, fingerprint, program_on_path

# The desktop's own choice is no use: for a .gpt file it is this app, and it may run a script.
_EDITORS = ("code", "codium", "zed", "subl", "kate", "gnome-text-editor", "gedit", "xed", "mousepad", "pluma")
_TERMINAL_EDITORS = {"vi", "vim", "nvim", "nano", "pico", "micro", "hx", "kak", "joe", "ne", "mcedit", "ed", "editor"}
# Each terminal, with the option that comes before a command.
_TERMINALS = {
    "x-terminal-emulator": "-e",
    "gnome-terminal": "--",
    "konsole": "-e",
    "xfce4-terminal": "-x",
    "kitty": "--",
    "alacritty": "-e",
    "foot": "--",
    "xterm": "-e",
}


class NoProgramError(Exception):
    pass


def editor_command(file: Path) -> list[str]:
    if words := _named_by("VISUAL") or _named_by("EDITOR"):
        needs_terminal = Path(words[0]).stem in _TERMINAL_EDITORS or "-nw" in words
        return terminal_command(file.parent, {}, [*words, str(file)]) if needs_terminal else [*words, str(file)]
    # On Windows `code` is a batch file, whose shell would act on an & in the file's name.
    if sys.platform == "win32":
        return [str(Path(os.environ["SYSTEMROOT"], "System32", "notepad.exe")), str(file)]
    if found := next(filter(None, map(shutil.which, _EDITORS)), None):
        return [found, str(file)]
    if sys.platform == "darwin":
        return ["/usr/bin/open", "-t", str(file)]
    raise NoProgramError("No editor was found. Name yours in the variable VISUAL, and start GPT Studio again.")


def terminal_command(folder: Path, variables: Mapping[str, str], command: Sequence[str] = ()) -> list[str]:
    """It is to be started in that folder with those variables added, and on Windows in a console of its own."""
    if sys.platform == "win32":
        return list(command) or [os.environ["COMSPEC"]]
    if words := _named_by("TERMINAL") or [found for name in _TERMINALS if (found := shutil.which(name))][:1]:
        return [*words, _TERMINALS.get(Path(words[0]).name, "-e"), *command] if command else words
    if sys.platform == "darwin":
        return ["/usr/bin/open", "-a", "Terminal", str(_script_for(folder, variables, command))]
    raise NoProgramError("No terminal was found. Name yours in the variable TERMINAL, and start GPT Studio again.")


def _script_for(folder: Path, variables: Mapping[str, str], command: Sequence[str]) -> Path:
    """macOS's Terminal inherits neither a folder nor variables."""
    words = ["/usr/bin/env", *(f"{name}={value}" for name, value in variables.items())]
    words += command or [os.environ.get("SHELL", "/bin/zsh")]
    text = f"#!/bin/sh\ncd {shlex.quote(str(folder))} && exec {shlex.join(words)}\n"
    (script := cache_folder() / "terminal" / f"{fingerprint(text)}.command").parent.mkdir(parents=True, exist_ok=True)
    script.write_text(text, "utf-8")
    script.chmod(0o700)
    return script


def _named_by(variable: str) -> list[str]:
    """The program is looked up here, so that none of a tool's packages can stand in for it."""
    try:
        words = [word.strip('"') for word in shlex.split(os.environ.get(variable, ""), posix=sys.platform != "win32")]
    except ValueError as error:
        raise NoProgramError(f"The variable {variable} is not a command: {error}.") from None
    if not words:
        return []
    if not (found := program_on_path(words[0], os.environ.get("PATH", os.defpath))):
        raise NoProgramError(f"The variable {variable} names {words[0]}, which is not installed or not on PATH.")
    return [str(Path(found).absolute()), *words[1:]]
