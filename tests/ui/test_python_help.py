"""Help with a tool's Python, and the ways out to other programs."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

RUNS_MAIN = "Name: a\n#!/usr/bin/env python3 ${GPTSCRIPT_TOOL_DIR}/main.py"


def test_an_undefined_name_is_marked_until_it_is_fixed(app, write):
    app.open_text(RUNS_MAIN)
    app.open(write("main.py", "name = 1\nprint(nme)\n"))
    app.expect(lambda: app.marked_lines()[1], {2})
    app.edit("nme", "name")
    app.expect(lambda: app.marked_lines()[1], set())


def test_a_script_in_a_body_is_completed_after_a_dot_and_f12_follows_it(app, write):
    helper = write("helper.py", "import os\n\ndef greet():\n    pass\n")
    app.open_text("Name: a\n#!/usr/bin/env python3\nimport helper\n")
    app.focus(app.editor)
    app.press("Ctrl+End", "Return")
    app.type("helper.gr")
    QTest.keyClick(app.until(QApplication.activePopupWidget), Qt.Key.Key_Return)
    app.activate(app.window)
    assert app.text.endswith("\nhelper.greet")
    app.press("F12")
    app.expect(lambda: (app.path, app.line), (helper, 3))


@pytest.fixture
def program(write, work, monkeypatch):
    """It stands for the editor and the terminal, and notes what it was given."""
    script = f'#!/bin/sh\necho "$PWD|$*|$(command -v python)|$VIRTUAL_ENV" > {work}/given\n'
    (path := write("program", script)).chmod(0o755)
    for name in ("VISUAL", "TERMINAL"):
        monkeypatch.setenv(name, str(path))
    return lambda: (work / "given").exists() and (work / "given").read_text().strip()


def test_the_external_editor_gets_the_file_as_it_stands(app, program):
    path = app.open_text("Name: a\nOld.")
    app.edit("Old", "New")
    app.menu("File", "This File", "Open in External Editor")
    assert (app.until(program).split("|")[1], "New" in path.read_text()) == (str(path), True)


def test_a_missing_editor_is_named(app, monkeypatch):
    monkeypatch.setenv("VISUAL", "no-such-editor --wait")
    app.open_text("Name: a\nTalk.")
    app.menu("File", "This File", "Open in External Editor")
    app.says("VISUAL names no-such-editor")


def test_the_terminal_starts_in_the_tools_folder_with_its_packages(app, program, write, work, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    write("sub/requirements.txt", "absent; python_version < '3'\n")
    app.open_text("Name: a\n#!/usr/bin/env python3\nimport sys\nprint(sys.prefix)", name="sub/tool.gpt")
    app.menu("File", "This File", "Open Terminal Here")
    app.says("The terminal lacks the Python packages")
    app.until(program)
    (work / "given").unlink()
    app.start()
    app.answer("Install")
    home = app.finish().strip().splitlines()[-1]
    app.menu("File", "This File", "Open Terminal Here")
    assert app.until(program) == f"{work / 'sub'}||{home}/bin/python|{home}"
