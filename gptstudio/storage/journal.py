"""Moving and replacing several files so that all change or none does, even if the program is killed on the way."""

import json
import os
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import data_folder, fingerprint
from gptstudio.storage.moving import Moves, move_path, moved, remove_empty

VERSION = 2


class Rollback(NamedTuple):
    """The files that an unfinished change could not be taken back in."""

    changed_since: list[Path]
    failed: list[Path]
    """While there are any, the journal stays for another try."""


class ReplaceError(Exception):
    def __init__(self, path: Path, error: OSError, left: list[Path]) -> None:
        super().__init__(path, error)
        self.path = path
        self.error = error
        self.left = left
        """The files that have changed all the same."""


class _Write(NamedTuple):
    path: Path
    """Where the file is after the moves."""
    before: bytes | None
    after: str
    """The fingerprint of the new bytes."""


class Journal:
    """One change: `begin`, make its moves, then `replace`. After a kill, `roll_back_unfinished` clears up."""

    def __init__(self, moves: Moves, folders: Sequence[Path], file: Path | None = None) -> None:
        """`folders` are those that the moves make, the deepest first."""
        self._moves = moves
        self._folders = folders
        self._file = file or _folder() / f"{os.urandom(10).hex()}.json"
        self._writes: list[_Write] = []

    def begin(self) -> None:
        """Note the moves before any is made, or raise `ReplaceError`."""
        try:
            if self._moves:
                self._save()
        except OSError as error:
            raise ReplaceError(self._file, error, []) from error

    def replace(self, files: Mapping[Path, bytes]) -> None:
        """Write all the files, which ends the change, or raise `ReplaceError`."""
        writes: list[_Write] = []
        written, path = 0, self._file
        try:
            for path, data in files.items():
                writes.append(_Write(Path(os.path.realpath(path)), _contents(path), fingerprint(data)))
            self._writes, path = writes, self._file
            if writes and len(writes) + len(self._moves) > 1:
                self._save()
            for path, data in files.items():
                write_atomically(path, data)
                written += 1
        except OSError as error:
            self._writes = writes[:written]
            raise ReplaceError(path, error, self._restore_files().failed) from error
        self._remove()

    def abandon(self) -> None:
        """The caller has taken the moves back. A file that could not be restored is left for the next launch."""
        back = {target: source for source, target in self._moves.items()}
        self._moves, self._writes = {}, [each._replace(path=moved(each.path, back)) for each in self._writes]
        self._update()

    @classmethod
    def _read(cls, file: Path) -> "Journal | None":
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError, zlib.error):
            data = json.loads(file.read_bytes())
            if data["version"] == 1:
                data |= {"version": 2, "moves": [], "folders": []}
            if data["version"] == VERSION:
                moves = {Path(each["from"]): Path(each["to"]) for each in data["moves"]}
                journal = cls(moves, list(map(Path, data["folders"])), file)
                journal._writes = [
                    _Write(Path(each["path"]), _unpacked(each["before"]), each["after"]) for each in data["files"]
                ]
                return journal
        return None

    def _recover(self) -> Rollback | None:
        """Files are written only after all the moves, so a change whose files are all there is whole."""
        if self._writes and all(map(_is_written, self._writes)):
            self._remove()
            return None
        result = self._restore_files()
        if not result.failed:
            self._move_back(result)
        if not result.failed:
            remove_empty(self._folders)
            self._remove()
        return result

    def _restore_files(self) -> Rollback:
        result = Rollback([], [])
        for path, before, after in self._writes:
            try:
                if (now := _contents(path)) == before:
                    continue
                if now is None or fingerprint(now) != after:
                    result.changed_since.append(path)
                elif before is None:
                    path.unlink()
                else:
                    write_atomically(path, before)
            except OSError:
                result.failed.append(path)
        if not result.failed:
            self._writes = []
            self._update()  # Their paths are about to be wrong, and a kill may come again.
        return result

    def _move_back(self, result: Rollback) -> None:
        for source, target in reversed(list(self._moves.items())):
            try:
                if os.path.lexists(target):
                    move_path(target, source)
                    result.changed_since[:] = [moved(path, {target: source}) for path in result.changed_since]
            except FileExistsError:
                result.changed_since.append(target)
            except OSError:
                result.failed.append(target)

    def _update(self) -> None:
        """Leave in the journal only what has yet to be taken back."""
        if not (self._moves or self._writes):
            self._remove()
            return
        with suppress(OSError):
            self._save()

    def _save(self) -> None:
        files = [{"path": str(path), "before": _packed(before), "after": after} for path, before, after in self._writes]
        moves = [{"from": str(source), "to": str(target)} for source, target in self._moves.items()]
        data = {"version": VERSION, "moves": moves, "folders": list(map(str, self._folders)), "files": files}
        data_folder().mkdir(parents=True, exist_ok=True)
        self._file.parent.mkdir(0o700, exist_ok=True)
        write_atomically(self._file, json.dumps(data).encode())

    def _remove(self) -> None:
        with suppress(OSError):
            self._file.unlink()


def roll_back_unfinished() -> Iterator[Rollback]:
    """Take back each change that a kill cut short. A journal that cannot be read, or is newer, is left where it is."""
    for journal in filter(None, map(Journal._read, list(_folder().glob("*.json")))):
        if result := journal._recover():
            yield result


def _packed(data: bytes | None) -> str | None:
    return None if data is None else b64encode(zlib.compress(data)).decode()


def _unpacked(text: str | None) -> bytes | None:
    return None if text is None else zlib.decompress(b64decode(text))


def _is_written(write: _Write) -> bool:
    try:
        return fingerprint(_contents(write.path) or b"") == write.after
    except OSError:
        return False


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _folder() -> Path:
    return data_folder() / "journal"
