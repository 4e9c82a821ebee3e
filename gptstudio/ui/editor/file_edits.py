"""Changing a file that may or may not be open."""

from pathlib import Path

from gptstudio.language.edits import TextEdit, apply_edits
from gptstudio.language.encoding import SavedText
from gptstudio.library.examples import is_example
from gptstudio.library.files import read_text
from gptstudio.storage.atomic import write_atomically
from gptstudio.ui.editor.tabs import EditorTabs


class FileEdits:
    """An open file changes through its editor, where it can be undone, and is saved if it had nothing unsaved."""

    def __init__(self, editors: EditorTabs) -> None:
        self._editors = editors

    def text(self, path: Path) -> str:
        """Empty for a file that does not exist yet."""
        page = self._editors.page_of(path)
        return page.buffer.text() if page else _saved(path).text

    def apply(self, path: Path, edits: list[TextEdit]) -> None:
        if page := self._editors.open(path) if is_example(path) else self._editors.page_of(path):
            was_clean = not (page.buffer.is_modified or page.buffer.has_changed_on_disk() or is_example(path))
            page.buffer.apply(edits)
            if was_clean and page.buffer.is_on_disk:
                page.buffer.save(page.buffer.path)
        else:
            saved = _saved(path)
            write_atomically(path, saved.encode(apply_edits(saved.text, edits)))


def _saved(path: Path) -> SavedText:
    return read_text(path) if path.exists() else SavedText()
