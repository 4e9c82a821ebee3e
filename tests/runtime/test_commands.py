import base64
import gzip
import json
import os
import random
from pathlib import Path

import pytest

from gptstudio.runtime.events import CallFinished, CallStarted, OutputGrew
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.processes.interpreter import split_line
from gptstudio.runtime.spool import Stream
from tests.support.processes import is_alive


def test_a_run_is_a_stream_of_events_with_its_streams_apart(bench, qtbot, write):
    run = bench.start("#!/bin/sh\necho out; until [ -e heard ]; do sleep 0.01; done; echo err >&2; exit 7")
    qtbot.waitUntil(lambda: bool(run.result))
    write("heard")
    bench.wait(run.run.finished)
    assert [type(event) for event in run.events] == [CallStarted, OutputGrew, OutputGrew, CallFinished]
    assert list(run.calls[0].spool.read(0, 99)) == [(Stream.STDOUT, b"out\n"), (Stream.STDERR, b"err\n")]
    assert (run.result, str(run.outcome), run.outcome.exit_code) == ("out\n", "exit 7", 7)


def test_an_argument_arrives_in_three_spellings_and_stays_text(bench, work):
    value = '$(touch a) `touch b` "é 日本\n*'
    script = '#!/bin/sh\nprintf "%s|" "$MY_DBFILE" "$ARG_MY_DBFILE" "$my_dbFile"'
    assert bench.result(script, input=json.dumps({"my-dbFile": value})) == f"{value}|" * 3
    assert os.listdir(work) == ["tool.gpt"]  # noqa: PTH208


def test_other_values_arrive_as_compact_json_with_their_digits(bench):
    input_ = '{"a": 1.50, "b": {"x": [1e400, null, "é"]}, "c": false}'
    assert bench.result('#!/bin/sh\necho "$A $B $C"', input=input_) == '1.50 {"x":[1e400,null,"é"]} false'


@pytest.mark.parametrize("name", ["path", "PATH", "home", "ld-preload", "gptscript_tool_dir", "DYLD_X"])
def test_protected_variables_are_left_alone(bench, name):
    upper = name.upper().replace("-", "_")
    plain, prefixed = bench.result(
        f'#!/bin/sh\necho "[${upper}]"; echo "$ARG_{upper}"', input=json.dumps({name: "x"})
    ).split("\n")
    assert (plain != "[x]", prefixed) == (True, "x")


def test_a_parameter_left_out_is_unset_unless_it_was_given_as_a_variable(bench, monkeypatch):
    monkeypatch.setenv("USER", "inherited")
    monkeypatch.setenv("ARG_USER", "inherited")
    tool = "Param: user: a\nParam: city: b\nParam: home: c\n"
    tool += '#!/bin/sh\necho "${USER-no} ${ARG_USER-no} $CITY ${HOME:+home}"'
    assert bench.result(tool, variables={"CITY": "Oslo"}) == "no no Oslo home"


def test_the_written_spelling_does_not_replace_a_variable_that_is_set(bench, monkeypatch):
    monkeypatch.setenv("colour", "kept")
    assert bench.result('#!/bin/sh\necho "$colour $COLOUR"', input='{"colour": "new"}') == "kept new"


def test_the_interpreter_line_expands_alike_with_and_without_a_shell(bench):
    line = """printf [%s] ${A} "$B" $B '$A' x${!A}y"""
    words = ["a *; b", "", "$A", "xa *; by"]
    assert bench.result(f"#!{line}", input='{"a": "a *; b"}') == "".join(f"[{word}]" for word in words)
    assert split_line(line, {"A": "a *; b"})[2:] == words


def test_the_script_is_private_and_is_removed(bench, work):
    (place := work / "scripts").mkdir()
    listing = bench.result('#!/bin/sh\nls -l "$0"', variables={"GPTSCRIPT_TMPDIR": str(place)})
    assert listing.startswith("-rw-------")
    assert Path(listing.split()[-1]).parent == place
    assert list(place.iterdir()) == []


def test_a_python_script_does_not_import_from_the_shared_temporary_folder(bench, tmp_path):
    (tmp_path / "tmp/colorsys.py").write_text("print('planted')")
    assert bench.result("#!python3\nimport colorsys; print('clean')") == "clean"


def test_a_long_value_is_compressed_then_refused_then_left_to_standard_input(bench):
    fits, long, dense = "x" * 131_000, "x" * 200_000, random.Random(1).randbytes(200_000).hex()
    script = '#!/bin/sh\nprintf %s "$TEXT"'
    assert bench.result(script, input=json.dumps({"text": fits})) == fits
    envelope = json.loads(bench.result(script, input=json.dumps({"text": long})))
    assert gzip.decompress(base64.b64decode(envelope["_gz"])).decode() == long
    assert "TEXT is too long" in bench.error(script, input=json.dumps({"text": dense}))
    from_stdin = bench.result('Stdin: true\n#!/bin/sh\necho "${TEXT-unset}"; cat', input=json.dumps({"text": dense}))
    assert from_stdin == "unset\n" + json.dumps({"text": dense})


def test_a_tool_may_ignore_a_large_standard_input(bench):
    assert bench.result("Stdin: true\n#!/bin/sh\necho done", input="x" * 500_000) == "done"


@pytest.mark.parametrize(
    ("text", "request_", "message"),
    [
        ("\n#!/usr/bin/env A=b nonesuch\nx", {}, "tool.gpt:2: the program 'nonesuch' is not installed"),
        ("#!${GPTSCRIPT_TOOL_DIR}/tool.gpt", {}, "tool.gpt is not executable"),
        ("#!", {}, "names no program"),
        ("#!/bin/true", {"input": '{"a": "\\u0000"}'}, "NUL"),
        ("Param: a: b\n#!/bin/true", {"arguments": {"b": ""}}, "no parameter 'b'; its parameters are: a"),
        ("Param: a: b\n#!/bin/true", {"arguments": {"a": ""}, "input": "words"}, "a JSON object"),
        ("Name: a\n#!/bin/true", {"tool": "b"}, "no tool 'b' in tool.gpt, which has: a"),
    ],
    ids=range(7),
)
def test_what_cannot_start_says_why(bench, text, request_, message):
    outcome = bench.run(text, **request_).outcome
    assert outcome.ending is Ending.NOT_STARTED
    assert message in outcome.message


def test_unsaved_text_is_what_runs(bench, work):
    assert bench.result("#!sys.echo\nsaved", unsaved={work / "tool.gpt": "#!sys.echo\ntyped"}) == "typed"


def test_death_by_a_signal_is_named(bench):
    outcome = bench.run("#!/bin/sh\nkill -KILL $$").outcome
    assert outcome.exit_code == 137
    assert "signal 9" in outcome.message


def test_stop_ends_the_whole_tree_though_it_ignores_signals_and_leaves_the_session(bench, qtbot):
    run = bench.start(
        "#!/bin/bash\ntrap '' TERM\n"
        "sleep 60 & echo $!\n(sleep 60 & echo $!)\n"
        "python3 -c 'import os, time; os.setsid(); print(os.getpid()); time.sleep(60)' &\nwait"
    )
    qtbot.waitUntil(lambda: run.result.count("\n") == 3)
    run.run.stop()
    assert bench.wait(run.run.finished).ending is Ending.STOPPED
    assert not any(map(is_alive, run.result.split()))


def test_a_time_limit_asks_politely_first(bench):
    run = bench.run("#!/bin/sh\ntrap 'echo tidied; exit' TERM\nwhile :; do sleep 0.05; done", timeout=3)
    assert (run.outcome.ending, run.result) == (Ending.TIMED_OUT, "tidied\n")


def test_a_child_that_holds_the_pipe_does_not_hold_the_run(bench):
    assert not is_alive(bench.result("#!/bin/sh\nsleep 600 & echo $!"))


def test_a_tool_that_closes_its_pipes_is_still_waited_for(bench):
    assert bench.run("#!/bin/sh\nexec >&- 2>&-; sleep 0.2; exit 3").outcome.exit_code == 3


def test_a_stop_at_any_moment_leaves_nothing(bench, qtbot, tmp_path):
    for delay in range(0, 24, 2):
        run = bench.start("#!/bin/sh\nsleep 60")
        if delay:
            qtbot.wait(delay)
        run.run.stop()
        assert bench.wait(run.run.finished).ending is Ending.STOPPED
    assert list((tmp_path / "tmp").rglob("gptstudio-script-*")) == []


def test_a_script_that_expands_a_compressed_value_is_told_of_it(bench):
    long = json.dumps({"text": "x" * 200_000, "other": "y" * 200_000})
    shown = bench.run('Param: text: a\nParam: other: b\n#!/bin/sh\necho "${TEXT}" | wc -c', input=long).shown
    assert ("$TEXT is too long for a variable" in shown, "$OTHER" in shown) == (True, False)
