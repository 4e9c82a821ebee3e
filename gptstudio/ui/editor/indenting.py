"""Brackets and indentation, as the user types."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextBlock, QTextCursor

from gptstudio.ui.editor.lines import margin_of, one_step, shift
from gptstudio.ui.editor.syntax import Syntax
from gptstudio.ui.widgets.plain_text import from_units, is_return, to_units

CLOSERS = {"(": ")", "[": "]", "{": "}"}
# This is done at each move of the cursor, so it looks only so far.
_FARTHEST_LINES = 400
_LONGEST_LINE = 2000
_PARTNERS = CLOSERS | {closer: opener for opener, closer in CLOSERS.items()}
_BRACKET = re.compile(r"[()\[\]{}]")
_OUTSIDE_QUOTES = re.compile(rf""""(?>(?:[^"\\]++|\\.)*)"|(?<!\w\w)'(?>(?:[^'\\]++|\\.)*)'|{_BRACKET.pattern}""")


def bracket_pair(cursor: QTextCursor) -> tuple[int, int] | None:
    """The positions of the bracket after the cursor, or else before it, and of its partner."""
    for position in (cursor.position(), cursor.position() - 1):
        if (bracket := cursor.document().characterAt(position)) in _PARTNERS:
            depth = 0
            for at, other in _onwards(cursor.block(), position, forwards=bracket in CLOSERS):
                depth += (other == bracket) - (other == _PARTNERS[bracket])
                if not depth:
                    return position, at
    return None


def _onwards(block: QTextBlock, position: int, *, forwards: bool) -> Iterator[tuple[int, str]]:
    """The brackets from the one at a position on. Those within quotes count only for one another, on their line."""
    is_quoted = position not in dict(_brackets(block, _OUTSIDE_QUOTES))
    for _ in range(1 if is_quoted else _FARTHEST_LINES):
        found = _brackets(block, _BRACKET if is_quoted else _OUTSIDE_QUOTES)
        for at, bracket in found if forwards else reversed(found):
            if at >= position if forwards else at <= position:
                yield at, bracket
        block = block.next() if forwards else block.previous()
        if not block.isValid():
            return


def _brackets(block: QTextBlock, pattern: re.Pattern[str]) -> list[tuple[int, str]]:
    text = block.text() if block.length() <= _LONGEST_LINE else ""
    found = (match for match in pattern.finditer(text) if match[0] in _PARTNERS)
    return [(block.position() + to_units(text, match.start()), match[0]) for match in found]


def indenting_edit(
    event: QKeyEvent, cursor: QTextCursor, syntax: Callable[[], Syntax]
) -> Callable[[QTextCursor], None] | None:
    """What a key does at this cursor, if it is not what Qt would do."""
    is_plain = not event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier
    if is_return(event):
        return partial(_break_line, syntax=syntax())
    if is_plain and event.key() == Qt.Key.Key_Tab and not cursor.hasSelection():
        return lambda at: at.insertText("\t" if at.block().text().startswith("\t") else syntax().indent)
    if is_plain and event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
        return partial(shift, indent=syntax().indent, outwards=event.key() == Qt.Key.Key_Backtab)
    is_backspace = is_plain and event.key() == Qt.Key.Key_Backspace
    if (is_backspace or event.text() in CLOSERS.values()) and not cursor.hasSelection():
        before = _around(cursor)[0]
        if before.isspace() and (found := syntax()).name:
            if not is_backspace:
                return partial(_close_block, bracket=event.text())
            if not before.strip(" "):
                return partial(_delete_back, count=(len(before) - 1) % len(found.indent) + 1)
    return None


def _break_line(cursor: QTextCursor, syntax: Syntax) -> None:
    """The new line is indented as its code calls for. Between a pair of brackets, the closing one gets a line too."""
    with one_step(cursor):
        cursor.removeSelectedText()
        before, after = _around(cursor)
        margin = margin_of(before)
        if before == margin:  # The indent goes down with the cursor, and leaves no spaces on a blank line.
            _delete_back(cursor, len(margin))
        if not syntax.opens_block(before):
            if syntax.name == "python" and re.fullmatch(
                r"(?:return|raise|pass|break|continue)\b[^(\[{]*", before.strip()
            ):
                margin = margin.removesuffix(syntax.indent)
            cursor.insertText("\n" + margin)
            return
        cursor.insertText("\n" + margin + syntax.indent)
        if after and after[0] == CLOSERS.get(before[-1]):
            inside = cursor.position()
            cursor.insertText("\n" + margin)
            cursor.setPosition(inside)


def _close_block(cursor: QTextCursor, bracket: str) -> None:
    """A bracket that starts its line goes under the start of the line that opened it."""
    with one_step(cursor):
        cursor.insertText(bracket)
        (typed := QTextCursor(cursor)).movePosition(QTextCursor.MoveOperation.PreviousCharacter)
        if (pair := bracket_pair(typed)) and pair[0] == typed.position():
            typed.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
            typed.insertText(margin_of(cursor.document().findBlock(pair[1]).text()))


def _delete_back(cursor: QTextCursor, count: int) -> None:
    cursor.setPosition(cursor.position() - count, QTextCursor.MoveMode.KeepAnchor)
    cursor.removeSelectedText()


def _around(cursor: QTextCursor) -> tuple[str, str]:
    """The cursor's line before it, and after it."""
    line = cursor.block().text()
    column = from_units(line, cursor.positionInBlock())
    return line[:column], line[column:]
