"""The Start menu entry and the file type, for this user."""

# ruff: noqa: E402
import sys
from contextlib import suppress
from pathlib import Path

from gptstudio.desktop.launcher import DESCRIPTION, FILE_KIND
from gptstudio.library.files import SUFFIX
from gptstudio.storage.folders import resource

assert sys.platform == "win32"  # Tells mypy to read on only for Windows.

import winreg

from win32com.client import Dispatch
from win32comext.shell import shell, shellcon

CLASSES = r"Software\Classes"
_KIND = "GPTStudio.Tool.1"
_USER = winreg.HKEY_CURRENT_USER


def install(launcher: Path) -> list[str]:
    icon = f"{resource('icons', 'gptstudio.ico')},0"
    shortcut = Dispatch("WScript.Shell").CreateShortcut(str(shortcut_path()))
    shortcut.TargetPath = str(launcher)
    shortcut.Description = DESCRIPTION
    shortcut.IconLocation = icon
    shortcut.Save()
    _put(_KIND, FILE_KIND)
    _put(rf"{_KIND}\DefaultIcon", icon)
    _put(rf"{_KIND}\shell\open\command", f'"{launcher}" "%1"')
    _put(rf"{SUFFIX}\OpenWithProgids", "", name=_KIND)
    is_taken = _default_kind() not in ("", _KIND)
    if not is_taken:
        _put(SUFFIX, _KIND)
    _tell_explorer()
    return [f"another program opens {SUFFIX} files. Choose GPT Studio under 'Open with'."] if is_taken else []


def remove() -> list[str]:
    shortcut_path().unlink(missing_ok=True)
    if _default_kind() == _KIND:
        _drop(SUFFIX)
    _drop(rf"{SUFFIX}\OpenWithProgids", name=_KIND)
    for key in (r"\shell\open\command", r"\shell\open", r"\shell", r"\DefaultIcon", ""):
        with suppress(FileNotFoundError):
            winreg.DeleteKey(_USER, rf"{CLASSES}\{_KIND}{key}")
    _tell_explorer()
    return []


def shortcut_path() -> Path:
    return Path(shell.SHGetFolderPath(0, shellcon.CSIDL_PROGRAMS, 0, 0), "GPT Studio.lnk")


def _default_kind() -> str:
    with suppress(FileNotFoundError):
        return winreg.QueryValue(_USER, rf"{CLASSES}\{SUFFIX}")
    return ""


def _put(key: str, value: str, name: str = "") -> None:
    with winreg.CreateKey(_USER, rf"{CLASSES}\{key}") as opened:
        winreg.SetValueEx(opened, name, 0, winreg.REG_SZ, value)


def _drop(key: str, name: str = "") -> None:
    with suppress(FileNotFoundError), winreg.OpenKey(_USER, rf"{CLASSES}\{key}", 0, winreg.KEY_SET_VALUE) as opened:
        winreg.DeleteValue(opened, name)


def _tell_explorer() -> None:
    shell.SHChangeNotify(shellcon.SHCNE_ASSOCCHANGED, shellcon.SHCNF_IDLIST, None, None)
