from PySide6.QtWidgets import QCheckBox, QComboBox

from tests.support.schemas import typed

TOOL = 'Name: pick\nParam: order: One of new, old\n\n#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT"'


def listed(app):
    return [(row.text(0), row.text(1)) for row in app.rows("Parameters")]


def test_parameters_are_added_typed_and_run(app):
    app.open_text(TOOL)
    app.pane("Properties")
    app.choose("Type", "Choice")
    assert app.value("Choices") == "new\nold"
    app.fill("Default", "any")
    app.says("This must be one of: new, old.")
    app.fill("Choices", "new\nany")
    app.fill("New parameter's name", "count\n")
    app.type("How many")
    app.choose("Type", "Whole number")
    app.fill("Minimum", "-1")
    app.click(app.find("Required", QCheckBox))
    app.fill("Name", "limit\n")
    app.click("Move this parameter up")
    assert listed(app) == [("limit *", "Whole number"), ("order", "Choice")]
    assert app.text == TOOL.replace("Param:", "Param: limit: How many\nParam:") + (
        '\n\n---\n!metadata:pick:inputSchema\n{\n  "properties": {\n'
        '    "order": {"enum": ["new", "any"], "default": "any"},\n'
        '    "limit": {"type": "integer", "minimum": -1}\n  },\n  "required": ["limit"]\n}\n'
    )
    app.press("Ctrl+Return")
    app.says("This is required.", app.form)
    app.type("2")
    assert app.run() == '{"limit":2,"order":"any"}'


def test_each_change_is_one_step_to_undo_and_the_pane_follows_the_text(app):
    app.open_text(TOOL)
    before = app.text
    app.pane("Properties")
    app.focus("Description")
    app.type(" or so")
    app.choose("Type", "Date")
    app.click("Remove this parameter")
    app.says("This tool has no parameters.")
    assert "inputSchema" not in app.text
    app.press("Ctrl+2", "Ctrl+Z")
    app.expect(lambda: listed(app), [("order", "Date")])
    app.press("Ctrl+Z", "Ctrl+Z")
    assert app.text == before
    app.expect(lambda: app.value("Description"), "One of new, old")


def test_what_cannot_be_written_is_said_and_the_file_stays(app):
    app.open_text(*typed({"properties": {"a": {"pattern": "x"}, "b": {"oneOf": [{"type": "integer"}]}}}))
    before = app.text
    app.pane("Properties")
    assert listed(app) == [("a", "Text"), ("b", "As written in the file")]
    app.paste_over("Pattern", "(")
    app.says("Not written: it is no regular expression")
    app.fill("Name", "b\n")
    app.says("already a parameter named 'b'")
    assert app.text == before
    app.edit('"oneOf"', "oneOf")
    app.says("the inputSchema cannot be read")
    assert not app.find("Type", QComboBox).isEnabled()


def test_a_parameter_that_has_just_gone_from_the_text_is_not_written(app):
    app.open_text(TOOL)
    app.pane("Properties")
    description, editor = app.field("Description"), app.editor
    editor.selectAll()
    editor.insertPlainText("Name: pick")  # The pane hears of it only once it is parsed.
    description.insertPlainText("x")
    assert app.text == "Name: pick"


def test_parameters_and_metadata_are_edited_in_one_pane(app):
    app.open_text("Name: a\n#!sys.echo\nhi")
    app.pane("Properties")
    app.fill("New parameter's name", "city\n")
    app.fill("New metadata key", "category\nMaps")
    assert {"Param: city:", "Metadata: category: Maps"} <= set(map(str.strip, app.text.splitlines()))
