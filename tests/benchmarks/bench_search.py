"""Searching a registry of 5,000 real files in the window, against reading them in a plain loop."""

import asyncio
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTreeWidget

from tests.benchmarks import corpus, flood
from tests.benchmarks.measuring import medians, report, watched
from tests.support import inside
from tests.support.widgets import menu_item, named, open_paths

ROUNDS = 3
WORDS = {"a common word": "description", "a word in the last file": "needle-in-the-last"}


def plain_loop(root, word):
    start = time.perf_counter()
    assert sum(word in path.read_text("utf-8").lower() for path in root.rglob("*.gpt"))
    return (time.perf_counter() - start) * 1e3


async def searching(window, word):
    """The milliseconds to the first match and to the last, and the longest stall."""
    menu_item(window.menuBar(), "Edit", "Find in Files…").trigger()
    field, matches = named(window, "Find in files"), named(window, "Matches", QTreeWidget)
    field.clear()
    await asyncio.sleep(0.5)
    field.setText(word)
    QTest.keyClick(field, Qt.Key.Key_Return)
    first, early_stall = await watched(matches.topLevelItemCount)
    rest, stall = await watched(lambda: len(inside.passing_tasks()) == 1)
    return first, first + rest, max(early_stall, stall)


async def measure(folder):
    corpus.write_registry(root := folder / "registry", 5000)
    (root / "zzz").mkdir()
    (root / "zzz/tool.gpt").write_text("Name: needle-in-the-last\n")
    (tool := folder / "flood.gpt").write_text(flood.TOOL)
    window = inside.start_window(tool)
    await asyncio.sleep(1.5)
    _, console_stall = await flood.into_the_console(window)
    open_paths(window, root)
    await asyncio.sleep(1)
    await watched(lambda: len(inside.passing_tasks()) == 1)
    inside.collect_from_here()  # As a launch does.
    for title, word in WORDS.items():
        rounds = [(*await searching(window, word), plain_loop(root, word)) for _ in range(ROUNDS)]
        first, whole, stall, loop_time = medians(rounds)
        report(f"Search 5,000 files for {title}", whole, loop_time, "ms")
        report("  to the first match", first, loop_time, "ms")
        report("  the longest stall, against the console's", stall, console_stall, "ms", at_most=4)
    await inside.shut_down(window)


with inside.application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
