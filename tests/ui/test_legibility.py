"""What a newcomer reads: the titles and buttons of dialogs, lists, and the names of files and tools."""

import json

import pytest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QPushButton, QTableView, QToolButton

from gptstudio.config.credential import credential_title
from tests.support.steps import run_tests
from tests.support.widgets import pixels_of, shown

DIALOGS = [
    ("File", "New Tool from a Template…"),
    ("File", "New Registry…"),
    ("File", "Open API Address…"),
    ("File", "Connect to MCP Server…"),
    ("File", "This File", "Rename or Move File…"),
    ("File", "This File", "Move File to Trash…"),
    ("Edit", "Rename Tool…"),
    ("Run", "Share", "Copy MCP Configuration…"),
    ("Debug", "Run on Several Models…"),
    ("Help", "Keyboard Shortcuts"),
]
SMALL_SCREEN = 900, 440
"""What a screen of 900 by 480 leaves below a title bar."""


def fits(dialog):
    least = dialog.minimumSizeHint()
    return least.width() <= SMALL_SCREEN[0] and least.height() <= SMALL_SCREEN[1]


def test_each_dialog_has_its_own_title_fits_a_small_screen_and_ends_with_its_action(app):
    app.open_text("Name: saw\n\nSay hello.")
    titles = set()
    for path in DIALOGS:
        app.menu(*path)
        dialog = app.dialog()
        titles.add(dialog.windowTitle())
        last = [each.text() for each in shown(dialog, QPushButton)][-2:]
        assert fits(dialog), path
        assert last[0].replace("&", "") in ("Cancel", "Close"), path
        dialog.reject()
        app.activate(app.window)
    assert len(titles - {"GPT Studio"}) == len(DIALOGS)


def test_a_destructive_answer_is_never_the_default(app):
    path = app.open_text("Name: saw")
    app.menu("File", "This File", "Move File to Trash…")
    app.dialog()
    app.press("Return")
    app.rest()
    assert (QApplication.activeModalWidget(), path.exists()) == (None, True)


def test_settings_fit_a_small_screen(app, write, work):
    write("index.yaml", "tools:\n")
    app.open(work)
    assert fits(app.settings())


def test_the_comparison_with_the_disk_fits_a_small_screen(app):
    path = app.open_text("Name: a")
    app.type("# mine\n")
    path.write_text("Name: theirs\n")
    app.says("has changed on disk", app.page)
    app.click("Compare")
    assert fits(app.dialog())
    app.answer("Close")


def test_the_file_dialogs_arrows_are_light_in_the_dark_theme(app):
    app.settings()
    app.choose("Theme", "Dark")
    app.close_settings()
    app.menu("File", "Open…")
    dialog = app.dialog()
    for name in ("backButton", "forwardButton", "toParentButton"):
        picture = dialog.findChild(QToolButton, name).icon().pixmap(16).toImage()
        assert max(pixel.lightness() for pixel in pixels_of(picture)) > 200, name
    dialog.reject()


def test_a_drop_down_list_has_an_edge(app):
    app.menu("File", "New Tool from a Template…")
    dialog = app.dialog()
    (box := app.find("Template", QComboBox)).showPopup()
    picture = box.view().grab().toImage()
    box.hidePopup()
    edge, inside = (picture.pixelColor(x, picture.height() // 2) for x in (0, 2))
    assert len({edge.rgb(), inside.rgb(), dialog.palette().window().color().rgb()}) == 3
    dialog.reject()


@pytest.mark.parametrize(
    "name", ["repos_list_pull_requests_associated_with_commit_" * 2, "listAllThePulls" * 6, "x" * 90]
)
def test_a_long_name_wraps_in_the_forms_title(app, name):
    app.open_text(f"Name: {name}\n#!/bin/sh")
    app.expect(lambda: app.title, name)
    title = next(each for each in shown(app.form, QLabel) if each.text())
    assert title.heightForWidth(200) >= 3 * title.fontMetrics().height()


def test_problems_tell_files_of_one_name_apart(app, write, work):
    for registry in ("ours", "theirs"):
        write(f"{registry}/index.yaml", "tools:\n")
    for folder in ("ours/mail", "ours/jira", "theirs/mail"):
        write(f"{folder}/credential/tool.gpt", "Chat: maybe")
    app.open(work / "ours", work / "theirs")
    app.pane("Problems")
    app.expect(
        lambda: {row.text(1) for row in app.rows("Problems") if "maybe" in row.text(0)},
        {f"{folder}/credential/tool.gpt:1" for folder in ("ours/mail", "jira", "theirs/mail")},
    )


def test_a_preview_names_each_file_from_its_registry_on(app, write, work):
    write("index.yaml", "tools:\n")
    for folder in ("mail", "jira"):
        write(f"{folder}/credential/tool.gpt", "Tools: ../../shared.gpt\n")
    app.open(work, write("shared.gpt", "Name: shared\n"))
    app.menu("File", "This File", "Rename or Move File…")
    first = app.dialog()
    app.fill(next(iter(app.fields(first).values())), "common.gpt")
    app.answer("OK")
    preview = app.value("Details")
    assert ("mail/credential/tool.gpt" in preview, "jira/credential/tool.gpt" in preview) == (True, True)
    app.answer("Cancel")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("127.0.0.1token", "token for 127.0.0.1"),
        ("127.0.0.1token for http://127.0.0.1:81", "token for http://127.0.0.1:81"),
        ("127.0.0.1token in staging of /work", "token for 127.0.0.1 in staging of /work"),
        ("acme", "acme"),
    ],
)
def test_an_apis_key_is_named_by_its_scheme_and_its_host(name, title):
    assert credential_title(name, ["http://127.0.0.1:81"]) == title


def test_a_blank_field_says_that_it_is_optional_and_can_be_sent(app):
    app.open_text('Param: note: any\n#!/bin/sh\necho "$GPTSCRIPT_INPUT"')
    assert app.field("note").placeholderText() == "Optional"
    app.focus("note")
    app.click("Send even if blank")
    assert json.loads(app.run()) == {"note": ""}


def test_a_tests_long_name_is_shown_whole(app, write):
    name = "an empty mailbox gives an empty list and no error"
    write("tool.gpt.tests.yaml", f"version: 1\ntests:\n  - name: {name}\n")
    app.open_text("Name: Search the mail\n#!/bin/sh")
    grid = app.find("Tests", QTableView, run_tests(app))
    assert name in (first := grid.model().index(0, 0)).data()
    assert grid.columnWidth(0) >= grid.sizeHintForIndex(first).width()
