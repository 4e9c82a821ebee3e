import json

from tests.support.git import commit
from tests.support.processes import gptstudio


def test_a_sound_tool_passes_and_does_not_run(write, work):
    write("tool.gpt", "Context: ctx\nHi\n---\nName: ctx\n#!/bin/sh\ntouch ran")
    done = gptstudio("check", "--strict", ".")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not (work / "ran").exists()


def test_a_warning_fails_only_when_strict(write):
    write("a.gpt", "Name: a\nnote: b\nHi")
    done = gptstudio("check", "a.gpt", ".")
    assert done.returncode == 0
    assert done.stdout == "a.gpt:2:1: warning dropped-line 'note' is not a directive, so this whole line is dropped\n"
    assert "0 errors, 1 warning" in done.stderr
    assert gptstudio("check", "a.gpt", "--strict").returncode == 1


def test_json(write):
    path = write("a.gpt", "Chat: yes\nHi")
    done = gptstudio("check", "--json", "a.gpt")
    assert done.returncode == 1
    assert json.loads(done.stdout) == [
        {
            "file": str(path),
            "line": 1,
            "column": 1,
            "severity": "error",
            "code": "bad-value",
            "message": "Chat must be true or false, not 'yes'",
            "fix": "Change to 'true'",
        }
    ]


def test_a_missing_path_exits_with_2():
    done = gptstudio("check", "gone")
    assert (done.returncode, done.stdout) == (2, "")
    assert "gone: no such file" in done.stderr


def test_with_a_base_only_new_findings_count(write, work):
    write("a.gpt", "Tools: ./gone\n\nHi")
    commit(work)
    write("a.gpt", "note: b\nTools: ./gone\n\nHi")
    done = gptstudio("check", "--base", "HEAD", ".")
    assert (done.returncode, done.stdout.split()[:3], done.stdout.count("\n")) == (
        0,
        ["a.gpt:1:1:", "warning", "dropped-line"],
        1,
    )
    assert "1 older finding not shown" in done.stderr


def test_an_ignored_code_does_not_count_and_a_misspelt_one_is_refused(write):
    write("a.gpt", "Tools: ./gone\n\nHi")
    assert gptstudio("check", "--strict", "--ignore", "unknown-reference", ".").returncode == 0
    done = gptstudio("check", "--ignore", "unknown-referense", ".")
    assert (done.returncode, "did you mean 'unknown-reference'?" in done.stderr) == (2, True)


def test_reports_for_a_pull_request_name_files_from_the_top_of_the_repository(write, work):
    folder = write("my tools/a,b.gpt", "Name: a\nTools: ./50%\n\nHi").parent
    commit(work)
    message = "there is no tool or file named './50%"
    place = "file=my tools/a%2Cb.gpt,line=2,col=8,title=unknown-reference"
    assert gptstudio("check", "--format", "github", ".", cwd=folder).stdout == f"::error {place}::{message}25'\n"
    (run,) = json.loads(gptstudio("check", "--format", "sarif", ".", cwd=folder).stdout)["runs"]
    location = {"artifactLocation": {"uri": "my%20tools/a%2Cb.gpt"}, "region": {"startLine": 2, "startColumn": 8}}
    result = {"ruleId": "unknown-reference", "level": "error", "message": {"text": f"{message}'"}}
    assert run["results"] == [result | {"locations": [{"physicalLocation": location}]}]
