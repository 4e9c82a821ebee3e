"""What every installed copy must do, wherever it came from."""

import shutil
import sys
from pathlib import Path

from gptstudio.storage.folders import resource
from gptstudio.ui.style.theme import LIGHT
from tests.support.processes import eventually
from tests.support.screen import output_of

CHECKOUT = Path(__file__).resolve().parents[2]
_MINT_OF_THE_APP_ICON = "#8ff5c8"


def resources_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def check_commands(program, resources):
    assert resources_in(resources) == resources_in(resource())
    assert resources_in(resources.with_name("docs")) == resources_in(CHECKOUT / "docs")
    assert "Lift-off!" in output_of(program, "run", "--arg", "steps=1", resources / "examples/countdown")
    # Built-ins, and the YAML that a registry needs, are imported on first use.
    notes = resources / "examples/files/notes.txt"
    assert "A tool is a header" in output_of(program, "run", "--arg", f"filename={notes}", "sys.read")
    assert "SQLite Query" in output_of(program, "list", resources / "examples")
    # These need the libraries for OpenAPI, MCP, JSON Schema and JSONPath, some of which have files of data.
    examples = [resources / "examples" / name for name in ("bookshelf", "colours", "pizza", "forecaster", "librarian")]
    assert output_of(program, "test", *examples).rstrip().endswith(" passed")
    # A pattern that repeats a group is searched by a second process of the same program.
    schema = 'Metadata: inputSchema: {"properties": {"a": {"pattern": "^(a+-?)+$"}}}'
    Path("slug.gpt").write_text(f"Param: a: A slug\n{schema}\n#!sys.echo\nfits")
    assert "fits" in output_of(program, "run", "--arg", "a=a-a", "slug.gpt")
    # The checks are found by listing a package, which a standalone build keeps in an archive.
    Path("slip.gpt").write_text("Descripton: a slip\n#!sys.echo\nHello")
    assert "misspelt-directive" in output_of(program, "check", "slip.gpt")


def check_window(screen, program, resources, home):
    """Open an example through the desktop, and run it with a python3 that only the login PATH has."""
    (home / "bin").mkdir()
    (home / "bin/python3").write_text(f'#!/bin/sh\n"{sys.executable}" "$@" | tee "$HOME/output"')
    (home / "bin/python3").chmod(0o755)
    (home / ".profile").write_text('PATH="$HOME/bin:$PATH"')
    output_of(program, "install-desktop")
    assert output_of("desktop-file-validate", home / ".local/share/applications/gptstudio.desktop") == ""

    screen.start("gio", "launch", home / ".local/share/applications/gptstudio.desktop")
    screen.adopt(window := screen.window("^GPT Studio$"))
    assert f"{program}-window" in " ".join(screen.owner(window).cmdline())
    assert eventually(lambda: screen.pixels_of(_MINT_OF_THE_APP_ICON))

    screen.start("gio", "open", shutil.copy(resources / "examples/countdown/tool.gpt", home / "compte à rebours.gpt"))
    assert screen.window("^compte .+ rebours.gpt") == window
    screen.press(window, "ctrl+Return")
    assert eventually(lambda: (home / "output").exists() and "Lift-off!" in (home / "output").read_text(), seconds=60)
    screen.quit(window)
    assert not (home / ".local/state/gptstudio/errors.log").read_text()


def check_python_help(screen, program):
    """ruff's program and jedi's stubs are files that an installer has to carry along."""
    Path("main.py").write_text("if True\n    pass\nimport math\nmath.sqrt")
    screen.start(program, "main.py")
    window = screen.window("main.py")
    assert eventually(lambda: screen.pixels_of(LIGHT.error, (240, 100, 900, 450)))
    for keys in ("ctrl+2", "ctrl+End", "F12"):
        screen.press(window, keys)
    assert screen.window("math.pyi") == window
