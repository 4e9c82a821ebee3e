"""Parsed files, kept from one run to the next, so that a call does not pay for the size of its file."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from gptstudio.language.document import Document
from gptstudio.library.sources import SourceDocument
from gptstudio.storage.scan_cache import Stamp, are_current, settled_stamp

_MOST_FILES = 256


class _Kept(NamedTuple):
    stamp: Stamp | None
    text: str
    document: Document


class DocumentCache:
    """A document is kept until its file changes, or another file that it has read. Any thread may ask."""

    def __init__(self) -> None:
        self._kept: dict[Path, _Kept] = {}
        """The least recently used comes first."""
        self._lock = Lock()

    def get(self, path: Path, read: Callable[[], str], parse: Callable[[str], Document]) -> Document:
        stamp, kept = settled_stamp(path), self._kept.get(path)
        if kept and isinstance(kept.document, SourceDocument) and not are_current(kept.document.parts):
            kept = None
        text = kept.text if kept and stamp and stamp == kept.stamp else read()
        document = kept.document if kept and text == kept.text else parse(text)
        with self._lock:
            self._kept.pop(path, None)
            self._kept[path] = _Kept(stamp, text, document)
            if len(self._kept) > _MOST_FILES:
                del self._kept[next(iter(self._kept))]
        return document
