import json

import pytest
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QAbstractButton, QLabel, QSplitter

from tests.support import inside
from tests.support.models import Says
from tests.support.widgets import named, shown

KEYS = {"tree": "Ctrl+1", "editor": "Ctrl+2", "console": "Ctrl+3", "form": "Ctrl+E"}
SMALLEST = QSize(900, 480)
MAIN_AREA, FOLD = "Take the editor's place, or give it back", "Fold or unfold these panes"


@pytest.fixture
def panes(app):
    app.open_text('Param: a: b\n#!sys.echo\n[{"a": 1}]')
    app.run()
    app.field("Show as")
    return {"tree": app.tree, "editor": app.editor, "console": app.pane("Runs"), "form": app.form}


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
    app.press("Ctrl+3")
    app.turn()
    across, down = (each.sizes() for each in app.window.findChildren(QSplitter)[:2])
    assert across == pytest.approx([450, 800, 500], abs=3)
    assert down[0] == pytest.approx(down[1], abs=3)
    assert app.item("one.gpt")
    app.menu("File", "Open Recent", other)
    assert str(app.path) == other
    assert old.keys().isdisjoint(json.loads(settings_file.read_text()))


def test_nothing_overlaps_in_the_consoles_header_at_the_smallest_size(app, panes):
    app.window.resize(SMALLEST)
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


def is_whole(widget):
    return widget.visibleRegion().boundingRect() == widget.rect()


def resize(app, *size):
    app.window.resize(QSize(*size))
    app.turn()


def test_the_editor_has_the_height_until_there_is_output_and_the_form_keeps_it(app):
    app.open_text("#!sys.echo\nhi")
    form, editor = app.form.height(), app.editor.height()
    assert editor > 0.85 * form
    app.run()
    app.until(lambda: app.editor.height() < 0.6 * editor)
    assert (app.form.height(), app.output_view.isVisible()) == (form, True)
    app.click(FOLD)
    app.expect(app.editor.height, editor)
    assert app.pane("Problems").isVisible()


def test_the_bottom_takes_the_editors_place_until_the_editor_is_wanted(app, panes):
    resize(app, 1280, 720)
    app.click(MAIN_AREA)
    app.run()
    assert visible(panes) == ["tree", "console", "form"]
    app.expect(panes["console"].height, panes["form"].height())
    app.press("Ctrl+2")
    assert visible(panes) == list(panes)


def test_folding_the_bottom_brings_back_what_it_has_covered(app, panes):
    resize(app, SMALLEST)
    app.click(MAIN_AREA)
    assert visible(panes) == ["console", "form"]
    app.click(FOLD)
    assert visible(panes) == ["tree", "editor", "form"]


@pytest.mark.parametrize("model", ["tiny"], indirect=True)
def test_a_chat_gets_more_room_than_the_editor(app, model):
    model.script = [Says("Hello.")]
    resize(app, 1280, 720)
    app.open_text("Name: Guide\nChat: true\nTalk.")
    app.start()
    app.until(lambda: app.pane("Runs").height() > 2 * app.editor.height())


def test_every_pane_fits_the_smallest_window(app, panes):
    for title in app.pane_titles():
        app.pane(title)
    app.pane("Run")
    resize(app, SMALLEST)
    assert (app.window.size(), is_whole(app.button("Run", app.form))) == (SMALLEST, True)


def test_the_provider_pane_is_wide_enough_for_a_variables_name_while_it_is_in_front(app):
    name = "ACME_AZURE_OPENAI_MODEL_PROVIDER_CLIENT_SECRET"
    app.open_text("#!sys.echo", name="plain.gpt")
    usual = app.form.width()
    meta = json.dumps({"envVars": [{"name": name, "friendlyName": "Client secret"}]})
    app.open_text("Name: p\nModel Provider: true\n#!sys.daemon /bin/sh", f"!metadata:p:providerMeta\n{meta}")
    app.pane("Describe")
    table = app.find("Required variables")
    app.until(lambda: table.columnWidth(0) > table.fontMetrics().horizontalAdvance(name))
    app.expect(app.pane("Run").width, usual)


def test_an_optional_field_of_a_long_form_is_compact_until_it_has_the_focus(app):
    about = "Something that takes a good many words to explain, " * 3
    resize(app, 1440, 900)
    app.open_text("".join(f"Param: p{number}: {about}\n" for number in range(13)) + "#!sys.echo\nhi")
    app.until(lambda: sum(map(is_whole, app.fields(app.form).values())) >= 10)
    assert not named(app.form, "Send p3 as an empty string")
    field = app.focus("p3").parentWidget().parentWidget()
    app.click("Send p3 as an empty string")
    assert [each.text() for each in shown(field, QLabel) if each.wordWrap()] == [about.strip()]
    app.focus("p4")
    assert not any(each.wordWrap() for each in shown(field, QLabel))
    assert app.button("Send p3 as an empty string").isChecked()
