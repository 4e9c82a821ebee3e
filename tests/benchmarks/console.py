"""A million lines into the real window's console, beside baselines of the same run. Run it with `make bench`."""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from PySide6.QtWidgets import QPlainTextEdit

from gptstudio.ui.app import application
from gptstudio.ui.window import MainWindow

LINES = 1_000_000
ROUNDS = 3
SCRIPT = f"for number in range({LINES}): print(f'{{number:079}}')"


async def watched(is_done):
    """The seconds until it is done, and the longest time for which the event loop did not turn."""
    start = last = time.perf_counter()
    stall = 0
    while not is_done():
        await asyncio.sleep(0.001)
        now = time.perf_counter()
        stall, last = max(stall, now - last), now
    return last - start, stall


def into_a_pipe():
    start = time.perf_counter()
    subprocess.run(["sh", "-c", 'python3 -u -c "$0" | cat >/dev/null', SCRIPT], check=True)
    return time.perf_counter() - start


async def into_the_console(window):
    window.running.run()
    view = window.console.panel.view
    result = await watched(lambda: not window.console.running and view.transcript.end == LINES)
    window.console.clear()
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


def report(name, ours, baseline_name, baseline, unit):
    print(f"{name:<15}{ours:8.2f} {unit:<4}{baseline_name:<15}{baseline:8.2f} {unit:<4}{ours / baseline:.2f}x")


async def measure(folder):
    (tool := folder / "tool.gpt").write_text(f"#!python3\n{SCRIPT}")
    window = MainWindow()
    window.show()
    window.navigation.open([tool])
    await asyncio.sleep(1)
    idle = psutil.Process().memory_info().rss
    rounds = [(into_a_pipe(), *await into_the_console(window)) for _ in range(ROUNDS)]
    growth = psutil.Process().memory_info().rss - idle
    pipe, console, stall = map(statistics.median, zip(*rounds, strict=True))
    edit_stall = await into_a_text_edit()
    edit_growth = psutil.Process().memory_info().rss - idle - growth
    report("time", console, "a pipe to cat", pipe, "s")
    report("longest stall", stall * 1e3, "QPlainTextEdit", edit_stall * 1e3, "ms")
    report("memory growth", growth / 1e6, "QPlainTextEdit", edit_growth / 1e6, "MB")
    await window.shut_down()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "HOME"):
            os.environ[name] = scratch
        with application() as loop:
            loop.run_until_complete(measure(Path(scratch)))
