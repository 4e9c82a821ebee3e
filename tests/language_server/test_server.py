import json
import subprocess
from itertools import count
from pathlib import Path
from threading import Timer

import pytest
from pygls.uris import to_fs_path

from tests.support.processes import GPTSTUDIO, PATIENCE_SECONDS

HELPER = "Name: Helper\nDescription: Helps\nParam: who: A name\n\n#!sys.echo\nHi\n"
MAIN = "Name: Main\nTools: Helper from ./helper.gpt\n\nAsk Helper.\n"


class Editor:
    def __init__(self, process, folder):
        self._process = process
        self._ids = count(1)
        self.notifications = []
        self.ask("initialize", processId=None, rootUri=folder.as_uri(), capabilities={})
        self.tell("initialized")

    def tell(self, method, number=None, **params):
        message = {"jsonrpc": "2.0", "method": method} | ({"id": number} if number else {})
        body = json.dumps(message if method in ("shutdown", "exit") else message | {"params": params}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()

    def ask(self, method, **params):
        self.tell(method, number := next(self._ids), **params)
        while (message := self._read()).get("id") != number:
            self.notifications.append(message)
        return message.get("error") or message["result"]

    def at(self, method, path, line, character, **more):
        position = {"line": line, "character": character}
        return self.ask(f"textDocument/{method}", textDocument={"uri": path.as_uri()}, position=position, **more)

    def open(self, path, text=None):
        document = {"uri": path.as_uri(), "languageId": "gptscript", "version": 1, "text": text or path.read_text()}
        self.tell("textDocument/didOpen", textDocument=document)
        return path

    def findings(self, path):
        while (params := self._read()["params"])["uri"] != path.as_uri():
            pass
        return params["diagnostics"]

    def _read(self):
        headers = dict(line.strip().split(b": ") for line in iter(self._process.stdout.readline, b"\r\n"))
        return json.loads(self._process.stdout.read(int(headers[b"Content-Length"])))


@pytest.fixture
def editor(work):
    with subprocess.Popen([*GPTSTUDIO, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        (watchdog := Timer(PATIENCE_SECONDS, process.kill)).start()
        try:
            yield (editor := Editor(process, work))
            editor.ask("shutdown")
            editor.tell("exit")
        finally:
            watchdog.cancel()
    assert process.returncode == 0


def span(item):
    start, end = item["range"]["start"], item["range"]["end"]
    return start["line"], start["character"], end["character"]


def test_findings_and_fixes_are_placed_in_the_editors_units(editor, work):
    text = "Description: a\u2028b\r\nTools: 😀, helpr\r\n\r\nHi\r\n---\r\nName: helper\r\n---\r\nName: 😀\r\n"
    path = editor.open(work / "not saved.gpt", text)
    (finding,) = editor.findings(path)
    assert (finding["code"], span(finding)) == ("unknown-reference", (1, 11, 16))
    document, context = {"uri": path.as_uri()}, {"diagnostics": []}
    (fix,) = editor.ask("textDocument/codeAction", textDocument=document, range=finding["range"], context=context)
    assert fix["edit"]["changes"] == {path.as_uri(): [{"range": finding["range"], "newText": "helper"}]}


def test_an_unsaved_change_in_one_file_shows_as_a_finding_in_another(editor, write):
    helper, main = write("helper.gpt", HELPER), editor.open(write("main.gpt", MAIN))
    assert editor.findings(main) == []
    editor.open(helper, HELPER.replace("Helper", "Other"))
    assert [each["code"] for each in editor.findings(main)] == ["unknown-reference"]


def test_finding_the_way_among_tools(editor, write):
    helper, main = editor.open(write("helper.gpt", HELPER)), editor.open(write("main.gpt", MAIN))
    assert editor.at("hover", main, 1, 9)["contents"]["value"] == "Helper (text)\nHelps\n  who: A name"
    assert [(each["uri"], span(each)) for each in editor.at("definition", main, 1, 9)] == [
        (helper.as_uri(), (0, 6, 12))
    ]
    (usage,) = editor.at("references", helper, 0, 7, context={"includeDeclaration": False})
    assert (usage["uri"], span(usage)) == (main.as_uri(), (1, 7, 31))
    (symbol,) = editor.ask("textDocument/documentSymbol", textDocument={"uri": helper.as_uri()})
    assert (symbol["name"], [each["name"] for each in symbol["children"]]) == ("Helper", ["who"])
    index = editor.open(write("index.yaml", "tools:\n  main:\n    reference: ./main.gpt\n"))
    assert [each["uri"] for each in editor.at("definition", index, 2, 18)] == [main.as_uri()]


def test_completion_replaces_what_is_typed(editor, write, work):
    write("helper.gpt", HELPER)
    (item,) = editor.at("completion", editor.open(work / "a.gpt", "Name: a\nTools: ./he\n"), 1, 11)["items"]
    assert (item["textEdit"]["newText"], span(item["textEdit"])) == ("./helper.gpt", (1, 7, 11))


def test_a_rename_reaches_closed_files_and_tests_or_says_why_not(editor, write):
    helper, main = editor.open(write("helper.gpt", HELPER)), write("main.gpt", MAIN)
    tests = write("helper.gpt.tests.yaml", "version: 1\ntests:\n  - name: a\n    tool: Helper\n")
    assert editor.at("prepareRename", helper, 0, 7)["placeholder"] == "Helper"
    changes = editor.at("rename", helper, 0, 7, newName="Aide")["changes"]
    assert {Path(to_fs_path(uri)): [span(each) for each in edits] for uri, edits in changes.items()} == {
        helper: [(0, 6, 12)],
        main: [(1, 7, 13)],
        tests: [(3, 10, 16)],
    }
    assert any("a model still reads 'Helper'" in each["params"].get("message", "") for each in editor.notifications)
    assert "leave out commas" in editor.at("rename", helper, 0, 7, newName="a, b")["message"]


def test_a_file_of_tests_is_checked_and_completed(editor, write):
    write("helper.gpt", HELPER)
    path = editor.open(write("helper.gpt.tests.yaml", "version: 1\ntests:\n  - name: a\n    tool: Help\n"))
    assert [span(each)[0] for each in editor.findings(path)] == [3]
    assert [each["label"] for each in editor.at("completion", path, 3, 14)["items"]] == ["Helper"]
