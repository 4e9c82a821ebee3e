import errno
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pydantic import BaseModel, Field

from gptstudio import generate_schema, registry


@pytest.fixture
def call(bench):
    return lambda name, /, **arguments: bench.result(source=f"sys.{name}", input=json.dumps(arguments))


def test_the_builtins_and_their_parameters():
    found = {tool.name.removeprefix("sys."): " ".join(tool.input_schema["properties"]) for tool in registry()}
    assert found == {
        "read": "filename",
        "write": "filename content",
        "append": "filename content",
        "ls": "dir",
        "find": "pattern directory",
        "stat": "filepath",
        "remove": "location",
        "exec": "command directory",
        "getenv": "name",
        "http.get": "url",
        "http.html2text": "url",
        "http.post": "url content contentType",
        "download": "url location override",
        "prompt": "message fields sensitive metadata",
        "abort": "message",
        "datasets.filter": "output",
        "time.now": "",
        "context": "",
        "chat.current": "",
        "chat.history": "",
        "chat.finish": "return",
        "model.provider.credential": "",
        "read_file": "path offset limit",
        "list_files": "path page page_size",
        "edit_file": "path old_str new_str",
    }


def test_a_schema_comes_from_a_typed_class():
    class Page(BaseModel):
        title: str = Field(description="Its title")
        number: int = 1

    assert generate_schema(Page) == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "description": "Its title"},
            "number": {"type": "integer", "default": 1},
        },
        "required": ["title"],
    }


def test_files(call, work):
    call("write", filename="new/a.txt", content="é\r\n")
    call("append", filename="new/a.txt", content=5)
    assert call("read", filename="new/a.txt") == "é\r\n5"
    assert "size: 5 bytes" in call("stat", filepath="new/a.txt")
    assert (call("ls"), call("ls", dir="new")) == ("new/", "a.txt")
    assert call("find", pattern="*.txt") == call("find", pattern="a*", directory="new") == "new/a.txt"
    call("remove", location="new/a.txt")
    call("remove", location="new")
    assert list(work.iterdir()) == []


def test_commands_variables_and_the_clock(call, bench, write, monkeypatch):
    write("sub/a.txt")
    monkeypatch.setenv("COLOUR", "teal")
    assert (call("exec", command="ls >&2", directory="sub"), call("getenv", name="COLOUR")) == ("a.txt", "teal")
    assert bench.run(source="sys.exec", arguments={"command": "exit 5"}).outcome.exit_code == 5
    assert abs(datetime.fromisoformat(call("time.now")) - datetime.now(UTC)) < timedelta(minutes=5)


def test_the_web(call, bench, server, work):
    server.pages["/page"] = (200, "text/html", "<h1>Café</h1><script>x()</script><p><a href='/b'>next</a></p>")
    url = f"{server.url}/page"
    assert call("http.get", url=url).startswith("<h1>Café")
    assert call("http.html2text", url=url) == "# Café\n\n[next](/b)"
    call("http.post", url=url, content="sent", contentType="text/x")
    assert (server.received[-1].body, server.received[-1].headers["Content-Type"]) == (b"sent", "text/x")
    assert call("download", url=url, location="a/b.html") == "a/b.html"
    assert "exists" in bench.error(source="sys.download", arguments={"url": url, "location": "a/b.html"})
    call("download", url=url, location="a/b.html", override="true")
    assert Path(call("download", url=url)).read_bytes() == (work / "a/b.html").read_bytes()


@pytest.mark.parametrize(
    ("name", "input_", "message"),
    [
        ("read", '{"filename": "gone"}', "gone: no such file or directory"),
        ("read", "{}", "'filename' is required"),
        ("read", "words", "the input must be an object in {braces}"),
        ("ls", '{"dir": "gone"}', "gone: no such file or directory"),
        ("abort", '{"message": "no way"}', "aborted: no way"),
    ],
)
def test_failures_are_plain(bench, name, input_, message):
    assert bench.error(source=f"sys.{name}", input=input_).endswith(message)


def test_a_path_with_a_nul_is_refused(bench):
    assert "embedded null" in bench.error(source="sys.ls", arguments={"dir": "a\0"})


@pytest.mark.parametrize("input_", ['{"filename": "a"}', '{"filename": "a", "content": null}'])
def test_a_write_with_no_content_does_not_empty_a_file(bench, write, input_):
    file = write("a", "kept")
    assert "no content was given" in bench.error(source="sys.write", input=input_)
    assert file.read_text() == "kept"
    bench.result(source="sys.write", input='{"filename": "a", "content": ""}')
    assert file.read_text() == ""


def test_find_names_a_folder_that_it_cannot_search(bench, write, monkeypatch):
    def scandir(folder, real=os.scandir):
        if str(folder).endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied", folder)
        return real(folder)

    write("a.txt")
    locked = write("locked/b.txt").parent
    monkeypatch.setattr(os, "scandir", scandir)
    found = bench.result(source="sys.find", input='{"pattern": "*.txt"}')
    assert found == f"a.txt\n-- not searched: {locked}: permission denied --"


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-8"])
def test_an_appended_or_edited_file_keeps_its_encoding(bench, write, codec):
    file = write("a", "\ufeffZürich\n".encode(codec))
    bench.result(source="sys.append", input='{"filename": "a", "content": "Köln"}')
    bench.result(source="sys.edit_file", input='{"path": "a", "old_str": "Zürich", "new_str": "Malmö"}')
    assert file.read_bytes() == "\ufeffMalmö\nKöln".encode(codec)


def test_a_pdf_is_not_read_as_a_web_page(bench, server):
    server.pages["/a.pdf"] = "%PDF-1.4 stream"
    assert "is a binary file" in bench.error(source="sys.http.html2text", input=f'{{"url": "{server.url}/a.pdf"}}')


def test_an_argument_cannot_lead_an_http_tool_to_another_path(bench, server):
    tool = f"Param: id: which\n#!{server.url}/orders/${{ID}}/cancel"
    assert "another path" in bench.error(tool, input='{"id": ".."}')
    assert server.received == []
