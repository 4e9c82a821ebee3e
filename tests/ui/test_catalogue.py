import pytest
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QPushButton

from tests.support import inside
from tests.support.runs import gpt
from tests.support.widgets import all_rows_of, as_html, pixels_of, shown

PINK, LIME = QColor("#ff00ff"), QColor("#00ff00")


@pytest.fixture
def registry(app, write, work):
    def make(**files):
        write("index.yaml", "tools:\n" + "".join(f"  {key}: {{reference: ./{key}}}\n" for key in files))
        for key, text in files.items():
            write(f"{key}/tool.gpt", text)
        app.open(work)

    return make


def save_icon(path, colour):
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(colour)
    image.save(str(path))


def shows(app, colour):
    return colour in pixels_of(app.tree.grab().toImage(), step=4)


def test_entries_have_their_own_names_under_their_categories(app, registry):
    registry(
        nameless="Say hello.",
        slack="Name: Slack\nDescription: Posts <b>messages</b>\nMetadata: category: Talk\n\nHi",
        mail=gpt("Name: Mail\n\nHi", "!metadata:*:category\ntalk"),
        sql="Name: SQL\nMetadata: category: Data\n\nHi",
        zoom="Name: Zoom\nMetadata: category: Zoom\n\nHi",
        one="Name: Twin\n\nHi",
        two="Name: Twin\n\nHi",
    )
    assert app.labels("work", "Tools") == ["Data", "Talk", "nameless", "Zoom", "Twin (one)", "Twin (two)"]
    assert app.labels("work", "Tools", "Talk") == ["Slack", "Mail"]
    assert "Posts <b>messages</b>" in as_html(app.item("work", "Tools", "Talk", "Slack").toolTip(0))
    app.pick("work", "Tools", "Data", "SQL")
    app.edit(": Data", ": Talk")
    app.expect(lambda: app.labels("work", "Tools", "Talk"), ["Slack", "Mail", "SQL"])
    assert app.selected == ["SQL"]


def test_an_entry_stands_for_its_first_tool_and_the_filter_knows_its_key(app, registry):
    registry(kit=gpt("Name: Workshop\nShare Tools: Saw", "Name: Saw\n#!sys.echo\nz"))
    app.pick("work", "Tools", "Workshop", "Saw")
    app.pick("work", "Tools", "Workshop")
    assert (app.title, app.selected) == ("Workshop", ["Workshop"])
    for words, title in [("saw", "Saw"), ("kit", "Workshop")]:
        app.press("Ctrl+1")
        app.type(f"{words}\n")
        assert app.title == title


def test_helpers_are_under_each_entry_that_uses_them(app, registry, write):
    credential = write("a/credential/tool.gpt", "Name: Key\nTools: ../../oauth")
    write("oauth/tool.gpt", "Name: Sign In\nTools: ../a/credential")
    write("models/tool.gpt", "Name: Models")
    write("a/unused.gpt", "Name: Unused")
    registry(
        a="Name: A\nCredential: ./credential as key\nTools: ../b", b="Model: x from ../models\nTools: ../oauth\n\nHi"
    )
    assert app.labels("work", "Not registered") == ["a/unused.gpt"]
    assert app.labels("work", "Tools", "A")[:2] == ["credential/tool.gpt", "../oauth/tool.gpt"]
    assert app.labels("work", "Tools", "b") == ["../oauth/tool.gpt", "../models/tool.gpt", "../a/credential/tool.gpt"]
    app.tree.collapseAll()
    app.open(credential)
    assert (app.selected, inside.entry_key_of(app.tree.currentItem().parent().parent())) == (["Key"], "a")
    app.press("Ctrl+1")
    app.type("sign in")
    assert [row.text(0) for row in all_rows_of(app.tree)].count("Sign In") == 2


def test_an_icon_comes_from_a_file_at_once_and_from_the_web_only_when_that_is_on(app, registry, server, work, tmp_path):
    for path, colour in [(work / "a.png", PINK), (tmp_path / "outside.png", LIME)]:
        save_icon(path, colour)
    server.pages["/b.png"] = (200, "image/png", (tmp_path / "outside.png").read_bytes())
    addresses = {"a": "/a.png", "b": f"{server.url}/b.png", "c": "../../outside.png", "d": "tool.gpt"}
    registry(**{key: f"Name: {key}\nMetadata: icon: {address}\n\nHi" for key, address in addresses.items()})
    app.until(lambda: shows(app, PINK))
    app.rest()
    assert (shows(app, LIME), server.received) == (False, [])
    app.click("Load icons from the web", app.settings())
    app.until(lambda: shows(app, LIME))
    app.click("Load icons from the web", app.settings_window())
    assert not shows(app, LIME)
    app.close_settings()
    save_icon(work / "a.png", LIME)
    app.press("F5")
    app.until(lambda: shows(app, LIME))


def test_a_bundles_page_has_its_tools_and_its_needs_and_follows_an_edit(app, registry, write):
    more = write(
        "kit/more.gpt",
        gpt(
            "Name: More\nShare Context: Rules",
            "Name: Rules\nShare Tools: Drill\n#!sys.echo\nx",
            "Name: Drill\n#!${GPTSCRIPT_TOOL_DIR}/bin/drill",
        ),
    )
    saw = "Name: Saw\nDescription: Cuts <i>wood</i>\n#!/usr/bin/env python3\npass"
    registry(kit=gpt("Name: Workshop\nDescription: For wood\nShare Tools: Saw, ./more.gpt", saw))
    app.pick("work", "Tools", "Workshop")
    for words in (
        "For wood",
        "Its tools (2) and context (1)",
        "Cuts <i>wood</i>",
        "The program kit/bin/drill",
        "already: python3",
    ):
        app.says(words, app.form)
    app.click("Open Drill")
    assert (app.path, app.title, app.is_saying("Its tools")) == (more, "Drill", False)
    app.pick("work", "Tools", "Workshop")
    app.edit("Saw, ./more.gpt", "Saw")
    app.says("Its tools (1)")
    app.says("It has all that it needs: python3.")


def test_the_graph_has_each_tool_once_however_many_use_it(app):
    users = (f"Name: {name}\nCredential: key\nTools: kit, github.com/a/b\n\nHi" for name in "abc")
    app.open_text("Name: kit\nShare Tools: a, b, c", *users, "Name: key\n#!sys.echo\n{}")
    nodes = app.until(lambda: shown(app.pane("Graph"), QPushButton))
    assert [(node.text().strip(), node.accessibleDescription()) for node in nodes] == [
        ("kit", "Tools · used by 3"),
        ("a", "Share Tools"),
        ("key", "Credential · used by 3"),
        ("github.com/a/b", "Tools · used by 3"),
        ("b", "Share Tools"),
        ("c", "Share Tools"),
    ]
    assert "Used by a, b, c" in as_html(nodes[2].toolTip())
