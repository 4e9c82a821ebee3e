"""What runs share, so that a call pays only for itself, and never gets anything stale."""

import json
import sqlite3
import threading
from concurrent.futures import wait as wait_for_all

import pytest

from gptstudio.history.database import Database
from gptstudio.kinds.openapi import document as api_documents
from gptstudio.runtime.threads import DaemonThreads
from gptstudio.storage import scan_cache
from tests.support.apis import Reply, document
from tests.support.processes import eventually


@pytest.fixture(params=["just written", "settled"])
def age(request, monkeypatch):
    if request.param == "settled":
        monkeypatch.setattr(scan_cache, "SETTLING_SECONDS", -60)


@pytest.fixture
def call(bench, write, api):
    def call(**arguments):
        run = bench.run(source="api.json", tool="it", input=json.dumps(arguments))
        return api.sent[-1].path if run.outcome.is_success else run.outcome.message

    call.describe = lambda path, **operation: write(
        "api.json", document({path: {"get": {"operationId": "it", **operation}}}, servers=[{"url": api.url}])
    )
    return call


@pytest.mark.usefixtures("age")
def test_a_document_is_read_again_only_when_it_changes(call, monkeypatch):
    readings, read = [], api_documents.read_api
    monkeypatch.setattr(api_documents, "read_api", lambda *given, **more: readings.append(1) or read(*given, **more))
    call.describe("/a")
    assert ([call(), call()], len(readings)) == (["/a", "/a"], 1)
    call.describe("/other")
    assert (call(), len(readings)) == ("/other", 2)


@pytest.mark.usefixtures("age")
def test_a_file_that_a_document_refers_to_is_followed_as_it_comes_and_changes(call, write):
    call.describe("/a", parameters=[{"$ref": "part.json"}])
    assert "leads nowhere" in call()
    for name in ("first", "another"):
        write("part.json", json.dumps({"name": name, "in": "query"}))
        assert call(**{name: "1"}) == f"/a?{name}=1"


def test_no_cookie_passes_from_one_call_to_the_next(call, api):
    api.replies["/a"] = Reply(headers={"Set-Cookie": "session=1"})
    call.describe("/a")
    assert [call(), call()] == ["/a", "/a"]
    assert [each.headers.get("cookie") for each in api.sent] == [None, None]


def test_a_cookie_lasts_through_the_redirects_of_one_request(bench, api):
    api.replies["/a"] = Reply(status=302, headers={"Set-Cookie": "session=1", "Location": "/b"})
    assert bench.run(source="sys.http.get", input=json.dumps({"url": f"{api.url}/a"})).result == "fine"
    assert api.sent[-1].headers["cookie"] == "session=1"


def test_an_idle_thread_is_used_again():
    threads, seen = DaemonThreads(), set()

    def is_used_again():
        before = len(seen)
        seen.add(threads.submit(threading.current_thread).result())
        return len(seen) == before

    eventually(is_used_again)


def test_no_work_waits_for_a_thread_that_is_stuck():
    threads, meeting = DaemonThreads(), threading.Barrier(40, timeout=60)
    for _ in range(2):
        done, _ = wait_for_all([threads.submit(meeting.wait) for _ in range(40)])
        assert sorted(each.result() for each in done) == list(range(40))


def test_history_keeps_its_connection_until_another_touches_the_file(work):
    def write():
        with database.transaction(writes=True) as connection:
            connection.execute("INSERT OR REPLACE INTO forms VALUES ('a', 'b')")
        return connection

    database = Database(path := work / "history.sqlite3")
    assert write() is write()
    path.unlink()
    connection = write()
    assert path.exists()
    database.close()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")
