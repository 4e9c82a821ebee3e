"""Our answers to what Windows does, tried on any system against stand-ins for its documented behaviour."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gptstudio.kinds import SOURCES
from gptstudio.language.parser import parse
from gptstudio.library.resolver import Resolver
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime import variables
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.processes import interpreter
from gptstudio.storage import atomic, folders, in_use
from gptstudio.storage import vault as vault_module
from gptstudio.storage.folders import resource
from gptstudio.storage.vault import Vault


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    for module in (atomic, folders, in_use, interpreter, variables):
        monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))


@pytest.fixture
def small_keyring(secrets_store, monkeypatch):
    def set_password(service, name, password):
        if len(password.encode("utf-16-le")) > 2560 or name in secrets_store.refused:
            raise OSError("The stub received bad data")
        secrets_store.entries[service, name] = password

    monkeypatch.setattr(vault_module, "LONGEST", 1280)
    secrets_store.set_password, secrets_store.refused = set_password, set()
    return secrets_store


def test_a_program_is_found_by_a_path_without_its_exe(write, work):
    write("bin/gptscript-go-tool.exe", "").chmod(0o755)
    command = interpreter.command_for("${DIR}/bin/gptscript-go-tool list", None, {"DIR": "."}, work)
    assert command == [str(work / "bin/gptscript-go-tool.exe"), "list"]


def test_bash_is_that_of_git_and_never_the_launcher_of_wsl(write, work):
    programs = [write(name) for name in ("Windows/System32/bash.exe", "WindowsApps/bash.exe", "Git/cmd/git.exe")]
    path = os.pathsep.join(str(program.parent) for program in programs)
    bash = write("Git/bin/bash.exe")
    assert interpreter.command_for("/bin/bash", None, {"PATH": path}, work) == [str(bash)]


def test_a_missing_unix_shell_is_traced_to_git_for_windows(work):
    with pytest.raises(NotStartedError, match="Install Git for Windows"):
        interpreter.command_for("/bin/sh", None, {"PATH": str(work)}, work)


@pytest.mark.parametrize(("own", "given"), [({}, "1"), ({"PYTHONUTF8": "0"}, "0")])
def test_python_is_told_to_write_utf_8_unless_the_user_has_chosen(write, work, own, given):
    tool = Resolver(SOURCES).find(ToolRef(str(write("tool.gpt", "#!python3\nprint('é')"))), work)
    assert variables.Variables(own).for_body(tool, "")["PYTHONUTF8"] == given


@pytest.mark.parametrize("token", ["x" * 1254, "x" * 1255, "é🔑" * 2000])
def test_a_long_secret_is_kept_replaced_and_forgotten(wait, small_keyring, token):
    for value in (token, token + "more", "short", token):
        assert wait(Vault().put("name", value))
        assert wait(Vault().get("name")) == value
    assert wait(Vault().put("name", None))
    assert small_keyring.entries == {}


def test_a_long_secret_outlasts_a_write_that_fails(wait, small_keyring):
    assert wait(Vault().put("name", "a" * 5000))
    small_keyring.refused.add("name")
    assert not wait(Vault().put("name", "b" * 5000))
    assert wait(Vault().get("name")) == "a" * 5000


@pytest.mark.parametrize(("refusals", "text"), [(2, "new"), (100, "old")])
def test_saving_waits_for_a_program_that_holds_the_file(write, work, monkeypatch, refusals, text):
    file, replace, tries = write("tool.gpt", "old"), Path.replace, []

    def held(draft, target):
        tries.append(draft)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    try:
        atomic.write_atomically(file, b"new")
    except PermissionError as error:
        assert (error.filename, text) == (str(file), "old")  # noqa: PT017
    assert (file.read_text(), list(work.iterdir())) == (text, [file])


def test_no_example_needs_a_unix_shell():
    tools = [tool for file in resource("examples").rglob("*.gpt") for tool in parse(file.read_text("utf-8")).tools]
    assert {tool.body.interpreter for tool in tools} == {"", "python3"}
