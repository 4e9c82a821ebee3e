import json
import os

import pytest

from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.library.collection import CollectionKind, scan
from gptstudio.library.outline import ToolKind


def test_a_registry_keeps_its_order_its_unusual_sections_and_its_strays(write, work):
    write(
        "index.yaml",
        "version: 2\nzeta:\n  no: {reference: ./a, all: true}\ntools:\n  b:\n    reference: a/b.gpt\nempty:\n",
    )
    first, second, stray = write("a/tool.gpt", "Name: A"), write("a/b.gpt", "Name: B"), write("c.gpt", "Chat: no")
    collection = scan(SOURCES, work)
    assert collection.kind is CollectionKind.REGISTRY
    assert [
        (section.key, [(entry.key, entry.file) for entry in section.entries]) for section in collection.sections
    ] == [
        ("zeta", [("no", first)]),
        ("tools", [("b", second)]),
        ("empty", []),
    ]
    assert collection.unregistered == (stray,)
    assert list(map(str, collection.problems)) == ["c.gpt:1: Chat must be true or false, not 'no'"]


@pytest.mark.parametrize(
    ("index", "problem"),
    [
        ("tools:\n\ta: b", "index.yaml:2: this is not valid YAML: there is a tab here"),
        ("- a", "index.yaml:1: an index maps sections"),
        ("tools: [a]", "index.yaml:1: 'tools' must map names to entries"),
        ("tools:\n  a: ./a", "index.yaml:2: 'a' needs a 'reference:'"),
        ("tools:\n  a:\n    reference: ./gone", "index.yaml:3: there is no tool at './gone'"),
        ("a: \x01", "index.yaml:1: this is not valid YAML: it cannot hold '\\x01'"),
        ("%YAML 1.9\n---\na: b", "index.yaml:1: this is not valid YAML: found incompatible YAML document"),
        ('a: "\\UFFFFFFFF"', "index.yaml:1: this is not valid YAML: found invalid Unicode character escape"),
        ("a: " + "[" * 500, "index.yaml:1: this is not valid YAML: it is nested too deeply"),
        ("- " * 2000, "index.yaml:1: this is not valid YAML: it is nested too deeply"),
        ("a: &a {" + "k: v, " * 400 + "}\n" + "b: *a\n" * 500, "index.yaml:1: with its aliases expanded"),
    ],
    ids=range(11),
)
def test_a_broken_index_is_reported_and_the_files_still_show(write, work, index, problem):
    write("index.yaml", index)
    tool = write("a/tool.gpt", "Name: A")
    collection = scan(SOURCES, work)
    assert str(collection.problems[0]).startswith(problem)
    assert collection.unregistered == (tool,)


def test_an_anchor_may_be_used_twice(write, work):
    write("index.yaml", "tools: &a {}\nsystem: &a {}")
    assert [section.key for section in scan(SOURCES, work).sections] == ["tools", "system"]


def test_scanning_skips_what_is_not_the_users_and_survives_odd_files(write, work):
    for folder in (".git", "node_modules", "env", "conda"):
        write(f"{folder}/lib/tool.gpt", "Name: hidden")
    write("env/pyvenv.cfg")
    write("conda/conda-meta/history")
    write("real/ok.GPT", "Name: ok")
    write("binary.gpt", b"\xff\0")
    os.mkfifo(work / "pipe.gpt")
    (work / "real/loop").symlink_to(work)
    (work / "alias").symlink_to(work / "real")
    found = {
        str(path.relative_to(work)): file.problem and file.problem.cause
        for path, file in scan(SOURCES, work).files.items()
    }
    assert found == {
        "binary.gpt": "this is a binary file, not text",
        "pipe.gpt": "this is not a regular file",
        "real/ok.GPT": None,
    }


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("#!/bin/sh", BodyKind.COMMAND),
        ("Type: Context\n#!/bin/sh", ToolKind.CONTEXT),
        ("Chat: true\nHello", ToolKind.AGENT),
        ("Share Tools: a", BodyKind.BUNDLE),
        ("Model Provider: true\n#!sys.daemon x", ToolKind.MODEL_PROVIDER),
        ("Name: a\n#!sys.daemon x\n---\n!metadata:a:providerMeta\n{}", ToolKind.AUTH_PROVIDER),
    ],
)
def test_kinds(write, text, kind):
    path = write("tool.gpt", text)
    assert scan(SOURCES, path).files[path].tools[0].kind is kind


def test_a_second_scan_parses_only_what_has_changed(write, work):
    same, changed = write("same.gpt", "Name: one"), write("changed.gpt", "Name: two")
    first = scan(SOURCES, work)
    changed.write_text("Name: new")
    second = scan(SOURCES, work, first)
    assert second.files[same] is first.files[same]
    assert second.files[changed].tools[0].name == "new"


@pytest.mark.parametrize("reference", [r".\a\tool.gpt", r"'.\a'", "a\\"])
def test_an_index_that_was_written_on_windows_finds_its_tools(write, work, reference):
    tool = write("a/tool.gpt", "Name: A")
    write("index.yaml", f"tools:\r\n  a:\r\n    reference: {reference}\r\n")
    found = scan(SOURCES, work)
    assert (found.sections[0].entries[0].file, found.unregistered, found.problems) == (tool, (), [])


@pytest.mark.parametrize(
    ("named", "is_a_helper"),
    [("./judge.gpt", True), ("github.com/me/tools/a/judge.gpt@main", True), ("github.com/me/tools/far.gpt", False)],
)
def test_a_credentials_validation_tool_is_a_helper_by_its_path_or_its_own_address(write, work, named, is_a_helper):
    form = {"promptInfo": {"fields": [{"name": "Key", "env": "KEY"}]}, "validationTool": named}
    entry = write("a/tool.gpt", f"Name: A\nTools: ../form\n#!sys.call ../form\n{json.dumps(form)}")
    judge = write("a/judge.gpt", "Name: Judge")
    write("far.gpt", "Name: Far")
    write("index.yaml", "tools:\n  a: {reference: ./a}\n")
    assert scan(SOURCES, work).helpers == ({entry: (judge,)} if is_a_helper else {})
