"""Many small runs in one process, in processor time: saved tests beside pytest, and `run_tool` beside `subprocess`."""

import os
import subprocess
import sys
from pathlib import Path

import gptstudio
from tests.benchmarks.measuring import GPTSTUDIO, medians, report
from tests.support.apis import WebApi
from tests.support.models import Model, Says, calls

SCRIPT, COUNT, CALLS = 'echo "$TEXT"', 1000, 200
PYTEST = f"""import os, subprocess, pytest
@pytest.mark.parametrize("text", map(str, range({COUNT})))
def test_echo(text):
    variables = os.environ | {{"TEXT": text}}
    assert text in subprocess.run({SCRIPT!r}, shell=True, env=variables, capture_output=True, text=True).stdout
"""


def processor_seconds(work, times=1):
    """The mean for one time, child processes included."""
    before = sum(os.times()[:4])
    for _ in range(times):
        work()
    return (sum(os.times()[:4]) - before) / times


def command(*argv):
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return lambda: subprocess.run(argv, env=variables, stdout=subprocess.DEVNULL, check=True)


def our_call():
    assert gptstudio.run_tool("tool.gpt", {"text": "hi"}).output == "hi\n"


def their_call():
    assert subprocess.run(SCRIPT, shell=True, env=os.environ | {"TEXT": "hi"}, capture_output=True).stdout == b"hi\n"


Path("tool.gpt").write_text(f"Param: text: What to say\n#!/bin/sh\n{SCRIPT}\n")
tests = (f"- {{name: t{n}, arguments: {{text: '{n}'}}, expect: {{contains: '{n}'}}}}\n" for n in range(COUNT))
Path("tool.gpt.tests.yaml").write_text(f"version: 1\ntests:\n{''.join(tests)}")
Path("test_echo.py").write_text(PYTEST)

suites = command(GPTSTUDIO, "test", "tool.gpt"), command(sys.executable, "-m", "pytest", "-q", "test_echo.py")
ours, theirs = medians([processor_seconds(suite) * 1e3 for suite in suites] for _ in range(3))
report(f"{COUNT:,} saved tests, against pytest", ours, theirs, "ms")

our_call()
ours, theirs = medians([processor_seconds(call, CALLS) * 1e3 for call in (our_call, their_call)] for _ in range(3))
report("run_tool, against subprocess.run", ours, theirs, "ms")


def recorded_table(rows):
    """An agent that calls an API once for each row. Gives the command that replays it."""

    def reply(request):
        return calls(("countStock", {})) if request["messages"][-1]["role"] == "user" else Says("We have plenty.")

    (folder := Path(f"rows{rows}")).mkdir()
    (folder / "tool.gpt").write_text("Model: tiny\nParam: question: x\nTools: ./api.yaml\nHelp the customer.")
    (folder / "rows.csv").write_text("question,answer\n" + "".join(f"Is {n} in stock?,plenty\n" for n in range(rows)))
    test = '{name: a, table: rows.csv, expect: {calls: [countStock], contains: "{{answer}}"}}'
    (folder / "tool.gpt.tests.yaml").write_text(f"version: 1\ntests: [{test}]")
    with Model() as model, WebApi() as api:
        model.script = [reply] * 2 * rows
        (folder / "api.yaml").write_text(api.pets)
        variables = os.environ | {"OPENAI_BASE_URL": model.url}
        subprocess.run([GPTSTUDIO, "test", "--record", folder], env=variables, stdout=subprocess.DEVNULL, check=True)
    return command(GPTSTUDIO, "test", folder)


replays = recorded_table(COUNT), recorded_table(COUNT // 10)
ours, theirs = medians([processor_seconds(replay) * 1e3 for replay in replays] for _ in range(3))
report(f"{COUNT:,} replayed rows, against a tenth of them", ours, theirs, "ms", at_most=10)
