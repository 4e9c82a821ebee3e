from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event

import pytest

from gptstudio.checks.runner import check_files, check_path
from gptstudio.formats.edits import apply_edits
from gptstudio.library.remotes import find_remote

INDEX = "# Ours\ntools:\n  here:\n    reference: ./here\n"


def places(findings, work):
    return [(found.path.relative_to(work).as_posix(), found.line, found.code) for found in findings]


@pytest.fixture
def index(write):
    write("here/tool.gpt", "Name: here\nTools: ../used\nHi")
    write("used/tool.gpt", "Name: used\nHi")
    return write("index.yaml", INDEX)


def test_tools_that_need_no_entry(index, write, work):
    for name in ("tool.gpt", "here/part.gpt", "here/samples/tool.gpt"):
        write(name, "Hi")
    write("chart/index.yaml", "entries: [1]")
    assert check_path(work) == []


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("lost/tool.gpt", "Hi", "./here\n  lost:\n    reference: ./lost\n"),
        ("lost.gpt", "Hi", "./here\n  lost:\n    reference: ./lost.gpt\n"),
        ("lost/tool.gpt", "Model Provider: true\n#!sys.daemon x", "modelProviders:\n  lost:\n"),
    ],
)
def test_a_forgotten_tool_is_registered_by_its_fix(index, write, work, name, text, lines):
    write(name, text)
    (finding,) = check_path(index)
    assert (finding.code, finding.fix.path) == ("unregistered-tool", index)
    fixed = apply_edits(INDEX, finding.fix.edits)
    assert fixed.startswith(INDEX)
    assert lines in fixed
    assert check_path(work, {index: fixed}) == []


def test_a_mistyped_entry_is_one_finding(index, work):
    text = INDEX.replace("./here", "./heer")
    (finding,) = check_path(work, {index: text})
    assert (finding.code, finding.line, finding.column) == ("missing-tool", 4, 16)
    assert apply_edits(text, finding.fix.edits) == INDEX


@pytest.mark.parametrize(("text", "line"), [("tools:\n\there: 1", 2), (INDEX + "  a: 1", 5), (INDEX + "system: 1", 5)])
def test_files_are_checked_beside_a_broken_index(index, write, work, text, line):
    write("index.yaml", text)
    write("here/b.gpt", "Chat: maybe\nHi")
    assert places(check_path(work), work) == [("here/b.gpt", 1, "bad-value"), ("index.yaml", line, "bad-index")]


def test_texts_stand_in_for_files_that_do_not_exist_yet(index, work):
    here, new = work / "here/tool.gpt", work / "new/tool.gpt"
    texts = {here: "Tools: ../used, b from ../new\nHi", new: "Name: a\nHi\n---\nName: b\nTools: gone\nHo"}
    texts[index] = INDEX + "  new:\n    reference: ./new\n"
    assert check_files([here], texts) == []
    assert places(check_path(work, texts), work) == [("new/tool.gpt", 5, "unknown-reference")]


def test_what_cannot_be_read(write, work):
    write("binary.gpt", b"a\n\xff\0")
    findings = check_files([work / "binary.gpt", work / "gone.gpt"])
    assert places(findings, work) == [("binary.gpt", 2, "unreadable"), ("gone.gpt", 1, "unreadable")]


def test_a_remote_is_checked_once_it_is_fetched(write):
    path = write("a.gpt", "Tools: gone from github.com/some/one\nHi")
    assert check_files([path]) == []
    folder = find_remote("github.com/some/one")[0].folder
    folder.mkdir(parents=True)
    (folder / "tool.gpt").write_text("Name: theirs\nHi")
    assert [found.code for found in check_files([path])] == ["unknown-reference"]


def test_a_cycle_is_reported_on_its_members_only(write, work):
    write("a.gpt", "Context: b.gpt\nHi")
    write("b.gpt", "Context: c.gpt\nHi")
    c = write("c.gpt", "Name: c\nOutput Filter: b.gpt\nHi")
    assert places(check_path(work), work) == [("b.gpt", 1, "cycle"), ("c.gpt", 2, "cycle")]
    assert places(check_files([c]), work) == [("c.gpt", 2, "cycle")]


def test_a_ring_of_thousands_from_two_threads(write, work):
    count = 2000
    for number in range(count):
        write(f"{number}.gpt", f"Context: {(number + 1) % count}.gpt\nHi")
    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(check_path, [work, work])
    assert one == other
    assert [found.code for found in one] == ["cycle"] * count


def test_a_round_that_is_stopped_checks_no_more_files(write, work):
    write("a.gpt", "Tools: gone")
    stop = Event()
    assert check_path(work, stop=stop)
    stop.set()
    with pytest.raises(CancelledError):
        check_path(work, stop=stop)
