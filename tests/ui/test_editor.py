import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QFontInfo
from PySide6.QtTest import QTest

from gptstudio.ui import theme
from tests.support.driver import LEFT

AWKWARD = "Name: a\xa0b 😀\u2028c\u2029d\re\ufdd0␍\n\n#!/bin/sh\r\n\techo \0\ufffc\ufeff  \nlast"
CORPUS = os.environ.get("GPTSTUDIO_CORPUS")


def edit_undo_and_save(app, path):
    """Saving the edit first makes sure that the last save really writes."""
    original = path.read_bytes()
    app.open(path)
    app.press("Ctrl+End", "Return", "Ctrl+S")
    app.until(lambda: path.read_bytes() != original)
    app.press("Ctrl+Z", "Ctrl+S")
    app.until(lambda: not app.page.buffer.is_modified)
    assert path.read_bytes() == original, path
    app.press("Ctrl+W")
    app.until(lambda: not app.page)


@pytest.mark.parametrize(
    "data",
    [AWKWARD.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16")] + [b"caf\xe9 \x81\r\n", b"", b"a\r"],
    ids=range(6),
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
    assert app.window.editors.tabText(0) == "link.gpt ●"
    app.press("Ctrl+S")
    app.until(lambda: app.window.editors.tabText(0) == "link.gpt")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (b"# x\r\nName: a\r\n", 0o700, True)


def test_a_failed_save_keeps_the_text_and_the_tab(app):
    (path := app.open_text("Name: a")).chmod(0o444)
    app.type("# x\n")
    app.press("Ctrl+W")
    app.answer("Save")
    assert app.page.banner.text.startswith("tool.gpt: not saved: the file is read-only")
    assert (app.page.buffer.is_modified, path.read_text()) == (True, "Name: a\n")


def test_a_character_that_the_encoding_lacks_asks_for_utf_8(app, write):
    app.open(path := write("tool.gpt", b"caf\xe9"))
    app.page.edit.insertPlainText("\n日 ")
    app.press("Ctrl+S")
    assert "tool.gpt:2: Windows-1252 has no character '日'" in app.answer("Save as UTF-8")
    assert path.read_text() == "\n日 café"


def test_a_file_that_changed_on_disk_is_not_overwritten_unasked(app):
    path = app.open_text("Name: a")
    app.type("# mine\n")
    path.write_text("theirs")
    app.press("Ctrl+S")
    assert "has changed on disk" in app.answer("Cancel")
    assert path.read_text() == "theirs"
    app.press("Ctrl+S")
    app.answer("Overwrite")
    assert path.read_text() == "# mine\nName: a\n"


def test_a_new_tool_runs_before_it_is_saved(app, work):
    app.press("Ctrl+N")
    app.fill(app.fields["who"], "Ada")
    assert app.run() == "Hello, Ada!\n"
    app.press("Ctrl+S")
    app.choose_path(work / "hello")
    app.settle()
    assert (work / "hello.gpt").read_text().startswith("Name: Greet")
    assert (app.selected, app.fields["who"].value) == (["Greet"], "Ada")


def test_a_binary_file_opens_to_say_why_it_cannot_be_edited(app, write):
    app.open(write("tool.gpt", b"\n\xff\0"))
    assert (app.page.banner.text, app.page.edit.isReadOnly()) == ("tool.gpt:2: this is a binary file, not text", True)


def test_the_run_mark_runs_its_tool_as_typed(app):
    app.open_text("Name: a\n#!sys.echo\none", "# note\nName: b\n#!sys.echo\ntwo")
    app.press("Ctrl+End")
    app.type("and more")
    app.press("Ctrl+Home")
    gutter = app.page.edit.gutter
    assert gutter.tool_lines == {1, 6}
    area = dict(gutter.rows())[6]
    QTest.mouseClick(gutter, LEFT, pos=area.adjusted(area.width() - 16, 0, 0, 0).center())
    assert app.finish() == "two\nand more"


def test_find_and_replace(app):
    app.open_text("😀 Cat a.t cat\ncat")
    app.press("Ctrl+R")
    search = app.page.search
    app.type("cat")
    assert (search.tally.text(), app.page.edit.textCursor().selectedText()) == ("1 of 3", "Cat")
    app.press("Shift+Return")
    assert search.tally.text() == "3 of 3"
    app.click_button("Match case", search)
    app.fill(search.replacement, r"\1 cat")
    app.press("Return")
    assert app.page.buffer.text() == "😀 Cat a.t cat\n\\1 cat\n"
    app.click_button("Replace All")
    assert app.page.buffer.text() == "😀 Cat a.t \\1 cat\n\\1 \\1 cat\n"
    app.press("Esc", "Ctrl+Z")
    assert (search.isVisible(), app.page.buffer.text()) == (False, "😀 Cat a.t cat\n\\1 cat\n")


def test_indenting_and_pasting_keep_the_text_plain(app):
    app.open_text("a\xa0b\nc")
    app.press("Ctrl+A", "Tab", "Ctrl+A", "Ctrl+X", "Ctrl+V", "Left")
    app.type("\nd")
    assert app.page.buffer.text() == "    a\xa0b\n    c\n    d\n"
    app.press("Shift+Backtab")
    assert app.page.buffer.text().endswith("c\nd\n")


def tint(app, word):
    """The name of the theme's colour that a word is drawn in."""
    cursor = app.page.edit.document().find(word)
    block = cursor.block()
    start = cursor.selectionStart() - block.position()
    formats = [each for each in block.layout().formats() if each.start <= start < each.start + each.length]
    drawn = formats[-1].format.foreground().color().name() if formats else theme.colours().text
    return next(name for name, value in theme.colours()._asdict().items() if value == drawn)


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
    app.until(lambda: {word: tint(app, word) for word in expected} == expected)
    assert QFontInfo(app.page.edit.document().defaultFont()).fixedPitch()
    app.window.bench.settings_dialog.general.theme.setCurrentText("Dark")
    assert theme.colours() is theme.DARK
    assert not app.page.buffer.is_modified


def test_only_what_is_in_view_is_coloured_and_a_keystroke_parses_nothing(app):
    app.open_text("#!python3\n" + "x = 1\n" * 10_000 + "while x: pass")
    assert tint(app, "while") == "text"
    parsed = app.page.buffer.document
    app.press("Ctrl+End")
    app.type("#")
    assert app.page.buffer.document is parsed
    app.until(lambda: tint(app, "while") == "purple")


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
    other.unlink()
    app.press("Ctrl+Shift+S")
    app.choose_path(other)
    assert ("another tab has unsaved changes" in app.page.banner.text, other.exists()) == (True, False)
    app.press("Ctrl+W")
    app.until(lambda: app.window.editors.count() == 1)
    assert app.page.edit.hasFocus()


def test_the_window_is_imported_without_its_yaml_reader_and_its_lexers():
    listing = "import sys, gptstudio.ui.window; print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", listing], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "gptstudio.ui.editor.lexing" in imported
    assert {"ruamel", "pygments"}.isdisjoint(imported)
