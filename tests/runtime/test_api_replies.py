"""Comparing a reply with what its document says."""

import pytest

from tests.support.apis import Reply, document
from tests.support.processes import gptstudio

JSON = {"Content-Type": "application/json; charset=utf-8"}
NODE = {"$ref": "#/Node"}
SCHEMAS = {
    "Node": {
        "required": ["id", "password"],
        "properties": {
            "id": {"type": "integer", "readOnly": True},
            "password": {"writeOnly": True},
            "parent": {"allOf": [NODE], "nullable": True},
            "children": {"type": "array", "items": NODE},
        },
        "type": "object",
    }
}
NEW = {"responses": {"200": {"content": {"application/json": {"schema": NODE}}}, "4XX": {}}}
OLD = {"produces": ["application/json"], "responses": {"200": {"schema": NODE}, "404": {}}}


@pytest.fixture(params=[(NEW, {}), (OLD, {"swagger": "2.0"})], ids=["3.0", "2.0"])
def compare(request, bench, write, api):
    operation, version = request.param
    write("api.json", document({"/a": {"get": operation}}, **SCHEMAS, **version))

    def compare(reply):
        api.replies["/a"] = reply
        watched = bench.run(source="api.json", tool="get_a", servers={"": api.url}, checks_replies=True)
        return watched.calls[0].details["conformance"]

    return compare


@pytest.mark.parametrize("reply", [Reply(b'{"id": 1, "parent": null}', 200, JSON), Reply(b"gone", 404)])
def test_a_reply_that_agrees_has_no_difference(compare, reply):
    assert compare(reply) == {"differences": [], "unchecked": ""}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(b'{"id": 1, "children": [{"id": 2, "children": [{}]}]}', 200, JSON), "'children[0].children[0].id' "),
        (Reply(b'{"id": null}', 200, JSON), "'id' is null, but must be a whole number"),
        (Reply(b"[]", 200, JSON), "the body must be an object"),
        (Reply(b"{", 200, JSON), "the body is not valid JSON"),
        (Reply(b"", 200, JSON), "the body is empty"),
        (Reply(b"<html>"), "the body is text/plain, and the document has only application/json"),
        (Reply(status=500), "the status is 500, and the document has only 200, 4"),
    ],
)
def test_a_difference_is_named_with_its_place(compare, reply, words):
    [difference] = compare(reply)["differences"]
    assert difference.startswith(words)


def test_a_test_can_expect_that_replies_conform_and_fails_if_there_is_none(write, api):
    api.replies |= {"/good": Reply(b'{"id": 1}', 200, JSON), "/bad": Reply(b'{"id": "1"}', 200, JSON)}
    write("api.json", document({"/good": {"get": NEW}, "/bad": {"get": NEW}}, servers=[{"url": api.url}], **SCHEMAS))
    tests = "".join(f"  - {{name: {each}, tool: get_{each}, expect: {{conforms: true}}}}\n" for each in ("good", "bad"))
    write("api.json.tests.yaml", f"version: 1\ntests:\n{tests}")
    write("a.gpt", "#!sys.echo\nhi")
    write("a.gpt.tests.yaml", "version: 1\ntests:\n  - {name: none, expect: {conforms: true}}\n")
    said = gptstudio("test", ".").stdout
    assert "'get_bad' differs from its document: 'id' must be a whole number" in said.replace('"', "'")
    assert all(words in said for words in ("1 passed", "2 failed", "no API has replied"))
