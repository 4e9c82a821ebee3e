"""Folding a tool, or an indented block, into its first line. Qt's hidden blocks are all the state that there is."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QTextBlock

from gptstudio.formats.spans import trimmed
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.editor.lines import margin_of


def is_folded(block: QTextBlock) -> bool:
    return block.isVisible() and block.next().isValid() and not block.next().isVisible()


def next_shown(block: QTextBlock) -> QTextBlock:
    """A hidden block has no rows, so the next row is past them all."""
    following = block.next()
    if not following.isValid() or following.isVisible():
        return following
    following = block.document().findBlockByLineNumber(block.firstLineNumber() + block.lineCount())
    return following if following.isVisible() and following.position() > block.position() else QTextBlock()


def heads_block(block: QTextBlock) -> bool:
    """Whether what follows a line is indented further."""
    return next(_indented_below(block), None) is not None


def heading_line(buffer: Buffer) -> int:
    """The first line of the cursor's tool, or in another kind of file, of the cursor's block."""
    buffer.parse_now()
    if buffer.holds_tools and (index := buffer.tool_index) is not None:
        return buffer.document.line_of(buffer.document.tools[index].start)
    block = buffer.cursor.block()
    if not heads_block(block):
        depth = len(margin_of(block.text()))
        while depth and block.isValid() and (not block.text().strip() or len(margin_of(block.text())) >= depth):
            block = block.previous()
    return block.blockNumber() + 1 if block.isValid() else buffer.line


def outermost_lines(buffer: Buffer) -> list[int]:
    """The first line of each tool, or in another kind of file, each line that is not indented."""
    buffer.parse_now()
    if buffer.holds_tools:
        return [buffer.document.line_of(tool.start) for tool in buffer.document.tools]
    return [number for number, line in enumerate(buffer.document.text.split("\n"), 1) if line[:1].strip()]


def fold(buffer: Buffer, lines: Iterable[int]) -> None:
    buffer.parse_now()
    buffer.note_folds()
    for line in lines:
        _show(buffer, range(line, _last_line(buffer, line)), is_shown=False)


def unfold(buffer: Buffer, block: QTextBlock) -> None:
    """Open the fold that a block heads, or is hidden in."""
    while block.isValid() and not block.isVisible():
        block = block.previous()
    end = block.next()
    while end.isValid() and not end.isVisible():
        end = end.next()
    last = end.blockNumber() if end.isValid() else buffer.qt_document.blockCount()
    _show(buffer, range(block.blockNumber() + 1, last), is_shown=True)


def unfold_all(buffer: Buffer) -> None:
    _show(buffer, range(buffer.qt_document.blockCount()), is_shown=True)


def _last_line(buffer: Buffer, line: int) -> int:
    """Where a fold that starts at this line ends."""
    document, index = buffer.document, buffer.document.index_at(line)
    if buffer.holds_tools and index is not None and document.line_of((tool := document.tools[index]).start) == line:
        return document.line_of(trimmed(document.text, tool.start, tool.span.end).end)
    return max(_indented_below(buffer.qt_document.findBlockByNumber(line - 1)), default=line)


def _indented_below(heading: QTextBlock) -> Iterator[int]:
    """The lines of a heading's block that are not blank."""
    depth, block = len(margin_of(heading.text())), heading.next()
    while heading.text().strip() and block.isValid():
        if block.text().strip():
            if len(margin_of(block.text())) <= depth:
                return
            yield block.blockNumber() + 1
        block = block.next()


def _show(buffer: Buffer, numbers: range, *, is_shown: bool) -> None:
    document = buffer.qt_document
    blocks = list(map(document.findBlockByNumber, numbers))
    for block in blocks:
        block.setVisible(is_shown)
    if blocks:
        start = max(blocks[0].position() - 1, 0)  # With the line above, or Qt takes it for an edit within one line.
        with QSignalBlocker(document):  # A fold is no edit.
            document.markContentsDirty(start, blocks[-1].position() + blocks[-1].length() - start)
