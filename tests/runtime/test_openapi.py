"""Calling the operations of a document: what a server on loopback gets, and what is made of its reply."""

import json
import os
import subprocess
from email import message_from_bytes
from pathlib import Path

import pytest

from gptstudio.library.examples import EXAMPLES
from gptstudio.runtime.questions.user import Consent
from tests.mcp_server.clients import serving
from tests.support.apis import TOKEN_VARIABLE, Reply, WebApi, document
from tests.support.models import Says, calls
from tests.support.processes import gptstudio
from tests.support.screen import needs

HOST = "GPTSCRIPT_127_0_0_1"
SCHEMES = {
    "token": {"type": "http", "scheme": "bearer"},
    "login": {"type": "http", "scheme": "basic"},
    "in-header": {"type": "apiKey", "in": "header", "name": "X-Pass"},
    "in-query": {"type": "apiKey", "in": "query", "name": "pass"},
    "in-cookie": {"type": "apiKey", "in": "cookie", "name": "pass"},
    "oauth": {"type": "oauth2"},
}
KEYS = {f"{HOST}_{name}": f"secret-{name.lower()}" for name in ("TOKEN", "IN_HEADER", "IN_QUERY", "IN_COOKIE")}
KEYS |= {f"{HOST}_LOGIN_USERNAME": "ada", f"{HOST}_LOGIN_PASSWORD": "secret-password"}
ALL_KEYS = [{"token": [], "in-header": [], "in-query": [], "in-cookie": []}]


@pytest.fixture
def call(bench, write, api):
    """Call the only operation of a document."""

    def call(operation, arguments=None, *, method="get", path="/a", variables=None, **members):
        usual = {"servers": [{"url": api.url}], "components": {"securitySchemes": SCHEMES}}
        write("api.json", document({path: {method: operation | {"operationId": "it"}}}, **usual | members))
        return bench.run(source="api.json", tool="it", input=json.dumps(arguments or {}), variables=variables or {})

    return call


def taking(place, **more):
    return {"parameters": [{"name": "p", "in": place, **more}]}


def posting(*media_types, schema=None):
    return {"requestBody": {"content": {each: {"schema": schema or {}} for each in media_types}}}


def parts_of(sent):
    message = message_from_bytes(f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode() + sent.body)
    return [
        (part.get_param("name", header="Content-Disposition"), part.get_filename(), part.get_payload(decode=True))
        for part in message.get_payload()
    ]


@pytest.mark.parametrize(
    ("operation", "value", "path"),
    [
        (taking("path"), ["a", "b"], "/a,b"),
        (taking("path"), "../x y?", "/..%2Fx%20y%3F"),
        (taking("path", style="label"), ["a", "b"], "/.a,b"),
        (taking("path", style="label", explode=True), ["a", "b"], "/.a.b"),
        (taking("path", style="matrix"), ["a", "b"], "/;p=a,b"),
        (taking("path", style="matrix", explode=True), ["a", "b"], "/;p=a;p=b"),
        (taking("query"), ["a", "b&c"], "/?p=a&p=b%26c"),
        (taking("query", explode=False), ["a", True], "/?p=a,true"),
        (taking("query", style="spaceDelimited", explode=False), ["a", "b"], "/?p=a%20b"),
        (taking("query", style="pipeDelimited", explode=False), ["a", "b"], "/?p=a%7Cb"),
        (taking("query", style="deepObject"), {"k": 1}, "/?p%5Bk%5D=1"),
        (taking("query", schema={"default": 1}), None, "/"),
    ],
)
def test_styles(call, api, operation, value, path):
    template = "/{p}" if operation["parameters"][0]["in"] == "path" else "/"
    assert call(operation, {"p": value}, path=template).result == "fine"
    assert [each.path for each in api.sent] == [path]


def test_a_2_0_document_has_its_host_its_collections_and_its_form(call, api):
    listed = [{"name": "csv", "in": "query"}, {"name": "all", "in": "query", "collectionFormat": "multi"}]
    operation = {"parameters": [*listed, {"name": "X-A", "in": "header"}, {"name": "who", "in": "formData"}]}
    arguments = {"csv": [1, 2], "all": [1, 2], "X-A": ["a", "b"], "requestBodyContent": {"who": "Zoë B"}}
    server = {"schemes": ["http"], "host": api.url.removeprefix("http://"), "basePath": "/v1"}
    call(operation, arguments, method="post", swagger="2.0", **server)
    [(_, path, headers, body)] = api.sent
    assert (path, headers["x-a"], body) == ("/v1/a?csv=1,2&all=1&all=2", "a,b", b"who=Zo%C3%AB%20B")


def test_the_nearest_server_counts_with_its_defaults(call, api):
    call({"servers": [{"url": api.url + "/{v}", "variables": {"v": {"default": "v2"}}}]})
    assert api.sent[0].path == "/v2/a"


@pytest.mark.parametrize(
    ("operation", "arguments", "more", "cause"),
    [
        (taking("query", required=True), {"p": None}, {}, "needs a value for p"),
        (taking("path"), {"p": ".."}, {"path": "/a/{p}"}, "would lead to another path"),
        (taking("header"), {"p": "a\r\nX-B: 1"}, {}, "holds a line break"),
        ({}, {}, {"servers": []}, "api.json:5: 'it' cannot be sent: it has no server"),
        (posting("text/plain", schema={"$ref": "#/none"}), {}, {"method": "post"}, "api.json:10: the $ref '#/none'"),
    ],
)
def test_what_cannot_be_sent_is_not(call, api, operation, arguments, more, cause):
    assert cause in call(operation, arguments, **more).outcome.message
    assert api.sent == []


@pytest.mark.parametrize(
    ("media_types", "value", "sent_as", "body"),
    [
        (["text/plain", "application/json"], None, "application/json", b"{}"),
        (["*/*"], [1], "application/json", b"[1]"),
        (["application/vnd.a+json"], "é", "application/vnd.a+json", '"é"'.encode()),
        (["multipart/form-data", "application/x-www-form-urlencoded"], {"a": [1, 2]}, "urlencoded", b"a=1&a=2"),
        (["text/csv"], "a,b\n", "text/csv", b"a,b\n"),
    ],
)
def test_bodies(call, api, media_types, value, sent_as, body):
    call(posting(*media_types), {"requestBodyContent": value}, method="post")
    assert (api.sent[0].headers["content-type"].endswith(sent_as), api.sent[0].body) == (True, body)


def test_numbers_keep_their_digits(bench, write, api):
    write("api.json", document({"/a": {"post": posting("application/json")}}, servers=[{"url": api.url}]))
    bench.result(source="api.json", tool="post_a", input='{"requestBodyContent": [1.10, 12345678901234567890123]}')
    assert api.sent[0].body.replace(b" ", b"") == b"[1.10,12345678901234567890123]"


def test_an_error_status_fails_with_its_body(call, api):
    api.replies["/a"] = Reply("kaputt ä".encode("latin-1"), 404, {"Content-Type": "text/plain; charset=latin-1"})
    watched = call({})
    assert (watched.result, watched.outcome.message) == ("kaputt ä", f"GET {api.url}/a answered 404 Not Found")


def test_a_binary_reply_is_saved_and_named(bench, write, api, work):
    api.replies["/stock"] = Reply(b"\x89PNG\0", headers={"Content-Type": "image/png"})
    write("api.yaml", api.pets)
    result = bench.result(source="api.yaml", tool="countStock", workspace=work / "kept")
    [saved] = (work / "kept").rglob("*.png")
    assert (saved.read_bytes(), saved.name in result, "image/png" in result) == (b"\x89PNG\0", True, True)


def test_the_first_complete_choice_is_sent_and_shown_nowhere(call, api):
    api.replies["/a"] = Reply(b"you are secret-in_query", headers={"Set-Cookie": "session=secret-new"})
    variables = {name: value for name, value in KEYS.items() if "PASSWORD" not in name}
    watched = call({"security": [{"oauth": []}, {"login": []}, *ALL_KEYS]}, variables=variables)
    [(_, path, headers, _)] = api.sent
    assert (path, headers["authorization"], headers["x-pass"], headers["cookie"]) == (
        "/a?pass=secret-in_query",
        "Bearer secret-token",
        "secret-in_header",
        "pass=secret-in_cookie",
    )
    assert "secret-" not in watched.shown + json.dumps(dict(watched.calls[0].details))


def test_the_hosts_bearer_token_goes_where_nothing_else_does(call, api):
    call({"security": []}, variables={f"{HOST}_BEARER_TOKEN": "any"}, security=[{"login": []}])
    call({}, variables=KEYS | {f"{HOST}_BEARER_TOKEN": "any"}, security=[{"login": []}])
    assert [each.headers["authorization"] for each in api.sent] == ["Bearer any", "Basic YWRhOnNlY3JldC1wYXNzd29yZA=="]


def test_a_key_is_asked_for_once_and_a_refusal_says_how_to_change_it(bench, call, api):
    bench.user.answers = [{TOKEN_VARIABLE: "typed-key"}]
    api.replies["/a"] = Reply(status=401)
    messages = [call({"security": [{"token": []}]}).outcome.message for _ in range(2)]
    assert ([each.headers["authorization"] for each in api.sent], len(bench.user.questions)) == (
        ["Bearer typed-key"] * 2,
        1,
    )
    assert all("forget the stored credential '127.0.0.1token' (token for 127.0.0.1)" in each for each in messages)


def test_with_nobody_to_ask_the_variable_is_named(write, api):
    write("api.yaml", api.pets)
    done = gptstudio("run", "--sub-tool", "addPet", "--arg", 'requestBodyContent={"name": "Rex"}', "api.yaml")
    assert (done.returncode, TOKEN_VARIABLE in done.stderr, api.sent) == (1, True, [])


def test_a_key_is_a_need_unless_a_variable_or_a_credential_may_give_it(write, api, monkeypatch):
    write("api.yaml", api.pets)
    write("a.gpt", "Tools: addPet from api.yaml\n\n#!sys.call addPet")
    write("b.gpt", "Credential: key\nTools: api.yaml\n\n#!sys.call addPet\n---\nName: key\n\n#!sys.echo\n{}")
    assert (
        f"credential token for 127.0.0.1: A run asks for it, unless the environment has {TOKEN_VARIABLE}."
        in gptstudio("needs", "a.gpt").stdout
    )
    assert gptstudio("needs", "b.gpt").returncode == 0
    monkeypatch.setenv(f"{HOST}_BEARER_TOKEN", "any")
    assert gptstudio("needs", "a.gpt").returncode == 0


def test_no_secret_follows_a_redirect_to_another_origin(call, api):
    with WebApi() as other:
        api.replies["/a"] = Reply(b"", 307, {"Location": "/b"})
        api.replies["/b"] = Reply(b"", 302, {"Location": f"{other.url}/c?pass=secret-in_query"})
        assert call({"security": ALL_KEYS}, variables=KEYS).result == "fine"
    assert [each.headers["authorization"] for each in api.sent] == ["Bearer secret-token"] * 2
    assert ([each.path for each in other.sent], "secret-" in repr(other.sent)) == (["/c"], False)


def test_a_ring_of_redirects_ends(call, api):
    api.replies["/a"] = Reply(b"", 302, {"Location": "/a"})
    assert "limit of 20 redirects" in call({}).outcome.message


AWKWARD = '@it\'s "$HOME" `x`; \\ é [1-2] {a,b}'
PLACES = {"path": "path", "query": "query", "header": "header", "theme": "cookie"}
EVERYWHERE = {"parameters": [{"name": name, "in": place} for name, place in PLACES.items()]}


@needs("curl")
@pytest.mark.parametrize(
    ("method", "more", "body"),
    [
        ("get", {"security": ALL_KEYS}, None),
        ("head", {"security": [{"login": []}]}, None),
        ("delete", {}, None),
        ("put", posting("application/json"), {"a": f"{AWKWARD}\n"}),
        ("post", posting("text/plain"), f"{AWKWARD}\n"),
        ("post", posting("application/x-www-form-urlencoded"), {"a": AWKWARD}),
        ("put", posting("image/png"), "a b.png"),
        (
            "post",
            posting("multipart/form-data", schema={"properties": {"b": {"format": "binary"}}}),
            {"a": AWKWARD, "b": "a b.png", "c": {"d": AWKWARD}},
        ),
    ],
)
def test_the_curl_command_gives_the_same_request(call, api, work, method, more, body):
    (work / "a b.png").write_bytes(b"\x89\0\r\n")
    arguments = dict.fromkeys(PLACES, AWKWARD) | {"requestBodyContent": body}
    watched = call(EVERYWHERE | more, arguments, method=method, path="/a/{path}", variables=KEYS)
    command = watched.calls[0].details["http"]["curl"]
    assert "secret-" not in command
    subprocess.run(command, shell=True, env={"PATH": os.environ["PATH"]} | KEYS, check=True, capture_output=True)

    def essence(sent):
        own = {"user-agent", "accept-encoding", "connection"}
        if sent.headers.get("content-type", "").startswith("multipart/"):
            sent, own = sent._replace(body=parts_of(sent)), own | {"content-type", "content-length"}
        return sent._replace(headers={name: value for name, value in sent.headers.items() if name not in own})

    ours, theirs = map(essence, api.sent)
    assert ours == theirs


def test_connect_fetches_a_document_anew_without_asking_but_no_other_tools(api):
    for name in ("countStock", "tally"):
        api.replies["/docs"] = Reply(api.pets.replace("countStock", name).encode())
        assert f"{name}  [openapi]" in gptstudio("list", "--connect", f"{api.url}/docs").stdout
    assert "pass --yes" in gptstudio("list", "--connect", f"{api.url}/tool.gpt").stderr


def test_an_address_is_fetched_with_the_files_of_its_origin(bench, api):
    with WebApi() as other:
        paths = {"/a": {"$ref": "parts/a.yaml"}, "/b": {"get": {"parameters": [{"$ref": f"{other.url}/p.yaml"}]}}}
        api.replies["/v1/docs"] = Reply(document(paths, servers=[{"url": "live"}]).encode())
        api.replies["/v1/parts/a.yaml"] = Reply(b"get: {operationId: far}")
        assert bench.result(source=f"{api.url}/v1/docs", tool="far") == "fine"
        assert "only to addresses on its own server" in bench.error(source=f"{api.url}/v1/docs", tool="get_b")
    assert ([each.path for each in api.sent], other.sent) == (["/v1/docs", "/v1/parts/a.yaml", "/v1/live/a"], [])


def test_a_model_reads_freely_and_changes_only_with_approval(bench, model, write, api):
    write("api.yaml", api.pets)
    adding = calls(("addPet", {"requestBodyContent": {"name": "Rex"}}))
    model.script = [calls(("listPets", {"limit": 2})), adding, adding, Says("Done.")]
    bench.user.consents = [Consent.DENIED, Consent.ONCE]
    assert bench.result("Tools: ./api.yaml\n\nGo.", variables={TOKEN_VARIABLE: "secret-token"}) == "Done."
    assert model.offered(0) == ["listPets", "addPet", "countStock"]
    assert [(each.method, each.path) for each in api.sent] == [("GET", "/pets?limit=2"), ("POST", "/pets")]
    assert all(f"POST {api.url}/pets" in each.detail and "Rex" in each.detail for each in bench.user.approvals)


def test_a_callers_credential_sets_the_key(bench, write, api):
    write("api.yaml", api.pets)
    caller = "Credential: key\nTools: addPet from api.yaml\n\n#!sys.call addPet"
    key = f'Name: key\n\n#!sys.echo\n{{"env": {{"{TOKEN_VARIABLE}": "from-a-tool"}}}}'
    bench.result(caller, key, input='{"requestBodyContent": {"name": "Rex"}}')
    assert api.sent[0].headers["authorization"] == "Bearer from-a-tool"


def test_operations_are_served_over_mcp(write, api):
    api.replies["/stock"] = Reply(b"closed", 503)
    write("index.yaml", "tools:\n  pets:\n    reference: ./api.yaml\n")
    for path in (write("api.yaml", api.pets), Path()):
        with serving(path) as client:
            tools = {tool["name"]: tool["inputSchema"] for tool in client.ask("tools/list")["tools"]}
            assert list(tools) == ["listPets", "addPet", "countStock"]
            assert tools["listPets"]["properties"]["limit"] == {"type": "integer"}
            assert client.result("listPets", limit=2) == "fine"
            assert all(word in client.error("countStock") for word in ("503", "closed"))
    assert api.sent[0].path == "/pets?limit=2"


def test_the_examples_saved_runs_pass():
    assert "3 passed" in gptstudio("test", EXAMPLES / "bookshelf").stdout


@pytest.mark.parametrize("value", [[], {}, [None], {"status": None}])
def test_an_empty_filter_never_makes_a_change_to_everything(call, api, value):
    assert "'p' is empty" in call(taking("query"), {"p": value}, method="delete").outcome.message
    assert api.sent == []
    assert call(taking("query"), {"p": value}).outcome.is_success
