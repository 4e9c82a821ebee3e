"""An agent's 20 turns on a scripted model, each with a call of a shell tool, in the window and under gptscript."""

import asyncio
import os
from pathlib import Path

from tests.benchmarks.measuring import GPTSCRIPT, medians, milliseconds, report, watched
from tests.support import inside
from tests.support.models import Model, Says, calls
from tests.support.widgets import menu_item

ROUNDS = 7
TURNS = 20
AGENT = "Model: tiny\nTools: step\n\nCount.\n\n---\nName: step\nParam: n: The step\n\n#!/bin/sh\necho $N\n"


async def scripted(model, run):
    model.script[:] = [*(calls(("step", {"n": str(number)})) for number in range(TURNS - 1)), Says("Done.")]
    model.requests.clear()
    elapsed = await run
    assert [result.strip() for result in model.results()] == list(map(str, range(TURNS - 1)))
    return elapsed


async def in_the_window(window):
    run, stop = (menu_item(window.menuBar(), "Run", name) for name in ("Run", "Stop"))
    await asyncio.sleep(0.3)
    run.trigger()
    elapsed, _ = await watched(lambda: not stop.isEnabled())
    return elapsed


async def by_command(*argv):
    return milliseconds(*argv)


async def measure(model, agent):
    agent.write_text(AGENT)
    window = inside.start_window(agent)
    await asyncio.sleep(1.5)

    async def one_round():
        runs = (in_the_window(window), by_command(GPTSCRIPT, "--disable-cache", agent))
        return [await scripted(model, run) for run in runs]

    ours, theirs = medians([await one_round() for _ in range(ROUNDS)])
    report(f"An agent's {TURNS} turns, in the window", ours, theirs, "ms", at_most=1)
    await inside.shut_down(window)


with Model() as model, inside.application() as loop:
    os.environ.update(OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none")
    loop.run_until_complete(measure(model, Path("agent.gpt").absolute()))
