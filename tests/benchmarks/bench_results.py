"""A 20 MB result in the real window. A stall is set against 100 ms, and the wait against reading it in one go."""

import asyncio
import csv
import io
import json
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QLineEdit, QTableView

from tests.benchmarks.measuring import medians, report, watched
from tests.support import inside
from tests.support.widgets import menu_item, named, texts

ROUNDS = 3
ROWS = 160_000
NOTICEABLE = 100


def rows():
    for number in range(ROWS):
        name = f"person {number * 7919 % ROWS}"
        yield {"id": number, "name": name, "score": number % 1000 / 8, "tags": ["a", "b"], "note": "n" * 40}


def as_csv():
    writer = csv.writer(text := io.StringIO())
    writer.writerow(next(rows()))
    writer.writerows((row | {"note": "n" * 85}).values() for row in rows())
    return text.getvalue()


KINDS = {
    "JSON lines": (lambda: "\n".join(map(json.dumps, rows())), lambda text: list(map(json.loads, text.splitlines()))),
    "CSV": (as_csv, lambda text: list(csv.DictReader(io.StringIO(text)))),
    "JSON": (lambda: json.dumps(list(rows())), json.loads),
}


def in_one_go(read, text):
    start = time.perf_counter()
    read(text)
    return (time.perf_counter() - start) * 1e3


async def into_the_table(window):
    run, clear = (menu_item(window.menuBar(), "Run", name) for name in ("Run", "Clear Finished Runs"))
    clear.trigger()
    await asyncio.sleep(0.5)
    run.trigger()
    output = named(window, "Output", QAbstractScrollArea)
    return await watched(lambda: not output.isVisible())


def report_stall(work, stall):
    report(f"  {work}, against 100 ms", stall, NOTICEABLE, "ms", at_most=1)


async def measure(tool):
    tool.write_text("#!/bin/sh\ncat result")
    window = inside.start_window(tool)
    await asyncio.sleep(1.5)
    for kind, (make, read) in KINDS.items():
        Path("result").write_text(text := make())
        whole, ours, stall = medians([(in_one_go(read, text), *await into_the_table(window)) for _ in range(ROUNDS)])
        report(f"{len(text) / 1e6:.0f} MB of {kind}, from Run to its table", ours, whole, "ms")
        report_stall("the longest stall", stall)
    table = named(window, "The table", QTableView)
    table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    report_stall("while it is sorted", (await watched(lambda: table.model().index(0, 0).data() != "0"))[1])
    (forms := named(window, "Show as")).setCurrentText("Tree")
    forms.activated.emit(forms.currentIndex())
    named(window, "Find in the tree", QAbstractButton).click()
    (field := named(window, "Find", QLineEdit)).setText("absent")
    report_stall("while its tree is searched", (await watched(lambda: "No matches" in texts(field.parent())))[1])
    await inside.shut_down(window)


with inside.application() as loop:
    loop.run_until_complete(measure(Path("tool.gpt").absolute()))
