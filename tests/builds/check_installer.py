"""The installer that `make check-installer` has built, run under Wine. It changes the prefix's own Start menu."""

import subprocess
import winreg
from pathlib import Path

import pytest
from win32comext.shell import shell, shellcon

from gptstudio import __version__
from gptstudio.desktop.windows import shortcut_path
from tests.builds.copies import CHECKOUT, check_commands
from tests.support.platforms import UNDER_WINE
from tests.support.processes import eventually

pytestmark = pytest.mark.skipif(not UNDER_WINE, reason="it would replace the user's own copy")
INSTALLER = CHECKOUT / f"dist/windows/gptstudio-setup-{__version__}.exe"
LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\GPTStudio"


def default_of(key):
    return winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{key}")


def test_it_installs_a_working_app_and_removes_it():
    folder = Path(shell.SHGetFolderPath(0, shellcon.CSIDL_LOCAL_APPDATA, 0, 0), "Programs/GPT Studio")
    (folder / "_internal").mkdir(parents=True, exist_ok=True)
    (folder / "_internal/older.dll").touch()

    subprocess.run([INSTALLER, "/S"], check=True)
    assert not (folder / "_internal/older.dll").exists()
    assert b"gptstudio-window.exe" in shortcut_path().read_bytes()
    assert default_of(rf"{default_of('.gpt')}\shell\open\command") == f'"{folder / "gptstudio-window.exe"}" "%1"'
    check_commands(folder / "gptstudio.exe", folder / "_internal/gptstudio/resources")

    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, LISTING) as listing:
        subprocess.run(f"{winreg.QueryValueEx(listing, 'UninstallString')[0]} /S", check=True)
    assert eventually(lambda: not folder.exists())
    assert (default_of(".gpt"), shortcut_path().exists()) == ("", False)
