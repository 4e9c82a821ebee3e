"""From a first launch to a registry with a tool of two files, an agent that calls it and a test of each, by keys."""

import pytest
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from tests.support.models import Says, calls
from tests.support.widgets import names_of, texts

MAIN = """import os
from letters import backwards

def main():
print(backwards(os.environ["TEXT"]))
"""


def fill_in(app, keys, *steps):
    """Open a dialog, go through it with a text or a list of keys at a time, and leave it with Return."""
    if keys:
        app.press(keys)
    dialog = app.dialog()
    for step in steps:
        app.type(step) if isinstance(step, str) else app.press(*step)
    app.press("Return")
    app.until(lambda: not isValid(dialog) or not dialog.isVisible(), failure=lambda: texts(dialog))
    app.turn()
    if not QApplication.activeModalWidget():
        app.activate(app.window)


def tab_to(app, name):
    for _ in range(20):
        if name in names_of(QApplication.focusWidget()):
            return
        app.press("Tab")
    pytest.fail(f"Tab does not reach {name!r}")


def add_model(app, address):
    app.press("Ctrl+,")
    app.settings_window()
    app.press("Down")
    for name, text in (("Add service", " "), ("Address", address), ("Key", "a-key"), ("Test connection", " ")):
        tab_to(app, name)
        app.type(text)
        app.rest()
    app.says("tiny, which is now the default", app.settings_window())
    app.press("Escape")
    app.activate(app.window)


def write_over(app, text):
    assert app.editor.hasFocus()
    app.press("Ctrl+A")
    app.type(text)


def test_a_registry_is_built_without_a_mouse_or_another_program(launch, model_server, work):
    app, model, registry = launch(), model_server, work / "kit"
    fill_in(app, "Ctrl+Shift+P", "new registry")
    fill_in(app, "", ["Ctrl+A"], str(registry))
    fill_in(app, "Ctrl+Shift+N", "Reverse")
    app.expect(lambda: app.path, registry / "reverse/tool.gpt")
    write_over(app, "Name: Reverse\nDescription: Spells a text backwards\nParam: text: The text\n\n")
    app.type("#!/usr/bin/env python3 ${GPTSCRIPT_TOOL_DIR}/main.py")
    app.press("Ctrl+S", "F12")
    write_over(app, MAIN)
    app.press("Backspace")
    app.type("\nmain()\n")
    fill_in(app, "Ctrl+Alt+N", "letters.py")
    app.expect(lambda: app.path.name, "letters.py")
    write_over(app, "def backwards(text):\nreturn text[::-1]\n")
    app.press("Ctrl+E")
    app.type("stressed")
    assert app.run() == "desserts\n"
    fill_in(app, "Ctrl+Shift+T")
    app.press("Ctrl+T")
    app.says("2 passed")  # One is the template's own, which goes next.
    fill_in(app, "Ctrl+P", "reverse tests")
    app.expect(lambda: app.path.name, "tool.gpt.tests.yaml")
    fill_in(app, "Ctrl+G", "4")
    app.press(*["Shift+Down"] * 5, "Delete", "Ctrl+S")

    add_model(app, model.url)
    fill_in(app, "Ctrl+Shift+N", "Riddler", ["Tab"], "Prompt")
    app.expect(lambda: app.path, registry / "riddler/tool.gpt")
    write_over(app, "Name: Riddler\nDescription: Finds hidden words\nParam: word: A word\nTools: ../reverse\n\n")
    app.type("Reverse the word with your tool, and say what it hides.")
    model.script = [calls(("reverse", {"text": "drawer"})), Says("It hides a reward.")]
    app.press("Ctrl+S", "Ctrl+E")
    app.type("drawer")
    app.run()
    assert "reward" in str(model.requests[-1])
    fill_in(app, "Ctrl+Shift+T")
    app.press("Ctrl+T")
    app.says("2 passed")
    assert (app.has_unsaved_files, len(model.requests)) == (False, 2)
