"""Past runs as rows. Each function is one transaction's work."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, islice
from typing import Any, NamedTuple

from gptstudio.history.database import SIZE_OF_A_RUN
from gptstudio.history.pieces import pack, unpack
from gptstudio.history.records import PastCall, PastRun, note
from gptstudio.history.requests import PastRequest
from gptstudio.runtime.events import Role, Tokens
from gptstudio.runtime.outcome import Ending, Outcome
from gptstudio.runtime.spool import Stream

_PREVIEW = 300
_ONLY_A_VERDICT = "test, without its calls"
_DETAILS_LIMIT = 4 * 2**20
_NO_DETAILS = note("History had no room for the details of this call.")


class Summary(NamedTuple):
    """What a list shows of a run."""

    number: int
    started: float
    name: str
    input: str
    """The beginning of the input."""
    outcome: Outcome
    has_calls: bool
    environment: str = ""
    host: str = ""


def add_run(connection: sqlite3.Connection, run: PastRun, limit: int, *, is_from_form: bool) -> None:
    insert_run(connection, run, limit)
    if is_from_form:
        tool = json.dumps(run.request.request.tool.key)
        connection.execute("INSERT OR REPLACE INTO forms VALUES (?, ?)", (tool, run.request.to_json()))


def add_within(
    connection: sqlite3.Connection, add: Callable[[sqlite3.Connection], None], limit: int, *, is_chosen: bool
) -> None:
    """A history that is already past a limit which the user never chose grew under a setting that has been lost."""
    applies = is_chosen or _size(connection) <= limit
    add(connection)
    if applies:
        fit(connection, limit)


def insert_run(connection: sqlite3.Connection, run: PastRun, limit: int) -> int | None:
    where = map(_storable, (run.request.request.environment, run.host))
    values = (run.started, run.origin, run.request.to_json(), *where)
    columns = "started, origin, request, environment, host"
    number = connection.execute(f"INSERT INTO runs ({columns}) VALUES (?, ?, ?, ?, ?)", values).lastrowid
    pieces, roots = pack((call.details for call in run.calls), room=min(_DETAILS_LIMIT, limit // 4))
    rows = ((number, place, *_row_of(call, roots[place])) for place, call in enumerate(run.calls))
    connection.executemany(f"INSERT INTO calls VALUES ({', '.join('?' * 17)})", rows)
    connection.execute("INSERT INTO pieces VALUES (?, ?)", (number, pieces))
    connection.execute(f"UPDATE runs SET size = {SIZE_OF_A_RUN} WHERE id = ?", [number])
    return number


def read_run(connection: sqlite3.Connection, number: int) -> PastRun | None:
    if not (row := connection.execute("SELECT started, origin, request FROM runs WHERE id = ?", [number]).fetchone()):
        return None
    calls = connection.execute("SELECT * FROM calls WHERE run = ? ORDER BY place", [number])
    pieces = connection.execute("SELECT json FROM pieces WHERE run = ?", [number]).fetchone()
    with reading_rows():
        values = unpack(pieces[0]) if pieces else []
        past_calls = tuple(_call_of(each[2:], values) for each in calls)
        return PastRun(row[0], row[1], PastRequest.from_json(row[2]), past_calls)


def find_runs(connection: sqlite3.Connection, text: str, most: int) -> list[Summary]:
    """The newest runs that hold each word of the text, in any letter case."""
    rows = connection.execute(
        f"""SELECT id, started, name, substr(input, 1, {_PREVIEW}), ending, code, message,
                EXISTS (SELECT 1 FROM calls WHERE run = id AND place = 1), environment, host
            FROM runs CROSS JOIN calls ON run = id AND place = 0 WHERE report IS NULL ORDER BY id DESC"""
    )
    words = text.casefold().split()
    with reading_rows():
        summaries = (
            Summary(number, started, name, input_, Outcome(Ending[ending], code, message), bool(has_calls), *where)
            for number, started, name, input_, ending, code, message, has_calls, *where in rows
        )
        return list(islice((each for each in summaries if _holds(connection, each, words)), most))


def read_forms(connection: sqlite3.Connection) -> list[PastRequest]:
    with reading_rows():
        return [PastRequest.from_json(text) for (text,) in connection.execute("SELECT request FROM forms")]


def fit(connection: sqlite3.Connection, limit: int) -> None:
    """Runs go until the file is within the limit: each time the oldest of the origin that takes the most room.

    So a client that works all night pushes out its own runs. The newest run goes last, and only then the forms.
    The runs of a report on tests go together. Those of the newest lose their calls before their verdicts.
    """
    if _size(connection) <= limit:
        return
    older = "FROM runs WHERE id < (SELECT max(id) FROM runs)"
    first = f"SELECT id, size, report {older} AND origin = ? ORDER BY id LIMIT 1"
    room = dict(connection.execute(f"SELECT origin, total(size) {older} GROUP BY origin"))
    while room and _size(connection) > limit:
        origin = max(room, key=room.__getitem__)
        if not (run := connection.execute(first, [origin]).fetchone()):
            del room[origin]
        elif connection.execute("SELECT 1 FROM reports WHERE id > ?", [run[2]]).fetchone():
            room[origin] -= connection.execute("SELECT total(size) FROM runs WHERE report = ?", [run[2]]).fetchone()[0]
            connection.execute("DELETE FROM reports WHERE id = ?", [run[2]])
        elif run[2] and origin != _ONLY_A_VERDICT:
            for table in ("calls", "pieces"):
                connection.execute(f"DELETE FROM {table} WHERE run = ?", [run[0]])
            connection.execute(
                "UPDATE runs SET origin = ?, size = length(verdict) WHERE id = ?", [_ONLY_A_VERDICT, run[0]]
            )
            room[origin] -= run[1]
        else:
            connection.execute("DELETE FROM runs WHERE id = ?", [run[0]])
            room[origin] -= run[1]
    for table in ("runs", "reports", "forms"):
        oldest = f"DELETE FROM {table} WHERE rowid = (SELECT min(rowid) FROM {table})"
        while _size(connection) > limit and connection.execute(oldest).rowcount:
            pass


def _size(connection: sqlite3.Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _holds(connection: sqlite3.Connection, run: Summary, words: list[str]) -> bool:
    def texts() -> Iterator[str]:
        yield from (str(run.outcome), run.environment, run.host)
        yield connection.execute("SELECT origin FROM runs WHERE id = ?", [run.number]).fetchone()[0]
        columns = "SELECT name, input, message, output FROM calls WHERE run = ?"
        for *parts, output in connection.execute(columns, [run.number]):
            yield from (*parts, output.decode(errors="replace"))

    unread = texts()
    while words and (text := next(unread, None)) is not None:
        folded = text.casefold()
        words = [word for word in words if word not in folded]
    return not words


def _row_of(call: PastCall, details: int | None) -> tuple[Any, ...]:
    turns = (*call.output, _NO_DETAILS) if details is None else call.output
    outcome = (call.outcome.ending.name, call.outcome.code, _storable(call.outcome.message))
    streams = json.dumps([(stream, len(data)) for stream, data in turns], separators=(",", ":"))
    output = b"".join(data for _, data in turns)
    about = (call.parent, _storable(call.name), call.role.name)
    cost = (call.seconds, *(call.tokens or (None, None)))
    return *about, *outcome, *cost, _storable(call.input), streams, output, call.start, details, call.is_cut


def _call_of(row: tuple[Any, ...], values: list[Any]) -> PastCall:
    parent, name, role, ending, code, message, seconds, sent, received, input_, streams, data, start, root, cut = row
    turns = json.loads(streams)
    ends = accumulate(length for _, length in turns)
    output = tuple((Stream(stream), data[end - size : end]) for (stream, size), end in zip(turns, ends, strict=True))
    tokens = None if sent is None else Tokens(sent, received)
    outcome, details = Outcome(Ending[ending], code, message), {} if root is None else dict(values[root])
    return PastCall(parent, name, Role[role], input_, output, outcome, seconds, tokens, start, details, bool(cut))


def _storable(text: str) -> str:
    """A command line may hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


@contextmanager
def reading_rows() -> Iterator[None]:
    """SQLite has no checksums, so damage may show only in what a row holds."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise sqlite3.DatabaseError(f"a row cannot be read: {error!r}") from None
