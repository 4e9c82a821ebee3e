"""The window's tests know it as a user does. What they must know of its inside is in tests/support/inside.py."""

import re
from pathlib import Path

from PySide6.QtWidgets import QMainWindow, QPlainTextEdit, QTreeWidget, QWidget

TESTS = Path(__file__).parents[1]
WITH_NO_WINDOW = {"test_colouring.py", "test_transcript.py", Path(__file__).name}
QT_CLASSES = {"window": QMainWindow, "editor": QPlainTextEdit, "tree": QTreeWidget, "page": QWidget, "form": QWidget}


def test_no_test_imports_the_windows_parts_or_reaches_them_through_a_widget():
    folders = ("ui", "desktop", "benchmarks", "support")
    files = [path for folder in folders for path in (TESTS / folder).rglob("*.py")]
    assert TESTS / "support/driver.py" in files
    for path in files:
        if path.name not in {*WITH_NO_WINDOW, "inside.py", "test_features.py"}:
            text = path.read_text("utf-8")
            assert "gptstudio.ui" not in text, path
            for widget, attribute in re.findall(rf"\b(?:app|self|first|later)\.({'|'.join(QT_CLASSES)})\.(\w+)", text):
                assert hasattr(QT_CLASSES[widget], attribute), f"{path}: {widget}.{attribute}"
