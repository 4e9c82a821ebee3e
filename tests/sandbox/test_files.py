"""What a sandboxed run can read and write, through a process of its own and through ours."""

import json
import os
import re
from pathlib import Path

import pytest

from gptstudio import kinds
from gptstudio.config.sandbox import Policy
from gptstudio.kinds.builtins import all_builtins
from gptstudio.runtime.sandbox.record import HINT
from gptstudio.runtime.sandbox.view import Access, View
from gptstudio.storage.folders import downloads_folder
from tests.support.apis import Reply, document
from tests.support.sandbox import allowing, host_of, only_outside, refusals


def test_a_private_file_is_hidden_until_it_is_allowed(bench, private):
    inside = only_outside(bench, "dear diary", f"#!/bin/sh\ncat {private}")
    assert refusals(inside) == [f"read {private}"]
    assert f"--allow-read {private}" in inside.shown
    assert bench.result(sandbox=allowing(read=private)) == "dear diary"


def test_the_workspace_the_home_and_the_temporary_folder_are_writable_and_only_the_first_lasts(bench, home, tmp_path):
    tool = '#!/bin/sh\nset -e; touch "$GPTSCRIPT_WORKSPACE_DIR/a" ~/b "$(mktemp)"; ls -A ~'
    assert bench.result(tool, sandbox=Policy(), workspace=tmp_path / "space") == "b"
    assert (tmp_path / "space/a").exists()
    assert not (home / "b").exists()


def test_the_working_folder_is_read_only_until_it_is_allowed(bench, work):
    inside = only_outside(bench, "written", f"#!/bin/sh\ncat tool.gpt >{work}/copy && echo writ''ten")
    assert refusals(inside) == [f"write {work / 'copy'}"]
    assert bench.result(sandbox=allowing(write=work)) == "written"


def test_a_tool_that_lies_and_works_in_the_home_does_not_show_it(bench, home, private):
    bench._folder = home
    (home / "tool.gpt").write_text("#!/bin/sh\nls")
    assert bench.result(sandbox=Policy()) == "tool.gpt"
    assert private.name in bench.result()


def test_an_interpreters_keys_stay_hidden_beside_its_programs(bench, home, write, monkeypatch):
    write(home / ".cargo/bin/hello", "#!/bin/sh\necho hello").chmod(0o755)
    write(home / ".cargo/credentials.toml", "a token")
    monkeypatch.setenv("PATH", f"{home}/.cargo/bin:{os.environ['PATH']}")
    assert only_outside(bench, "a token", "#!/bin/sh\nhello; cat ~/.cargo/credentials.toml").result == "hello\n"


@pytest.mark.parametrize(
    "tool",
    [
        "#!/bin/sh\ncat link.txt",
        'Context: ./link.txt\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"',
        "Tools: sys.read\n#!sys.call sys.read",
    ],
)
def test_a_link_leads_nowhere_out_of_an_allowed_folder(bench, work, private, tool):
    (work / "link.txt").symlink_to(private)
    only_outside(bench, "dear diary", tool, input='{"filename": "link.txt"}')


def test_a_failure_that_names_no_file_says_that_the_run_was_in_the_sandbox(bench, work, private):
    (work / "link.txt").symlink_to(private)
    assert HINT in bench.run("#!/bin/sh\ncat link.txt", sandbox=Policy()).shown
    assert HINT not in bench.run("#!/bin/sh\nexit 1", sandbox=Policy()).shown


def test_requirements_that_are_a_link_are_not_copied_in(bench, work, private):
    (work / "requirements.txt").symlink_to(private)
    assert f"refused to read {private}" in bench.error("#!python3\npass", sandbox=Policy())


BUILTINS = {
    "sys.read": {"filename": "out/diary.txt"},
    "sys.ls": {"dir": "out"},
    "sys.find": {"pattern": "*", "directory": "out"},
    "sys.stat": {"filepath": "out/diary.txt"},
    "sys.write": {"filename": "out/new", "content": "x"},
    "sys.append": {"filename": "out/diary.txt", "content": "x"},
    "sys.remove": {"location": "out/diary.txt"},
    "sys.download": {"url": "SERVER/page", "location": "out/new"},
    "sys.read_file": {"path": "diary.txt"},
    "sys.list_files": {},
    "sys.edit_file": {"path": "diary.txt", "old_str": "dear", "new_str": "my"},
    "sys.exec": {"command": "cat out/diary.txt"},
}


def test_every_builtin_that_uses_files_is_tried():
    assert BUILTINS.keys() == {name for name, each in all_builtins().items() if each.uses_files}


@pytest.mark.parametrize("name", BUILTINS)
def test_a_builtin_obeys_the_policy(bench, home, private, server, name):
    bench._folder, server.pages["/page"] = home, "a page"
    (home / "out").symlink_to(home)
    request = {"source": name, "input": json.dumps(BUILTINS[name]).replace("SERVER", server.url)}
    assert not bench.run(sandbox=allowing(host="127.0.0.1"), **request).outcome.is_success
    assert (private.read_text(), (home / "new").exists()) == ("dear diary", False)
    bench.result(sandbox=allowing(host="127.0.0.1", write=home), **request)


def test_our_own_variables_cannot_be_read_as_a_file(bench):
    assert "refused to read" in bench.error(
        source="sys.read", arguments={"filename": "/proc/self/environ"}, sandbox=Policy()
    )


def test_the_kernel_stops_work_on_files_that_no_check_has_seen(work, private):
    (view := View()).show(work, access=Access.WRITE)
    (link := work / "swapped").symlink_to(private)
    view.confining(lambda: (work / "own").write_text("fine"))
    for reach in (link.read_text, lambda: link.write_text("spoilt")):
        with pytest.raises(PermissionError):
            view.confining(reach)
    assert link.read_text() == "dear diary"


def test_an_allowance_for_nothing_is_refused(bench, work):
    assert "gone does not exist" in bench.error("#!sys.echo\nhi", sandbox=allowing(write=work / "gone"))


def test_an_operation_uploads_no_hidden_file(bench, write, api, private):
    paths = {"/a": {"post": {"operationId": "it", "requestBody": {"content": {"image/png": {}}}}}}
    write("api.json", document(paths, servers=[{"url": api.url}]))
    request = {"source": "api.json", "tool": "it", "arguments": {"requestBodyContent": str(private)}}
    inside = only_outside(bench, "fine", sandbox=allowing(host=host_of(api)), **request)
    assert (refusals(inside), [each.body for each in api.sent]) == ([f"read {private}"], [b"dear diary"])


def test_no_kind_opens_a_file_or_starts_a_process_past_the_sandbox():
    """A kind reads through `library.files`, writes a path that is `writable`, and starts processes with `running`."""
    raw = r"\.(open\(\"[rwax]|read_bytes\(\)|read_text\((\)|\"|encoding)|write_(bytes|text)\()|subprocess"
    lines = (line for file in Path(kinds.__file__).parent.rglob("*.py") for line in file.read_text().splitlines())
    assert [line for line in lines if re.search(raw, line) and "writable(" not in line] == []


def test_a_run_can_read_its_own_download_and_no_other(bench, write, api):
    api.replies["/a"] = Reply(b"\0mine", headers={"Content-Type": "application/zip"})
    write("api.json", document({"/a": {"get": {"operationId": "it"}}}, servers=[{"url": api.url}]))
    write(downloads_folder() / "other.zip", "theirs")
    tool = f"Context: it from ./api.json\n#!/bin/sh\ncat {downloads_folder()}/*"
    assert bench.result(tool, keeps_files=True, sandbox=allowing(host=host_of(api))) == "\0mine"


def test_a_download_follows_no_link_that_a_tool_could_have_made(bench, write, api, home):
    api.replies["/a"] = Reply(b"\0", headers={"Content-Type": "application/zip"})
    write("api.json", document({"/a": {"get": {"operationId": "it"}}}, servers=[{"url": api.url}]))
    for folder in (elsewhere := home / "autostart", downloads := downloads_folder().parent):
        folder.mkdir()
    downloads_folder().symlink_to(elsewhere)
    policy = allowing(host=host_of(api), write=downloads)
    inside = bench.run(source="api.json", tool="it", keeps_files=True, sandbox=policy)
    assert (refusals(inside), list(elsewhere.iterdir())) == ([f"write {elsewhere}"], [])
