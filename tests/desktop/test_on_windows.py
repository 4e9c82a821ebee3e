import subprocess
import sys

import pytest

if sys.platform != "win32":
    pytest.skip("these need Windows", allow_module_level=True)

import winreg

import win32api

from gptstudio.desktop import windows
from tests.support.processes import GPTSTUDIO, eventually, gptstudio, is_alive

LEAVES_A_CHILD = """#!python
import os, pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("new").write_text(f"{os.getpid()} {child.pid}")
os.rename("new", "pids")
"""


def test_nothing_outlives_a_kill(write, work):
    write("tool.gpt", LEAVES_A_CHILD + "child.wait()")
    with subprocess.Popen([*GPTSTUDIO, "run", "tool.gpt"], stdin=subprocess.DEVNULL) as process:
        eventually((work / "pids").exists, seconds=60)
        process.kill()
    assert eventually(lambda: not any(map(is_alive, (work / "pids").read_text().split())))


def test_an_orphan_ends_with_its_run(write, work):
    assert gptstudio("run", write("tool.gpt", LEAVES_A_CHILD)).returncode == 0
    assert eventually(lambda: not any(map(is_alive, (work / "pids").read_text().split())))


@pytest.fixture
def read(monkeypatch, work):
    """Puts a scratch key and folder in place of the user's own, and reads a key's default value."""
    monkeypatch.setattr(windows, "CLASSES", r"Software\gptstudio-test")
    monkeypatch.setattr(windows, "shortcut_path", lambda: work / "GPT Studio.lnk")
    yield lambda key: winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"{windows.CLASSES}\{key}")
    win32api.RegDeleteTree(winreg.HKEY_CURRENT_USER, windows.CLASSES)


def test_installing_and_removing(read, write):
    launcher = write("my apps/gptstudio-window.exe")
    assert windows.install(launcher) == []
    assert read(rf"{read('.gpt')}\shell\open\command") == f'"{launcher}" "%1"'
    assert launcher.name.encode() in windows.shortcut_path().read_bytes()
    assert windows.remove() == windows.remove() == []
    assert (read(".gpt"), windows.shortcut_path().exists()) == ("", False)
    with pytest.raises(FileNotFoundError):
        read("GPTStudio.Tool.1")


def test_another_programs_file_type_is_left_to_it(read, write):
    winreg.SetValue(winreg.HKEY_CURRENT_USER, rf"{windows.CLASSES}\.gpt", winreg.REG_SZ, "Other")
    assert "Open with" in windows.install(write("gptstudio-window.exe"))[0]
    windows.remove()
    assert read(".gpt") == "Other"
