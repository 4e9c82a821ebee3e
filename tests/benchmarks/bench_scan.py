"""Opening a registry of 5,000 files and one of 500 in the real window, until the tree and Problems are filled."""

import asyncio
import gc
import time
from pathlib import Path

from gptstudio.ui.app import application
from gptstudio.ui.window import MainWindow
from tests.benchmarks.measuring import medians, report, watched
from tests.benchmarks.samples import write_registry

ROUNDS = 3


async def opening(window, root):
    with (root / "index.yaml").open("a") as index:
        index.write("# No round may find this text in a cache.\n")
    window.navigation.open([root])
    elapsed, stall = await watched(lambda: window.bench.problems.findings)
    filtering = await typing(window.tree.filter, "delete zz")
    browsing = await opening_a_file(window, next(iter(window.shelf.collections[root].files)))
    window.shelf.remove(root)
    await asyncio.sleep(0.5)
    assert not window.bench.problems.findings
    return elapsed, stall, filtering, browsing


async def opening_a_file(window, path):
    start = time.perf_counter()
    window.navigation.open([path])
    await asyncio.sleep(0.001)
    elapsed = (time.perf_counter() - start) * 1e3
    window.editors.close_current()
    return elapsed


async def typing(field, text):
    """The slowest key. The text ends by matching nothing, so that every tool has to be looked at."""
    times = []
    for length in (*range(1, len(text) + 1), 0):
        start = time.perf_counter()
        field.setText(text[:length])
        await asyncio.sleep(0.001)
        times.append((time.perf_counter() - start) * 1e3)
    return max(times)


async def measure(folder):
    write_registry(large := folder / "large", 5000)
    write_registry(small := folder / "small", 500)
    window = MainWindow()
    window.show()
    gc.freeze()  # As a launch does.
    await asyncio.sleep(1)
    await opening(window, small)  # What is loaded on first use would flatter the ratio.
    rounds = [(*await opening(window, large), *await opening(window, small)) for _ in range(ROUNDS)]
    elapsed, stall, key, file, small_elapsed, small_stall, small_key, small_file = medians(rounds)
    report("Scan and check 5,000 files, against 500", elapsed, small_elapsed, "ms", at_most=11)
    report("  the longest stall", stall, small_stall, "ms")
    report("  the slowest key in the tree's filter", key, small_key, "ms")
    report("  opening one of its files", file, small_file, "ms")
    await window.shut_down()


with application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
