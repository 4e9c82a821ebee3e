import json
import os
import subprocess

import yaml
from hypothesis import given, settings
from PySide6.QtCore import QDate
from PySide6.QtWidgets import QApplication, QCalendarWidget, QComboBox, QLineEdit, QScrollArea

from gptstudio.formats.json_values import is_same
from tests.support import inside
from tests.support.schemas import ODD_SCHEMAS, PETS, VALUES, typed
from tests.support.widgets import named

AS_JSON, AS_FIELDS, JSON_BOX = "Show the input as JSON", "Show the input as fields", "Input as JSON"
KINDS = {
    "properties": {
        "order": {"enum": ["newest", "oldest"], "default": "newest"},
        "count": {"type": "integer", "minimum": 1},
        "hot": {"type": "boolean"},
        "day": {"type": "string", "format": "date"},
        "sides": {"type": "array", "items": {"oneOf": [{"const": 1, "title": "Rice"}, {"const": 2, "title": "Beans"}]}},
        "notes": {"type": "array", "items": {"type": "string"}},
        "address": {"properties": {"street": {"type": "string"}, "floor": {"type": "number"}}, "required": ["street"]},
        "gift": {"type": ["string", "null"]},
        "more": {"type": "object"},
    },
    "required": ["count"],
}


def test_each_kind_of_field_gives_its_type(app):
    app.open_text(*typed(KINDS))
    app.says("count *", app.form)
    app.choose("order", "oldest")
    app.fill("count", "2")
    app.press("Up", "Tab", "Space")
    app.click("Pick day from a calendar")
    app.until(QApplication.activePopupWidget).findChild(QCalendarWidget).clicked.emit(QDate(2030, 2, 3))
    app.activate(app.window)
    app.click("Beans")
    app.click("Rice")
    for note in ("one", "two", "three"):
        app.click("Add to notes")
        app.type(note)
    app.click("Remove notes[1]")
    app.click("Show the fields of address")
    app.type("High St")
    app.fill("address.floor", "1.50")
    app.focus("gift")
    app.click("Send gift as null")
    app.fill("more", '{"a": [1]}')
    assert app.run() == (
        '{"gift":null,"order":"oldest","count":3,"hot":true,"day":"2030-02-03","sides":[2,1],"notes":["one","three"],'
        '"address":{"street":"High St","floor":1.50},"more":{"a":[1]}}'
    )
    app.click("Leave hot out")
    app.click("Copy as Command")
    done = subprocess.run(["/bin/sh", "-c", QApplication.clipboard().text()], env=os.environ, capture_output=True)
    assert json.loads(done.stdout) == {name: value for name, value in json.loads(app.output).items() if name != "hot"}


def test_a_fault_shows_beside_its_field_and_nothing_runs(app):
    app.open_text(*typed(KINDS))
    app.fill("day", "soon")
    app.says("This must be a date such as", app.field("day").parent().parent())
    assert not app.is_saying("This is required.")
    app.click("Show the fields of address")
    app.fill("address.floor", "2")
    app.press("Ctrl+Return")
    for name in ("count", "address.street"):
        app.says("This is required.", app.field(name).parent().parent())
    assert (app.runs, app.field("count").hasFocus()) == ([], True)
    for name, text in {"count": "1", "day": "", "address.street": "x"}.items():
        app.fill(name, text)
    app.until(lambda: not app.is_saying("This "))
    assert app.run() == '{"count":1,"address":{"street":"x","floor":2},"order":"newest"}'


def test_the_json_is_edited_both_ways_and_nothing_is_lost(app):
    app.open_text(*typed(KINDS), "Name: other\nParam: a: 1")
    app.fill("count", "2")
    app.click(AS_JSON)
    assert app.value(JSON_BOX) == '{\n  "count": 2\n}'
    app.paste_over(JSON_BOX, '{"count": 3,}')
    app.click(AS_FIELDS)
    app.says("a comma after the last item at line 1", app.form)
    app.press("Ctrl+2", "Ctrl+End")
    app.expect(lambda: (app.title, app.value(JSON_BOX)), ("other", "{}"))
    app.press("Ctrl+Home")
    app.expect(lambda: app.value(JSON_BOX), '{"count": 3,}')
    app.paste_over(JSON_BOX, '{"count": "many", "notes": ["a", ""], "address": {"street": "x"}, "extra": [1]}')
    app.click(AS_FIELDS)
    assert (app.value("count"), app.value("notes[0]"), app.value("address.street")) == ('"many"', "a", "x")
    app.says("This must be a whole number.", app.form)
    app.fill("count", "4")
    expected = {"count": 4, "notes": ["a", ""], "address": {"street": "x"}, "extra": [1], "order": "newest"}
    assert json.loads(app.run()) == expected


def test_the_json_takes_the_focus_and_shows_from_its_first_line_and_so_does_the_next_form(app):
    app.open_text(*typed(KINDS), *typed(KINDS, name="other"))
    for name in ("count", "day", "gift"):
        app.fill(name, "1")
    app.click("Rice")
    app.click(AS_JSON)
    assert (app.field(JSON_BOX).hasFocus(), app.field(JSON_BOX).verticalScrollBar().value()) == (True, 0)
    app.click(AS_FIELDS)
    assert app.form.isAncestorOf(QApplication.focusWidget())
    bar = app.form.findChild(QScrollArea).verticalScrollBar()
    app.until(lambda: bar.setValue(bar.maximum()) or bar.value())
    app.pick("tool.gpt", "other")
    app.expect(lambda: (app.title, bar.value()), ("other", 0))


def test_an_input_that_breaks_an_operations_schema_is_sent_only_if_the_user_insists(app, write, api):
    app.open(write("pets.yaml", api.pets))
    app.pick("pets.yaml", "Pets", "listPets")
    app.click(AS_JSON)
    app.paste_over(JSON_BOX, '{"kind": "fish"}')
    app.press("Ctrl+Return")
    app.says("'kind' must be one of", app.form)
    assert app.runs == []
    app.run(lambda: app.click("Run Anyway"))
    app.paste_over(JSON_BOX, '{"kind": "newt"}')
    app.run()
    assert len(api.sent) == 2
    app.click("Copy as Command")
    assert " --no-validate " in QApplication.clipboard().text()


def test_the_json_hides_a_secret_and_still_sends_it(app):
    app.open_text(*typed({"properties": {"pin": {"format": "password"}, "n": {}}}, '#!/bin/sh\necho "${#PIN} $N $PIN"'))
    app.fill("pin", "open-sesame")
    assert app.field("pin").echoMode() is QLineEdit.EchoMode.Password
    app.click(AS_JSON)
    app.paste_over(JSON_BOX, app.value(JSON_BOX).replace("{", '{"n": "x",'))
    assert "sesame" not in app.value(JSON_BOX)
    assert app.run() == "11 x ••••••\n"


def test_alternatives_and_a_recursive_schema_open_level_by_level(app):
    app.open_text(*typed(PETS))
    app.choose("Kind of pet", "cat")
    app.fill("pet.name", "Tom")
    app.fill("pet.lives", "9")
    assert not named(app.form, "pet.kind")
    app.choose("Kind of pet", "dog")
    app.click("Show the fields of pet.friend")
    app.fill("pet.friend.name", "Rex")
    app.choose("pet.friend.kind", "dog")
    assert named(app.form, "Show the fields of pet.friend.friend")
    assert json.loads(app.run()) == {"pet": {"name": "Tom", "kind": "dog", "friend": {"name": "Rex", "kind": "dog"}}}


def test_described_choices_are_offered_but_anything_may_be_typed(app):
    app.open_text('Param: finish: One of [matt, gloss]\n#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT"')
    app.focus(app.find("finish", QComboBox))
    app.choose("finish", "gloss")
    assert app.run() == '{"finish":"gloss"}'
    app.fill("finish", "Matt or so")
    assert app.run() == '{"finish":"Matt or so"}'


def test_values_follow_an_edit_of_the_schema_even_through_a_broken_one(app):
    app.open_text(*typed({"properties": {"n": {"type": "string"}}}))
    app.fill("n", "5")
    app.edit('"string"', '"integer')
    app.says("the inputSchema cannot be read", app.form)
    app.type('"')
    app.until(lambda: not app.is_saying("cannot be read", app.form))
    assert app.run() == '{"n":5}'


def test_a_typed_run_comes_back_in_the_next_launch(launch):
    first = launch()
    path = first.open_text(*typed(KINDS))
    first.fill("count", "2")
    first.click("Rice")
    output = first.run()
    first.quit()
    app = launch()
    app.open(path)
    app.expect(lambda: app.value("count"), "2")
    assert app.run() == output


def test_a_typed_run_is_saved_as_a_test_without_its_secret_and_fills_the_form_again(app):
    kinds = {"n": {"type": "integer"}, "tags": {"items": {"enum": ["a", "b"]}}, "pin": {"format": "password"}}
    path = app.open_text(*typed({"properties": kinds}, "#!sys.echo\nhi"))
    app.fill("n", "2")
    app.click("b")
    app.fill("pin", "123")
    app.run()
    app.press("Ctrl+Shift+T")
    app.fill(app.field("Name", app.dialog()), "kept")
    app.answer("Save")
    app.until((tests := path.with_name("tool.gpt.tests.yaml")).exists)
    (saved,) = yaml.safe_load(tests.read_text())["tests"]
    assert saved["arguments"] == {"n": "2", "tags": '["b"]', "pin": {"env": "PIN"}}
    app.fill("n", "7")
    app.click("a")
    app.choose("Saved runs", "kept")
    assert (app.value("n"), app.button("a").isChecked(), app.button("b").isChecked()) == ("2", False, True)


def test_of_900_fields_only_those_that_are_reached_are_built(app):
    app.open_text(*typed({"properties": {f"p{n}": {"type": "integer"} for n in range(900)}, "required": ["p700"]}))
    app.field("p0")
    assert len(app.fields(app.form)) < 60
    bar = app.form.findChild(QScrollArea).verticalScrollBar()
    app.until(lambda: bar.setValue(bar.maximum()) or named(app.form, "p60"))
    app.fill("Find a field", "p899")
    app.fill("p899", "1")
    app.fill("Find a field", "")
    app.press("Ctrl+Return")
    app.says("This is required.", app.form)
    app.type("2")
    assert app.run() == '{"p700":2,"p899":1}'


def test_any_value_passes_through_the_fields_of_any_schema_unchanged(qtbot):
    form = inside.json_form()
    qtbot.addWidget(form)

    @settings(max_examples=150)
    @given(ODD_SCHEMAS, VALUES)
    def check(schema, value):
        form.show_schema({"properties": {"a": schema, "z": {"type": "string"}}}, {"a": value})
        for side in (AS_JSON, AS_FIELDS):
            named(form, side).click()
        named(form, "z").setPlainText("typed")
        assert is_same(form.values()["z"], "typed")
        assert json.dumps(form.values()["a"], sort_keys=True) == json.dumps(value, sort_keys=True)
        form.faults_shown()

    form.show()
    check()
