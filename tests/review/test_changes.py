import json

import pytest

from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.review.changes import Comparison
from gptstudio.review.interface import Interface

SEND = "Name: Send\nDescription: Sends a mail\nParam: to: Who gets it\n\n#!/bin/sh\nmail\n"
READ = "Name: Read\nDescription: Gives the newest message\n\n#!/bin/sh\ncat inbox\n"
INDEX = "tools:\n  mail:\n    reference: ./mail\n"


@pytest.fixture
def changes(write, work):
    def changes(old, new):
        for side, files in (("old", old), ("new", new)):
            for name, text in (files if isinstance(files, dict) else {"tool.gpt": files}).items():
                write(f"{side}/{name}", text)
        comparison = Comparison(*(Interface(work / side, NO_SETTINGS) for side in ("old", "new")))
        return [f"{'!' * each.is_breaking}{each.tool}: {each.text}" for each in comparison.changes]

    return changes


def joined(*tools):
    return "---\n".join(tools)


def typed(schema, **more):
    return f"{SEND}---\n!metadata:Send:inputSchema\n{json.dumps({'properties': {'to': schema}, **more})}\n"


def declared(*fields):
    return f"Name: Key\nTools: sys.prompt\n\n#!sys.call sys.prompt\n{json.dumps({'promptInfo': {'fields': fields}})}\n"


def provider(**meta):
    groups = json.dumps({key: [{"name": name} for name in names] for key, names in meta.items()})
    return f"Name: P\nModel Provider: true\n\n#!sys.daemon serve\n---\n!metadata:P:providerMeta\n{groups}\n"


def api(name="listPets", path="/pets", schemas=None, **operation):
    keys = {each: {"type": "apiKey", "in": "header", "name": each} for each in ("a", "b")}
    keys["oauth"] = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "https://pets.test/token"}}}
    document = {
        "openapi": "3.0.0",
        "servers": [{"url": "https://pets.test"}],
        "paths": {path: {"post": {"operationId": name, **operation}}},
        "components": {"securitySchemes": keys, "schemas": schemas or {}},
    }
    return {"api.json": json.dumps(document)}


def test_a_new_body_comment_or_order_of_lines_is_no_change(changes):
    assert changes(SEND, "# New\nParam: to: Who  gets it\nName: Send\nDescription: Sends a mail\n\nWrite it.") == []


def test_the_names_of_the_two_folders_are_no_change(changes):
    files = {"tool.gpt": "Description: No name\n\nHi\n---\n" + SEND, "b.gpt": SEND}
    assert changes(files, files) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Name: Send", "Name: Post", ["!Send: was renamed to 'Post'"]),
        ("Name: Send", "Name: send", ["Send: is now named 'send'"]),
        ("to: Who", "recipient: Who", ["!Send: parameter 'to' was renamed to 'recipient'"]),
        ("Param: to: Who gets it\n", "", ["!Send: parameter 'to' was removed"]),
        ("Param:", "Param: copy: Who else\nParam:", ["Send: optional parameter 'copy' was added"]),
        ("Who gets it", "An address", ["Send: parameter 'to' is now described as 'An address'"]),
        ("Sends a mail", "Posts", ["Send: it is now described as 'Posts'"]),
        ("Param:", "Type: context\nParam:", ["!Send: changed from tool to context"]),
        (
            "to: Who gets it",
            "draft: Whether to hold back",
            ["!Send: parameter 'to' was removed", "Send: optional parameter 'draft' was added"],
        ),
    ],
)
def test_a_change_in_a_header(changes, old, new, expected):
    assert changes(SEND, SEND.replace(old, new)) == expected


def test_a_tool_unlike_the_one_that_went_is_no_rename(changes):
    assert changes(SEND, READ) == ["!Send: the tool was removed", "Read: the tool was added"]


def test_another_first_tool_is_breaking(changes):
    (change,) = changes(joined(SEND, READ), joined(READ, SEND))
    assert change.startswith("!Read: is now the file's first tool")


def test_a_tool_that_moves_to_another_file_is_shown_as_moved(changes):
    new = {"tool.gpt": SEND, "read.gpt": READ}
    assert changes(joined(SEND, READ), new) == ["!Read: was moved here from tool.gpt"]


def test_a_new_file_can_change_the_served_name_of_an_old_tool(changes):
    found = changes({"mail.gpt": SEND}, {"mail.gpt": SEND, "sms.gpt": SEND})
    assert found == ["!Send: is now served as 'mail_Send', in place of 'Send'", "Send: the tool was added"]


def test_a_file_that_no_longer_loads_is_breaking(changes):
    assert changes(SEND, "Chat: maybe\n" + SEND) == ["!: cannot be loaded: Chat must be true or false, not 'maybe'"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"type": "string"}, {"type": "integer"}, "!parameter 'to' changed type from string to integer"),
        ({"type": "integer"}, {"type": "number"}, "parameter 'to' changed type from integer to number"),
        ({"type": "integer"}, {"type": ["integer", "string"]}, "parameter 'to' now takes string"),
        ({"type": ["integer", "string"]}, {"type": "integer"}, "!parameter 'to' no longer takes string"),
        ({"type": ["string", "null"]}, {"type": "string"}, "!parameter 'to' no longer takes null"),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}, "!parameter 'to' no longer takes \"b\""),
        ({"enum": ["a"]}, {"enum": ["b", "a"]}, "parameter 'to' now also takes \"b\""),
        ({}, {"enum": ["a"]}, "!parameter 'to' now takes only \"a\""),
        ({"enum": ["a"]}, {}, "parameter 'to' is no longer limited to its choices"),
        ({"maximum": 10}, {"maximum": 9.5}, "!the maximum of parameter 'to' changed from 10 to 9.5"),
        ({"minLength": 3}, {"minLength": 2}, "the minLength of parameter 'to' changed from 3 to 2"),
        ({}, {"pattern": "a"}, "!the pattern of parameter 'to' is now \"a\""),
        ({"default": "a"}, {"default": "b"}, '!the default of parameter \'to\' changed from "a" to "b"'),
        (
            {"items": {"type": "string"}},
            {"items": {"type": "boolean"}},
            "!parameter 'to[]' changed type from string to boolean",
        ),
        ({"properties": {"a": {}}}, {"properties": {"a": {}}, "required": ["a"]}, "!parameter 'to.a' is now required"),
        (
            {"type": "object"},
            {"type": "object", "additionalProperties": False},
            "!parameter 'to' no longer takes others",
        ),
    ],
)
def test_a_change_of_type(changes, old, new, expected):
    assert [each.replace("Send: ", "") for each in changes(typed(old), typed(new))] == [expected]


def test_a_required_mark_is_breaking_unless_there_is_a_default(changes):
    assert changes(SEND, typed({}, required=["to"])) == ["!Send: parameter 'to' is now required"]
    assert changes(typed({}, required=["to"]), SEND) == ["Send: parameter 'to' is now optional"]
    old, new = typed({"default": "me"}), typed({"default": "me"}, required=["to"])
    assert changes(old, new) == ["Send: parameter 'to' is now required"]


def test_a_recursive_schema_is_compared_to_its_end(changes):
    def tree(leaf):
        node = {"properties": {"leaf": {"type": leaf}, "kids": {"items": {"$ref": "#/$defs/node"}}}}
        return typed({"$ref": "#/$defs/node"}, **{"$defs": {"node": node}})

    assert changes(tree("string"), tree("integer")) == [
        "!Send: parameter 'to.leaf' changed type from string to integer"
    ]


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ("tools:\n", "!mail: the entry in 'tools' was removed"),
        (INDEX.replace("  mail:", "  post:"), "!mail: the entry in 'tools' was renamed to 'post'"),
        (INDEX.replace("tools", "system"), "!mail: the entry in 'tools' was moved to 'system', as 'mail'"),
        (INDEX.replace("./mail", "./read.gpt"), "!mail: the entry in 'tools' now leads to './read.gpt'"),
        (INDEX + "  read:\n    reference: ./read.gpt\n", "read: the entry in 'tools' was added"),
    ],
)
def test_a_change_in_the_index(changes, index, expected):
    files = {"mail/tool.gpt": SEND, "read.gpt": READ}
    assert changes(files | {"index.yaml": INDEX}, files | {"index.yaml": index}) == [expected]


def test_a_file_may_move_if_its_entry_follows(changes):
    old, moved = {"index.yaml": INDEX, "mail/tool.gpt": SEND}, {"post/tool.gpt": SEND}
    new = moved | {"index.yaml": INDEX.replace("./mail", "./post")}
    assert changes(old, new) == [": was moved from mail/tool.gpt, and its entry follows it"]


def test_a_file_that_moves_with_no_entry_breaks_references(changes):
    assert changes({"a.gpt": SEND}, {"b.gpt": SEND}) == ["!: was moved from a.gpt"]


@pytest.mark.parametrize(
    ("shared", "expected"),
    [
        ("Send", ["!Mail: no longer shares 'Read'"]),
        ("Read, Send", []),
        ("Send, Read as look", ["!Mail: now shares 'Read' as 'look'"]),
        ("Send, Read, github.com/a/b", ["Mail: now shares 'github.com/a/b'"]),
    ],
)
def test_a_change_in_what_is_shared(changes, shared, expected):
    old, new = (joined(f"Name: Mail\nShare Tools: {each}\n", SEND, READ) for each in ("Send, Read", shared))
    assert changes(old, new) == expected


def test_a_rename_that_the_bundle_has_not_followed_shows_in_both(changes):
    old = joined("Name: Mail\nShare Tools: Send\n", SEND)
    assert changes(old, old.replace("Name: Send", "Name: Post")) == [
        "!Mail: no longer shares 'Post'",
        "!Send: was renamed to 'Post'",
    ]


@pytest.mark.parametrize(
    "text",
    [
        declared({"env": "OLD_KEY"}),
        "Name: Key\nShare Credential: github.com/a/b as key with OLD_KEY as env\n",
        'Name: Key\nType: credential\n\n#!/bin/sh\necho \'{"env": {"OLD_KEY": "x"}}\'\n',
    ],
)
def test_a_renamed_variable_of_a_credential_is_breaking(changes, text):
    expected = "!Key: credential variable OLD_KEY was renamed to TOKEN"
    assert changes(text, text.replace("OLD_KEY", "TOKEN")) == [expected]


def test_a_new_field_of_a_credential_is_breaking_unless_it_is_optional(changes):
    new = declared({"env": "A"}, {"env": "B"}, {"env": "C", "optional": True})
    assert changes(declared({"env": "A"}), new) == [
        "!Key: required credential variable B was added",
        "Key: optional credential variable C was added",
    ]


def test_a_new_credential_or_alias_is_breaking(changes):
    one, other = (f"Credential: github.com/a/b as {alias}\n{SEND}" for alias in ("one", "other"))
    assert changes(SEND, one) == ["!Send: now asks for the credential 'one'"]
    assert changes(one, other) == ["!Send: the credential 'one' is now 'other'"]
    assert changes(one, SEND) == ["Send: no longer asks for the credential 'one'"]


def test_a_providers_settings(changes):
    old, new = (
        provider(envVars=["KEY"], optionalEnvVars=["URL"]),
        provider(envVars=["URL"], optionalEnvVars=["KEY", "X"]),
    )
    assert changes(old, new) == [
        "P: setting KEY is now optional",
        "!P: setting URL is now required",
        "P: optional setting X was added",
    ]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (api(), []),
        (api("pets"), ["!listPets: was renamed to 'pets'"]),
        (api(path="/v2/pets"), ["!listPets: now sends POST /v2/pets, in place of POST /pets"]),
        (api("addShop", "/shops"), ["!listPets: the tool was removed", "addShop: the tool was added"]),
        (
            api(parameters=[{"name": "n", "in": "query", "required": True}]),
            ["!listPets: required parameter 'n' was added"],
        ),
        (api(security=[{"a": []}]), ["!listPets: required variable GPTSCRIPT_PETS_TEST_A was added"]),
    ],
)
def test_a_change_in_an_openapi_document(changes, new, expected):
    assert changes(api(), new) == expected


def test_a_change_in_a_shared_schema_shows_in_the_operation(changes):
    body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Pet"}}}}
    old, new = (
        api(requestBody=body, schemas={"Pet": {"properties": {"kind": {"enum": each}}}}) for each in ([1, 2], [1])
    )
    assert changes(old, new) == ["!listPets: parameter 'requestBodyContent.kind' no longer takes 2"]


def test_another_way_to_sign_in_is_safe_and_one_fewer_is_not(changes):
    one, either = api(security=[{"a": []}]), api(security=[{"a": []}, {"b": []}])
    assert not any(each.startswith("!") for each in changes(one, either) + changes(either, api()))
    assert "!listPets: variable GPTSCRIPT_PETS_TEST_B was removed" in changes(either, one)


def test_a_credential_that_moves_into_a_shared_file_under_its_alias_is_safe(changes):
    inline = "github.com/a/b as mail"
    new = {"tool.gpt": f"Credential: ./key.gpt\n{SEND}", "key.gpt": f"Name: Key\nShare Credential: {inline}\n"}
    assert changes(f"Credential: {inline}\n{SEND}", new) == ["Key: the bundle was added"]


def test_the_model_services_own_key_is_no_new_credential(changes):
    assert changes(SEND, f"Credential: github.com/gptscript-ai/credentials/model-provider\n{SEND}") == []


def test_a_pattern_may_take_the_place_of_a_remote_tools_name(changes):
    old, new = (f"Name: Mail\nShare Tools: {each} from github.com/a/b\n" for each in ("Send", "S*"))
    assert changes(old, new) == ["Mail: now shares 'S* from github.com/a/b'"]


def test_a_bundle_may_gain_a_context(changes):
    bundle = "Name: Mail\nShare Tools: sys.read\n"
    assert changes(bundle, f"{bundle}Type: context\n\n#!sys.echo\nHi") == ["Mail: changed from bundle to context"]


def test_in_a_registry_only_a_document_that_is_named_counts(changes):
    files = {"index.yaml": INDEX, "mail/tool.gpt": "Name: Mail\nTools: ../api.json\n\nHi"}
    old, new = files | api() | {"stray.json": api()["api.json"]}, files | api("pets")
    assert changes(old, new) == ["!listPets: was renamed to 'pets'"]


def reply(schema, status="200", media_type="application/json"):
    return {status: {"content": {media_type: {"schema": schema}}}}


def query(**more):
    return [{"name": "q", "in": "query", "schema": {"type": "array"}} | more]


@pytest.mark.parametrize(
    ("key", "old", "new", "expected"),
    [
        ("security", [{"oauth": ["a"]}], [{"oauth": ["a", "b"]}], ["!now needs the scope 'b' of oauth"]),
        ("security", [{"oauth": ["a"]}], [{"oauth": []}], ["no longer needs the scope 'a' of oauth"]),
        (
            "parameters",
            query(),
            query(explode=False),
            ["!parameter 'q' is now sent in the query (form), and not in the query (form, exploded)"],
        ),
        ("parameters", query(schema={}), query(schema={}, explode=False), []),
        (
            "parameters",
            query(schema={}),
            query(schema={}, **{"in": "header"}),
            ["!parameter 'q' is now sent in the header, and not in the query"],
        ),
        (
            "requestBody",
            reply({"type": "object"})["200"],
            reply({"type": "object"}, media_type="multipart/form-data")["200"],
            ["!no longer takes a body of application/json", "now takes a body of multipart/form-data"],
        ),
        (
            "servers",
            [],
            [{"url": "https://pets.test/2"}],
            ["now goes to https://pets.test/2, in place of https://pets.test"],
        ),
        ("responses", reply({}), reply({}, "201"), ["!the 200 reply was removed", "the 201 reply was added"]),
        ("responses", reply({}) | reply({}, "404"), reply({}), ["the 404 reply was removed"]),
        (
            "responses",
            reply({}),
            reply({}, media_type="text/csv"),
            ["!the 200 reply is no longer given as application/json"],
        ),
        ("responses", reply({}, media_type="*/*"), reply({}), []),
    ],
)
def test_a_change_in_what_an_operation_sends_or_gets(changes, key, old, new, expected):
    assert [each.replace("listPets: ", "") for each in changes(api(**{key: old}), api(**{key: new}))] == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"properties": {"a": {}}}, {"properties": {}}, "!'x.a' in the result was removed"),
        ({"properties": {}}, {"properties": {"a": {}}, "required": ["a"]}, "required 'x.a' in the result was added"),
        (
            {"properties": {"a": {}}, "required": ["a"]},
            {"properties": {"a": {}}},
            "!'x.a' in the result is now optional",
        ),
        ({"type": "integer"}, {"type": "number"}, "!'x' in the result changed type from integer to number"),
        ({"type": "number"}, {"type": "integer"}, "'x' in the result changed type from number to integer"),
        ({"type": "string"}, {"type": ["string", "null"]}, "!'x' in the result now gives null"),
        ({"type": "string"}, {"type": ["string", "array"]}, "!'x' in the result now gives array"),
        ({"type": ["string", "array"]}, {"type": "string"}, "'x' in the result no longer gives array"),
        ({"enum": [1]}, {"enum": [1, 2]}, "!'x' in the result now also gives 2"),
        ({"enum": [1, 2]}, {"enum": [1]}, "'x' in the result no longer gives 2"),
        ({"maxLength": 2}, {"maxLength": 3}, "!the maxLength of 'x' in the result changed from 2 to 3"),
    ],
)
def test_a_result_breaks_callers_by_becoming_wider(changes, old, new, expected):
    def giving(schema):
        return (
            f"{SEND}---\n!metadata:Send:outputSchema\n{json.dumps({'type': 'object', 'properties': {'x': schema}})}\n"
        )

    assert [each.replace("Send: ", "") for each in changes(giving(old), giving(new))] == [expected]


def test_a_reply_is_compared_through_a_long_ring_of_schemas(changes):
    def ring(leaf):
        schemas = {
            f"S{at}": {"properties": {"n": {"$ref": f"#/components/schemas/S{(at + 1) % 600}"}}} for at in range(600)
        }
        schemas["S599"]["properties"]["leaf"] = {"type": leaf}
        return api(responses=reply({"$ref": "#/components/schemas/S0"}), schemas=schemas)

    assert changes(ring("string"), ring("integer")) == [
        f"!listPets: '{'n.' * 599}leaf' in the 200 reply changed type from string to integer"
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (typed({"type": "integer"}), typed({}).replace("{}", "{oops")),
        (api(parameters=query()), api(parameters=query(schema={"$ref": "#/gone"}))),
    ],
)
def test_an_input_that_can_no_longer_be_read_is_not_taken_for_a_wider_one(changes, old, new):
    (change,) = changes(old, new)
    assert (change[0], "can no longer run" in change) == ("!", True)


def test_a_reply_in_another_file_is_compared_although_the_document_is_the_same(changes):
    old, new = (
        api(responses=reply({"$ref": "pet.json"})) | {"pet.json": f'{{"type": "{each}"}}'}
        for each in ("object", "array")
    )
    assert changes(old, new) == ["!listPets: the 200 reply changed type from object to array"]
