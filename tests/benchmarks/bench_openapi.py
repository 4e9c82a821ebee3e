"""Listing a 1.6 MB YAML document of 400 operations, by command and in the window, beside `gptscript --list-tools`."""

import asyncio
from pathlib import Path

import yaml
from PySide6.QtWidgets import QTreeWidget

from tests.benchmarks.measuring import GPTSCRIPT, GPTSTUDIO, medians, milliseconds, report, watched
from tests.benchmarks.samples import api_document
from tests.support import inside
from tests.support.widgets import drop, is_reading, named

ROUNDS = 5


async def one_round(window, path, text):
    """Each round has a file of its own, so that none finds the text parsed."""
    path.write_text(f"# {path.name}\n{text}")
    theirs, ours = milliseconds(GPTSCRIPT, "--list-tools", path), milliseconds(GPTSTUDIO, "list", path)
    tree = named(window, "Tools", QTreeWidget)
    dropping = asyncio.get_running_loop().create_future()
    asyncio.get_running_loop().call_soon(lambda: dropping.set_result(drop(window, path)))
    shown, stall = await watched(lambda: dropping.done() and not is_reading(tree))
    await asyncio.sleep(3)
    return ours, shown, stall, theirs


async def measure(folder):
    text = yaml.dump(api_document(), Dumper=yaml.CSafeDumper, sort_keys=False)
    window = inside.start_window()
    await asyncio.sleep(1.5)
    inside.collect_from_here()  # As a launch does.
    rounds = [await one_round(window, folder / f"api-{number}.yaml", text) for number in range(ROUNDS)]
    ours, shown, stall, theirs = medians(rounds)
    report(f"gptstudio list, {len(text) / 1e6:.1f} MB of OpenAPI in YAML", ours, theirs, "ms", at_most=3)
    report("  dropped on the window, until the tree has it", shown, theirs, "ms", at_most=3)
    report("  the longest stall, against that time", stall, shown, "ms")
    await inside.shut_down(window)


with inside.application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
