import gc
import os
import subprocess
import sys
import threading

import psutil
import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from gptstudio.desktop.error_log import log_path
from gptstudio.storage.folders import config_folder
from tests.support import inside
from tests.support.coverage_marks import not_under_coverage
from tests.support.mcp_blocks import block
from tests.support.models import Says, calls, messages_of, steps_of
from tests.support.processes import PATIENCE_SECONDS
from tests.support.runs import gpt
from tests.support.widgets import state_of

KEPT_RUNS = 50
TOOL = "Param: n: x\nContext: day\n#!/bin/sh\nseq -f %0108.0f $N; echo note >&2", "Name: day\n#!sys.echo\nMonday"
COLLECTS = """
import gc, threading
from PySide6.QtCore import QObject
from gptstudio.cli import exit_now
from tests.support.program import run_program, when

ended_on = []

class Ring(QObject):
    def __del__(self):
        ended_on.append(threading.current_thread().name)

def begin():
    gc.enable()  # As some libraries do.
    ring = Ring()
    ring.itself = ring
    del ring
    (allocating := threading.Thread(target=lambda: kept.extend([] for _ in range(100_000)))).start()
    allocating.join()
    when(lambda: ended_on, lambda _: (print(*ended_on, flush=True), exit_now(0)))

kept = []
run_program(lambda window: window.ready.connect(lambda: when(lambda: True, lambda _: begin())))
"""
PAUSES = """
from PySide6.QtWidgets import QPlainTextEdit
from gptstudio.cli import exit_now
from tests.support.program import run_program, when
from tests.support.widgets import menu_item, named

def begin(window):
    def can(title):
        return menu_item(window.menuBar(), "Run" if title in ("Run", "Stop") else "Debug", title).isEnabled()

    def do(title):
        menu_item(window.menuBar(), "Run" if title in ("Run", "Stop") else "Debug", title).trigger()

    def run(number):
        print(number, flush=True)
        if number == 300:
            exit_now(0)
        named(window, "x", QPlainTextEdit).setFocus()  # The pause hides the form, so the focus must move on.
        do("Run")
        when(lambda: can("Continue"), lambda _: go_on(number))

    def go_on(number):
        do("Continue")
        when(lambda: named(window, "Show as") and not can("Stop"), lambda _: run(number + 1))

    when(lambda: named(window, "x", QPlainTextEdit), lambda _: (do("Toggle Breakpoint"), run(0)))

run_program(begin)
"""
STEPS = os.environ.get("GPTSTUDIO_TEST_STEPS", "3000")
SEEDS = os.environ.get("GPTSTUDIO_TEST_SEEDS", "1").split()
SCHEMA = '{"properties": {"x": {"type": "integer"}, "more": {"type": "array", "items": {"properties": {"a": {}}}}}}'
REGISTRY = {
    "index.yaml": "tools:\n  main: {reference: ./main}\n  agent: {reference: agent.gpt}\n"
    "modelProviders:\n  local: {reference: provider.gpt}\n",
    "main/tool.gpt": gpt(
        "Name: rows\nParam: who: A name\nContext: day\n#!/bin/sh ${GPTSCRIPT_TOOL_DIR}/rows.sh",
        "Name: day\n#!sys.echo\nMonday",
        f"Name: typed\nMetadata: inputSchema: {SCHEMA}\n#!sys.echo\n# A heading\n\n- **bold**",
        "Name: fails\nCredential: key\n#!/bin/sh\nseq 500; echo tool.gpt:3 >&2; exit 3",
        'Name: key\n#!sys.echo\n{"env": {"API_TOKEN": "sk-0123456789abcdef"}}',
        "Name: all\nShare Tools: rows, typed, missing",
    ),
    "main/rows.sh": 'echo a,b > "$GPTSCRIPT_WORKSPACE_DIR/made.csv"\necho \'[{"a": 1, "b": {"c": [2]}}, {"a": 3}]\'\n',
    "main/tool.gpt.tests.yaml": "version: 1\ntests:\n  - name: one\n    tool: day\n    expect: {contains: Monday}\n",
    "agent.gpt": gpt(
        "Name: agent\nTools: day\nParam: who: A name\nBe brief.",
        "Name: talk\nChat: true\nTools: day\nBe kind.",
        "Name: day\nDescription: Tells the day\n#!sys.echo\nMonday",
    ),
    "provider.gpt": 'Name: local\nModel Provider: true\nMetadata: providerMeta: {"envVars": [{"name": "KEY"}]}\n'
    "#!sys.echo\nno address",
    "server.gpt": block(),
}


@pytest.fixture
def desktop(monkeypatch):
    """The C library spoils what is freed, so that a stale pointer shows. A pause has a row for each variable."""
    monkeypatch.setenv("MALLOC_PERTURB_", "165")
    for number in range(80):
        monkeypatch.setenv(f"DESKTOP_VARIABLE_{number}", f"value {number}")


def check_ending(done, last_word):
    """What is printed shows under a failure: the steps that were taken, and all of each complaint."""
    lines = [line for line in done.stderr.splitlines() if "This plugin does not support" not in line]
    print(done.stdout)
    print(complaints := "\n".join([*lines, log_path().read_text()]).strip(), file=sys.stderr)
    assert (complaints, done.returncode, done.stdout.split()[-1]) == ("", 0, last_word)


def test_garbage_is_collected_on_the_windows_thread_though_another_allocates(desktop):
    done = subprocess.run([sys.executable, "-c", COLLECTS], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    check_ending(done, "MainThread")


def test_the_window_stands_300_pauses(desktop, write):
    command = [sys.executable, "-c", PAUSES, write("tool.gpt", "Param: x: a\n#!sys.echo\n[1, 2]")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS * 3)
    check_ending(done, "300")


def test_moving_the_focus_leaves_no_wrapper_that_may_outlive_its_object(app):
    app.open_text("Param: x: a\nParam: y: b\n#!sys.echo\n[1, 2]")
    app.run()
    app.focus("x")
    app.press("Tab", "Tab")
    assert app.field("y").hasFocus()
    assert inside.unwatched_wrappers() == set()


@pytest.mark.parametrize("model", ["tiny"], indirect=True)
@pytest.mark.parametrize("seed", SEEDS)
def test_thousands_of_random_commands_bring_no_crash_error_or_warning(desktop, write, work, home, model, api, seed):
    def reply(request):
        model.script.append(reply)
        has_result = steps_of(messages_of(request))[-1][0] == "result"
        return Says("It is **Monday**.", thinking="Hm.") if has_result else calls(("day", {}), ("day", {}))

    model.script = [reply] * 20
    for name, text in (REGISTRY | {"pets.yaml": api.pets}).items():
        write(name, text)
    (opener := home / "xdg-open").write_text("#!/bin/sh\n")
    opener.chmod(0o700)
    variables = {
        "PATH": f"{home}{os.pathsep}{os.environ['PATH']}",
        "MONKEY_PORTS": f"{model.server_port} {api.server_port}",
        "UV_OFFLINE": "1",
        "PIP_NO_INDEX": "1",
    }
    (config_folder() / "settings.json").write_text('{"version": 1, "open": [], "defaultModel": "tiny"}')
    command = [sys.executable, "-m", "tests.support.monkey", seed, STEPS, work, work / "main/tool.gpt"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=int(STEPS) / 5)
    check_ending(done, "done")


@not_under_coverage
def test_500_runs_in_a_row_leave_nothing_behind(app, tmp_path):
    def holdings():
        # What the console holds of a long output depends on when it was painted, so short ones take its place.
        app.press("Ctrl+L")  # Or the list would have more of history's runs the second time.
        run(KEPT_RUNS, lines=0)
        app.pane("Problems")  # While the list is in view, it may read history at any moment.
        app.rest()
        # Workers end, and history closes its file, once they have been idle for a while.
        app.until(lambda: not any("_work" in each.name for each in set(threading.enumerate()) - earlier_threads))
        app.until(lambda: not any("history" in each.path for each in psutil.Process().open_files()))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        # Python caches up to 4,096 names of attributes, and the function that drops them depends on its version.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return {
            "descriptors": psutil.Process().num_fds(),
            "processes": psutil.Process().children(recursive=True),
            "threads": set(threading.enumerate()) - earlier_threads,
            "files": sorted((tmp_path / "tmp").rglob("*")),
            "objects of Qt": len(app.window.findChildren(QObject)),
        }, sys.getallocatedblocks()

    def run(times, lines):
        app.fill("n", str(lines))
        for _ in range(times):
            row = app.start()
            app.until(lambda row=row: state_of(row) != "running")

    app.open_text(*TOOL)
    app.rest()
    earlier_threads = set(threading.enumerate())
    run(10, lines=1000)
    before, blocks_before = holdings()
    run(500 - KEPT_RUNS, lines=1000)
    after, blocks_after = holdings()
    assert after == before
    assert blocks_after - blocks_before < 500, "a block of memory for each run"
    run(1, lines=1000)
    # Two pipes have no order between them, and either may be read in mid-line.
    assert "".join(app.finish().replace("note\n", "", 1).split()) == "".join(f"{n:0108}" for n in range(1, 1001))
    assert "note\n" in app.output
