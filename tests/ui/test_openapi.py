"""An OpenAPI document in the window: from dropping it to a saved test of one of its operations."""

import json
import re
import threading

import pytest
import yaml
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit

from gptstudio.kinds.openapi import parts
from tests.support.apis import TOKEN_VARIABLE, Reply, document
from tests.support.keyrings import files_holding
from tests.support.mcp_blocks import block, shell_block
from tests.support.processes import gptstudio
from tests.support.widgets import menu_item, named, value_of

OPERATIONS = [("Pets", "listPets"), ("Pets", "addPet"), ("Shop", "countStock")]
ONE_TOOL = """\
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    answer, given = {"jsonrpc": "2.0", "id": asked.get("id")}, asked.get("params", {})
    if asked["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
        answer["result"] = about | {"protocolVersion": given["protocolVersion"]}
    elif asked["method"] == "tools/list":
        answer["result"] = {"tools": [{"name": "water", "inputSchema": SCHEMA}]}
    elif asked["method"] == "tools/call":
        answer["result"] = {"content": [{"type": "text", "text": str(given["arguments"])}]}
    else:
        answer["error"] = {"code": -32601, "message": "no such method"}
    if "id" in asked:
        print(json.dumps(answer), flush=True)
"""


@pytest.fixture
def pets(write, api):
    return write("pets.yaml", api.pets)


def one_line(api, **more):
    return json.dumps(more | yaml.safe_load(api.pets), ensure_ascii=False)


def exchange(app):
    app.click("HTTP")
    return [value_of(app.find(name, QPlainTextEdit)) for name in ("Request", "Reply")]


def address(app):
    return app.find("Request address", QLabel).text().replace("\u200b", "")


def open_address(app, url):
    app.menu("File", "Open API Address…")
    app.fill(app.field("Address", app.dialog()), url)
    app.run(lambda: app.answer("OK"))


def test_drop_a_document_and_run_an_operation_from_its_typed_form(app, pets, api):
    api.replies["/pets"] = Reply(b"no such kind", 404, {"X-Trace": "<b>7</b>"})
    app.drop(app.window, pets)
    assert (app.labels("pets.yaml"), app.labels("pets.yaml", "Pets")) == (
        ["pets", "Pets", "Shop"],
        ["listPets", "addPet"],
    )
    app.pick("pets.yaml", "Pets", "listPets")
    assert (app.line, api.sent) == (7, [])
    app.says("Lists the pets", app.form)
    app.fill("limit", "2")
    app.choose("kind", "dog")
    assert address(app) == f"GET {api.url}/pets?limit=2&kind=dog"
    app.run()
    request, reply = exchange(app)
    assert request.startswith(f"GET {api.url}/pets?limit=2&kind=dog\n")
    assert reply.startswith("404 Not Found")
    assert "X-Trace: <b>7</b>\n\nno such kind" in reply
    app.says("s · 12 bytes")
    app.click_row(app.recall_runs()[0])
    assert exchange(app) == [request, reply]


def test_the_server_field_is_remembered_and_history_names_the_host(app, launch, pets, api):
    app.open(pets)
    app.pick("pets.yaml", "Pets", "listPets")
    app.fill("Server", f"{api.url}/mine")
    assert address(app) == f"GET {api.url}/mine/pets"
    app.run()
    assert app.recall_runs()[0].text(0).endswith(api.url.removeprefix("http://"))
    app.quit()
    again = launch(pets)
    again.pick("pets.yaml", "Shop", "countStock")
    again.run()
    again.fill("Server", "")
    again.run()
    assert [each.path for each in api.sent] == ["/mine/pets", "/mine/stock", "/stock"]


def test_an_environments_server_is_asked_for_once_and_can_be_edited(app, write, api):
    file = write("gptstudio.environments.yaml", "version: 1\nenvironments:\n  staging:\n    variables: {A: b}\n")
    app.open(write("api.json", document({"/a": {"get": {}}}, servers=[{"url": f"{api.url}/{x}"} for x in "12"])))
    app.pick("api.json", "get_a")
    app.menu("Run", "Choose Environment…")
    menu_item(popup := app.until(QApplication.activePopupWidget), "staging").trigger()
    popup.close()
    app.activate(app.window)
    app.start()
    app.fill(app.field("Server", app.dialog()), f"{api.url}/2")
    app.answer("OK")
    app.finish()
    assert f"api.json: {api.url}/2" in file.read_text()
    app.run()
    dialog = app.settings("Variables")
    app.fill(app.find("Server's URL", within=dialog), f"{api.url}/3")
    app.close_settings()
    assert address(app) == f"GET {api.url}/3/a"
    assert [each.path for each in api.sent] == ["/2/a", "/2/a"]


def test_files_are_chosen_or_dropped_one_or_several_at_once(app, write, api):
    file = {"type": "string", "format": "binary"}
    form = {"properties": {"key_file": file, "notes": {"type": "array", "items": file}}}
    operation = {"requestBody": {"content": {"multipart/form-data": {"schema": form}}}}
    app.open(write("api.json", document({"/a": {"post": operation}}, servers=[{"url": api.url}])))
    app.pick("api.json", "post_a")
    app.click("Choose a file")
    app.choose_path(write("a.txt", "first"))
    app.activate(app.window)
    app.drop(app.find("requestBodyContent.notes").parentWidget(), write("b.txt", "second"), write("c.txt", "third"))
    app.run()
    assert re.findall(rb'filename="(.*?)".*?\r\n\r\n(\w+)', api.sent[0].body, re.DOTALL) == [
        (b"a.txt", b"first"),
        (b"b.txt", b"second"),
        (b"c.txt", b"third"),
    ]


def test_the_http_view_marks_where_a_reply_differs_from_the_document(app, write, api):
    reply = {"content": {"application/json": {"schema": {"properties": {"age": {"type": "integer"}}}}}}
    app.open(write("api.json", document({"/a": {"get": {"responses": {"200": reply}}}}, servers=[{"url": api.url}])))
    api.replies["/a"] = Reply(b'{"age": "old"}', headers={"Content-Type": "application/json"})
    app.pick("api.json", "get_a")
    app.run()
    assert "≠ 'age' must be a whole number" in exchange(app)[1]
    app.says("1 difference from the document")


BED = {"type": "object", "properties": {"litres": {"type": "integer"}}, "required": ["litres"]}
TOPS = [
    {"$ref": "#/$defs/Bed", "$defs": {"Bed": BED}},
    {"allOf": [BED, {"properties": {"note": {"type": "string"}}}]},
    {"oneOf": [BED, {"properties": {"minutes": {"type": "integer"}}, "required": ["minutes"]}]},
]


@pytest.mark.parametrize("schema", TOPS, ids=lambda each: next(iter(each)))
def test_a_servers_schema_with_a_reference_or_branches_at_its_top_gets_a_form(app, write, schema):
    write("server.py", ONE_TOOL.replace("SCHEMA", repr({"type": "object"} | schema)))
    app.open_text(block(command="python3", args=["server.py"]))
    app.run(lambda: app.menu("Run", "Connect to the MCP Server"))
    app.pick("tool.gpt", "counter", "water")
    app.fill("litres", "4")
    assert app.run().strip() == "{'litres': 4}"


def test_a_long_description_leaves_room_for_the_fields(app, write, api):
    app.open(write("pets.yaml", api.pets.replace("Lists the pets", "Lists the pets. " * 50)))
    app.pick("pets.yaml", "Pets", "listPets")
    assert app.says("Lists the pets", app.form).count("Lists") < 12


def test_a_key_is_asked_for_and_stays_out_of_the_view_the_clipboard_and_history(app, pets, api, home):
    app.open(pets)
    app.pick("pets.yaml", "Pets", "addPet")
    app.fill("requestBodyContent.name", "Rex")
    app.fill("requestBodyContent.age", "3")
    app.start()
    app.fill(app.field(TOKEN_VARIABLE), "very-secret\n")
    app.activate(app.window)
    app.finish()
    assert (api.sent[0].headers["authorization"], json.loads(api.sent[0].body)) == (
        "Bearer very-secret",
        {"name": "Rex", "age": 3},
    )
    assert "Authorization: Bearer ••••••\n" in exchange(app)[0]
    app.click("Copy as curl")
    app.says(f"To run it, set {TOKEN_VARIABLE}")
    app.until(lambda: f"""'Authorization: Bearer '"${TOKEN_VARIABLE}\"""" in QApplication.clipboard().text())
    app.quit()
    assert files_holding("very-secret", home) == []


def test_arguments_that_hold_secrets_are_kept_out_too(app, write, api, home):
    places = {"api_key": "query", "Authorization": "header"}
    login = {"type": "object", "properties": {"password": {"type": "string"}}}
    operation = {"parameters": [{"name": name, "in": place} for name, place in places.items()]}
    operation["requestBody"] = {"content": {"application/json": {"schema": login}}}
    app.open(write("api.json", document({"/a": {"post": operation}}, servers=[{"url": api.url}])))
    app.pick("api.json", "post_a")
    for name in (*places, "requestBodyContent.password"):
        app.fill(name, f"hush-hush {name}")
    app.run()
    assert (api.sent[0].path, repr(api.sent).count("hush-hush")) == ("/a?api_key=hush-hush%20api_key", 3)
    shown = exchange(app)
    app.click("Copy as curl")
    app.says("set API_KEY, AUTHORIZATION and fill in each ••••••")
    app.until(lambda: "$API_KEY" in QApplication.clipboard().text())
    assert "hush-hush" not in repr([shown, QApplication.clipboard().text()])
    app.quit()
    assert files_holding("hush-hush", home) == []


def test_operations_complete_and_f12_leads_to_one(app, pets):
    app.open_text("Name: keeper\nTools:\n\nGo.")
    app.go_to(2)
    app.press("End")
    app.type(" addP")
    QTest.keyClick(app.until(QApplication.activePopupWidget), Qt.Key.Key_Return)
    app.activate(app.window)
    app.until(lambda: "Tools: addPet from ./pets.yaml\n" in app.text)
    app.press("F12")
    assert (app.path, app.line, app.title) == (pets, 14, "addPet")


def test_an_operation_is_not_renamed_as_a_tool_is(app, pets):
    app.open(pets)
    app.go_to(8)
    app.press("F2")
    app.until(lambda: "can be renamed" in app.window.statusBar().currentMessage())


def test_a_missing_key_is_set_up_without_sending_anything(app, pets, api):
    app.open(pets)
    app.pick("pets.yaml", "Pets", "addPet")
    app.click("Set Up: The credential “token for 127.0.0.1”")
    app.fill(app.field(TOKEN_VARIABLE, app.dialog()), "very-secret")
    app.answer("OK")
    app.until(lambda: not named(app.window, "This tool still needs"))
    assert api.sent == []


def test_a_run_becomes_a_test_beside_the_document(app, pets, api):
    app.open(pets)
    app.pick("pets.yaml", "Pets", "listPets")
    app.fill("limit", "2")
    app.run()
    app.click("Save this run as a test")
    app.answer("Save")
    app.until(pets.with_name("pets.yaml.tests.yaml").exists)
    app.press("Ctrl+T")
    app.says("1 passed", app.front_pane("Tests"))
    assert "1 passed" in gptstudio("test", ".").stdout
    assert [each.path for each in api.sent] == ["/pets?limit=2"] * 3


def test_a_ref_that_leads_nowhere_is_marked_as_it_is_typed(app, pets):
    app.open(pets)
    app.edit("schemas/Pet", "schemas/Pat")
    app.expect(lambda: app.marked_lines()[1], {22})
    app.pick("pets.yaml", "Pets", "addPet")
    app.says("pets.yaml:22: the $ref '#/components/schemas/Pat' leads nowhere", app.form)


@pytest.mark.parametrize("padding", [0, 1_000_000])
def test_each_operation_of_a_one_line_document_can_be_picked(app, write, api, padding):
    app.open(write("pets.json", one_line(api, **{"x-a": "😀" * 50, "x-b": ["x" * 999] * (padding // 1000)})))
    for tag, name in OPERATIONS:
        app.pick("pets.json", tag, name)
        app.expect(lambda: app.title, name)
    assert (app.run(), api.sent[0].path, app.editor.isReadOnly()) == ("fine", "/stock", bool(padding))


def test_operations_that_one_ref_brings_in_can_each_be_picked(app, write):
    write("a.yaml", "get: {}\nput: {}")
    app.open(write("api.yaml", "openapi: 3.1.0\npaths:\n  /a: {$ref: a.yaml}\n"))
    for name in ("put_a", "get_a"):
        app.pick("api.yaml", name)
        app.expect(lambda: app.title, name)


def test_a_long_document_is_read_off_the_windows_thread(app, write, api, monkeypatch):
    threads, parse_yaml = set(), parts.parse_yaml
    monkeypatch.setattr(
        parts, "parse_yaml", lambda *given: threads.add(threading.current_thread()) or parse_yaml(*given)
    )
    app.drop(app.window, write("long.yaml", api.pets + "# A remark.\n" * 10_000))
    app.pick("long.yaml", "Shop", "countStock")
    assert (app.title, len(threads), threading.main_thread() in threads) == ("countStock", 1, False)


def test_a_long_document_is_loaded_whole_and_loading_is_no_edit(app, write, api):
    text = "# A remark, with an 😀.\n" * 20_000 + api.pets
    app.open(path := write("long.yaml", text))
    app.pick("long.yaml", "Pets", "listPets")
    assert (app.line, app.editor.toPlainText() == text, app.editor.isReadOnly()) == (20_007, True, False)
    assert (app.editor.document().isModified(), app.editor.document().isUndoAvailable()) == (False, False)
    app.edit("Lists the pets", "Lists them")
    app.press("Ctrl+S")
    app.until(lambda: path.read_text("utf-8") == text.replace("Lists the pets", "Lists them"))
    assert app.editor.document().isUndoAvailable()


def test_an_address_is_opened_laid_out_and_opened_again_for_a_newer_copy(app, api):
    api.replies["/v3/api-docs"] = Reply(one_line(api).encode())
    open_address(app, f"{api.url}/v3/api-docs")
    app.says(f"This is a copy of {api.url}/v3/api-docs")
    app.pick("api-docs", "Shop", "countStock")
    assert (app.run(), app.line > 1, json.loads(app.text)) == ("fine", True, yaml.safe_load(api.pets))
    api.replies["/v3/api-docs"] = Reply(one_line(api).replace("countStock", "tally").encode())
    open_address(app, f"{api.url}/v3/api-docs")
    app.item("api-docs", "Shop", "tally")
    app.until(lambda: "tally" in app.text)


@pytest.mark.parametrize("path", ["/docs.html", "/tool.gpt"])
def test_an_address_that_holds_no_document_says_so_and_starts_nothing(app, api, work, path):
    api.replies["/tool.gpt"] = Reply(shell_block(f"touch {work}/started; stub").encode())
    open_address(app, api.url + path)
    app.says("is no OpenAPI document")
    assert not (work / "started").exists()


def test_a_fetched_document_has_tests_once_it_is_saved_elsewhere(app, api, work):
    api.replies["/pets.yaml"] = Reply(api.pets.encode())
    open_address(app, f"{api.url}/pets.yaml")
    app.pick("pets.yaml", "Shop", "countStock")
    app.run()
    app.click("Save this run as a test")
    app.says("make that your own with Save As")
    app.menu("File", "Save As…")
    app.choose_path(work / "mine.yaml")
    app.pick("mine.yaml", "Shop", "countStock")
    app.run()
    app.click("Save this run as a test")
    app.answer("Save")
    app.until((work / "mine.yaml.tests.yaml").exists)
