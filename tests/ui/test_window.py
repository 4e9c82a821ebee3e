import signal
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QWidget,
)

from gptstudio.library.examples import EXAMPLES
from gptstudio.storage.folders import documents_folder
from tests.support import inside
from tests.support.coverage_marks import not_under_coverage
from tests.support.processes import PATIENCE_SECONDS, eventually, is_alive
from tests.support.widgets import shown

WAITS_FOR_FILE = 'echo "first line for $WHO"; until [ -e go ]; do sleep 0.02; done; echo last line'
RUNS_AT_ONCE = """
from tests.support.program import run_program, when
from tests.support.widgets import menu_item

def run(window):
    when(lambda: (action := menu_item(window.menuBar(), "Run", "Run")).isEnabled() and action, lambda it: it.trigger())

run_program(run)
"""
LISTS_MODULES_WHEN_SHOWN = """
import sys
from gptstudio.cli import exit_now
from tests.support.program import run_program

run_program(lambda window: (print(*sys.modules, flush=True), exit_now(0)))
"""
CLOSES_WHEN_READY = """
from PySide6.QtCore import QTimer
from gptstudio.cli import program
from tests.support.program import run_program

run_program(lambda window: window.ready.connect(lambda: QTimer.singleShot(0, window.close)), program)
"""


def test_open_a_registry_pick_a_tool_type_run_and_watch(app, write, work):
    write("index.yaml", "tools:\n  talk:\n    reference: ./talk\n")
    write("talk/tool.gpt", f"Name: Talk\n---\nName: Slow Greeting\nParam: who: A name\n\n#!/bin/sh\n{WAITS_FOR_FILE}\n")
    app.drop(app.button("Try an Example"), work)
    app.pick("work", "Tools", "talk", "Slow Greeting")
    assert (app.editor.hasFocus(), app.line) == (True, 3)
    assert app.window.windowHandle().title() == "talk/tool.gpt — GPT Studio"
    app.press("Ctrl+E")
    app.type("Ada")
    app.press("Ctrl+Return")
    app.until(lambda: app.output == "first line for Ada\n")
    assert app.status.startswith("running")
    write("talk/go")
    assert app.finish() == "first line for Ada\nlast line\n"
    app.until(lambda: app.status.startswith("exit 0 · ") and app.status.endswith(" · 2 lines"))


@pytest.mark.parametrize("target", ["Editor", "Tools", "Filter tools", "a", "Runs"])
def test_a_drop_anywhere_opens_and_runs_nothing(app, write, work, target):
    app.open_text("Param: a: b\n#!/bin/sh", name="first.gpt")
    dropped, index = write("é dropped.gpt", "#!/bin/sh\ntouch ran"), write("kit/index.yaml")
    app.drop(app.pane(target) if target == "Runs" else app.find(target), index, dropped)
    assert (app.path, app.editor.hasFocus()) == (dropped, True)
    assert {"kit", "é dropped.gpt"} <= set(app.labels())
    assert (app.has_unsaved_files, app.value("Filter tools"), app.runs, (work / "ran").exists()) == (
        False,
        "",
        [],
        False,
    )


@pytest.mark.parametrize(
    ("route", "values", "expected"),
    [
        (("countdown", "Countdown"), {"steps": "1"}, "  1  ####################\nLift-off!"),
        (("files", "List Files"), {"pattern": "*.txt"}, "./notes.txt"),
        (("files", "Read File"), {"file": "notes.txt"}, "1\tA tool is a header"),
        (("sqlite", "SQLite Query"), {"query": "SELECT count(*) n FROM planets WHERE has_rings"}, "n\n-\n4"),
        (("planets", "Planets"), {}, '"name": "Neptune"'),
        (("planets", "Planet Facts"), {"planet": "mars"}, "Phobos"),
        (("planets", "Planet Sizes"), {}, "data:image/svg+xml;base64,"),
        (("planets", "Planet Report"), {}, "| Saturn | 58,232 | 29 |"),
        (("greeting", "Greet"), {"who": "Ada"}, "| Hello, Ada. Have a good "),
    ],
)
def test_the_first_launch_welcomes_and_every_example_runs(launch, route, values, expected):
    app = launch()
    assert app.says("Welcome") == "Welcome to GPT Studio"
    app.pick("Examples", "Tools", *route)
    for name, value in values.items():
        app.fill(name, value)
    assert expected in app.run()


def test_editing_an_example_makes_a_copy_and_never_replaces_an_earlier_one(app):
    example = EXAMPLES / "countdown/tool.gpt"
    original = example.read_bytes()
    for comment, folder in (("# one", "My examples"), ("# two", "My examples 2")):
        app.click("Try an Example")
        app.type(f"{comment}\n")
        app.says("Saving makes a copy", app.page)
        app.press("Ctrl+S")
        copy = documents_folder() / folder / "countdown/tool.gpt"
        app.until(lambda copy=copy: app.path == copy)
        assert copy.read_bytes() == f"{comment}\n".encode() + original
        assert folder in app.labels()
        app.press("Ctrl+W")
    assert example.read_bytes() == original


def test_what_is_open_comes_back_at_the_next_launch(launch, write, work):
    first = launch()
    write("tool.gpt", "Name: a")
    first.open(work)
    first.pick("Examples")
    first.press("Delete")
    assert [label for label in launch().labels() if label != "Built-in"] == ["work"]


def test_quitting_with_unsaved_work_asks(app):
    path = app.open_text("Name: a")
    app.type("# new\n")
    app.press("Ctrl+Q")
    assert "Save the changes to tool.gpt?" in app.answer("Cancel")
    assert app.window.isVisible()
    app.press("Ctrl+Q")
    app.answer("Save")
    assert (app.window.isVisible(), path.read_text()) == (False, "# new\nName: a\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_quitting_the_real_program_ends_the_whole_tree(write, work, tmp_path, number):
    write("tool.gpt", "#!/bin/sh\ntrap '' TERM\nsleep 60 &\necho $$ $! >pids.new; mv pids.new pids; wait")
    with subprocess.Popen(
        [sys.executable, "-c", RUNS_AT_ONCE, "tool.gpt"], stderr=subprocess.PIPE, text=True
    ) as process:
        assert eventually((work / "pids").exists, seconds=60)
        process.send_signal(number)
        assert process.wait(60) == 0
        assert not any(map(is_alive, (work / "pids").read_text().split()))
        assert "Traceback" not in process.stderr.read()
    assert list((tmp_path / "tmp").glob("gptstudio-*")) == []


def test_a_key_that_comes_before_the_panes_are_built_is_not_lost(launch, write, monkeypatch):
    inside.hold_back_what_follows_the_first_paint(monkeypatch)
    app = launch(write("tool.gpt", "#!sys.echo\nhi"), waits=False)
    assert not inside.is_fully_built(app.window)
    assert (app.run(), len(app.runs)) == ("hi", 1)


def is_control(widget):
    """Of the app's own: Qt makes the buttons of scroll bars and the like, and the parts of a drop-down list."""
    kinds = QAbstractButton | QLineEdit | QPlainTextEdit | QComboBox | QAbstractItemView
    takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    is_qts_own = widget.objectName().startswith(("qt_", "Scroll")) or any(
        map(widget.inherits, ("QLineEditIconButton", "QHeaderView", "QComboBoxListView"))
    )
    return (takes_focus or isinstance(widget, kinds)) and not is_qts_own


def is_named(control):
    has_caption = isinstance(control, QAbstractButton | QLabel) and control.text()
    return control.accessibleName() or has_caption


def test_every_control_has_a_name_and_no_label_reads_markup(app):
    def check():
        app.turn()
        for control in app.window.findChildren(QWidget):
            assert is_named(control) or not is_control(control), (control, control.parent())

    app.open_text(
        "Name: <b>x</b>\nDescription: <img src=x>\nParam: file: <i>a\nParam: token: b\nMetadata: a: b\n#!/bin/true",
        'Name: p\nTools: <b>x</b>\nModel Provider: true\nMetadata: providerMeta: {"envVars": [{"name": "KEY"}]}',
    )
    app.run()
    app.unfold_options()
    app.add_variable("A", "b")
    for line in (1, 8):
        app.go_to(line)
        for title in app.pane_titles():
            app.pane(title)
            check()
    pages = app.find("Pages", QListWidget, app.settings())
    for index in range(pages.count()):
        pages.setCurrentRow(index)
        check()
    app.close_settings()
    app.go_to(1)
    app.pane("Run")
    assert {label.textFormat() for label in shown(app.window, QLabel) if "<" in label.text()} == {
        Qt.TextFormat.PlainText
    }
    assert "&lt;img" in app.item("tool.gpt", "<b>x</b>").toolTip(0)


def test_closing_the_window_ends_the_process():
    for _ in range(4):  # Where a library's clean-up hangs at the end, it does so about every other time.
        assert subprocess.run([sys.executable, "-c", CLOSES_WHEN_READY], timeout=PATIENCE_SECONDS).returncode == 0


@not_under_coverage
def test_the_first_paint_needs_neither_the_engine_nor_a_slow_library(write):
    command = [sys.executable, "-c", LISTS_MODULES_WHEN_SHOWN, write("tool.gpt", "#!python3\nprint(1)")]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True, timeout=100).stdout.split())
    assert "PySide6.QtWidgets" in loaded
    slow = {"pydantic", "keyring", "httpx2", "psutil", "pygments", "yaml", "sqlite3", "mcp", "openai", "anthropic"}
    assert loaded.isdisjoint({*slow, "gptstudio.runtime.engine", "gptstudio.checks.runner"})
