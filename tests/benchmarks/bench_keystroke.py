"""Typing in a long file and in a short one, in the real window, with colours, form and checks on."""

import asyncio
import statistics
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gptstudio.language.parser import parse
from tests.benchmarks.measuring import medians, report, watched
from tests.benchmarks.samples import file_text, write_shared
from tests.support import inside
from tests.support.widgets import named, open_paths, value_of

ROUNDS = 3
WORDS = "and its\bs notes"
KEY_SECONDS = 0.11
PAUSE_SECONDS = 2


class Paints(QObject):
    def __init__(self):
        super().__init__()
        self.seen = asyncio.Event()

    def eventFilter(self, _watched, event):
        if event.type() is QEvent.Type.Paint:
            self.seen.set()  # Whoever waits goes on in the next turn of the loop, when the paint is over.
        return False


async def keystroke(editor, paints, character):
    """From the moment at which the key is due, so that a window that is busy then makes it wait, to its paint."""
    due = time.perf_counter() + KEY_SECONDS
    await asyncio.sleep(KEY_SECONDS)
    start = min(due, time.perf_counter())
    paints.seen.clear()
    QTest.keyClick(editor, Qt.Key.Key_Backspace if character == "\b" else character)
    await paints.seen.wait()
    return (time.perf_counter() - start) * 1e3


async def pause():
    """The longest stall while the parser, the tree, the form and the checks catch up."""
    end = time.perf_counter() + PAUSE_SECONDS
    return (await watched(lambda: time.perf_counter() > end))[1]


async def typing(window, path):
    """In the middle of the file: in a description, which the tree and the form show, and then in a body."""
    open_paths(window, path)
    editor, paints = named(window, "Editor"), Paints()
    editor.viewport().installEventFilter(paints)
    times, stalls = [], []
    for in_body in (False, True):
        document = parse(value_of(editor))
        tool = document.tools[len(document.tools) // 2]
        end = (tool.body.span if in_body else tool.header[1].value_span).end
        cursor = editor.textCursor()
        cursor.setPosition(len(document.text[:end].encode("utf-16-le")) // 2)
        editor.setTextCursor(cursor)
        del document, tool  # Or the collector would have twice as much to go through.
        await asyncio.sleep(0.3)
        length = len(value_of(editor))
        times += [await keystroke(editor, paints, character) for character in WORDS]
        stalls.append(await pause())
        assert len(value_of(editor)) == length + len(WORDS) - 2
    return statistics.median(times), max(times), max(stalls)


async def measure(folder):
    write_shared(folder)
    long, short = folder / "long.gpt", folder / "short.gpt"
    long.write_text(file_text(10_000), "utf-8")
    short.write_text(file_text(100), "utf-8")
    window = inside.start_window()
    inside.collect_from_here()  # As a launch does.
    window.activateWindow()
    open_paths(window, long, short)
    await asyncio.sleep(3)
    assert QApplication.activeWindow() is window
    rounds = [(*await typing(window, long), *await typing(window, short)) for _ in range(ROUNDS)]
    key, slowest, stall, short_key, short_slowest, short_stall = medians(rounds)
    report("A keystroke in 10,000 lines, against 100", key, short_key, "ms", at_most=2)
    report("  the slowest keystroke", slowest, short_slowest, "ms")
    report("  the longest stall in the pause that follows", stall, short_stall, "ms")
    await inside.shut_down(window)


with inside.application() as loop:
    loop.run_until_complete(measure(Path.cwd()))
