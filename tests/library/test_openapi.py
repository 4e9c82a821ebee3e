"""Reading OpenAPI documents: their tools, their schemas, and what is said of a broken one."""

import json
import os
from textwrap import indent

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from gptstudio.agent.offers import schema_of
from gptstudio.checks.runner import check_path
from gptstudio.kinds import SOURCES
from gptstudio.library.json_layout import laid_out
from tests.support.apis import PETS, document
from tests.support.processes import gptstudio

HEAD = "openapi: 3.1.0\npaths:\n  /a:\n    get: {operationId: sound}\n    post:\n      operationId: add\n"


def with_body(schema):
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


def yaml_with_body(schema, rest=""):
    """The schema is on line 9."""
    return f"{HEAD}      requestBody:\n        content:\n          application/json: {{schema: {schema}}}\n{rest}"


def read_api(path, text):
    return SOURCES.read(path, text, lambda _: None)


@pytest.fixture
def read(write):
    return lambda text, name="api.yaml": read_api(write(name, text), text)


@pytest.fixture
def body_of(read):
    def body_of(text):
        return read(text).tools[-1].schema()["properties"]["requestBodyContent"]

    return body_of


@pytest.fixture
def findings(write):
    return lambda text, name="api.yaml": [(each.line, each.message) for each in check_path(write(name, text))]


def test_tools_are_sorted_named_and_grouped(read):
    paths = {
        "/pets/{id}": {"get": {"summary": "One", "tags": ["Pets", "Other"]}, "delete": {"operationId": "same"}},
        "/a.b": {"put": {"operationId": "Same", "description": "x" * 2000, "summary": "unused"}},
    }
    bundle, *tools = read(document(paths), "api").tools
    assert [(tool.name, tool.group, len(tool.description)) for tool in tools] == [
        ("Same", "", 1024),
        ("same_2", "", 0),
        ("get_pets_id", "Pets", 3),
    ]
    assert bundle.name == ""


def test_lines_may_end_with_a_carriage_return_alone(read):
    assert read(f"# From an old Mac.\n{HEAD}".replace("\n", "\r")).names == ["sound", "add"]


def test_a_document_may_be_indented_as_a_whole(read):
    assert read("# Copied from a page.\n" + indent(HEAD, "    ")).names == ["sound", "add"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("api.yaml", "openapi: 3.0.0\npaths: {}"),
        ("api.yaml", "paths: {/a: {get: {}}}"),
        ("api.json", '{"openapi": "4.0", "paths": {"/a": {"get": {}}}}'),
        ("README.md", "Write this:\n\nopenapi: 3.0.0\npaths: [\n"),
        ("tool.gpt", "Name: a\n\n#!sys.echo\nopenapi: 3.0.0\npaths: {/a: {get: {}}}"),
    ],
)
def test_other_files_are_not_taken_for_one(read, name, text):
    assert read(text, name) is None


def test_an_operations_parameter_beats_its_paths(read):
    shared = [{"name": "q", "in": "query", "schema": {"type": "string"}}, {"name": "id", "in": "path"}]
    own = [{"name": "q", "in": "query", "required": True, "description": "Own", "schema": {"default": 5}}]
    assert read(document({"/a/{id}": {"parameters": shared, "get": {"parameters": own}}})).tools[1].schema() == {
        "type": "object",
        "properties": {"q": {"default": 5, "description": "Own"}, "id": {"type": "string"}},
        "required": ["q", "id"],
    }


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{type: string, nullable: true}", {"type": ["string", "null"]}),
        ("{type: string, enum: []}", {"type": "string"}),
        ("{minimum: 1, exclusiveMinimum: true}", {"exclusiveMinimum": 1}),
        ("{maximum: 1, exclusiveMaximum: false}", {"maximum": 1}),
        ("{type: [integer, 'null'], exclusiveMaximum: 9}", {"type": ["integer", "null"], "exclusiveMaximum": 9}),
        ("{type: string, enum: [no, 2024-01-02, 1.10]}", {"type": "string", "enum": ["no", "2024-01-02", "1.10"]}),
        (
            "{required: [id, a], properties: {id: {readOnly: true}, a: {}}}",
            {"required": ["a"], "properties": {"a": {}}},
        ),
        ("{allOf: [{properties: {a: {}}}, {properties: {b: {}}}]}", {"properties": {"a": {}, "b": {}}}),
        ("{$ref: '#/ring'}", {"items": {}}),
        ("{$ref: 'parts/more.yaml#/a~1b'}", {"type": "boolean"}),
    ],
)
def test_schemas_become_plain_json_schema(body_of, write, written, meant):
    write("parts/more.yaml", "a/b: {$ref: '../last.json'}")
    write("last.json", '{"type": "boolean"}')
    assert body_of(yaml_with_body(written, "ring: {items: {$ref: '#/ring'}}")) == meant


def test_a_chain_of_refs_is_cut_at_twenty(body_of):
    chain = "".join(f"s{number}: {{items: {{$ref: '#/s{number + 1}'}}}}\n" for number in range(30))
    assert json.dumps(body_of(yaml_with_body("{$ref: '#/s0'}", chain))).count("items") == 20


@pytest.mark.parametrize(
    ("ref", "cause"),
    [
        ("'#/components/Pett'", "there is no 'Pett'; did you mean 'Pet'?"),
        ("missing.yaml", "missing.yaml: no such file"),
        ("../outside.yaml", "outside the document's folder"),
        ("link.yaml", "outside the document's folder"),
        ("'SERVER/pet.yaml'", "not to an address"),
        ("broken.yaml", "broken.yaml:2: this is not valid YAML"),
        ("'#/openapi'", "no schema"),
    ],
)
def test_a_bad_ref_is_placed_and_spoils_only_its_operation(findings, write, work, api, ref, cause):
    (work / "inner").mkdir()
    (work / "inner/link.yaml").symlink_to(write("outside.yaml", "type: string"))
    write("inner/broken.yaml", "a: 1\n  b: 2")
    text = yaml_with_body(f"{{$ref: {ref.replace('SERVER', api.url)}}}", "components: {Pet: {}}")
    [(line, message)] = findings(text, "inner/api.yaml")
    assert (line, cause in message, api.sent) == (9, True, []), message
    operations = read_api(work / "inner/api.yaml", text).operations
    assert [name for name, each in operations.items() if each.operation.fault] == ["add"]


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("api.yaml", f"{HEAD}\tsummary: x", 7, "not valid YAML"),
        ("api.yaml", f"{HEAD}      tags: *none", 7, "undefined alias"),
        ("api.yaml", f"{HEAD}      parameters:\n        - name: q", 8, "needs a 'name', and an 'in'"),
        ("api.yaml", "openapi: 3.0.0\npaths:\n  - /a", 2, "'paths' must map each path"),
        ("api.json", '{"openapi": "3.0.0",\n"paths": {,}}', 2, "not valid JSON"),
        ("api", "swagger: '2.0'\npaths: {\n", 3, "not valid YAML"),
    ],
)
def test_a_broken_document_says_where(findings, name, text, line, cause):
    [(found, message)] = findings(text, name)
    assert (found, cause in message) == (line, True), message


@pytest.mark.parametrize(
    "level",
    [
        "l{0}: &l{0} {{allOf: [*l{1}, *l{1}, *l{1}]}}",
        "l{0}: &l{0} {{enum: [*l{1}, *l{1}, *l{1}]}}",
        "l{0}: &l{0} {{anyOf: [{{$ref: '#/l{1}'}}, {{$ref: '#/l{1}'}}, {{$ref: '#/l{1}'}}]}}",
    ],
)
def test_aliases_and_refs_that_multiply_are_refused(findings, level):
    """Expanded, these would have billions of values, so that the test ends at all shows that they were not."""
    levels = "\n".join(["l0: &l0 {type: string}", *(level.format(number, number - 1) for number in range(1, 20))])
    [(_, message)] = findings(f"{levels}\n{yaml_with_body('*l19')}")
    assert "more than the limit of 50,000 values" in message


def test_aliases_that_multiply_operations_are_refused(findings):
    parameters = ", ".join(["*p"] * 1000)
    paths = "".join(f"  /p{number}: *item\n" for number in range(1000))
    text = (
        f"openapi: 3.0.0\np: &p {{name: q, in: query}}\nitem: &item {{get: {{parameters: [{parameters}]}}}}\npaths:\n"
    )
    [(_, message)] = findings(text + paths)
    assert "past the limit of 20,000 operations or 200,000 parameters" in message


@pytest.mark.parametrize("name", ["api.json", "api"])
@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("// By hand\n{\n", 1),
        ("/* By\nhand */ {", 1),
        ("{\n  // By hand\n  ", 2),
        ("{ /* By hand */ ", 1),
        ('{"a": 1,\n# By hand\n  ', 2),
    ],
)
def test_a_comment_in_a_json_document_is_named_as_such(findings, name, start, line):
    text = start + '"openapi": "3.0.0", "paths": {"/a": {}}}'
    assert findings(text, name) == [(line, "this is not valid JSON: there is a comment")]


def test_a_bad_ref_that_no_request_needs_is_a_warning(write):
    text = f"{HEAD}      responses:\n        default: {{$ref: '#/none'}}\n        200: {{example: {{$ref: data}}}}"
    assert [(each.line, each.code) for each in check_path(write("api.yaml", text))] == [(8, "unresolved-ref")]


def test_schema_says_why_an_operation_has_none(write):
    write("api.yaml", yaml_with_body("{$ref: '#/none'}"))
    done = gptstudio("schema", "api.yaml")
    assert ("api.yaml:9: the $ref '#/none' leads nowhere" in done.stderr, len(json.loads(done.stdout))) == (True, 2)


def test_a_document_of_only_webhooks_says_that_it_has_no_operations(findings):
    [(line, message)] = findings("openapi: 3.1.0\nwebhooks:\n  sown: {post: {}}")
    assert (line, "has no operations" in message) == (2, True)


def test_a_schema_that_is_used_several_times_is_written_once_and_still_validates(read):
    plant = {"type": "object", "properties": {"height": {"type": "integer", "description": "Tall. " * 30}}}
    bed = {"properties": {name: {"$ref": "#/Plant", "description": name} for name in "abc"}}
    schema = read(document({"/a": {"post": with_body(bed)}}, Plant=plant)).tools[1].schema()
    assert schema["$defs"] == {"Plant": plant}
    members = schema["properties"]["requestBodyContent"]["properties"]
    assert members["b"] == {"$ref": "#/$defs/Plant", "description": "b"}
    assert not Draft202012Validator(schema).is_valid({"requestBodyContent": {"b": {"height": "tall"}}})


@pytest.mark.parametrize("leaf", [{"description": "Long words. " * 30}, {"enum": list(range(10**8, 10**8 + 30))}])
def test_no_tool_is_offered_with_over_200_000_characters(read, leaf):
    def members(count, of):
        return {"type": "object", "properties": {f"m{number}": of(number) for number in range(count)}}

    def leaves(row):
        return members(20, lambda column: leaf | {"maximum": 1000 + row * 20 + column})

    tool = read(document({"/a": {"post": with_body(members(40, leaves))}})).tools[1]
    offered = schema_of(tool)
    assert len(json.dumps(offered)) < 190_000 < len(json.dumps(tool.schema()))
    assert "shortened" in offered["description"]
    assert "m19" in offered["properties"]["requestBodyContent"]["properties"]["m0"]["properties"]


def test_check_warns_of_a_prompt_with_a_very_large_tool(write, findings):
    members = {f"m{number}": {"description": f"{number} {'word ' * 100}"} for number in range(100)}
    write("api.json", document({"/a": {"get": {}, "post": with_body({"properties": members})}}))
    [(_, message)] = findings("Tools: api.json\n\nGo.", "all.gpt")
    assert ("'post_a' adds about 13," in message, "as in 'Tools: list*" in message) == (True, True)
    assert findings("Tools: get* from api.json\n\nGo.", "few.gpt") == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [PETS, json.dumps(yaml.safe_load(PETS), indent="\t")], ids=["yaml", "json"])
def test_it_is_listed_however_it_was_saved(write, encoding, text):
    write("api.yaml", text.replace("\n", "\r\n").encode(encoding))
    assert gptstudio("list", "api.yaml").stdout.splitlines()[2:] == [
        "  listPets(limit, kind)  [openapi]",
        "  addPet(requestBodyContent)  [openapi]",
        "  countStock  [openapi]",
    ]


def test_references_into_a_document_are_checked_and_nothing_is_fetched(write, findings, api):
    write("api.yaml", api.pets)
    sound = f"./api.yaml, * from api.yaml, list*|count* from ./api.yaml, ADDPET from api.yaml, x from {api.url}/api"
    assert findings(f"Tools: {sound}\n\nGo.", "tool.gpt") == []
    [(line, message)] = findings("Name: a\nTools: listPet from ./api.yaml\n\nGo.", "tool.gpt")
    assert (line, "did you mean 'listPets'" in message, api.sent) == (2, True, [])


SCHEMA_KEYS = """$ref $anchor allOf anyOf oneOf not items prefixItems properties additionalProperties required type enum
default example nullable readOnly minimum exclusiveMinimum maxLength multipleOf dependentRequired"""
OTHER_KEYS = """$ref name in schema content style explode encoding application/json multipart/form-data parameters
requestBody servers url variables security tags operationId consumes collectionFormat get post"""
WORDS = "#/shared #/paths # #x other.yaml query path body formData string object file integer http://[ {x} no 1.10 é😀"


def mappings(keys):
    def of(inner):
        return st.dictionaries(st.sampled_from(keys.split()), inner, max_size=4)

    plain = st.sampled_from([None, True, False, -1, 0, 2, 0.5, "", *WORDS.split()])
    return of(st.recursive(plain, lambda inner: st.lists(inner, max_size=3) | of(inner), max_leaves=6))


schemas, values = mappings(SCHEMA_KEYS), mappings(OTHER_KEYS)
operations = values | schemas.map(with_body)
operations |= st.builds(
    lambda place, schema: {"parameters": [{"name": "x", "in": place} | schema]},
    st.sampled_from(["query", "body", "formData"]),
    schemas | values,
)
documents = st.builds(
    lambda version, item, operation, shared: version | {"paths": {"/a": item, "/b/{x}": {"post": operation}}, **shared},
    st.sampled_from([{"swagger": "2.0"}, {"openapi": "3.0.3"}, {"openapi": "3.1.0"}]),
    values,
    operations,
    st.fixed_dictionaries({"shared": schemas}, optional={"servers": st.lists(values, max_size=1), "security": values}),
)


@settings(max_examples=150)
@given(written=documents)
def test_any_document_gives_valid_schemas_and_the_same_in_json_and_yaml(work, written):
    def tools_in(text):
        read = read_api(work / "api.yaml", text)
        assert all(0 <= each.span.start <= each.span.end <= len(text) for each in read.diagnostics)
        return [(tool.name, tool.body.text, tool.schema()) for tool in read.tools[1:]]

    tools = tools_in(json.dumps(written))
    assert tools_in(yaml.safe_dump(written, sort_keys=False)) == tools
    for _, _, schema in tools:
        Draft202012Validator.check_schema(schema)


@settings(max_examples=300)
@given(st.sampled_from([PETS, json.dumps(yaml.safe_load(PETS))]), st.data())
def test_a_half_typed_document_is_read_or_has_a_placed_fault(work, text, data):
    start = data.draw(st.integers(20, len(text)))
    typed = data.draw(st.text("\n\t :-{}[]\"'&*!<|#\\é\0", max_size=4))
    text = text[:start] + typed + text[start + data.draw(st.integers(0, 30)) :]
    if read := read_api(work / "api.yaml", text):
        assert read.tools or read.diagnostics
        assert all(0 <= each.span.start <= each.span.end <= len(text) for each in read.diagnostics)
        assert all(tool.schema()["type"] == "object" for tool in read.tools[1:])


@settings(max_examples=100)
@given(documents, st.text('{}[],:" \\a'))
def test_laying_out_a_line_of_json_changes_only_its_spacing(written, text):
    written = written | {"x-text": text}
    assert laid_out(json.dumps(written)) == json.dumps(written, indent=2) + "\n"


def test_a_document_may_be_larger_than_other_files_up_to_50_mb(write):
    padding = ("#" + " " * 63 + "\n") * 520_000
    path = write("api.yaml", PETS + padding)
    assert path.stat().st_size > 32 * 2**20
    assert "listPets(limit, kind)" in gptstudio("list", path).stdout
    assert not list(check_path(write("tool.gpt", "Tools: listPets from ./api.yaml\n\nGo.")))
    assert "larger than the limit of 32 MiB" in gptstudio("list", write("notes.yaml", padding)).stderr
    os.truncate(path, 50 * 10**6 + 1)
    assert "api.yaml: the file is larger than the limit of 50 MB" in gptstudio("list", path).stderr


def test_parse_prints_a_documents_bundle_and_operations(write):
    write("api.json", document({"/a": {"get": {"operationId": "it"}}}))
    bundle, operation = (
        each["toolNode"]["tool"] for each in json.loads(gptstudio("parse", "api.json").stdout)["nodes"]
    )
    assert (bundle["export"], operation["name"]) == (["it"], "it")
