"""The path that a mistyped one was meant to be."""

import os
from itertools import islice
from pathlib import Path

from gptstudio.formats.spelling import Speller
from gptstudio.library.files import file_for
from gptstudio.storage.scan_cache import looking_at

# Comparing each wrong path with every name in a huge folder would take quadratic time.
_NAME_LIMIT = 300


def closest_path(written: str, folder: Path, speller: Speller) -> str | None:
    """A path to a tool that differs from `written` by a slip in its last part."""
    if speller.has_given_up:
        return None
    parent, slash, name = written.rstrip("/").rpartition("/")
    looking_at(folder / (parent + slash))
    try:
        with os.scandir(folder / (parent + slash)) as entries:
            names = [entry.name for entry in islice(entries, _NAME_LIMIT + 1)]
    except (OSError, ValueError):
        return None
    near = speller.closest_match(name, names) if len(names) <= _NAME_LIMIT else None
    return parent + slash + near if near and near != name and file_for(folder / (parent + slash + near)) else None
