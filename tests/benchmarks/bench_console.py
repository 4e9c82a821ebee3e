"""A million lines into the real window's console, beside baselines of the same run."""

import asyncio
from pathlib import Path

import psutil
from PySide6.QtWidgets import QPlainTextEdit

from gptstudio.ui.app import application
from gptstudio.ui.window import MainWindow
from tests.benchmarks.measuring import medians, milliseconds, report, watched

LINES = 1_000_000
ROUNDS = 3
SCRIPT = f"for number in range({LINES}): print(f'{{number:079}}')"


def into_a_pipe():
    return milliseconds("sh", "-c", 'python3 -u -c "$0" | cat >/dev/null', SCRIPT)


async def into_the_console(window):
    window.bench.running.run()
    view = window.bench.console.panel.view
    result = await watched(lambda: not window.bench.console.running and view.transcript.end == LINES)
    window.bench.console.clear()
    return result


async def into_a_text_edit():
    edit = QPlainTextEdit()
    edit.show()

    async def fill():
        for start in range(0, LINES, 3200):  # What one 256 KiB read of a pipe holds.
            edit.appendPlainText("\n".join(f"{number:079}" for number in range(start, start + 3200)))
            await asyncio.sleep(0)

    _, stall = await watched(asyncio.create_task(fill()).done)
    edit.deleteLater()
    return stall


async def measure(folder):
    (tool := folder / "tool.gpt").write_text(f"#!python3\n{SCRIPT}")
    window = MainWindow()
    window.show()
    window.navigation.open([tool])
    await asyncio.sleep(1)
    idle = psutil.Process().memory_info().rss
    rounds = [(into_a_pipe(), *await into_the_console(window)) for _ in range(ROUNDS)]
    growth = psutil.Process().memory_info().rss - idle
    pipe, console, stall = medians(rounds)
    report("A million lines into the console", console, pipe, "ms", at_most=2)
    report("  the longest stall", stall, await into_a_text_edit(), "ms", at_most=0.1)
    report("  memory over the idle app, against 60 MB", growth / 1e6, 60, "MB", at_most=1)
    await window.shut_down()


with application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
