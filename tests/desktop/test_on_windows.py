import json
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

if sys.platform != "win32":
    pytest.skip("these need Windows", allow_module_level=True)

import winreg

import win32api
import win32cred

from gptstudio.desktop import windows
from gptstudio.storage import in_use
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.moving import move_path
from tests.support.keyrings import files_holding
from tests.support.platforms import UNDER_WINE
from tests.support.processes import GPTSTUDIO, eventually, gptstudio, is_alive
from tests.support.runs import gpt

SHOWS_TOKEN = "#!python\nimport os; print(os.environ['TOKEN'])"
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
def shim(write, monkeypatch):
    """A program as npm installs one: a batch file that hands its arguments on. It prints them."""
    script = write("my (x86) & co/show.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    write("my (x86) & co/shim", "# Its twin for Git Bash, which Windows cannot start.")
    write("my (x86) & co/shim.cmd", '@python "%~dp0show.py" %*\r\n')
    monkeypatch.setenv("PATH", str(script.parent), prepend=";")


@pytest.mark.parametrize(
    "value", ["tea&echo.X", 'a"&echo.X&"b', '"', "a b\\", 'a\\"b', "x|y>z^", "!OS!", "(é, 茶)", ""]
)
def test_a_batch_file_gets_each_argument_as_it_is(bench, shim, value):
    printed = bench.result('Param: q: text\n#!/usr/bin/env shim "${Q}" last', arguments={"q": value})
    assert json.loads(printed) == [value, "last"]


def test_a_batch_file_gets_a_percent_sign_that_names_no_variable(bench, shim):
    assert json.loads(bench.result("#!shim 50% a%20b%20c")) == ["50%", "a%20b%20c"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [("a\necho X", "line break"), ("%OS%", "%OS%"), ("%os:~0,3%", "%OS%"), ("a" * 9000, "at most")],
    ids=["lines", "variable", "part", "long"],
)
def test_an_argument_that_cmd_would_change_is_refused(bench, shim, value, cause):
    assert cause in bench.error("Param: q: text\n#!/usr/bin/env shim ${Q}", arguments={"q": value})


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ('python -c "print(1 + 1)"', "2"),
        ('echo "a b"', '"a b"'),
        ('"python" -c "print(3)" && echo %OS%', "3 Windows_NT"),
    ],
)
def test_sys_exec_runs_the_command_as_it_was_written(bench, command, printed):
    assert bench.result(source="sys.exec", arguments={"command": command}).split() == printed.split()


def test_sys_exec_refuses_lines_that_cmd_would_drop(bench):
    assert "&&" in bench.error(source="sys.exec", arguments={"command": "echo 1\necho 2"})


def test_a_program_in_the_current_folder_does_not_stand_in_for_one_on_path(bench, write):
    write("python.bat", "@echo planted")
    assert bench.result("#!python3\nprint('real')") == "real"


def test_nor_does_it_for_cmd(bench, write, shim):
    write("python.bat", "@echo planted")
    assert bench.result("#!shim real").split() == ['["real"]']
    assert bench.result(source="sys.exec", arguments={"command": r'python -c "print(1)" && .\python'}).split() == [
        "1",
        "planted",
    ]


def test_cmd_is_told_to_look_for_programs_only_on_path(bench):
    command = "echo %NoDefaultCurrentDirectoryInExePath%"
    assert bench.result(source="sys.exec", arguments={"command": command}).split() == ["1"]


@pytest.mark.parametrize("line", ["cmd", "cmd.exe /d", "cmd /q /C"])
def test_cmd_runs_its_script(bench, line):
    assert bench.result(f"#!{line}\necho one\necho two").split() == ["one", "two"]


@pytest.fixture
def entries(monkeypatch):
    """Lets programs use the Credential Manager of Wine's prefix, and lists what they have put there."""

    def entries():
        with suppress(win32api.error):  # Finding none is an error.
            return [each["TargetName"] for each in win32cred.CredEnumerate() if "gptstudio" in each["TargetName"]]
        return []

    if not UNDER_WINE:
        pytest.skip("the Credential Manager is the user's own")
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    yield entries
    for name in entries():
        win32cred.CredDelete(name, win32cred.CRED_TYPE_GENERIC)


def test_the_credential_manager_keeps_long_secrets_between_programs(write, tmp_path, entries):
    makes = "Name: key\n#!python\nimport json, os\nprint(json.dumps({'env': {'TOKEN': os.urandom(2000).hex()}}))"
    aliases = ["shop", "café"]
    tools = [write(f"{alias}.gpt", gpt(f"Credential: key as {alias}\n{SHOWS_TOKEN}", makes)) for alias in aliases]
    first, second, *again = [gptstudio("run", tool).stdout.strip() for tool in tools * 2]
    assert (again, len(first), first == second) == ([first, second], 4000, False)
    assert (files_holding(first, tmp_path), len(entries()) > 8) == ([], True)
    for alias in aliases:
        assert alias in gptstudio("credential", "list").stdout
        assert gptstudio("credential", "forget", alias).returncode == 0
    assert entries() == []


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


def test_saving_and_moving_wait_for_a_reader_to_let_go(write, work, monkeypatch):
    path, readers = write("a.gpt", "old"), []
    monkeypatch.setattr(in_use, "time", SimpleNamespace(sleep=lambda _: readers.pop().close()))
    readers.append(path.open())
    write_atomically(path, b"new")
    readers.append(path.open())
    move_path(path, work / "b.gpt")
    assert (readers, path.exists(), (work / "b.gpt").read_text()) == ([], False, "new")
