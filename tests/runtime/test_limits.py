"""Each limit is met through the command line, in a process whose memory is capped."""

import json
import subprocess

import pytest

from gptstudio.runtime.inputs import NESTING_LIMIT
from tests.support.processes import GPTSTUDIO, gptstudio
from tests.support.runs import gpt

ECHO = "#!sys.echo\nx"


def memory_cap():
    resource = pytest.importorskip("resource")
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)


def capped(*arguments):
    return gptstudio("run", *arguments, preexec_fn=memory_cap())


def chain(directive, length):
    return gpt(*(f"Name: t{n}\n{directive}: t{n + 1}\n{ECHO}" for n in range(length)), f"Name: t{length}\n{ECHO}")


def nested(depth):
    return '{"a":' * (depth - 1) + "[]" + "}" * (depth - 1)


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (chain("Share Context", 5000), 0, ""),
        (chain("Context", 63), 0, ""),
        (chain("Context", 64), 1, "at 't64', calls are nested deeper than the limit of 64"),
        (chain("Context", 5000), 1, "at 't64', calls are nested deeper than the limit of 64"),
    ],
    ids=range(4),
)
def test_depth_of_references_and_calls(write, text, code, message):
    write("tool.gpt", text)
    done = capped("tool.gpt")
    assert (done.returncode, done.stderr) == (code, message and f"gptstudio: {message}\n")


def doubling(levels):
    both = [f"Name: {side}{n}\nContext: a{n + 1}, b{n + 1}\n{ECHO}" for n in range(levels) for side in "ab"]
    return gpt(*both, *(f"Name: {side}{levels}\n{ECHO}" for side in "ab"))


def test_calls_that_double_at_each_level(write):
    write("tool.gpt", doubling(40))
    assert "more calls than the limit of 10,000" in capped("tool.gpt").stderr


def test_calls_that_wait_for_nothing_can_be_stopped(bench, qtbot):
    run = bench.start(doubling(40))
    qtbot.waitUntil(lambda: len(run.events) > 1)
    run.run.stop()
    assert bench.wait(run.run.finished).exit_code == 130


@pytest.mark.parametrize(("depth", "code"), [(NESTING_LIMIT, 0), (NESTING_LIMIT + 1, 2), (1_000_000, 2)])
def test_nesting_of_the_input(write, depth, code):
    write("tool.gpt", '#!/bin/sh\nprintf %s "$A"')
    write("input.json", nested(depth))
    done = capped("--input", "input.json", "tool.gpt")
    expected = (
        ("", "gptstudio: the input's JSON is nested deeper than the limit of 128\n")
        if code
        else (nested(depth - 1), "")
    )
    assert (done.returncode, done.stdout, done.stderr) == (code, *expected)


def test_nesting_of_a_questions_fields():
    assert "'fields' must be a list" in capped("sys.prompt", json.dumps({"fields": "[" * 50_000})).stderr


@pytest.mark.parametrize(
    ("blocks", "what"),
    [
        (["Context: a\n#!true", "Name: a\n#!yes"], "the context tool 'a' failed: its result"),
        (["Context: a, b, c\n#!true", *(f"Name: {n}\n#!head -c 30000000 /dev/zero" for n in "abc")], "its context"),
    ],
    ids=range(2),
)
def test_size_of_a_result_that_another_step_takes(write, blocks, what):
    write("tool.gpt", gpt(*blocks))
    assert capped("tool.gpt").stderr == f"gptstudio: {what} is larger than the limit of 64 MiB\n"


def test_size_of_a_credential(write):
    write("tool.gpt", gpt("Credential: a\n#!true", "Name: a\n#!seq inf"))
    assert capped("tool.gpt").stderr.endswith("'a' failed: its result is larger than the limit of 1 MiB\n")


def test_size_of_the_input():
    done = capped("--input", "/dev/zero", "sys.time.now")
    assert (done.returncode, done.stderr) == (2, "gptstudio: /dev/zero: the input is larger than the limit of 64 MiB\n")


def test_a_credential_tool_may_flood_standard_error(write):
    write("tool.gpt", gpt("Credential: a\n#!echo done", "Name: a\n#!/bin/sh\nhead -c 500000000 /dev/zero >&2"))
    line = [*GPTSTUDIO, "run", "tool.gpt"]
    assert subprocess.check_output(line, stderr=subprocess.DEVNULL, preexec_fn=memory_cap()) == b"done\n"


def test_standard_input_takes_an_object_that_is_too_large_for_the_environment(bench):
    input_ = json.dumps({**{f"part{number}": "x" * 10_000 for number in range(300)}, "last": "y" * 10_000})
    counts = bench.result(
        "Param: last: 1\nStdin: true\n#!/bin/sh\nwc -c; echo ${#LAST} ${#ARG_PART0} ${#ARG_PART299}", input=input_
    )
    assert counts.split() == [str(len(input_)), "10000", "10000", "0"]
