"""Skips for what a test needs and Windows, or Wine, does not have."""

import os
import re
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

from gptstudio.runtime.processes.interpreter import installed_program

ON_WINDOWS = sys.platform == "win32"
UNDER_WINE = ON_WINDOWS and "GPTSTUDIO_TEST_WINE" in os.environ
_SHELL = re.compile(rb'(?m)^#!(sys\.daemon (\(.*\) )?)?(\S*/env |\S*/)?(ba)?sh\b|"command": "sh"')
# Their tests read tools, and start none.
_READING = ("checks", "formats", "guidance", "language", "library", "review")


def skip_listed(tests):
    """Mark the tests that windows_skips.toml names, by the start of their ids."""
    lists = tomllib.loads(Path(__file__).with_name("windows_skips.toml").read_text("utf-8"))
    for reason, starts in (lists["windows"] | (lists["wine"] if UNDER_WINE else {})).items():
        for test in tests:
            if test.nodeid.removeprefix("tests/").startswith(tuple(starts)):
                test.add_marker(pytest.mark.skip(reason=reason))


def skip_at_posix_calls(monkeypatch):
    """A test is skipped at the moment that it asks for one of these."""

    def skips(reason):
        return lambda *_, **__: pytest.skip(reason)

    monkeypatch.setattr(os, "mkfifo", skips("Windows has no FIFOs"), raising=False)
    monkeypatch.setattr(os, "openpty", skips("Windows has no pseudo-terminals"), raising=False)
    if UNDER_WINE:
        monkeypatch.setattr(Path, "symlink_to", skips("Wine makes no symbolic links"))


def skip_without_its_shell(test, content):
    """Skip a test that writes a tool for a Unix shell, if there is none to run it."""
    if ON_WINDOWS and test.path.parent.name not in _READING and _SHELL.search(content) and not _has_shell():
        pytest.skip("its tool needs a Unix shell, and Git for Windows is not installed")


@cache
def _has_shell():
    return bool(installed_program("sh", os.environ, Path()))
