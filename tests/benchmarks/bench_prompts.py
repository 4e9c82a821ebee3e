"""A cold `gptstudio run` of a prompt on a scripted model, beside `gptscript`, in processor time."""

import os
import subprocess
from pathlib import Path

from tests.benchmarks.measuring import GPTSCRIPT, GPTSTUDIO, medians, report
from tests.support.models import Model, Says, calls

TURNS = 20
AGENT = "Model: tiny\nTools: step\n\nCount.\n\n---\nName: step\nParam: n: The step\n\n#!/bin/sh\necho $N\n"
OURS, THEIRS = (GPTSTUDIO, "run"), (GPTSCRIPT, "--disable-cache", "--disable-tui")


def processor_time(command, text, script, **variables):
    """The milliseconds that a command and the processes that it waits for take of the processor."""
    (tool := Path("tool.gpt").absolute()).write_text(text)
    model.script[:] = script
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, tool], env=os.environ | variables, text=True, **streams) as process:
        result = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert (status, result.strip(), model.script) == (0, "Done.", [])
    return (usage.ru_utime + usage.ru_stime) * 1e3


def one_turn(command, name="tiny", **variables):
    return processor_time(command, f"Model: {name}\n\nGo.\n", [Says("Done.")], **variables)


def many_turns(command):
    steps = [calls(("step", {"n": str(number)})) for number in range(TURNS - 1)]
    return processor_time(command, AGENT, [*steps, Says("Done.")])


with Model() as model:
    os.environ.update(OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none", ANTHROPIC_BASE_URL=model.url)
    *protocols, theirs = medians(
        [
            one_turn(OURS),
            one_turn(OURS, GPTSTUDIO_OPENAI_PROTOCOL="responses"),
            one_turn(OURS, "claude-tiny"),
            one_turn(THEIRS),
        ]
        for _ in range(9)
    )
    report("A one-turn prompt, cold, in the slowest protocol", max(protocols), theirs, "ms", at_most=1)
    ours, theirs = medians([many_turns(OURS), many_turns(THEIRS)] for _ in range(5))
    report(f"An agent's {TURNS} turns, cold", ours, theirs, "ms", at_most=0.2)
