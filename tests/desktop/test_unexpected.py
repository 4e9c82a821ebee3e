import os
import stat
import subprocess
import sys

import pytest

from gptstudio.desktop import error_log
from gptstudio.storage.folders import state_folder
from tests.support.keyrings import files_holding

# The real program, with unsaved text in its editor, and a fault that comes once the loop is running.
FAULTY = """
import asyncio, os, sys, threading
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget
from gptstudio.cli import main
from gptstudio.ui.window import MainWindow

def fail(secret=os.environ["SECRET"]):
    try:
        raise ExceptionGroup(secret, [KeyError(secret)])
    except ExceptionGroup as error:
        error.add_note(secret)
        raise ValueError(secret) from error

async def fail_later():
    fail()

class Painter(QWidget):
    def paintEvent(self, event):
        fail()

def begin(window):
    window.editors.current.edit.insertPlainText("unsaved ")
    eval(os.environ["FAULT"])

def finish(window):
    print(window.banner.text, window.editors.current.buffer.text(), window.isVisible(), sep="\\n")
    asyncio.get_event_loop().stop()

show, warn = MainWindow.show, MainWindow.warn
MainWindow.show = lambda self: (show(self), QTimer.singleShot(0, lambda: begin(self)))
MainWindow.warn = lambda self, text: (warn(self, text), QTimer.singleShot(0, lambda: finish(self)))
sys.exit(main())
"""
SECRET = "sk-not-for-the-log"


def run_with(fault, write):
    command = [sys.executable, "-c", FAULTY, write("tool.gpt", "text")]
    variables = os.environ | {"SECRET": SECRET, "FAULT": fault}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    notice, *rest = done.stdout.splitlines()
    assert (done.returncode, rest) == (0, ["unsaved text", "True"])
    assert SECRET not in done.stdout + done.stderr
    return notice


@pytest.mark.parametrize(
    "fault",
    [
        "fail()",
        "Painter(window).show()",
        "threading.Thread(target=fail).start()",
        "asyncio.get_event_loop().call_soon(fail, os.environ['SECRET'])",
        "window._tasks.start(fail_later())",
    ],
)
def test_a_fault_is_logged_and_shown_and_the_text_is_kept(write, tmp_path, fault):
    notice = run_with(fault, write)
    log = state_folder() / "errors.log"
    assert "unexpected error (ValueError)" in notice
    assert str(log) in notice
    heading, *lines = log.read_text().splitlines()
    assert heading.startswith("version=1 time=")
    assert {"KeyError", "ExceptionGroup", "ValueError", '  File "<string>", line 13, in fail'} <= set(lines)
    assert (files_holding(SECRET, tmp_path), stat.S_IMODE(log.stat().st_mode)) == ([], 0o600)


def test_a_fault_that_repeats_is_logged_once(write):
    run_with("[asyncio.get_event_loop().call_soon(fail) for _ in range(50)]", write)
    assert (state_folder() / "errors.log").read_text().count("version=1") == 1


def test_a_fault_is_shown_even_if_it_cannot_be_logged(write):
    (state_folder() / "errors.log").mkdir(parents=True)
    assert "could not be logged: is a directory" in run_with("fail()", write)


def test_a_full_log_is_set_aside():
    for letter in "abc":
        path = error_log.log(letter * error_log.SIZE_LIMIT)
    assert {file.name: file.read_text()[-2] for file in path.parent.iterdir()} == {
        "errors.log": "c",
        "errors.old.log": "b",
    }
