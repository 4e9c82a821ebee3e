import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from gptstudio.storage import datasets, workspaces
from gptstudio.storage.folders import cache_folder
from tests.support.processes import started

FILTERED = "Tools: github.com/gptscript-ai/datasets/filter\n#!sys.echo\n"


def test_files_are_written_listed_described_and_removed(sdk, work):
    assert sdk.space("list") == "[]"
    for name in ("top", "a/b/deep.json", "a/one.txt", "ab"):
        sdk.write(name, "héllo")
    assert json.loads(sdk.space("list", prefix="a")) == ["a/b/deep.json", "a/one.txt"]
    assert sdk.read("a/one.txt") == (work / "ws/a/one.txt").read_text("utf-8") == "héllo"
    status = json.loads(sdk.space("stat-file", "a/b/deep.json"))
    assert re.fullmatch(r"[\d-]{10}T[\d:.]+Z", status.pop("modTime"))
    about = {"name": "deep.json", "size": 6, "mimeType": "application/json", "revisionID": ""}
    assert status == {"workspaceID": sdk.workspace, **about}
    assert json.loads(sdk.space("stat-file", "top"))["mimeType"] == "text/plain"
    sdk.space("remove-all-with-prefix", prefix="a")
    for name in ("top", "top", "ab/below"):
        sdk.space("delete-file", name)
    assert [path.name for path in (work / "ws").iterdir()] == ["ab"]
    assert sdk.error("workspaces/read-file", id=sdk.workspace, filePath="top") == (
        500,
        f"not found: {sdk.workspace}/top",
    )
    assert sdk.error("workspaces/write-file", id=sdk.workspace, filePath="x", contents="*")[0] == 400


def test_each_write_keeps_what_it_replaces_outside_the_workspace(sdk, work, write, monkeypatch):
    def numbers():
        return [each["revisionID"] for each in json.loads(sdk.space("list-revisions", "f"))]

    write("ws/found", "x")
    assert json.loads(sdk.space("read-file-with-revision", "found")) == {"content": "eA==", "revisionID": "-1"}
    for number, text in enumerate(("a", "b", "c"), -1):
        sdk.write("f", text, latestRevisionID=str(number))
    sdk.write("f", "d", createRevision=False)
    assert json.loads(sdk.space("stat-file", "f", withLatestRevisionID=True))["revisionID"] == "2"
    assert [sdk.read("f", "get-revision", revisionID=number) for number in numbers()] == ["a", "b"]
    assert sorted(path.name for path in (work / "ws").iterdir()) == ["f", "found"]
    _, conflict = sdk.error("workspaces/write-file", id=sdk.workspace, filePath="f", latestRevisionID="1")
    assert conflict.endswith(
        f" 500 Internal Server Error: conflict: {sdk.workspace}/f (latest revision: 1, current revision: 2)"
    )
    sdk.space("delete-revision", "f", revisionID="1")
    assert (numbers(), sdk.read("f")) == (["2"], "d")
    monkeypatch.setattr(workspaces, "_KEPT_REVISIONS", 2)
    for text in "efg":
        sdk.write("f", text)
    assert numbers() == ["4", "5"]
    sdk.space("delete-file", "f")
    sdk.write("f", "anew", latestRevisionID="-1")
    assert numbers() == []


def test_no_path_leaves_the_workspace(sdk, work, write):
    note = write("other/note", "private")
    (work / "ws/link").symlink_to(note.parent)
    (work / "ws/file-link").symlink_to(note)
    for name in ("../other/note", "link/note", str(note)):
        for route in ("read-file", "write-file", "stat-file", "delete-file", "list", "remove-all-with-prefix"):
            _, cause = sdk.error(f"workspaces/{route}", id=sdk.workspace, filePath=name, prefix=name)
            assert cause.endswith("is not a path within the workspace")
    for name in ("a\0b", "\ud800"):
        assert sdk.error("workspaces/write-file", id=sdk.workspace, filePath=name)[0] == 400
    for id_ in (f"directory://{note.parent}", f"{sdk.workspace}/../other", str(work / "ws")):
        assert sdk.error("workspaces/list", id=id_)[0] == 404
    assert sdk.error("workspaces/create", fromWorkspaceIDs=[f"directory://{note.parent}"])[0] == 404
    assert sdk.space("list") == "[]"
    sdk.space("remove-all-with-prefix")
    assert (note.read_text(), list((work / "ws").iterdir())) == ("private", [])


@pytest.mark.parametrize("route", ["remove-all-with-prefix", "delete"])
def test_emptying_a_workspace_leaves_every_git_repository(sdk, write, work, route):
    kept = [write(f"ws/{name}", "kept") for name in (".git/HEAD", "a/inner/.GIT/config", "worktree/.git")]
    for name in ("note", "a/inner/note", "b/note"):
        write(f"ws/{name}")
    (work / "ws/link").symlink_to(".git")
    sdk.space(route)
    assert {path for path in (work / "ws").rglob("*") if path.is_symlink() or not path.is_dir()} == set(kept)
    assert not (work / "ws/b").exists()


def test_no_route_enters_git(sdk, write, work):
    head = write("ws/.git/HEAD", "kept")
    (work / "ws/link").symlink_to(".git")
    (work / "ws/file-link").symlink_to(head)
    for name in (".git", ".git/HEAD", "a/../.git/HEAD", ".Git./HEAD", "link/HEAD", "sub/.git/hooks/pre-commit"):
        for route in ("read-file", "write-file", "stat-file", "delete-file", "list", "remove-all-with-prefix"):
            _, cause = sdk.error(f"workspaces/{route}", id=sdk.workspace, filePath=name, prefix=name)
            assert cause.endswith("is under .git, which is out of bounds")
    copy = sdk.value("workspaces/create", fromWorkspaceIDs=[sdk.workspace])
    assert (sdk.space("list"), sdk.space("list", id=copy), head.read_text()) == ("[]", "[]", "kept")


def test_a_created_workspace_is_its_creators_alone_and_goes_with_the_engine(sdk, connect, bench):
    sdk.write("a/kept", "text")
    copy, spare = (sdk.value("workspaces/create", fromWorkspaceIDs=[sdk.workspace]) for _ in range(2))
    sdk.write("a/kept", "changed", id=copy)
    assert (sdk.read("a/kept"), sdk.read("a/kept", id=spare)) == ("text", "text")
    assert sdk.result('#!/bin/sh\ncat "$GPTSCRIPT_WORKSPACE_DIR/a/kept"', workspace=copy) == "changed"
    assert connect().error("workspaces/list", id=copy)[0] == 404
    assert sdk.error("workspaces/create", providerType="s3")[0] == 400
    sdk.value("workspaces/delete", id=spare)
    folders = [Path(each.removeprefix("directory://")) for each in (copy, spare)]
    assert [folder.exists() for folder in folders] == [True, False]
    bench.wait(bench.engine.close())
    assert not folders[0].exists()
    assert [note.read_text() for note in cache_folder().glob("revisions-1/*/workspace")] == [
        str(sdk.run.run.request.workspace)
    ]


def test_a_file_past_the_limit_is_not_read(sdk, write, monkeypatch):
    monkeypatch.setattr(workspaces, "FILE_LIMIT", 2**20)
    write("ws/big", b"x" * (2**20 + 1))
    assert sdk.error("workspaces/read-file", id=sdk.workspace, filePath="big")[1].endswith("the limit of 1 MiB")


def test_a_dataset_keeps_the_order_of_its_elements_and_every_key(sdk, work):
    made = sdk.data("/add-elements", name="mail", elements=[{"name": "z", "contents": "1"}]).body["stdout"]
    assert re.fullmatch(r"gds://[0-9a-f]{5}", made)
    sdk.data("/add-elements", datasetID=made, elements=[{"name": "a", "binaryContents": "AP8Q"}])
    assert sdk.data("/add-elements", datasetID=made, elements=[{"name": "b"}, {"name": "z"}]).status == 500
    values = [
        sdk.data(route, datasetID=made, name="a").body["stdout"] for route in ("", "/list-elements", "/get-element")
    ]
    assert list(map(json.loads, values)) == [
        [{"id": made, "name": "mail", "description": ""}],
        [{"name": "z", "description": ""}, {"name": "a", "description": ""}],
        {"name": "a", "description": "", "contents": "", "binaryContents": "AP8Q"},
    ]
    assert json.loads((work / f"ws/datasets/{made[6:]}.gds").read_text())["elements"]["a"]["index"] == 1
    assert sdk.data("/get-element", datasetID=made, name="b").status == 500
    assert sdk.data("/list-elements", datasetID="gds://../xx").status == 404
    assert sdk.error("datasets", env=[f"GPTSCRIPT_WORKSPACE_ID=directory://{work}"])[0] == 404


ADDS = """#!/usr/bin/env python3
import json, os, pathlib, time, urllib.request
def send(route, **arguments):
    body = json.dumps({"input": json.dumps(arguments)}).encode()
    return urllib.request.urlopen(f"{os.environ['GPTSCRIPT_URL']}/datasets/{route}", body).read()
pathlib.Path(os.environ["WHO"]).touch()
while not (pathlib.Path("a").exists() and pathlib.Path("b").exists()):
    time.sleep(0.01)
for number in range(100):
    name = f"{os.environ['WHO']}{number}"
    send("add-elements", datasetID="gds://0000a", elements=[{"name": name}])
    send("get-element", datasetID="gds://0000a", name=name)
"""


def test_two_processes_that_add_to_one_dataset_lose_no_element(write):
    write("tool.gpt", ADDS)
    file = write("ws/datasets/0000a.gds", json.dumps({"elements": {"first": {"name": "first"}}}, indent=1))
    with ExitStack() as stack:
        both = [stack.enter_context(started("--workspace", "ws", "--env", f"WHO={who}", "tool.gpt")) for who in "ab"]
    assert [process.returncode for process in both] == [0, 0]
    assert sorted(each["index"] for each in json.loads(file.read_text())["elements"].values()) == list(range(201))


def test_a_loop_over_a_dataset_neither_reads_nor_writes_it_whole(sdk, work, monkeypatch):
    made = sdk.data("/add-elements", elements=[{"name": "0", "contents": "é"}]).body["stdout"]
    with monkeypatch.context() as patch:
        for name in ("read_whole", "write_atomically"):
            patch.delattr(datasets, name)
        for name in "123":
            sdk.data("/add-elements", datasetID=made, elements=[{"name": name, "contents": '}"'}, {"name": name * 2}])
            assert json.loads(sdk.data("/get-element", datasetID=made, name=name).body["stdout"])["contents"] == '}"'
    saved = json.loads((work / f"ws/datasets/{made[6:]}.gds").read_text())["elements"]
    assert {name: each["index"] for name, each in saved.items()} == {
        name: index for index, name in enumerate(["0", "1", "11", "2", "22", "3", "33"])
    }


def test_a_dataset_that_another_program_has_changed_is_read_again(sdk, write):
    made = sdk.data("/add-elements", elements=[{"name": "old"}]).body["stdout"]
    write(f"ws/datasets/{made[6:]}.gds", '{"elements": {"new": {"name": "new"}}, "name": "theirs"}\n')
    sdk.data("/add-elements", datasetID=made, elements=[{"name": "last"}])
    listed = json.loads(sdk.data("/list-elements", datasetID=made).body["stdout"])
    assert [each["name"] for each in listed] == ["new", "last"]


def test_a_dataset_outlives_a_kill_in_the_middle_of_an_addition(sdk, write):
    file = write("ws/datasets/0000a.gds", '{"elements": {"a": {"name": "a"}}}"half": {"na')
    sdk.data("/add-elements", datasetID="gds://0000a", elements=[{"name": "b"}])
    assert list(json.loads(file.read_text())["elements"]) == ["a", "b"]


def test_a_dataset_never_grows_past_what_can_be_read(sdk, monkeypatch):
    monkeypatch.setattr(workspaces, "FILE_LIMIT", 2**20)
    made = sdk.data("/add-elements", elements=[{"name": "a", "contents": "x" * 600_000}]).body["stdout"]
    refusal = sdk.data("/add-elements", datasetID=made, elements=[{"name": "b", "contents": "x" * 600_000}])
    assert refusal.body["stderr"].endswith("the limit of 1 MiB")
    assert len(json.loads(sdk.data("/list-elements", datasetID=made).body["stdout"])) == 1


def test_the_datasets_filter_spells_out_datasets_up_to_its_limit(bench, work, write):
    elements = {name: {"name": name, "contents": name * 20_000, "index": place} for place, name in enumerate("ba")}
    del elements["b"]["index"]  # As gptscript writes it.
    write("ws/datasets/0000a.gds", json.dumps({"id": "gds://0000a", "elements": {"x": {"name": "x", "contents": "é"}}}))
    write("ws/datasets/0000b.gds", json.dumps({"name": "big", "elements": dict(reversed(elements.items()))}))
    text = "See gds://0000a, gds://0000a, gds://fffff and gds://0000b."
    first, small, big, last = bench.result(FILTERED + text, workspace=work / "ws").split("\n")
    item = {"name": "x", "description": "", "contents": "é", "binaryContents": ""}
    assert first == text
    assert json.loads(small) == {"id": "gds://0000a", "name": "", "description": "", "items": [item], "length": 1}
    big = json.loads(big)
    assert ([each["name"] for each in big["items"]], big["length"], big["truncated"]) == (["b"], 2, True)
    assert last == "Dataset gds://0000b truncated, 1 of 2 items not returned"
    assert bench.run(FILTERED + "plain").result == "plain"
    write("ws/datasets/0000a.gds", "[]")
    assert "datasets/0000a.gds in the workspace is not a dataset" in bench.error(FILTERED + text, workspace=work / "ws")
