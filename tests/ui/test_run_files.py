import json
import os
from contextlib import suppress

import psutil
import pytest
from PySide6.QtWidgets import QPlainTextEdit, QTableView

from tests.support.pictures import png
from tests.support.widgets import cells_of, named

IN_WORKSPACE = '#!/bin/sh\nhere=$PWD; cd "$GPTSCRIPT_WORKSPACE_DIR"\n'


@pytest.fixture
def desktop(write, work, monkeypatch):
    """An xdg-open that notes what it is given, and fails as the real one does if there is a file named `bare`."""
    opener = write("bin/xdg-open", f'#!/bin/sh\n[ -e {work}/bare ] && exit 3\necho "$1" >>{work}/opened')
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", f"{opener.parent}{os.pathsep}{os.environ['PATH']}")
    return write("opened")


def is_opener(process):
    with suppress(psutil.NoSuchProcess):
        return process.name() == "xdg-open"


def files_of_a_run(app):
    app.run()
    app.click("Files")
    return {row.text(0): row for row in app.until(lambda: app.rows("Files of the run"))}


def test_files_lists_what_the_run_did_and_previews_each(app, write):
    write("dot.png", png(3, 2))
    dataset = {"id": "gds://abc12", "name": "notes", "elements": {"a": {"name": "a", "contents": "first"}}}
    write("dataset", json.dumps(dataset))
    app.open_text(
        f"{IN_WORKSPACE}echo old | tee same.txt edited.txt removed.txt",
        f"Name: second\n{IN_WORKSPACE}echo longer >edited.txt; rm removed.txt; printf 'n\\n1\\n' >one.csv\n"
        'mkdir datasets; cp "$here/dataset" datasets/abc12.gds; cp "$here/dot.png" .',
    )
    assert len(files_of_a_run(app)) == 3
    app.go_to(5)
    files = files_of_a_run(app)
    assert {name: row.text(1) for name, row in files.items()} == {
        "dot.png": "new",
        "edited.txt": "changed",
        "one.csv": "new",
        "removed.txt": "deleted",
        "gds://abc12": "new",
    }
    app.says("PNG, 3 \u00d7 2")
    app.click_row(files["edited.txt"])
    app.expect(app.find("The file's text", QPlainTextEdit).toPlainText, "longer\n")
    app.click_row(files["removed.txt"])
    app.says("The run deleted this file.")
    for name, cells in (("one.csv", [["1"]]), ("gds://abc12", [["a", "first"]])):
        app.click_row(files[name])
        app.expect(lambda: cells_of(app.find("The table", QTableView)), cells)


def test_a_run_that_writes_nothing_has_no_files_tab(app):
    app.open_text("#!sys.echo\nhi")
    app.run()
    app.rest()
    assert not named(app.pane("Runs"), "Files")


def test_a_preview_masks_the_runs_secrets(app):
    app.open_text(f'Param: token: t\n{IN_WORKSPACE}echo "is $TOKEN" >leak.txt')
    app.fill("token", "hunter2hunter2")
    files_of_a_run(app)
    app.expect(app.find("The file's text", QPlainTextEdit).toPlainText, "is ••••••\n")


def test_open_gives_the_desktop_a_document_but_never_a_script(app, desktop):
    app.open_text(f"{IN_WORKSPACE}echo a >a.csv; echo 'echo hi' >b.sh; pwd")
    files = files_of_a_run(app)
    workspace = app.output.strip()
    app.click("Open", app.pane("Runs"))
    app.expect(desktop.read_text, f"{workspace}/a.csv\n")
    app.click("Reveal")
    app.expect(desktop.read_text, f"{workspace}/a.csv\n{workspace}\n")
    app.click_row(files["b.sh"])
    app.click("Open", app.pane("Runs"))
    app.expect(lambda: app.path.name, "b.sh")
    app.until(lambda: not any(map(is_opener, psutil.Process().children())))


def test_with_no_file_manager_reveal_says_where_the_folder_is(app, desktop, write, work):
    write("bare")
    app.open_text(f"{IN_WORKSPACE}echo a >a.txt")
    files_of_a_run(app)
    app.click("Reveal")
    app.says("No file manager could be opened", app.pane("Runs"))
    app.pick_from_menu(app.item("tool.gpt"), "Show in File Manager")
    app.says(f"No file manager could be opened. The folder is {work}")
