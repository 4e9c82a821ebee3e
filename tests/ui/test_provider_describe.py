import difflib
import json
import os
from pathlib import Path

import pytest
from PySide6.QtWidgets import QPlainTextEdit, QTreeWidget

from gptstudio.language.parser import parse
from gptstudio.language.provider_meta import OPTIONAL, REQUIRED
from tests.support.widgets import texts, value_of

CORPUS = os.environ.get("GPTSTUDIO_CORPUS")
PROVIDER = """Name: Acme
Model Provider: true
Credential: ask as acme with ACME_KEY;ACME_KEY_ID as env_vars
Metadata: category: Models

#!sys.daemon ./serve

---
!metadata:Acme:providerMeta
{
  "unknown": [1.50, {"x": null}],
  "link": "https:\\/\\/acme.example",
  "envVars": [
    {
      "name": "ACME_KEY",
      "description": "Caf\\u00e9 key",
      "extra": 1
    },
    {"name": "ACME_KEY_ID"}
  ]
}

---
!metadata:Acme:icon
a.svg
"""


def describe(app, path):
    app.open(path)
    app.front_pane("Provider")
    return app.pane("Describe")


def meta(app):
    return json.loads(parse(app.text).tools[0].metadata["providerMeta"])


def append(app, field, text):
    app.press("Ctrl+End" if isinstance(app.focus(field), QPlainTextEdit) else "End")
    app.type(text)


def first_variable(app, field):
    """Select the first required variable, and give one of its fields."""
    app.turn()
    app.click_row(app.rows("Required variables")[0])
    return app.beside(app.field("Friendly name"), field)


def saved(app):
    app.save()
    return app.path.read_bytes()


def changed_lines(before, after):
    return [
        line
        for line in difflib.ndiff(before.decode().splitlines(True), after.decode().splitlines(True))
        if line[0] in "+-"
    ]


def change_one_description_and_undo(app, path):
    original = path.read_bytes()
    describe(app, path)
    append(app, description := first_variable(app, "Description"), ' "new"')
    removed, added = changed_lines(original, saved(app))
    assert added[1:].replace(' \\"new\\"', "") == removed[1:]
    assert meta(app)[REQUIRED][0]["description"].endswith(' "new"')
    app.press("Ctrl+2", "Ctrl+Z")
    app.until(lambda: not value_of(description).endswith('"new"'))
    assert saved(app) == original


def test_one_description_changes_one_line_and_one_undo_restores_it(app, write):
    change_one_description_and_undo(app, write("tool.gpt", PROVIDER.replace("\n", "\r\n")))


@pytest.mark.skipif(not CORPUS, reason="GPTSTUDIO_CORPUS names no folder of real .gpt files")
def test_real_providers_change_only_where_they_must(app, write):
    originals = [path for path in sorted(Path(CORPUS).rglob("*.gpt")) if b":providerMeta" in path.read_bytes()]
    assert originals
    for number, original in enumerate(originals):
        change_one_description_and_undo(app, path := write(f"{number}/tool.gpt", original.read_bytes()))
        app.click("Multiline")
        assert len(changed_lines(original.read_bytes(), saved(app))) == 3
        app.click("Make it optional")
        assert meta(app)[OPTIONAL][-1]["multiline"]
        app.press("Ctrl+2", "Ctrl+Z", "Ctrl+Z")
        assert saved(app) == original.read_bytes(), path


def test_variables_are_added_reordered_moved_and_removed(app, write):
    describe(app, write("tool.gpt", PROVIDER))
    app.click("Add a variable that is required")
    app.type("THIRD")
    app.click("Sensitive")
    required = app.find("Required variables", QTreeWidget)
    app.click(app.beside(required, "Move up"))
    assert [each["name"] for each in meta(app)[REQUIRED]] == ["ACME_KEY", "THIRD", "ACME_KEY_ID"]
    app.click("Make it optional")
    assert meta(app)[OPTIONAL] == [{"name": "THIRD", "friendlyName": "", "description": "", "sensitive": True}]
    optional = app.find("Optional variables", QTreeWidget)
    assert (required.selectedItems(), optional.selectedItems()) == ([], [optional.topLevelItem(0)])
    app.click(app.beside(optional, "Remove it"))
    assert app.text == PROVIDER.replace("  ]\n}", '  ],\n  "optionalEnvVars": []\n}')


def test_typing_in_the_editor_updates_the_form_and_broken_json_locks_it(app, write):
    describe(app, write("tool.gpt", PROVIDER))
    app.edit('example"', 'example/docs"')
    app.expect(lambda: app.value("Link"), "https://acme.example/docs")
    app.type('"')
    pane = app.front_pane("Provider")
    assert app.says("not valid", pane).startswith("tool.gpt:12: providerMeta is not valid")
    assert not app.field("Link").isEnabled()
    app.press("Ctrl+Home")
    app.click("Show", pane)
    assert app.line == 12


def test_renaming_the_provider_renames_its_blocks(app, write):
    side = describe(app, write("tool.gpt", PROVIDER))
    append(app, "Name", " Two")
    renamed = PROVIDER.replace("Acme", "Acme Two")
    assert app.text == renamed
    app.type("/")
    assert (app.text, app.is_saying("may hold only", side)) == (renamed, True)


def test_a_renamed_variable_is_flagged_or_followed(app, write):
    side = describe(app, write("tool.gpt", PROVIDER))
    name = first_variable(app, "Name")
    before = texts(side)
    append(app, name, "_ID")
    assert set(texts(side)) - set(before) == {"ACME_KEY_ID is listed more than once."}
    app.type("!")
    app.says("only letters", side)
    app.fill(name, "ACME_TOKEN")
    app.click("Rename There")
    assert app.text == PROVIDER.replace("ACME_KEY;", "ACME_TOKEN;").replace('"ACME_KEY"', '"ACME_TOKEN"')
    assert set(texts(side)) == set(before)


def test_a_listed_auth_provider_with_no_block_gets_one(app, write, work):
    write("index.yaml", "authProviders:\n  a: {reference: a.gpt}")
    app.open(work, write("a.gpt", "Name: A\n#!sys.daemon x\n---\nName: other"))
    app.click("Add provider metadata")
    app.fill("Postgres table prefix", "a_")
    assert meta(app) == {"envVars": [], "postgresTablePrefix": "a_"}


def test_plain_metadata_is_edited_on_its_line_or_in_its_block(app, write):
    app.open(write("tool.gpt", PROVIDER))
    app.expect(lambda: list(app.fields(app.pane("Properties"))), ["category", "icon", "New metadata key"])
    append(app, "category", " and more")
    app.fill("icon", "b.svg")
    app.fill("New metadata key", "noUserAuth\nacme")
    expected = PROVIDER.replace("Models\n", "Models and more\nMetadata: noUserAuth: acme\n")
    assert app.text == expected.replace("a.svg", "b.svg")
    app.click("Remove icon")
    assert app.text == expected.partition("---\n!metadata:Acme:icon")[0]


def test_added_rows_leave_the_others_in_view_and_a_description_shows_whole(app, write):
    described = PROVIDER.replace('"unknown"', f'"description": "{"Many words. " * 8}", "unknown"')
    pane = describe(app, write("tool.gpt", described))
    app.expect(app.field("Description", pane).verticalScrollBar().maximum, 0)
    for _ in range(3):
        app.click("Add a variable that is required")
    table = app.find("Required variables", QTreeWidget)
    rows = app.rows("Required variables")
    app.expect(lambda: sum(table.viewport().rect().contains(table.visualItemRect(row).center()) for row in rows), 5)
    app.until(lambda: not app.window.focusWidget().visibleRegion().isEmpty())


def test_a_provider_is_asked_only_what_its_kind_has_unless_it_says_more(app, write):
    def asked(name, text):
        return {"Dialect", "Postgres table prefix"} & set(app.fields(describe(app, write(name, text))))

    assert asked("model.gpt", PROVIDER) == {"Dialect"}
    assert asked("auth.gpt", PROVIDER.replace("Model Provider: true\n", "")) == {"Postgres table prefix"}
    assert len(asked("odd.gpt", PROVIDER.replace('"unknown"', '"postgresTablePrefix": "a_", "unknown"'))) == 2


@pytest.mark.parametrize("rest", ["", "\nMetadata: providerMeta: {}", '\nMetadata: providerMeta: {"envVars": []}'])
def test_a_variable_that_has_just_gone_from_the_text_is_not_written(app, write, rest):
    describe(app, write("tool.gpt", PROVIDER))
    field, editor = first_variable(app, "Friendly name"), app.editor
    editor.selectAll()
    editor.insertPlainText(text := f"Name: Acme\nModel Provider: true{rest}")  # The pane hears once it is parsed.
    field.insert("x")
    assert app.text == text
