import json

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
