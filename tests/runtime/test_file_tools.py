import json
import os

import pytest

from gptstudio.kinds.builtins.workspace import TRUNCATED


@pytest.fixture
def call(bench):
    return lambda name, /, **arguments: bench.result(source=f"sys.{name}", input=json.dumps(arguments))


def test_reading_pages_and_keeps_to_its_limits(call, write):
    write("a.txt", "".join(f"{number}\r\n" for number in range(300)))
    write("wide.txt", ("x" * 3000 + "\n") * 9)
    assert call("read_file", path="a.txt", offset=-1, limit=0).split("\n") == [*map(str, range(200)), TRUNCATED]
    assert (call("read_file", path="a.txt", offset=298), call("read_file", path="a.txt", offset=999)) == (
        "298\n299",
        "",
    )
    assert call("read_file", path="wide.txt").split("\n") == ["x" * 2000] * 5 + [TRUNCATED]


def test_listing_pages(call, write):
    for name in ("b", "a/x", "c", ".git/HEAD"):
        write(name)
    assert [call("list_files", page=page, page_size=2) for page in (0, 2, 3)] == ['["a/", "b"]', '["c"]', "[]"]


def test_editing_keeps_every_other_byte(call, write, work):
    path = write("a.txt", b"\xff one\r\ntwo one\r\ntwo")
    call("edit_file", path="a.txt", old_str="one\ntwo", new_str="1\n2")
    call("edit_file", path="new/b.txt", old_str="", new_str="made")
    assert (path.read_bytes(), (work / "new/b.txt").read_text()) == (b"\xff 1\r\n2 1\r\n2", "made")


@pytest.mark.parametrize(
    "path", ["../out.txt", "ABSOLUTE", "link/out.txt", "dangling", ".GIT/config", "a/../.git/x", "git/x", "pipe"]
)
def test_nothing_leads_out_of_the_workspace(bench, write, work, path):
    (inside := work / "ws").mkdir()
    write("out.txt", "private")
    write("ws/.git/x", "private")
    first = path.partition("/")[0]
    if target := {"link": work, "dangling": work / "new.txt", "git": inside / ".git"}.get(first):
        (inside / first).symlink_to(target)
    if path == "pipe":
        os.mkfifo(inside / "pipe")
    path = path.replace("ABSOLUTE", str(inside / "new.txt"))
    before = sorted(work.glob("*")), sorted(inside.glob("*"))
    for name, more in (("read_file", {}), ("edit_file", {"new_str": "x"}), ("list_files", {})):
        run = bench.run(source=f"sys.{name}", arguments={"path": path, **more}, workspace=inside)
        assert (run.outcome.exit_code, run.result) == (1, "")
    assert (sorted(work.glob("*")), sorted(inside.glob("*"))) == before
