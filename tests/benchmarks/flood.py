"""A tool that prints a million lines as fast as `yes` can, and its run in the window."""

import asyncio

from PySide6.QtWidgets import QAbstractScrollArea

from tests.benchmarks.measuring import watched
from tests.support import inside
from tests.support.widgets import menu_item, named

LINES = 1_000_000
COMMAND = f"yes {'x' * 79} | head -n {LINES}"
TOOL = f"#!/bin/sh\n{COMMAND}"


async def into_the_console(window):
    """The milliseconds until its last line is painted, and the longest stall. TOOL must be the current tool."""
    run, stop, clear = (menu_item(window.menuBar(), "Run", name) for name in ("Run", "Stop", "Clear Finished Runs"))
    await asyncio.sleep(0.3)
    run.trigger()

    def is_painted():
        if stop.isEnabled() or inside.line_count(view := named(window, "Output", QAbstractScrollArea)) < LINES:
            return False
        view.viewport().repaint()
        return True

    result = await watched(is_painted)
    clear.trigger()
    return result
