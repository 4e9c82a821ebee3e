"""No change on disk that bears on a tool is missed, even before its watch begins, and no other costs a scan."""

import os
import shutil

import pytest
from PySide6.QtCore import QFileSystemWatcher

from gptstudio.storage.in_use import once_free


@pytest.fixture
def just_before_watching(monkeypatch):
    """Make a change on disk at the last moment at which the system will not report it."""

    def arrange(path, change):
        def add_paths(watcher, paths, add=QFileSystemWatcher.addPaths):
            if str(path) in paths and pending:
                pending.pop()()
            return add(watcher, paths)

        pending = [change]
        monkeypatch.setattr(QFileSystemWatcher, "addPaths", add_paths)

    return arrange


def test_a_nested_folder_that_appears_before_the_watch_is_found(app, write, work, just_before_watching):
    write("a.gpt", "Name: a")
    app.open(work)
    app.rest()
    just_before_watching(work / "new", lambda: write("new/deep/er.gpt", "Name: deep"))
    (work / "new").mkdir()
    assert app.labels("work", "new", "deep", "er.gpt") == ["deep"]


@pytest.mark.parametrize(
    ("change", "files", "tools"),
    [
        (lambda folder: (folder / "a.gpt").write_text("Name: new"), ["a.gpt", "b.gpt"], ["new"]),
        (lambda folder: (folder / "c.gpt").write_text("Name: c"), ["a.gpt", "b.gpt", "c.gpt"], ["old"]),
        (lambda folder: once_free((folder / "b.gpt").unlink), ["a.gpt"], ["old"]),
    ],
    ids=["changed", "made", "removed"],
)
def test_a_file_that_changes_before_the_watch_is_read_again(
    app, write, work, just_before_watching, change, files, tools
):
    write("a.gpt", "Name: old")
    write("b.gpt", "Name: b")
    just_before_watching(work / "a.gpt", lambda: change(work))
    app.open(work)
    app.expect(lambda: (app.labels("work"), app.labels("work", "a.gpt")), (files, tools))


def test_a_root_that_goes_before_the_watch_is_marked(app, write, work, just_before_watching):
    write("kit/a.gpt", "Name: a")
    just_before_watching(work / "kit", lambda: shutil.rmtree(work / "kit"))
    app.open(work / "kit")
    app.expect(lambda: app.labels("kit"), [])


def test_an_open_file_that_changes_before_the_watch_is_reloaded(app, write, just_before_watching):
    path = write("a.gpt", "Name: old\n")
    just_before_watching(path, lambda: path.write_text("Name: new\n"))
    app.open(path)
    app.expect(lambda: app.text, "Name: new\n")


def test_an_open_file_that_goes_before_the_watch_says_so(app, write, just_before_watching):
    path = write("a.gpt", "Name: old\n")
    just_before_watching(path, path.unlink)
    app.open(path)
    app.says("no longer on disk", app.page)


@pytest.mark.parametrize("swapped", ["above/kit", "above/kit/tools", "link"])
def test_the_window_follows_a_path_that_comes_to_lead_elsewhere(app, write, work, swapped):
    for top, word in (("", "old"), ("next/", "new")):
        write(f"{top}above/kit/tools/open.gpt", f"Name: a\n\n#!sys.echo\n{word}")
        write(f"{top}above/kit/tools/shut.gpt", f"Name: {word}")
        (work / f"{top}link").symlink_to(work / f"{top}above/kit")
    root = work / ("link" if swapped == "link" else "above/kit")
    app.open(root, root / "tools/open.gpt")
    app.rest()
    if swapped != "link":
        (work / swapped).rename(work / "away")
    (work / "next" / swapped).replace(work / swapped)
    app.expect(lambda: (app.text.split()[-1], app.labels(root.name, "tools", "shut.gpt")), ("new", ["new"]))
    app.rest()
    (root / "tools/open.gpt").write_text("Name: later")
    app.expect(lambda: app.text, "Name: later")
    (root / "tools/shut.gpt").write_text("Name: later")
    app.expect(lambda: app.labels(root.name, "tools", "shut.gpt"), ["later"])


def test_files_that_no_tool_is_made_of_cause_no_scan(app, write, work, monkeypatch):
    write("kit/tool.gpt", "Name: a\n\n#!/bin/sh ${GPTSCRIPT_TOOL_DIR}/main.sh")
    script, log = write("kit/main.sh", ""), write("kit/log.txt", "")
    app.open(work, log)
    app.rest()
    walks = []
    monkeypatch.setattr(os, "walk", lambda top, walk=os.walk, **rest: walks.append(top) or walk(top, **rest))

    def scans_after(*outputs):
        """The open log shows when the window has heard of the changes."""
        walks.clear()
        for name in outputs:
            write(f"kit/{name}", "")
        log.write_text(text := f"{log.read_text()}x")
        app.expect(lambda: app.text, text)
        app.rest()
        return walks.count(str(work))

    scans_after("first.json")  # There is no listing to compare with yet.
    assert scans_after("second.json", "out/deep/third.json") == 0
    assert scans_after("out/deep/fourth.json") == 0
    once_free(script.unlink)
    assert scans_after() > 0
    write("kit/out/deep/made.gpt", "Name: made")
    assert app.labels("work", "kit", "out", "deep", "made.gpt") == ["made"]
