import threading

import pytest

from gptstudio.ui.icons import icon
from gptstudio.ui.tree import shelf
from gptstudio.ui.tree.view import descendants_of

INDEX = """
tools:
  memory: {reference: ./memory}
  gone: {reference: ./gone}
modelProviders:
  again: {reference: ./memory}
"""


@pytest.fixture
def registry(app, write, work):
    write("index.yaml", INDEX)
    write("memory/tool.gpt", "Name: Memory\n---\nName: Create Memory\n#!/bin/sh\n---\nName: Rules\nType: context\n")
    write("stray/tool.gpt", "Name: Stray")
    write("broken.gpt", "Name: Broken\nChat: maybe")
    app.open(work)


def is_marked(item):
    return item.icon(0).cacheKey() == icon("warning", "error").cacheKey()


def test_a_registry_shows_sections_entries_and_tools(app, registry):
    assert app.labels("work") == ["Tools", "Model providers", "Not registered", "index.yaml"]
    assert app.labels("work", "Tools", "memory") == ["Memory", "Create Memory", "Rules"]
    icons = {
        app.item("work", "Tools", "memory", name).icon(0).cacheKey() for name in ("Memory", "Create Memory", "Rules")
    }
    assert len(icons) == 3


def test_broken_and_unregistered_files_are_marked_and_open(app, registry):
    assert app.labels("work", "Not registered") == ["broken.gpt", "stray/tool.gpt"]
    assert is_marked(app.item("work", "Not registered", "broken.gpt"))
    assert not is_marked(app.item("work", "Not registered", "stray/tool.gpt"))
    app.pick("work", "Not registered", "broken.gpt")
    assert app.window.bench.run_pane.banner.text.startswith("broken.gpt:2: Chat must be")
    assert is_marked(app.item("work", "Tools", "gone"))
    app.pick("work", "Tools", "gone")
    assert (app.page.buffer.path.name, app.page.edit.line) == ("index.yaml", 4)


def test_a_plain_folder_shows_its_folders(app, write, work):
    write("b/deep/x.gpt", "Name: X")
    write("a.gpt", "Hello")
    app.open(work)
    assert (app.labels("work"), app.labels("work", "b", "deep", "x.gpt"), app.labels("work", "a.gpt")) == (
        ["b", "a.gpt"],
        ["X"],
        ["a"],
    )


def test_the_tree_the_cursor_and_the_form_agree(app, registry):
    app.pick("work", "Model providers", "again", "Memory")
    app.press("Ctrl+End")
    assert (app.selected, app.window.bench.run_pane.title.text()) == (["Rules"], "Rules")
    assert app.window.tree.view.current.parent().text(0) == "again"
    app.type("---\nName: Fresh")
    app.settle()
    assert (app.selected, app.window.bench.run_pane.title.text()) == (["Fresh"], "Fresh")
    app.press("Ctrl+W")
    app.answer("Discard")
    assert app.labels("work", "Model providers", "again") == ["Memory", "Create Memory", "Rules"]


def test_typing_in_the_tree_filters_it(app, registry):
    app.type("mem CREATE")
    shown = [item.text(0) for item in descendants_of(app.window.tree.view.invisibleRootItem())]
    assert shown == ["work", "Tools", "memory", "Create Memory", "Model providers", "again", "Create Memory"]
    app.press("Return")
    assert (app.window.bench.run_pane.title.text(), app.page.edit.hasFocus()) == ("Create Memory", True)
    app.press("Ctrl+1")
    app.type("nothing like it")
    assert "No tool matches" in app.window.tree.hint.text()
    app.press("Esc")
    assert app.selected == ["Create Memory"]


def test_the_arrow_keys_browse_without_piling_up_tabs(app, write, work):
    for name in "abc":
        write(f"{name}.gpt", f"Name: {name}")
    app.open(work)
    app.press("Down", "Down", "Down")
    assert [page.buffer.path.name for page in app.window.editors.pages] == ["c.gpt"]
    assert (app.window.tree.view.hasFocus(), app.selected) == (True, ["c.gpt"])


def test_the_window_works_while_a_scan_is_stuck(app, write, work, monkeypatch):
    release, scan = threading.Event(), shelf.scan
    monkeypatch.setattr(shelf, "scan", lambda *given: release.wait(20) and scan(*given))
    app.window.navigation.open([work, write("tool.gpt", "Name: Early\n#!sys.echo\nran")])
    assert (app.run(), app.labels("work")) == ("ran", ["Reading…"])
    release.set()
    app.settle()
    assert app.selected == ["Early"]


def test_a_builtin_runs_from_its_form(app, write):
    app.until(lambda: "Built-in" in app.labels())
    app.pick("Built-in", "sys.read")
    app.fill(app.fields["filename"], str(write("a.txt", "its text")))
    assert (app.run(), app.page.edit.isReadOnly(), app.selected) == ("its text", True, ["sys.read"])
