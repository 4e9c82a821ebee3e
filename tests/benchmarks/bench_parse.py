"""`gptstudio parse` of the corpus joined 100 times, beside `gptscript parse`."""

from pathlib import Path

from tests.benchmarks.corpus import joined
from tests.benchmarks.measuring import GPTSCRIPT, GPTSTUDIO, medians, milliseconds, report

ROUNDS = 9

(file := Path("huge.gpt")).write_text(joined(100), "utf-8")
rounds = [[milliseconds(program, "parse", file) for program in (GPTSTUDIO, GPTSCRIPT)] for _ in range(ROUNDS)]
report("gptstudio parse, the corpus joined 100 times", *medians(rounds), "ms")
