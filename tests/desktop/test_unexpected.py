import os
import signal
import stat
import subprocess
import sys

import pytest

from gptstudio.desktop import error_log
from gptstudio.storage.folders import state_folder
from tests.support.keyrings import files_holding

# The real program, with unsaved text in its editor, and a fault that comes once the loop is running.
FAULTY = """
import asyncio, os, threading
from PySide6.QtWidgets import QWidget
from tests.support.inside import start_in_background
from tests.support.program import run_program, when
from tests.support.widgets import named, texts, value_of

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

class Indexer(QWidget):
    def showEvent(self, event):
        [][0]

def begin(editor):
    window = editor.window()
    editor.insertPlainText("unsaved ")
    when(lambda: [text for text in texts(window) if "unexpected" in text], lambda notices: finish(editor, *notices))
    eval(os.environ["FAULT"])

def finish(editor, notice):
    print(notice, value_of(editor), editor.isVisible(), sep="\\n")
    asyncio.get_event_loop().stop()

run_program(lambda window: when(lambda: named(window, "Editor"), begin))
"""
CRASHING = """
import ctypes, resource
from gptstudio.desktop.error_log import SIZE_LIMIT, log
from tests.support.program import run_program

def crash(window):
    {}
    ctypes.string_at(0)

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
run_program(crash)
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
        "start_in_background(window, fail_later())",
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
    assert files_holding(SECRET, tmp_path) == []
    assert sys.platform == "win32" or stat.S_IMODE(log.stat().st_mode) == 0o600


def test_an_error_that_c_raises_in_an_override_of_qt_is_no_crash(write):
    assert "unexpected error (IndexError)" in run_with("Indexer(window).show()", write)


def test_a_fault_that_repeats_is_logged_once(write):
    run_with("[asyncio.get_event_loop().call_soon(fail) for _ in range(50)]", write)
    assert (state_folder() / "errors.log").read_text().count("version=1") == 1


def test_a_fault_is_shown_even_if_it_cannot_be_logged(write):
    (state_folder() / "errors.log").mkdir(parents=True)
    assert "could not be logged: is a directory" in run_with("fail()", write)


@pytest.mark.parametrize("before", ["None", "[log(each * SIZE_LIMIT) for each in 'ab']"], ids=["first", "once full"])
def test_a_native_crash_leaves_its_trace_in_the_log(before):
    done = subprocess.run([sys.executable, "-c", CRASHING.format(before)], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGSEGV
    trace = (state_folder() / "errors.log").read_text().partition("Fatal Python error: Segmentation fault")[2]
    assert "in crash\n" in trace


def test_a_full_log_is_set_aside():
    for letter in "abc":
        path = error_log.log(letter * error_log.SIZE_LIMIT)
    assert {file.name: file.read_text()[-2] for file in path.parent.iterdir()} == {
        "errors.log": "c",
        "errors.old.log": "b",
    }
