import os
import threading

import pytest
from PySide6.QtGui import QIcon

from gptstudio.kinds import SOURCES
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.library.sources import Source
from tests.support import inside
from tests.support.widgets import all_rows_of, open_paths, pixels_of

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


def picture_of(item):
    return pixels_of(item.icon(0).pixmap(32).toImage())


def is_marked(item):
    return any(pixel.alpha() > 127 and pixel.red() > 3 * pixel.green() for pixel in picture_of(item))


def test_a_registry_shows_sections_entries_and_tools(app, registry):
    assert app.labels("work") == ["Tools", "Model providers", "Not registered", "index.yaml"]
    assert app.labels("work", "Tools", "memory") == ["Create Memory", "Rules"]
    rows = [entry := app.item("work", "Tools", "Memory"), *all_rows_of(entry)]
    icons = {tuple(pixel.rgba() for pixel in picture_of(row)) for row in rows}
    assert len(icons) == 3


def test_broken_and_unregistered_files_are_marked_and_open(app, registry):
    assert app.labels("work", "Not registered") == ["broken.gpt", "stray/tool.gpt"]
    assert is_marked(app.item("work", "Not registered", "broken.gpt"))
    assert not is_marked(app.item("work", "Not registered", "stray/tool.gpt"))
    app.pick("work", "Not registered", "broken.gpt")
    assert app.says("Chat", app.form).startswith("broken.gpt:2: Chat must be")
    assert is_marked(app.item("work", "Tools", "gone"))
    app.pick("work", "Tools", "gone")
    assert (app.path.name, app.line) == ("index.yaml", 4)


def test_a_plain_folder_shows_its_folders(app, write, work):
    write("b/deep/x.gpt", "Name: X")
    write("a.gpt", "Hello")
    app.open(work)
    assert (app.labels("work"), app.labels("work", "b", "deep", "x.gpt"), app.labels("work", "a.gpt")) == (
        ["b", "a.gpt"],
        ["X"],
        ["a"],
    )


def test_a_source_groups_its_tools_and_a_feature_adds_rows(app, write, work, monkeypatch):
    class Pets(Source):
        patterns = ("pets.gpt",)

        def read(self, path, text):
            groups = {"a": "Pets", "b": ""}
            return Document(text, [Tool(values={Directive.NAME: name}, group=groups[name]) for name in groups])

    def add(row):
        if row.place == inside.Place(work / "pets.gpt", 1):
            yield from (inside.AddedRow(name, QIcon(), choose=lambda name=name: chosen.append(name)) for name in names)

    names, chosen, rows = ["first"], [], inside.tree_rows_of(app.window)
    monkeypatch.setattr(SOURCES, "all", [Pets(), *SOURCES.all])
    rows.add_rows(add)
    write("pets.gpt", "")
    app.open(work)
    assert (app.labels("work", "pets.gpt")[:2], app.labels("work", "pets.gpt", "Pets")) == (["b", "Pets"], ["a"])
    assert app.labels("work", "pets.gpt", "b") == ["first"]
    names.append("second")
    rows.added_changed.emit()
    app.pick("work", "pets.gpt", "b", "second")
    assert chosen == ["second"]


def test_the_tree_the_cursor_and_the_form_agree(app, registry):
    app.pick("work", "Model providers", "again", "Memory")
    app.press("Ctrl+End")
    assert (app.selected, app.title) == (["Rules"], "Rules")
    assert inside.entry_key_of(app.tree.currentItem().parent()) == "again"
    app.type("---\nName: Fresh")
    app.expect(lambda: (app.selected, app.title), (["Fresh"], "Fresh"))
    app.press("Ctrl+W")
    app.answer("Discard")
    assert app.labels("work", "Model providers", "again") == ["Create Memory", "Rules"]


def test_typing_in_the_tree_filters_it(app, registry):
    app.type("mem CREATE")
    shown = [item.text(0) for item in all_rows_of(app.tree)]
    assert shown == ["work", "Tools", "Memory", "Create Memory", "Model providers", "Memory", "Create Memory"]
    app.press("Return")
    assert (app.title, app.editor.hasFocus()) == ("Create Memory", True)
    app.press("Ctrl+1")
    app.type("nothing like it")
    app.says("No tool matches")
    app.press("Esc", "Ctrl+1", "Down")
    assert (app.selected, app.tree.hasFocus()) == (["Create Memory"], True)


def test_the_arrow_keys_browse_without_piling_up_tabs(app, write, work):
    for name in "abc":
        write(f"{name}.gpt", f"Name: {name}")
    app.open(work)
    app.press("Down", "Down", "Down")
    assert app.files == ["c.gpt"]
    assert (app.tree.hasFocus(), app.selected) == (True, ["c.gpt"])


def test_the_window_works_while_a_scan_is_stuck(app, write, work, monkeypatch):
    def walk_once_released(*given, walk=os.walk, **options):
        assert release.wait(100)
        return walk(*given, **options)

    release = threading.Event()
    monkeypatch.setattr(os, "walk", walk_once_released)
    open_paths(app.window, work, write("tool.gpt", "Name: Early\n#!sys.echo\nran"))
    assert (app.run(), app.labels("work")) == ("ran", ["Reading…"])
    release.set()
    app.expect(lambda: app.selected, ["Early"])


def test_a_builtin_runs_from_its_form(app, write):
    app.pick("Built-in", "sys.read")
    app.fill("filename", str(write("a.txt", "its text")))
    assert (app.run(), app.editor.isReadOnly(), app.selected) == ("its text", True, ["sys.read"])


def test_filtering_shows_the_first_match(app, write, work):
    for number in range(90):
        write(f"tool{number:02}.gpt", "Name: saw")
    app.open(work)
    app.pick("work", "tool89.gpt")
    assert app.tree.verticalScrollBar().value() > 0
    app.fill("Filter tools", "tool")
    app.turn()
    assert app.tree.verticalScrollBar().value() == 0


def test_a_folded_registry_stays_so_through_a_filter_and_a_restart(app, registry, launch):
    app.pick("work", "Tools", "memory")
    app.item("work").setExpanded(False)
    app.fill("Filter tools", "rules")
    app.press("Escape")
    app.item("work").setExpanded(False)
    app.quit()
    again = launch()
    again.rest()
    assert (again.title, again.item("work").isExpanded()) == ("Memory", False)
    again.item("work").setExpanded(True)
    again.quit()
    assert launch().item("work").isExpanded()
