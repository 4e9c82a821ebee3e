"""Going to a tool with 900 parameters and to one with ten, in the real window, until its form is painted."""

import asyncio
import json
import time
from pathlib import Path

import psutil
from PySide6.QtGui import QTextCursor

from tests.benchmarks.measuring import medians, report
from tests.support import inside
from tests.support.widgets import named, open_paths

ROUNDS = 9
TYPES = (
    {"type": "string"},
    {"type": "integer", "minimum": 1},
    {"type": "boolean"},
    {"enum": ["newest", "oldest"]},
    {"type": "array", "items": {"type": "string"}},
)


def file_text(count, *, is_typed):
    """The tool comes second, so that going to it is timed without the reading of its file."""
    lines = "".join(f"Param: p{number}: What the tool does with value {number}\n" for number in range(count))
    schema = {"properties": {f"p{number}": TYPES[number % len(TYPES)] for number in range(count)}}
    block = f"---\n!metadata:wide:inputSchema\n{json.dumps(schema, indent=1)}\n" if is_typed else ""
    return f"Name: first\n#!sys.echo\nhi\n---\nName: wide\n{lines}#!sys.echo\nhi\n{block}"


async def opening(window, path):
    """The milliseconds to the last paint of what is in view, and the megabytes that the process then holds."""
    open_paths(window, path)
    editor = named(window, "Editor")
    editor.moveCursor(QTextCursor.MoveOperation.Start)
    await asyncio.sleep(0.5)
    assert not named(window, "p0")
    start = time.perf_counter()
    editor.setTextCursor(QTextCursor(editor.document().findBlockByNumber(4)))
    for _ in range(5):  # Fields that come into view ask for more.
        await asyncio.sleep(0)
    window.repaint()
    elapsed = (time.perf_counter() - start) * 1e3
    assert named(window, "p0")
    return elapsed, psutil.Process().memory_info().rss / 2**20


async def measure(folder):
    window = inside.start_window()
    inside.collect_from_here()  # As a launch does.
    for is_typed, title in ((False, "A form of 900 parameters, against ten"), (True, "  with an inputSchema")):
        wide, narrow = (folder / f"{count}-{is_typed}.gpt" for count in (900, 10))
        wide.write_text(file_text(900, is_typed=is_typed), "utf-8")
        narrow.write_text(file_text(10, is_typed=is_typed), "utf-8")
        open_paths(window, narrow)
        await asyncio.sleep(2)
        alone = (await opening(window, narrow))[1]
        rounds = [(*await opening(window, wide), *await opening(window, narrow)) for _ in range(ROUNDS)]
        ours, memory, baseline, _ = medians(rounds)
        report(title, ours, baseline, "ms", at_most=3)
        if not is_typed:
            report("  the window's memory, against before the first", memory, alone, "MB")
    await inside.shut_down(window)


with inside.application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
