"""What becomes of a reply that is not in UTF-8."""

import httpx2
import pytest

from gptstudio.runtime import web
from tests.support.apis import Reply, document

XML = '<?xml version="1.0" encoding="{}"?><a>Zürich</a>'


@pytest.fixture(params=["operation", "sys.http.get"])
def fetch(request, bench, write, api):
    def fetch(media_type, body, status=200):
        api.replies["/a"] = Reply(body, status, {"Content-Type": media_type})
        if request.param == "sys.http.get":
            return bench.run(source="sys.http.get", arguments={"url": f"{api.url}/a"})
        write("api.json", document({"/a": {"get": {"operationId": "it"}}}, servers=[{"url": api.url}]))
        return bench.run(source="api.json", tool="it")

    return fetch


@pytest.mark.parametrize(
    ("media_type", "body", "result"),
    [
        ("text/csv", "café;€".encode("cp1252"), "café;€".encode("cp1252")),
        ("application/xml", XML.format("ISO-8859-1").encode("latin-1"), XML.format("UTF-8").encode()),
        ("application/xml", XML.format("utf-16").encode(), XML.format("utf-16").encode()),
        ("text/plain", "café".encode("utf-16"), "café".encode()),
        ("text/plain; charset=iso-8859-1", "café".encode("utf-8-sig"), "café".encode()),
        ("text/plain; charset=utf-32", "café".encode("utf-32"), "café".encode()),
        ("text/plain; charset=us-ascii", "café".encode(), "café".encode()),
    ],
    ids=range(7),
)
def test_a_reply_is_decoded_rightly_or_keeps_its_bytes(fetch, media_type, body, result):
    assert fetch(media_type, body).data == result


@pytest.mark.parametrize("charset", ["hex", "rot13", "undefined", "nonesuch"])
def test_a_charset_that_is_none_gives_the_body(fetch, charset):
    assert fetch(f"text/plain; charset={charset}", b"body").data == b"body"
    assert "answered 404" in fetch(f"text/plain; charset={charset}", b"body", 404).outcome.message


def test_a_body_that_is_not_in_its_charset_names_the_charset(fetch):
    message = fetch("text/plain; charset=utf-16", "body".encode("utf-16-le")).outcome.message
    assert "the answer (200) is not in its declared charset, utf-16" in message


@pytest.mark.parametrize("body", [XML.format("UTF-8").encode("utf-16"), XML.format("latin1").encode("latin-1")])
def test_a_charset_is_found_when_the_body_comes_a_byte_at_a_time(wait, body):
    async def trickle():
        for byte in body:
            yield bytes([byte])

    async def read():
        return b"".join([chunk async for chunk in web.text_chunks(httpx2.Response(200), trickle())])

    assert wait(read()) == XML.format("UTF-8").encode()
