"""Which of a registry's unlisted files belong to its entries: their credentials, contexts and other helpers."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from gptstudio.library.files import FOLDER_DEFAULTS
from gptstudio.library.outline import FileOutline
from gptstudio.library.remotes import find_remote

HELPER_LIMIT = 50


def find_helpers(root: Path, files: Mapping[Path, FileOutline], listed: Iterable[Path]) -> dict[Path, tuple[Path, ...]]:
    """For each listed file, the unlisted ones that it leads to, the nearest first. This does not look at the disk."""
    entries = set(listed)
    unlisted = {str(path): path for path in files if path not in entries}

    def file_at(place: Path) -> Path | None:
        name = os.path.normpath(place)
        return next(filter(None, map(unlisted.get, [name, *(name + os.sep + each for each in FOLDER_DEFAULTS)])), None)

    @cache
    def by_path(user: Path) -> list[Path]:
        return [found for source in files[user].sources if (found := file_at(user.parent / source))]

    @cache
    def by_address(user: Path) -> list[Path]:
        """Registries name their own files by their GitHub address too. Only one in the entry's folder is believed."""
        remotes = filter(None, map(find_remote, files[user].sources))
        return [found for remote, inside in remotes if remote.revision and (found := file_at(root / inside))]

    def reach(entry: Path) -> tuple[Path, ...]:
        reached = [entry]
        for user in reached:
            for helper in (*by_path(user), *(each for each in by_address(user) if each.is_relative_to(entry.parent))):
                if len(reached) <= HELPER_LIMIT and helper not in reached:
                    reached.append(helper)
        return tuple(reached[1:])

    return {entry: helpers for entry in entries if (helpers := reach(entry))} if unlisted else {}
