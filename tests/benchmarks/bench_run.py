"""`gptstudio run`, with history on, beside `gptscript`."""

import os
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.measuring import GPTSCRIPT, GPTSTUDIO, medians, milliseconds, report


def printing(lines):
    """A tool that prints lines of 80 bytes."""
    (tool := Path(f"{lines}.gpt")).write_text(f"#!/bin/sh\nyes {'x' * 79} | head -n {lines}")
    return tool


def through_a_pipe(*argv, lines):
    """The milliseconds until all its lines are read and it has ended, and the most megabytes that it has held."""
    start = time.perf_counter()
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        count = sum(chunk.count(b"\n") for chunk in iter(process.stdout.read1, b""))
        _, status, usage = os.wait4(process.pid, 0)
    assert (status, count) == (0, lines)
    return (time.perf_counter() - start) * 1e3, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def ours(lines):
    return through_a_pipe(GPTSTUDIO, "run", printing(lines), lines=lines)


def theirs(lines):
    return through_a_pipe(GPTSCRIPT, "--disable-tui", "--quiet", printing(lines).absolute(), lines=lines)


our_time, our_memory, their_time, their_memory = medians([(*ours(100_000), *theirs(100_000)) for _ in range(7)])
report("gptstudio run, 100,000 lines", our_time, their_time, "ms")
report("  its memory", our_memory, their_memory, "MB")
report("  with 100 times the lines, against that", ours(10_000_000)[1], our_memory, "MB", at_most=1.1)

Path("tool.gpt").write_text("#!/bin/sh\necho hello")
commands = ([GPTSTUDIO, "run", "./tool.gpt"], [GPTSCRIPT, "./tool.gpt"], [sys.executable, "-c", "import asyncio"])
our_time, their_time, floor = medians([milliseconds(*command) for command in commands] for _ in range(41))
report("gptstudio run, a one-line shell tool", our_time, their_time, "ms")
report("  of which Python with asyncio", floor, their_time, "ms")

if sys.platform == "linux":
    commands = ([GPTSTUDIO, "run", "--sandbox", "./tool.gpt"], [GPTSTUDIO, "run", "./tool.gpt"])
    inside, outside = medians([milliseconds(*command) for command in commands] for _ in range(41))
    report("  in the sandbox, against that outside", inside, outside, "ms", at_most=1.3)
