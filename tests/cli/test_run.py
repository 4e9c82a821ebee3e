import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.support.keyrings import files_holding
from tests.support.processes import GPTSTUDIO, eventually, gptstudio, is_alive, on_terminal, started
from tests.support.runs import gpt
from tests.support.tools import ASKS_FOR_TOKEN, DAEMON

ENDLESS = "#!python3\nwhile True: print('y' * 1000)"
SHOW_INPUT = 'Param: a: 1\n#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT"'


def test_the_ways_to_give_input(write):
    write("sub/tool.gpt", SHOW_INPUT)
    write("sub/in.json", '{"b": "é"}'.encode("utf-16"))
    assert gptstudio("run", "sub", "--arg", "a=x=y", '{"b": 1.0}').stdout == '{"b":1.0,"a":"x=y"}'
    assert gptstudio("run", "--chdir", "sub", "--input", "in.json", "tool.gpt").stdout == '{"b": "é"}'
    assert gptstudio("run", "--input", "-", "sub", input="piped").stdout == "piped"
    assert gptstudio("run", "--", "sub", "--dashes").stdout == "--dashes"


def test_standard_output_is_untouched_and_standard_error_is_masked(write):
    write("tool.gpt", 'Credential: sys.abort as acme\n#!/bin/sh\necho "$A $B"; echo "$A $B" >&2; exit 7')
    done = gptstudio(
        "run", "--credential-override", "acme:A=first-secret,B", "tool.gpt", env=os.environ | {"B": "second-secret"}
    )
    assert (done.returncode, done.stdout, done.stderr) == (7, "first-secret second-secret\n", "•••••• ••••••\n")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_output_streams_and_a_signal_stops_the_tool(write, tmp_path, number, code):
    write("tool.gpt", "#!python3\nimport os, time\nprint(os.getpid())\ntime.sleep(60)")
    with started("tool.gpt") as process:
        pid = process.stdout.readline()
        process.send_signal(number)
        assert process.wait(20) == code
    assert not is_alive(pid)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_reader_that_goes_away_ends_the_run_quietly(write):
    write("tool.gpt", ENDLESS)
    with started("tool.gpt", stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (141, "")


def test_nothing_outlives_a_sigkill(write):
    stubborn = DAEMON.replace(
        "import json, os", "import json, os, signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)"
    )
    write(
        "tool.gpt",
        gpt('Context: service\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"; timeout 60 sleep 60 & echo $!; wait', stubborn),
    )
    with started("tool.gpt") as process:
        pids = [json.loads(process.stdout.readline())["pid"], process.stdout.readline()]
        assert all(map(is_alive, pids))
        process.kill()
    assert eventually(lambda: not any(map(is_alive, pids)))


def test_with_no_terminal_nothing_waits_for_an_answer(write, server):
    server.pages["/a.gpt"] = "#!sys.echo\nfetched"
    assert "nobody to ask" in gptstudio("run", "sys.prompt", '{"fields": "a"}').stderr
    refused = gptstudio("run", f"{server.url}/a.gpt")
    assert (refused.returncode, "pass --yes" in refused.stderr, server.received) == (2, True, [])
    assert gptstudio("run", "--yes", f"{server.url}/a.gpt").stdout == "fetched"


def test_questions_on_a_terminal_hide_sensitive_answers(write, server):
    server.pages["/ask.gpt"] = ASKS_FOR_TOKEN
    write("tool.gpt", f'Credential: {server.url}/ask.gpt as acme\n#!/bin/sh\necho "$TOKEN"')
    with on_terminal("tool.gpt") as (process, type_after):
        type_after("[y/N] ", "y\n")
        assert "ask: Your token?" in type_after("token: ", "s3cret-value\n")
        assert process.stdout.read() == "s3cret-value\n"
        assert "s3cret-value" not in type_after("keyring is missing", "")


def test_a_time_limit_ends_a_wait_at_the_terminal():
    with on_terminal("--timeout", "2", "sys.prompt", '{"fields": "a", "sensitive": true}') as (process, _):
        assert process.wait(20) == 124


@pytest.mark.skipif(not shutil.which("gnome-keyring-daemon"), reason="gnome-keyring is not installed")
def test_a_real_secret_service_keeps_a_credential_between_programs(write, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    (runtime := tmp_path / "run").mkdir(0o700)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    random_token = 'Name: key\n#!python3\nimport json, os\nprint(json.dumps({"env": {"TOKEN": os.urandom(9).hex()}}))'
    write("tool.gpt", gpt('Credential: key as acme\n#!/bin/sh\necho "$TOKEN"', random_token))
    script = """
        printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
        daemon=$!
        until dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q secrets
        do sleep 0.05; done
        "$@"; "$@"
        kill $daemon
    """
    command = ["dbus-run-session", "--", "sh", "-c", script, "sh", *GPTSTUDIO, "run", "tool.gpt"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    first, second = done.stdout.split()
    assert first == second
    assert done.stderr.count("'key' set TOKEN") == 1
    assert files_holding(first, tmp_path) == []


def test_a_reader_that_stalls_does_not_outlast_the_time_limit(write):
    write("tool.gpt", ENDLESS)
    with started("--timeout", "2", "tool.gpt") as process:
        assert process.wait(30) == 124


def test_nor_does_a_disk_that_stalls(work):
    os.mkfifo(work / "pipe")
    assert gptstudio("run", "--timeout", "2", "--arg", "filename=pipe", "sys.append").returncode == 124


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('"$@" parse tool.gpt >/dev/full', 1),
        ('"$@" run tool.gpt >&-', 0),
        ('"$@" run --input - tool.gpt <&-', 0),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" run tool.gpt', 1),
    ],
)
def test_odd_surroundings_give_no_traceback(write, line, code):
    write("tool.gpt", "#!sys.echo\nhi")
    done = subprocess.run(["/bin/sh", "-c", line, "sh", *GPTSTUDIO], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False)


def test_the_words_after_the_file_are_joined_into_the_input(write):
    write("tool.gpt", SHOW_INPUT)
    assert gptstudio("run", "tool.gpt", "when", "--timeout", "60", "is", "high tide").stdout == "when is high tide"


def test_an_argument_that_is_given_twice_is_refused_rather_than_half_lost(write):
    done = gptstudio("run", "--arg", "a=1", "--arg", "a=2", write("tool.gpt", SHOW_INPUT))
    assert (done.returncode, done.stdout, "--arg a is given twice" in done.stderr) == (2, "", True)
