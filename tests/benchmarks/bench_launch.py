"""From the start of the process to the first paint, and until the corpus is in the tree and a tool's form can run."""

import re
import subprocess
import sys
import time
from pathlib import Path

from gptstudio.storage.scan_cache import SETTLING_SECONDS
from tests.benchmarks import corpus
from tests.benchmarks.measuring import medians, report

ROUNDS = 11

# Both programs tell the time when a paint event has come and that whole frame is done.
TELL = """
import os, time
from PySide6.QtCore import QEvent, QObject, QTimer

class Painting(QObject):
    def __init__(self, widget, is_ready=lambda: True, is_last=True):
        super().__init__(widget)
        self.is_ready, self.is_last = is_ready, is_last
        widget.installEventFilter(self)

    def eventFilter(self, widget, event):
        if event.type() is QEvent.Type.Paint and self.is_ready():
            widget.removeEventFilter(self)
            QTimer.singleShot(0, self.tell)
        return False

    def tell(self):
        print(time.time(), flush=True)
        self.is_last and os._exit(0)
"""
BARE = f"""{TELL}
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.resize(1280, 820)
Painting(window)
window.show()
app.exec()
"""
# The real entry point. Only Qt is imported ahead of it, with the collector off, as it would be then.
OURS = f"""
import gc
gc.disable()
from tests.support.program import run_program, when
{TELL}
def watch_tree(window):
    from PySide6.QtWidgets import QTreeWidget
    from tests.support.widgets import is_reading, menu_item, named
    tree, run = named(window, "Tools", QTreeWidget), menu_item(window.menuBar(), "Run", "Run")

    def paint_once_more(_):
        Painting(tree.viewport())
        tree.viewport().update()

    when(lambda: run.isEnabled() and not is_reading(tree), paint_once_more)

def watch(window):
    Painting(window, is_last=False)
    QTimer.singleShot(0, lambda: watch_tree(window))

run_program(watch)
"""


def paints(program, *arguments):
    start = time.time()
    done = subprocess.run([sys.executable, "-c", program, *arguments], stdout=subprocess.PIPE, check=True)
    return [(float(moment) - start) * 1e3 for moment in done.stdout.split()]


corpus.write_registry(registry := Path("registry"), len(corpus.FILES))
tool = next(file for file in sorted(registry.rglob("tool.gpt")) if re.search(r"(?m)^Param:", file.read_text("utf-8")))
time.sleep(SETTLING_SECONDS)
first, ready, bare = medians([*paints(OURS, registry, tool), *paints(BARE)] for _ in range(ROUNDS))
report("Launch until the tree is filled and the form can run", ready, bare, "ms")
report("  until the first paint", first, bare, "ms")
