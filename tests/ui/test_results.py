import base64
import codecs
import json

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTableView, QTextBrowser, QTreeWidget

from tests.support.browser import browser_for
from tests.support.models import Says, calls
from tests.support.pictures import png
from tests.support.widgets import LEFT, cells_of, named, rows_of

PEOPLE = [{"name": "Grace", "age": 85, "zip": "01234"}, {"name": "=Ada", "age": 36}, {"name": "alan", "age": 100}]


def run_giving(app, result):
    app.open_text(f"#!sys.echo\n{result if isinstance(result, str) else json.dumps(result)}")
    app.run()


def table(app):
    return app.find("The table", QTableView)


def names(app):
    return [row[0] for row in cells_of(table(app))]


def test_a_list_of_objects_is_a_table_that_sorts_filters_and_saves(app, work):
    run_giving(app, PEOPLE)
    assert cells_of(table(app)) == [["Grace", "85", "01234"], ["=Ada", "36", None], ["alan", "100", None]]
    header = table(app).horizontalHeader()
    for order in (["=Ada", "Grace", "alan"], ["alan", "Grace", "=Ada"]):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(1) + 15, 5))
        app.expect(lambda: names(app), order)
    app.press("Ctrl+3", "Ctrl+F")
    app.type("3")
    app.expect(lambda: names(app), ["Grace", "=Ada"])
    app.click("Save as CSV")
    app.choose_path(saved := work / "people.csv")
    app.until(saved.exists)
    assert saved.read_bytes() == codecs.BOM_UTF8 + b'"name","age","zip"\r\n"Grace",85,"01234"\r\n"\'=Ada",36,\r\n'


def test_a_table_is_sorted_and_copied_by_keys(app):
    run_giving(app, "name,age\nGrace,85\nAda,36")
    table(app)
    app.press("Ctrl+3", "Space")
    app.expect(lambda: names(app), ["Ada", "Grace"])
    app.press("Ctrl+A", "Ctrl+C")
    app.expect(QApplication.clipboard().text, "Ada\t36\nGrace\t85\n")


def test_odd_values_are_shown_sorted_copied_and_saved(app, work):
    cells = ["NaN", "-Infinity", "1e999", "9" * 400, r'"\ud800"', r'"a\u0000b"', '"<b>x</b>"', "null", "[[]]", "true"]
    run_giving(app, "\n".join(rf'{{"\ud800": {cell}}}' for cell in cells))
    table(app)
    app.press("Ctrl+3", "Space")
    app.expect(lambda: names(app)[:3], ["-Infinity", "9" * 300 + "…", "1e999"])
    app.click("Copy the selected cells, or the whole table")
    app.until(lambda: "<b>x</b>" in QApplication.clipboard().text())
    app.click("Save as CSV")
    app.choose_path(saved := work / "odd.csv")
    app.until(saved.exists)
    assert len(saved.read_bytes().splitlines()) == len(cells) + 1
    app.choose("Show as", "Tree")
    app.click("Copy all of it as JSON")
    app.until(lambda: "[\n      []" in QApplication.clipboard().text())


def test_the_views_are_reached_by_keys(app):
    run_giving(app, PEOPLE)
    table(app)
    app.press("Ctrl+3")
    forms = app.field("Show as")
    app.until(lambda: forms.hasFocus() or app.press("Shift+Tab"))
    app.press("Down")
    app.find("JSON tree", QTreeWidget)


def test_other_json_is_a_tree_with_search_and_copy_path(app):
    run_giving(app, {"odd key": [{"n": number} for number in range(250)] + [{"n": "needle"}], "done": True})
    tree = app.find("JSON tree", QTreeWidget)
    assert [(row.text(0), row.text(1)) for row in rows_of(tree)] == [("odd key", "251 items"), ("done", "true")]
    app.press("Ctrl+3", "Ctrl+F")
    app.type("NEEDLE")
    app.until(lambda: app.says("1 of 1") == "1 of 1")
    app.click("Copy Path")
    app.expect(QApplication.clipboard().text, '$["odd key"][250].n')
    app.click("Copy Value")
    app.expect(QApplication.clipboard().text, "needle")


def test_the_view_that_was_chosen_comes_back_for_that_tool_alone(launch, app):
    path = app.open_text(*(f"Name: {name}\n#!sys.echo\n{json.dumps(PEOPLE)}" for name in "ab"))
    app.run()
    app.choose("Show as", "Tree")
    app.quit()
    later = launch(path)
    later.run()
    later.find("JSON tree", QTreeWidget)
    later.go_to(5)
    later.run()
    assert names(later) == ["Grace", "=Ada", "alan"]


def test_the_forms_of_a_result_share_one_tab(app):
    run_giving(app, PEOPLE)
    table(app)
    assert (app.button("Output").isChecked(), app.value("Show as"), named(app.window, "Table")) == (True, "Table", None)
    app.choose("Show as", "Text")
    assert (app.button("Output").isChecked(), app.output_view.isVisible()) == (True, True)
    app.click("Input")
    assert not named(app.window, "Show as")


def test_a_failed_call_stays_on_its_output(app):
    app.open_text("""#!/bin/sh\necho '[{"a": 1}]'; exit 1""")
    app.run()
    app.field("Show as")
    assert app.output_view.isVisible()


def test_history_has_the_same_views(app):
    run_giving(app, PEOPLE)
    app.click_row(app.recall_runs()[0])
    assert len(cells_of(app.find("The table", QTableView))) == len(PEOPLE)


def test_the_end_of_a_result_that_history_has_cut_does_not_pass_for_the_whole_table(app):
    app.open_text("""#!python3\nprint(('{"text": "%s"}\\n' % ('x' * 1000)) * 1100)""")
    app.run()
    table(app)
    app.click_row(app.recall_runs()[0])
    app.until(lambda: app.output.startswith("History has not kept the first"))
    app.rest()
    assert not named(app.window, "Show as")


@pytest.mark.parametrize("model", ["tiny"], indirect=True)
def test_a_models_reply_is_markdown_that_loads_nothing(app, model, server, write):
    secret = write("secret.png", png(4, 4))
    images = f'![far]({server.url}/a.png) ![near]({secret}) <img src="{server.url}/b.png">'
    model.script.append(Says(f"# Title\n\nSome **bold** words.\n\n{images}"))
    app.open_text("Say something.")
    with browser_for("http", "file") as browser:
        app.run()
        view = app.find("The formatted text", QTextBrowser)
        view.grab()
        app.rest()
    assert view.toPlainText().strip() == f'Title\nSome bold words.\n[far] [near] <img src="{server.url}/b.png">'
    assert (server.received, browser.opened) == ([], [])


def test_a_markdown_table_of_thousands_of_rows_is_cut_and_says_so(app):
    run_giving(app, "# Rows\n\n|a|b|\n|---|---|\n" + "|1|2|\n" * 5000)
    text = app.find("The formatted text", QTextBrowser).toPlainText()
    assert 500 < text.count("1") < 1000
    assert text.endswith("characters are shown.")


def test_images_in_a_result_are_shown_in_turn_and_saved(app, work):
    red, blue = png(30, 20), png(7, 5, "#0000ff")
    red_text, blue_text = (base64.b64encode(each).decode() for each in (red, blue))
    run_giving(app, {"red": red_text, "blue": f"data:image/png;base64,{blue_text}"})
    app.says("1 of 2 · red · PNG, 30 \u00d7 20")
    canvas = app.find("The image")
    assert canvas.grab().toImage().pixelColor(canvas.rect().center()).name() == "#ff0000"
    app.click("Next image")
    app.says("2 of 2 · blue")
    app.click("Save the image")
    app.choose_path(saved := work / "blue.png")
    app.until(saved.exists)
    assert saved.read_bytes() == blue


def test_an_image_that_was_saved_in_the_workspace_is_shown(app, write):
    write("dot.png", png(3, 2))
    app.open_text(
        '#!/bin/sh\ncp dot.png "$GPTSCRIPT_WORKSPACE_DIR"; echo "image/png: $GPTSCRIPT_WORKSPACE_DIR/dot.png"'
    )
    app.run()
    app.says("dot.png · PNG, 3 \u00d7 2")


def test_a_damaged_image_says_so(app):
    run_giving(app, base64.b64encode(png(30, 20)[:45]).decode())
    app.says("This PNG image is damaged")


def test_every_row_of_a_large_result_is_reachable(app):
    app.open_text("#!python3\nimport json\nprint(json.dumps([{'n': n, 'text': 'x' * 80} for n in range(30_000)]))")
    app.run()
    model = table(app).model()
    assert (model.rowCount(), model.index(29_999, 0).data()) == (30_000, "29999")
    app.choose("Show as", "Tree")
    assert [row.text(0) for row in rows_of(app.find("JSON tree", QTreeWidget))][-1] == "20,000 … 29,999"
    assert not named(app.window, "The table")


@pytest.mark.parametrize("model", ["tiny"], indirect=True)
def test_the_formatted_result_repeats_what_was_cut_below_it(app, model):
    model.script += [calls(("inner", {})), Says("Half", stop="cut short"), Says("# Done")]
    app.open_text("Tools: inner\nGo.", "Name: inner\nWrite.")
    app.run()
    app.find("The formatted text", QTextBrowser)
    app.says("The reply was cut short at its limit of tokens.")


def test_the_images_of_a_result_say_that_they_are_only_its_first(app):
    run_giving(app, [base64.b64encode(png(2, 2)).decode()] * 51)
    app.says("1 of the first 50")
