"""What the tree's menu does to a registry: register, unregister, and move to another section."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from gptstudio.formats.edits import TextEdit
from gptstudio.kinds import SOURCES
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, is_file, registry_of
from gptstudio.library.index import USUAL_SECTIONS, sections_of
from gptstudio.library.index_edits import move_entry, register, unregister
from gptstudio.library.templates import key_for, reference_to
from gptstudio.library.tool_ref import file_title
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.widgets.basic import caption


class IndexMenu:
    def __init__(self, registries: OpenRegistries, files: FileEdits) -> None:
        self._registries = registries
        self._files = files

    def extend(self, menu: QMenu, row: TreeRow) -> None:
        path = row.place.path if row.place and row.place.tool is None else None
        if not path or not path.is_absolute() or is_example(path):
            return
        if row.entry:
            index, section, key = row.entry
            moves = menu.addMenu("Move to Section")
            for other in (each for each in self._sections(index) if each != section):
                moves.addAction(
                    caption(other), partial(self._edit, index, partial(move_entry, section=section, key=key, to=other))
                )
            menu.addAction("Unregister", partial(self._edit, index, partial(unregister, section=section, key=key)))
        elif SOURCES.is_listed(path) and is_file(index := registry_of(path) / INDEX_NAME):
            places = menu.addMenu("Register Under")
            entry = partial(_register_file, file=path)
            for section in self._sections(index):
                places.addAction(caption(section), partial(self._edit, index, partial(entry, section=section)))

    def _sections(self, index: Path) -> list[str]:
        collection = self._registries.collections.get(index.parent)
        return list(
            dict.fromkeys([*USUAL_SECTIONS, *(each.key for each in (collection.sections if collection else ()))])
        )

    def _edit(self, index: Path, change: Callable[[str, Path], list[TextEdit]]) -> None:
        self._files.amend(index, lambda text: change(text, index))
        self._registries.rescan(index)


def _register_file(text: str, index: Path, *, section: str, file: Path) -> list[TextEdit]:
    """A file is registered under its own name, or if that is taken, under its whole path."""
    reference = reference_to(file, index.parent)
    taken = {entry.key for each in sections_of(text, index) if each.key == section for entry in each.entries}
    key = key_for(reference.removesuffix(file.suffix)) if file_title(file) in taken else file_title(file)
    return register(text, index, section, key, reference)
