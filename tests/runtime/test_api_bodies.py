"""An operation's body: its media type, its files, and the headers that go with it."""

import json
import os
import tracemalloc
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler

import pytest

from gptstudio.runtime.events import Progressed
from gptstudio.runtime.questions.user import Consent
from gptstudio.runtime.request import Grant
from tests.support.apis import Reply, document
from tests.support.models import Says, calls
from tests.support.servers import Loopback

FILE = {"type": "string", "format": "binary"}
OBJECT = {"type": "object"}
PICTURE = b"\x89PNG\0\xff"
PATCHES = dict.fromkeys(["application/json-patch+json", "application/merge-patch+json", "application/a+yaml"], OBJECT)
MESSAGE = {"properties": {"text": {"type": "string"}}}
ATTACHING = {"application/json": MESSAGE, "multipart/form-data": {"properties": MESSAGE["properties"] | {"f": FILE}}}


@pytest.fixture
def declare(write, api, work):
    (work / "leaf.png").write_bytes(PICTURE)

    def declare(content=None, encoding=None, server=api, path="/a", **operation):
        bodies = {name: {"schema": schema, "encoding": encoding} for name, schema in (content or {}).items()}
        operation |= {"operationId": "it", "requestBody": {"content": bodies}}
        write("api.json", document({path: {"patch": operation}}, servers=[{"url": server.url}]))

    return declare


@pytest.fixture
def send(bench):
    def send(body=None, arguments=None, **options):
        input_ = json.dumps({"requestBodyContent": body} | (arguments or {}))
        return bench.run(source="api.json", tool="it", input=input_, **options)

    return send


def parts_of(sent):
    message = message_from_bytes(f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode() + sent.body)
    return [(each.get_filename(), each["Content-Type"], each.get_payload(decode=True)) for each in message.walk()][1:]


@pytest.mark.parametrize(
    ("content", "body", "chosen", "media_type"),
    [
        (PATCHES, {"a": 1}, None, "application/merge-patch+json"),
        (PATCHES, [{"op": "remove"}], None, "application/json-patch+json"),
        (PATCHES, {"a": 1}, "application/a+yaml", "application/a+yaml"),
        (ATTACHING, {"text": "a"}, None, "application/json"),
        (ATTACHING, {"text": "a", "f": "leaf.png"}, None, "multipart/form-data"),
        ({"application/xml": OBJECT}, "<a/>", None, "application/xml"),
        ({"image/jpeg": {}, "image/png": {}}, "leaf.png", None, "image/png"),
        ({"*/*": FILE}, "leaf.png", "image/x-leaf", "image/x-leaf"),
        ({"text/plain": {}, "application/octet-stream": FILE}, "words", None, "text/plain"),
        ({"text/plain": {}, "application/octet-stream": FILE}, "leaf.png", None, "application/octet-stream"),
    ],
)
def test_the_body_decides_the_media_type_unless_the_caller_does(declare, send, api, content, body, chosen, media_type):
    declare(content)
    assert send(body, {"Content-Type": chosen}).outcome.message == ""
    assert api.sent[0].headers["content-type"].partition(";")[0] == media_type


def test_a_value_may_fit_several_kinds_of_a_one_of_but_not_several_bare_lists_of_names(declare, send):
    declare({"application/json": {"oneOf": [{"type": "number"}, {"type": "integer"}]}})
    assert send(5).result == "fine"
    declare({"application/json": {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}})
    assert "must fit exactly one" in send({"a": 1, "b": 2}).outcome.message


def test_a_declared_default_content_type_does_not_turn_a_file_into_json(declare, send, api):
    header = {"name": "Content-Type", "in": "header", "required": True, "schema": {"default": "application/json"}}
    declare(ATTACHING, parameters=[header])
    send({"f": "leaf.png"})
    assert parts_of(api.sent[0]) == [("leaf.png", "image/png", PICTURE)]


def test_each_part_has_its_own_type_and_style_and_files_come_last(declare, send, api):
    form = {"properties": {"files": {"type": "array", "items": FILE}}}
    declare({"multipart/form-data": form}, {"tags": {"explode": False}, "note": {"contentType": "text/markdown"}})
    send({"files": ["leaf.png"] * 2, "size": {"a": 1}, "tags": ["a", "b=é"], "note": "# A"})
    assert parts_of(api.sent[0]) == [
        (None, "application/json", b'{"a":1}'),
        (None, None, "a,b=é".encode()),
        (None, "text/markdown", b"# A"),
        *[("leaf.png", "image/png", PICTURE)] * 2,
    ]


@pytest.mark.parametrize(("content", "body"), [({"image/png": {}}, "lief.png"), (ATTACHING, {"f": "lief.png"})])
def test_a_path_that_leads_to_no_file_is_never_sent_as_text(declare, send, api, content, body):
    declare(content)
    assert ("there is none at 'lief.png'" in send(body).outcome.message, api.sent) == (True, [])


def test_a_file_is_sent_again_after_a_307(declare, send, api):
    declare({"image/png": {}})
    api.replies["/a"] = Reply(b"", 307, {"Location": "/b"})
    send("leaf.png")
    assert [each.body for each in api.sent] == [PICTURE] * 2


def test_allowing_an_operation_does_not_allow_a_file_from_outside(bench, model, declare, api, tmp_path_factory):
    declare({"image/png": {}})
    (outside := tmp_path_factory.mktemp("outside") / "private.png").write_bytes(b"private")
    sends = [calls(("it", {"requestBodyContent": path})) for path in ("leaf.png", "leaf.png", str(outside))]
    model.script, bench.user.consents = [*sends, Says("Done.")], [Consent.FOR_THIS_RUN, Consent.DENIED]
    bench.result("Tools: ./api.json\n\nGo.")
    assert [each.tool for each in bench.user.approvals] == ["it", f"it with {outside}"]
    assert [each.body for each in api.sent] == [PICTURE] * 2


@pytest.mark.parametrize("path", ["link.png", ".env"])
def test_an_mcp_client_may_send_no_private_file(declare, send, api, write, work, tmp_path_factory, path):
    declare({"image/png": {}})
    write(".env", "KEY=1")
    (outside := tmp_path_factory.mktemp("outside") / "private.png").touch()
    (work / "link.png").symlink_to(outside)
    assert "is not sent" in send(path, client="A client", grants=Grant.ALL).outcome.message
    assert (send("leaf.png", client="A client", grants=Grant.ALL).result, len(api.sent)) == ("fine", 1)


class _Mirror(BaseHTTPRequestHandler):
    """It answers with as many zeros as it got bytes, and keeps none."""

    def do_PATCH(self):
        size = left = int(self.headers["Content-Length"])
        while left:
            left -= len(self.rfile.read(min(left, 2**16)))
        self.send_response(200)
        self.send_header("Content-Disposition", 'attachment; filename="../main.tar.gz"')
        self.end_headers()
        for _ in range(size >> 16):
            self.wfile.write(bytes(2**16))

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(("content", "body"), [({"image/png": {}}, "big"), (ATTACHING, {"f": "big"})])
def test_a_large_file_streams_both_ways_with_progress(declare, send, work, content, body):
    with Loopback(_Mirror) as mirror:
        declare(content, server=mirror)
        (work / "big").touch()
        send(body)
        os.truncate(work / "big", size := 2**25)
        tracemalloc.start()
        try:
            watched = send(body, workspace=work / "kept")
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert [(each.name, each.stat().st_size) for each in (work / "kept").iterdir()] == [("_main-1.tar.gz", size)]
    assert {each.message.split()[0] for each in watched.events if isinstance(each, Progressed)} == {"Sent", "Received"}
    assert peak < size // 4


def test_a_saved_reply_is_noted_for_a_recording(declare, send, api):
    declare({"application/json": {}})
    api.replies["/a"] = Reply(PICTURE, headers={"Content-Type": "image/png"})
    assert [path.read_bytes() for path in send().run.saved_files] == [PICTURE]


def test_accept_names_what_the_operation_answers_with_json_first(declare, send, api):
    replies = {"200": {"content": {"text/csv": {}, "application/json": {}}}, "404": {"content": {"text/html": {}}}}
    declare({"application/json": {}}, responses=replies)
    send()
    assert api.sent[0].headers["accept"] == "application/json, text/csv;q=0.9"


def test_parameters_of_one_name_are_kept_apart(declare, send, api):
    declare({"application/json": {}}, path="/{p}", parameters=[{"name": "p", "in": each} for each in ("query", "path")])
    send(None, {"p": "a"})
    send(None, {"p": "a", "p_query": "b"})
    assert [each.path for each in api.sent] == ["/a", "/a?p=b"]
