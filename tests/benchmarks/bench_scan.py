"""Opening a registry of 5,000 real files in the window until the tree and Problems are filled, twice."""

import asyncio
import shutil
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTabBar, QTreeWidget

from gptstudio.storage.folders import cache_folder
from gptstudio.storage.scan_cache import SETTLING_SECONDS
from tests.benchmarks import corpus, flood
from tests.benchmarks.measuring import GPTSCRIPT, medians, milliseconds, report, watched
from tests.support import inside
from tests.support.widgets import is_reading, named, open_paths, rows_of

ROUNDS = 3


def counts_problems(tabs):
    return any(tabs.tabText(index).startswith("Problems (") for index in range(tabs.count()))


async def opening(window, root):
    """The milliseconds and the longest stall. The registry is then taken from the tree, and so from memory."""
    tabs, tree = named(window, "Panes about runs and problems", QTabBar), named(window, "Tools", QTreeWidget)
    open_paths(window, root)
    result = await watched(lambda: counts_problems(tabs) and not is_reading(tree))
    tree.setCurrentItem(next(row for row in rows_of(tree) if row.text(0) == root.name))
    asyncio.get_running_loop().call_soon(QTest.keyClick, tree, Qt.Key.Key_Delete)
    await asyncio.sleep(1)
    assert not counts_problems(tabs)
    return result


async def one_round(window, root, text):
    with (root / "index.yaml").open("a") as index:
        index.write("# No round may find this text in a cache.\n")
    shutil.rmtree(cache_folder(), ignore_errors=True)
    await asyncio.sleep(SETTLING_SECONDS)
    _, console_stall = await flood.into_the_console(window)
    first, stall = await opening(window, root)
    again, _ = await opening(window, root)
    return first, milliseconds(GPTSCRIPT, "parse", text), again, stall, console_stall


async def measure(folder):
    copies = corpus.write_registry(root := folder / "registry", 5000)
    (text := folder / "joined.gpt").write_text(corpus.joined(copies), "utf-8")
    (tool := folder / "flood.gpt").write_text(flood.TOOL)
    window = inside.start_window(tool)
    await asyncio.sleep(1.5)
    inside.collect_from_here()  # As a launch does.
    first, theirs, again, stall, console_stall = medians([await one_round(window, root, text) for _ in range(ROUNDS)])
    report("Scan and check 5,000 real files, first time", first, theirs, "ms")
    report("  unchanged, against the first time", again, first, "ms", at_most=0.15)
    report("  the longest stall, against the console's", stall, console_stall, "ms")
    await inside.shut_down(window)


with inside.application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
