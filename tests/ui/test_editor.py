import os
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QListWidget, QPlainTextEdit

from gptstudio.storage.in_use import once_free
from tests.support import inside
from tests.support.fonts import is_monospace, monospace_families
from tests.support.widgets import LEFT

AWKWARD = "Name: a\xa0b 😀\u2028c\u2029d\re\ufdd0␍\n\n#!/bin/sh\r\n\techo \0\ufffc\ufeff  \nlast"
CORPUS = os.environ.get("GPTSTUDIO_CORPUS")


def edit_undo_and_save(app, path):
    """Saving the edit first makes sure that the last save really writes."""
    original = path.read_bytes()
    app.open(path)
    app.press("Ctrl+End", "Return", "Ctrl+S")
    app.until(lambda: path.read_bytes() != original)
    app.press("Ctrl+Z", "Ctrl+S")
    app.until(lambda: not app.is_modified)
    assert path.read_bytes() == original, path
    app.press("Ctrl+W")
    app.expect(lambda: app.files, [])


@pytest.mark.parametrize(
    "data",
    [AWKWARD.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16")] + [b"", b"a\r"],
    ids=range(5),
)
def test_an_edit_and_its_undo_save_the_same_bytes(app, write, data):
    edit_undo_and_save(app, write("tool.gpt", data))


@pytest.mark.skipif(not CORPUS, reason="GPTSTUDIO_CORPUS names no folder of real .gpt files")
def test_real_files_survive_the_editor(app, work):
    paths = sorted(shutil.copytree(Path(CORPUS), work / "corpus", copy_function=shutil.copyfile).rglob("*.gpt"))
    assert paths
    for path in paths:
        path.parent.chmod(0o755)
        edit_undo_and_save(app, path)


def test_saving_keeps_the_link_the_mode_and_the_line_endings(app, write, work):
    (real := write("real.gpt", "Name: a\r\n")).chmod(0o700)
    (link := work / "link.gpt").symlink_to(real)
    app.open(link)
    app.type("# x")
    app.press("Shift+Return")
    assert app.files == ["link.gpt ●"]
    app.press("Ctrl+S")
    app.expect(lambda: app.files, ["link.gpt"])
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (b"# x\r\nName: a\r\n", 0o700, True)


def test_a_failed_save_keeps_the_text_and_the_tab(app):
    (path := app.open_text("Name: a")).chmod(0o444)
    app.type("# x\n")
    app.press("Ctrl+W")
    app.answer("Save")
    assert app.says("not saved", app.page).startswith("tool.gpt: not saved: the file is read-only")
    assert (app.is_modified, path.read_text()) == (True, "Name: a\n")


def test_a_file_that_changed_on_disk_is_not_overwritten_unasked(app):
    path = app.open_text("Name: a")
    app.type("# mine\n")
    path.write_text("theirs")
    app.press("Ctrl+S")
    assert "has changed on disk" in app.answer("Cancel")
    assert path.read_text() == "theirs"
    app.press("Ctrl+S")
    app.answer("Overwrite")
    app.expect(path.read_text, "# mine\nName: a\n")


def test_a_new_tool_runs_before_it_is_saved(app, work):
    app.press("Ctrl+N")
    app.fill("who", "Ada")
    assert app.run() == "Hello, Ada!\n"
    app.press("Ctrl+S")
    app.choose_path(work / "hello")
    app.expect(lambda: app.selected, ["Greet"])
    assert (work / "hello.gpt").read_text().startswith("Name: Greet")
    assert app.value("who") == "Ada"


def test_a_binary_file_opens_to_say_why_it_cannot_be_edited(app, write):
    app.open(write("tool.gpt", b"\n\xff\0"))
    assert app.says("binary", app.page) == "tool.gpt:2: this is a binary file, not text"
    assert app.editor.isReadOnly()


def pick_encoding(app, name):
    """Pick it in the dialog, which stays open. The result is the preview."""
    app.click("Choose Encoding…", app.page)
    dialog = app.dialog()
    choices = dialog.findChild(QListWidget)
    choices.setCurrentItem(choices.findItems(name, Qt.MatchFlag.MatchContains)[0])
    return dialog.findChild(QPlainTextEdit).toPlainText()


@pytest.mark.parametrize(
    ("data", "name", "word"),
    [
        ("Привет".encode("cp1251"), "Windows-1251", "Привет"),
        ("日本語".encode("shift_jis"), "Shift JIS", "日本語"),
        ("Zürich".encode() + b"\x92s", "stray byte", "Zürich\ufffds"),
    ],
)
def test_a_file_opens_in_the_encoding_picked_from_a_preview_and_is_saved_as_utf_8(app, write, data, name, word):
    app.open(path := write("tool.gpt", before := b"#!sys.echo\r\nSay " + data + b"\r\n"))
    assert app.says("is not valid in UTF-8", app.page).startswith("tool.gpt:2: the byte 0x")
    assert pick_encoding(app, name) == f"Say {word}"
    app.answer("Open")
    app.expect(lambda: app.files, ["tool.gpt ●"])
    app.press("Ctrl+Z")
    assert (app.text, path.read_bytes()) == (f"#!sys.echo\nSay {word}\n", before)
    assert app.run().strip() == f"Say {word}"
    app.save()
    assert path.read_bytes() == f"#!sys.echo\r\nSay {word}\r\n".encode()


def test_an_open_file_that_is_saved_in_another_encoding_outside_is_offered_too(app):
    path = app.open_text("Name: a")
    path.write_bytes("Name: señor".encode("cp1252"))
    app.says("tool.gpt:1: the byte 0xF1", app.page)
    pick_encoding(app, "Windows-1252")
    app.answer("Open")
    app.expect(lambda: app.text, "Name: señor")


def test_the_run_mark_runs_its_tool_as_typed(app):
    app.open_text("Name: a\n#!sys.echo\none", "# note\nName: b\n#!sys.echo\ntwo")
    app.press("Ctrl+End")
    app.type("and more")
    app.press("Ctrl+Home")
    assert app.marked_lines()[0] == {1, 6}
    assert app.run(lambda: QTest.mouseClick(app.gutter, LEFT, pos=app.mark_area(6).center())) == "two\nand more"


def test_find_and_replace(app):
    app.open_text("😀 Cat a.t cat\ncat")
    app.press("Ctrl+R")
    app.type("cat")
    assert (app.says(" of ", app.page), app.editor.textCursor().selectedText()) == ("1 of 3", "Cat")
    app.press("Shift+Return")
    assert app.says(" of ", app.page) == "3 of 3"
    app.click("Match case")
    app.fill("Replace with", r"\1 cat")
    app.press("Return")
    assert app.text == "😀 Cat a.t cat\n\\1 cat\n"
    app.click("Replace All")
    assert app.text == "😀 Cat a.t \\1 cat\n\\1 \\1 cat\n"
    search = app.field("Find")
    app.press("Esc", "Ctrl+Z")
    assert (search.isVisible(), app.text) == (False, "😀 Cat a.t cat\n\\1 cat\n")


def test_indenting_and_pasting_keep_the_text_plain(app):
    app.open_text("a\xa0b\nc")
    app.press("Ctrl+A", "Tab", "Ctrl+A", "Ctrl+X", "Ctrl+V", "Left")
    app.type("\nd")
    assert app.text == "    a\xa0b\n    c\n    d\n"
    app.press("Shift+Backtab")
    assert app.text.endswith("c\nd\n")


def tint(app, word):
    """The name of the theme's colour that a word is drawn in."""
    cursor = app.editor.document().find(word)
    block = cursor.block()
    start = cursor.selectionStart() - block.position()
    formats = [each for each in block.layout().formats() if each.start <= start < each.start + each.length]
    drawn = formats[-1].format.foreground().color().name() if formats else inside.colours()["text"]
    return next(name for name, value in inside.colours().items() if value == drawn)


def test_colours_come_from_the_parser_and_each_bodys_lexer(app):
    app.open_text(
        '# remark\nTools: 😀, other as alias\n#!/usr/bin/env python3\nx = """\nimport inside\n"""\nwhile x: pass',
        "Name: shell\n#!/bin/bash\necho $VARIABLE",
        '!metadata:shell:json\n {"member": "string"}',
        "Name: prompt\nreturn to me",
    )
    expected = {
        "remark": "muted",
        "Tools": "accent",
        "other": "teal",
        "as alias": "purple",
        "---": "faint",
        "import inside": "green",
        "while": "purple",
        "$VARIABLE": "amber",
        "member": "blue",
        "return": "text",
    }
    app.expect(lambda: {word: tint(app, word) for word in expected}, expected)
    assert is_monospace(app.editor.document().defaultFont()) or not monospace_families()
    app.settings()
    app.choose("Theme", "Dark")
    assert app.window.palette().window().color().lightness() < 64
    assert not app.is_modified


@pytest.mark.parametrize(
    ("name", "text", "word", "expected"),
    [
        ("main.mjs", "const x = 1", "const", "purple"),
        ("Dockerfile", "FROM scratch", "FROM", "purple"),
        ("api.yml", "paths: {}", "paths", "blue"),
        ("tool.gpt", '#!mcp\n{"command": "serve"}', "command", "blue"),
    ],
)
def test_a_files_name_picks_its_colours(app, write, name, text, word, expected):
    app.open(write(name, text))
    app.expect(lambda: tint(app, word), expected)


def test_only_what_is_in_view_is_coloured_and_a_keystroke_parses_nothing(app):
    app.open_text("Name: a\n#!python3\n" + "x = 1\n" * 10_000 + "while x: pass")
    assert tint(app, "while") == "text"
    app.press("End")
    app.type("b")
    assert app.title == "a"
    app.expect(lambda: app.title, "ab")
    app.press("Ctrl+End")
    app.expect(lambda: tint(app, "while"), "purple")


def test_a_run_reads_what_the_editors_show_even_through_a_link(app, work):
    (work / "link").symlink_to(app.open_text("#!sys.echo\nsaved", name="real/tool.gpt").parent)
    app.press("Ctrl+End")
    app.type("typed")
    app.open_text("Context: ./link\n#!/bin/sh\necho $GPTSCRIPT_CONTEXT").write_text("#!sys.echo\non disk")
    assert app.run() == "saved typed\n"


def test_save_as_does_not_replace_another_tabs_work_and_closing_keeps_the_focus(app):
    other = app.open_text("Name: a", name="a.gpt")
    app.type("# unsaved\n")
    app.open_text("Name: b", name="b.gpt")
    once_free(other.unlink)
    app.press("Ctrl+Shift+S")
    app.choose_path(other)
    app.says("another tab has unsaved changes", app.page)
    assert not other.exists()
    app.press("Ctrl+W")
    app.until(lambda: len(app.files) == 1)
    assert app.editor.hasFocus()
