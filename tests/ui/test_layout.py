import json

import pytest
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QAbstractButton, QLabel, QSplitter

from tests.support import inside
from tests.support.widgets import shown

KEYS = {"tree": "Ctrl+1", "editor": "Ctrl+2", "console": "Ctrl+3", "form": "Ctrl+E"}


@pytest.fixture
def panes(app):
    app.open_text('Param: a: b\n#!sys.echo\n[{"a": 1}]')
    app.run()
    app.button("Table")
    return {"tree": app.tree, "editor": app.editor, "console": app.pane("Console"), "form": app.form}


def visible(panes):
    return [name for name, pane in panes.items() if pane.isVisible()]


def test_a_key_maximises_the_pane_with_the_focus_and_brings_the_others_back(app, panes):
    sizes = [pane.size() for pane in panes.values()]
    for name, key in KEYS.items():
        app.press(key, "Ctrl+Shift+M")
        assert visible(panes) == [name]
        app.press("Ctrl+Shift+M")
        app.expect(lambda: [pane.size() for pane in panes.values()], sizes)


def test_a_maximised_pane_lasts_through_a_run_but_not_a_visit_to_another(app, panes):
    app.press("Ctrl+3", "Ctrl+Shift+M")
    app.run()
    assert visible(panes) == ["console"]
    app.press("Ctrl+2")
    assert (visible(panes), app.editor.hasFocus()) == (list(panes), True)


def test_the_next_launch_has_every_pane(launch, app, panes):
    app.press("Ctrl+3", "Ctrl+Shift+M")
    assert app.window.close()
    app.quit()
    later = launch()
    assert all(pane.width() > 100 for pane in (later.tree, later.editor, later.form))


@pytest.mark.parametrize(
    "layout",
    [
        pytest.param({"splitTree": "450 800", "splitForm": "1251 500"}, id="the form beside the console"),
        pytest.param({"splitTree": "450 1301", "splitForm": "800 500"}, id="the form above the console"),
    ],
)
def test_a_session_of_version_1_comes_back_whole(launch, settings_file, write, layout):
    one, other = (str(write(name, "Name: a\n\n#!sys.echo\nhi")) for name in ("one.gpt", "other.gpt"))
    old = {"open": [one], "recent": [other], "tabs": {one: "3", other: "1"}, "currentTab": one}
    old |= {"theme": "dark", "codeFontSize": 15, "layout": layout | {"splitConsole": "300 300"}}
    settings_file.write_text(json.dumps({"version": 1} | old))
    app = launch()
    assert (app.files, str(app.path), app.line) == (["one.gpt", "other.gpt"], one, 3)
    assert (app.window.palette().window().color().lightness() < 64, app.editor.font().pointSize()) == (True, 15)
    app.window.resize(1752, 800)
    app.turn()
    whole, down, upper = (each.sizes() for each in app.window.findChildren(QSplitter)[:3])
    assert [whole[0], *upper] == pytest.approx([450, 800, 500], abs=3)
    assert down[0] == pytest.approx(down[1], abs=3)
    assert app.item("one.gpt")
    app.menu("File", "Open Recent", other)
    assert str(app.path) == other
    assert old.keys().isdisjoint(json.loads(settings_file.read_text()))


def test_nothing_overlaps_in_the_consoles_header_at_the_smallest_size(app, panes):
    app.window.resize(QSize(1024, 640))
    app.turn()

    def overlaps():
        parts = shown(panes["console"], QAbstractButton | QLabel)
        places = [QRect(part.mapToGlobal(QPoint()), part.size()) for part in parts]
        return [(one, other) for at, one in enumerate(places) for other in places[:at] if one.intersects(other)]

    app.expect(overlaps, [])


@pytest.mark.parametrize("cursor", ["Ctrl+Home", "Ctrl+End"])
def test_lines_that_are_added_while_the_editor_is_covered_bring_it_back(app, panes, cursor):
    text = app.text + "\none\ntwo"
    app.press("Ctrl+2", cursor, "Ctrl+3", "Ctrl+Shift+M")
    app.rest()
    assert not panes["editor"].isVisible()
    inside.current_buffer(app.window).set_text(text)
    assert app.text == text
