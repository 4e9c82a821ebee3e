"""From the run key to the first output painted, beside the whole of gptscript's run of the same file."""

import asyncio
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest

from gptstudio.ui.app import application
from gptstudio.ui.window import MainWindow
from tests.benchmarks.measuring import GPTSCRIPT, medians, milliseconds, report

ROUNDS = 15


class OutputPainted(QObject):
    def __init__(self, view):
        super().__init__(view)
        self._view = view
        self.seen = asyncio.Event()
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() is QEvent.Type.Paint and self._view.transcript.end:
            self.seen.set()  # Whoever waits goes on once the frame is done.
        return False


async def first_output(window, painted):
    await asyncio.sleep(0.3)
    painted.seen.clear()
    start = time.perf_counter()
    keys = (Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    asyncio.get_running_loop().call_soon(QTest.keyClick, window.windowHandle(), *keys)  # It turns the loop itself.
    await painted.seen.wait()
    taken = (time.perf_counter() - start) * 1e3
    await asyncio.sleep(0.3)
    return taken


async def measure(tool):
    tool.write_text("#!/bin/sh\necho hello")
    window = MainWindow()
    window.show()
    window.activateWindow()
    window.navigation.open([tool])
    await asyncio.sleep(1.5)
    painted = OutputPainted(window.bench.console.panel.view)
    rounds = [(await first_output(window, painted), milliseconds(GPTSCRIPT, tool)) for _ in range(ROUNDS)]
    ours, theirs = medians(rounds)
    report("Run key to first output painted", ours, theirs, "ms", at_most=1)
    report("  for the first run of a launch", rounds[0][0], theirs, "ms", at_most=1)
    await window.shut_down()


with application() as loop:
    loop.run_until_complete(measure(Path("tool.gpt").absolute()))
