import pytest

from gptstudio.checks.runner import check_path

IGNORE = "# gptstudio: ignore"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{IGNORE} unknown-reference (it is built)\nTools: ./a\n\nHi", []),
        (f"{IGNORE} unknown-reference\nTools: ./a, ./b\n\nHi", ["./b"]),
        (f"{IGNORE} unknown-reference './b'\nTools: ./a, ./b\n\nHi", ["./a"]),
        (f"{IGNORE} unknown-reference\n{IGNORE} unknown-reference\nTools: ./a, ./b\n\nHi", []),
        (f"Tools: ./a\n{IGNORE} unknown-reference\nTools: ./b\n\nHi", ["./a"]),
        (f"Param: q: Q\n{IGNORE} unreplaced-variable\n\nHi\nSay ${{q}}", []),
        (f"Name: a\n#!/bin/sh\n{IGNORE} unknown-variable\necho $ARG_A\necho $ARG_B", ["ARG_B"]),
        (f"Name: a\n#!/bin/sh\necho $ARG_A {IGNORE} unknown-variable\necho $ARG_B", ["ARG_B"]),
        (f"{IGNORE} cycle\nTools: ./a\n\nHi", [f"{IGNORE} cycle", "./a"]),
        (f"{IGNORE} unknown-reference\nHi\n---\nName: b\nTools: ./a\n\nHi", [f"{IGNORE} unknown-reference", "./a"]),
    ],
)
def test_a_comment_silences_one_finding_or_is_reported_itself(write, text, left):
    assert [each.span.of(text) for each in check_path(write("tool.gpt", text))] == left


def test_comments_silence_findings_in_an_index(write, work):
    comments = "".join(f"{IGNORE} unregistered-tool './{name}.gpt'\n" for name in "ab")
    write("index.yaml", f"{comments}tools:\n  x:\n    reference: ./x {IGNORE} missing-tool\n")
    for name in "abc":
        write(f"{name}.gpt", "Hi")
    assert [each.message.split("'")[1] for each in check_path(work)] == ["./c.gpt"]
