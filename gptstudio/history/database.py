"""The file that holds history: its version, and what becomes of it when it is damaged."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue

from gptstudio.formats.problems import cause_of
from gptstudio.library.files import stamp_of

_WAIT_SECONDS = 10
SIZE_OF_A_RUN = """length(request)
    + (SELECT total(100 + length(input) + length(message) + length(output)) FROM calls WHERE run = id)
    + (SELECT total(length(json)) FROM pieces WHERE run = id)"""
"""About how many bytes a row of `runs` takes, with all that belongs to it."""
_VERSION_1 = (
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL NOT NULL, origin TEXT NOT NULL, request TEXT NOT NULL
    )""",
    """CREATE TABLE calls (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, place INTEGER NOT NULL, parent INTEGER,
        name TEXT NOT NULL, role TEXT NOT NULL, ending TEXT NOT NULL, code INTEGER NOT NULL, message TEXT NOT NULL,
        seconds REAL NOT NULL, tokens_sent INTEGER, tokens_received INTEGER,
        input TEXT NOT NULL, streams TEXT NOT NULL, output BLOB NOT NULL,
        PRIMARY KEY (run, place)
    )""",
    "CREATE TABLE forms (tool TEXT PRIMARY KEY, request TEXT NOT NULL)",
)
_VERSION_2 = (
    "ALTER TABLE runs ADD environment TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE calls ADD start REAL",
    "ALTER TABLE calls ADD details INTEGER",
    "CREATE TABLE pieces (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, json TEXT NOT NULL)",
)
_VERSION_3 = (
    "ALTER TABLE calls ADD is_cut INTEGER NOT NULL DEFAULT 0",
    # Only a note at the start of its output told that a call had been cut.
    """UPDATE calls SET is_cut = 1
        WHERE streams LIKE '[[2,%' AND CAST(substr(output, 1, 30) AS TEXT) = 'History has not kept the first'""",
    *(
        f"""UPDATE {table} SET request = json_insert(request, '$.repositories', json('{{}}'), '$.model', '',
            '$.environment', '', '$.validates', json('true'), '$.servers', json('{{}}'), '$.sandbox', NULL)
            WHERE json_valid(request)"""
        for table in ("runs", "forms")
    ),
    "ALTER TABLE runs ADD size INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE runs ADD host TEXT NOT NULL DEFAULT ''",
    f"UPDATE runs SET size = {SIZE_OF_A_RUN}",
    "CREATE INDEX runs_by_origin ON runs (origin, id, size)",
    "CREATE TABLE reports (id INTEGER PRIMARY KEY, heading TEXT NOT NULL, definitions TEXT NOT NULL)",
    "ALTER TABLE runs ADD report INTEGER REFERENCES reports ON DELETE CASCADE",
    "ALTER TABLE runs ADD seat INTEGER",
    "ALTER TABLE runs ADD verdict TEXT",
    "CREATE INDEX runs_by_report ON runs (report, seat)",
)
_MIGRATIONS = (_VERSION_1, _VERSION_2, _VERSION_3)
"""The statements that lead to each version from the one before. A new file goes through them all."""
VERSION = len(_MIGRATIONS)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class UnusableError(Exception):
    """The store cannot be used now, and has been left as it is."""


class SetAsideError(Exception):
    """The store was damaged. The next use starts a new one."""


class Database:
    """Any thread or process may have a transaction. One that writes leaves its connection open for the next."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: SimpleQueue[tuple[sqlite3.Connection, object]] = SimpleQueue()
        """Each connection, with the stamp of the file as it left it."""

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        path, identity = self._path, None
        try:
            identity = _ensure_private(path)
            with ExitStack() as stack:
                connection = stack.enter_context(closing(self._connection()))
                _begin(connection, path, writes=writes)
                yield connection
                connection.commit()
                if writes:
                    stack.pop_all()
                    self._idle.put((connection, stamp_of(path)))
        except OSError as error:
            raise UnusableError(f"{path} cannot be used: {cause_of(error)}.") from None
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in _DAMAGE:
                raise UnusableError(f"{path} cannot be used: {error}.") from None
            raise _set_aside(path, identity, error) from None

    def close(self) -> None:
        with suppress(Empty):
            while True:
                self._idle.get_nowait()[0].close()

    def _connection(self) -> sqlite3.Connection:
        """A file that anyone else has touched is opened anew, since it may have been replaced."""
        with suppress(Empty):
            connection, stamp = self._idle.get_nowait()
            if stamp == stamp_of(self._path):
                return connection
            connection.close()
        return sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def _ensure_private(path: Path) -> os.stat_result:
    """SQLite would let everyone read the file that it makes."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)
    return path.stat()


def _begin(connection: sqlite3.Connection, path: Path, *, writes: bool) -> None:
    is_old = _version(connection, path) < VERSION
    is_new = not connection.execute("PRAGMA page_count").fetchone()[0]
    if is_new:
        connection.execute("PRAGMA auto_vacuum = FULL")
    # Setting these makes SQLite compile every statement anew, so a connection that was kept is spared it.
    if not connection.total_changes:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")
    connection.execute("BEGIN IMMEDIATE" if writes or is_old else "BEGIN")
    if (version := _version(connection, path)) < VERSION:  # Asked again, since another process may have been first.
        if not version and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it has no version")
        for statement in (*chain(*_MIGRATIONS[version:]), f"PRAGMA user_version = {VERSION}"):
            connection.execute(statement)


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise UnusableError(f"{path} belongs to a newer GPT Studio, and is left as it is.")
    return version


def _set_aside(path: Path, identity: os.stat_result | None, damage: Exception) -> Exception:
    aside = path.with_suffix(f".damaged-{time.time_ns()}{path.suffix}")
    try:
        if identity and os.path.samestat(identity, path.stat()):
            with suppress(FileNotFoundError):
                Path(f"{path}-journal").rename(f"{aside}-journal")
            path.rename(aside)
            return SetAsideError(f"{path} is damaged ({damage}). It was set aside as {aside.name}.")
    except FileNotFoundError:
        pass
    except OSError as error:
        return UnusableError(f"{path} is damaged ({damage}), and cannot be set aside: {cause_of(error)}.")
    return SetAsideError("")  # Another process has done it, and has said so.
