"""`gptstudio parse` of a huge file, beside `gptscript parse`."""

from pathlib import Path

from tests.benchmarks.measuring import GPTSCRIPT, GPTSTUDIO, medians, milliseconds, report
from tests.benchmarks.samples import file_text

ROUNDS = 7

(file := Path("huge.gpt")).write_text(file_text(250_000), "utf-8")
rounds = [[milliseconds(program, "parse", file) for program in (GPTSTUDIO, GPTSCRIPT)] for _ in range(ROUNDS)]
report("gptstudio parse, 250,000 lines", *medians(rounds), "ms", at_most=3)
