"""What a registry's index asks of the sandbox. That is only shown: the user alone grants it."""

from contextlib import suppress
from pathlib import Path

from gptstudio.config.sandbox import Allowance
from gptstudio.formats.problems import FileError
from gptstudio.library.files import INDEX_NAME, is_file
from gptstudio.library.index import read_index


def wanted_by(registry: Path) -> frozenset[Allowance]:
    """Nothing, if the index cannot be read. Scanning and checking report that."""
    if is_file(index := registry / INDEX_NAME):
        with suppress(FileError):
            return frozenset(each for section in read_index(index) for each in section.allowances)
    return frozenset()
