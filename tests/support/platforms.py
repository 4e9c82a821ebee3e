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
PYTHON = "python" if ON_WINDOWS else "python3"
"""What a shell script calls it."""
_UNIX_PROGRAM = re.compile(
    rb'(?m)(?:^#!(?:sys\.daemon (?:\(.*\) )?)?(?:\S*/env |\S*/)?|"command": ")'
    rb"(sh|bash|cat|echo|env(?=$)|false|printenv|seq|sleep|true|yes)(?![\w.-])"
)
# Their tests read tools, and start none.
_READING = ("checks", "formats", "guidance", "language", "library", "review")


def skip_listed(tests):
    """Mark the tests that windows_skips.toml names, by the start of their ids."""
    lists = tomllib.loads(Path(__file__).with_name("windows_skips.toml").read_text("utf-8"))
    lacking = {_lacks(program): starts for program, starts in lists["programs"].items() if not _is_installed(program)}
    for reason, starts in (lacking | lists["windows"] | (lists["wine"] if UNDER_WINE else {})).items():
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


def skip_without(program):
    if ON_WINDOWS and not _is_installed(program):
        pytest.skip(_lacks(program))


def skip_without_its_programs(test, content):
    """Skip a test that writes a tool for a Unix program, if that is not there to run it."""
    if ON_WINDOWS and test.path.parent.name not in _READING:
        for program in _UNIX_PROGRAM.findall(content):
            skip_without(program.decode())


def _lacks(program):
    return f"it needs '{program}', which comes with Git for Windows"


@cache
def _is_installed(program):
    return bool(installed_program(program, os.environ, Path()))
