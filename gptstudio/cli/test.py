"""`gptstudio test PATH… [-k TEXT] [--record [--force] | --live] [--model MODEL]… [--repeat N] [--json FILE] …`"""

import asyncio
import textwrap
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path

from gptstudio.cli.messages import missing_path_problem, refuse, say
from gptstudio.cli.options import add_environment_option, add_map_option, environment_problem, mapped_folders
from gptstudio.cli.run_options import (
    add_grant_options,
    add_substitute_options,
    add_validation_option,
    chosen_servers,
    credential_overrides,
    grants_of,
    sandbox_of,
)
from gptstudio.cli.terminal import on_signals, terminal_engine, terminal_user
from gptstudio.formats.problems import cause_of, short_path
from gptstudio.history.store import History
from gptstudio.library.files import TESTS_SUFFIX, absolute
from gptstudio.runtime.call import end_tasks
from gptstudio.runtime.threads import DaemonThreads, watch_children_without_threads
from gptstudio.saved_runs.differences import visible
from gptstudio.saved_runs.exports import as_csv, as_json, junit_xml
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.model import Test
from gptstudio.saved_runs.prices import Usage
from gptstudio.saved_runs.reports import ReportWriter
from gptstudio.saved_runs.running import JOB_LIMIT, REPEAT_LIMIT, Plan, Suite, read_count
from gptstudio.saved_runs.verdicts import Replies, Verdict, has_passed, pass_rate, rates, summary
from gptstudio.storage.atomic import write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    repeats, jobs = partial(_count, REPEAT_LIMIT, "the repeats"), partial(_count, JOB_LIMIT, "the jobs")
    add("paths", metavar="PATH", nargs="+", help="a registry, a folder, a .gpt file or its tests")
    add("-k", metavar="TEXT", dest="picked", action="append", help="only the tests and rows with this in their name")
    add("--record", action="store_true", help="ask the models, and keep their replies for later runs")
    add(
        "--force",
        action="store_true",
        help="with --record, keep even a failing test, or possible secrets",
    )
    add("--live", action="store_true", help="ask the models, and leave the recordings alone")
    add("--model", metavar="MODEL", action="append", default=[], help="ask this model; repeat to compare several")
    add("--judge-model", metavar="MODEL", default="", help="the model for judges, in place of the default one")
    add("--repeat", metavar="N", type=repeats, default=1, help="run each N times, for a pass rate")
    add("--jobs", metavar="N", type=jobs, default=1, help="run N tests side by side")
    add("--junit", metavar="FILE", type=Path, help="also write the verdicts as JUnit XML")
    add("--json", metavar="FILE", type=Path, help="also write each run's input, result, calls and cost as JSON")
    add("--csv", metavar="FILE", type=Path, help="the same, as CSV")
    add_grant_options(parser)
    add_validation_option(parser)
    add_substitute_options(parser)
    add_environment_option(parser)
    add_map_option(parser)


def main(options: Namespace) -> int:
    plan = Plan(
        Replies.RECORDED if options.record else Replies.LIVE if options.live else Replies.REPLAYED,
        tuple(dict.fromkeys(filter(None, map(str.strip, options.model)))),
        options.repeat,
        options.jobs,
        repositories=mapped_folders(options),
        grants=grants_of(options),
        sandbox=sandbox_of(options),
        validates=options.validates,
        credential_overrides=credential_overrides(options),
        servers=chosen_servers(options),
        default_model=options.default_model,
        environment_for=lambda _: options.environment,
        judge_model=options.judge_model.strip(),
        force=options.force,
    )
    if options.force and not options.record:
        return refuse("--force goes with --record")
    if plan.conflict:
        return refuse(f"--record: {plan.conflict}")
    if missing := missing_path_problem(options.paths):
        return refuse(missing)
    if not (tests := find_tests(map(absolute, options.paths))):
        return refuse(
            f"there is no test in {', '.join(options.paths)}; those of tool.gpt belong in tool.gpt{TESTS_SUFFIX}"
        )
    if problem := environment_problem(options.environment, (test.tool_file for test in tests)):
        return refuse(problem)
    if not (picked := [test for test in tests if _is_picked(test, options.picked)]):
        return refuse(f"-k: no test has {' or '.join(map(repr, options.picked))} in its name")
    verdicts = plan.verdicts_for(picked)
    stopped_by = asyncio.run(_run(list(map(absolute, options.paths)), tests, plan, verdicts))
    if plan.models:
        print(f"\n{_table(verdicts, plan.models)}")
    notes = [*map(str, rates(verdicts)), *_spending(verdicts)]
    rate = f"; of all runs, {pass_rate(verdicts)}" if plan.repeat > 1 else ""
    print("", *map(visible, notes), f"{'Stopped: ' if stopped_by else ''}{summary(verdicts)}{rate}", sep="\n")
    exports = (options.junit, junit_xml), (options.json, as_json), (options.csv, as_csv)
    if not all([_write(path, export(verdicts)) for path, export in exports if path]):  # noqa: C419 (each is tried)
        return 1
    return 128 + stopped_by if stopped_by else int(not has_passed(verdicts))


def _is_picked(test: Test, texts: list[str] | None) -> bool:
    """What cannot be read may hide a test of that name."""
    is_unread = bool(test.fault) and not test.row
    return not texts or is_unread or any(text.casefold() in test.title.casefold() for text in texts)


def _write(path: Path, data: bytes) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    except OSError as error:
        say(f"{path}: not written: {cause_of(error)}")
        return False
    return True


async def _run(roots: list[Path], tests: list[Test], plan: Plan, verdicts: list[Verdict]) -> int:
    """Replace each verdict by the real one. The result is the number of the signal that has stopped that, or 0."""
    loop, engine = asyncio.get_running_loop(), terminal_engine()
    loop.set_default_executor(DaemonThreads())
    watch_children_without_threads()
    history = History(engine.config.settings, say)
    report = ReportWriter(history, roots, plan.models, plan.repeat, len(verdicts))
    signals: list[int] = []
    printed = 0

    def announce() -> None:
        if printed < len(verdicts):
            print(f"[{printed + 1}/{len(verdicts)}] {visible(verdicts[printed].title)} … ", end="", flush=True)

    def take(place: int, verdict: Verdict) -> None:
        """The report keeps the order of the files, whichever test ends first."""
        nonlocal printed
        verdicts[place] = verdict
        while printed < len(verdicts) and verdicts[printed].attempts:
            print(_report(verdicts[printed]), flush=True)
            printed += 1
            announce()

    def stop(number: int) -> None:
        signals.append(number)
        loop.call_soon_threadsafe(running.cancel)

    running = asyncio.create_task(Suite(engine, terminal_user(), plan, tests, report).run(verdicts, take))
    on_signals(stop)
    try:
        announce()
        await running
    except asyncio.CancelledError:
        print("stopped")
    except ExceptionGroup as errors:  # A closed pipe must reach the caller as itself.
        raise errors.exceptions[0] from None
    finally:
        await end_tasks([running])
        await engine.close()
        await history.flush()
    return signals[0] if signals else 0


def _report(verdict: Verdict) -> str:
    shown, test = verdict.shown, verdict.test
    score = [] if shown.score is None else [f"score {shown.score:g}"]
    notes = ", ".join([*score, *_cost([verdict]), *([shown.replies.value] if shown.replies else [])])
    if not verdict.fault:
        return f"{verdict.status} ({notes})"
    rate, row = f": {verdict.status}" * (verdict.runs > 1), test.row
    source = f" ({short_path(row.table)}:{row.line})" if row and not test.fault else ""
    reasons = f"{short_path(test.file)}:{test.line}{source}: {verdict.fault}\n{shown.detail}".rstrip("\n")
    return f"FAILED{rate} ({notes})\n{textwrap.indent(reasons, '    ')}"


def _table(verdicts: list[Verdict], models: tuple[str, ...]) -> str:
    """A row for each test and a column for each model. The verdicts come row by row."""

    def cell(status: str, of: list[Verdict]) -> str:
        return ", ".join([status, *_cost(of)])

    columns = [["Test", *(each.test.title for each in verdicts[:: len(models)]), "All"]]
    for place, model in enumerate(models):
        own = verdicts[place :: len(models)]
        columns.append([model, *(cell(each.status, [each]) for each in own), cell(pass_rate(own), own)])
    texts = [list(map(visible, column)) for column in columns]
    widths = [max(map(len, column)) for column in texts]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*texts, strict=True))


def _cost(verdicts: list[Verdict]) -> list[str]:
    return [f"{sum(each.seconds for each in verdicts):.2f} s", *Usage.total(each.usage for each in verdicts).words]


def _spending(verdicts: list[Verdict]) -> list[str]:
    attempts = [attempt for verdict in verdicts for attempt in verdict.attempts]
    own, judges = Usage.total(each.usage for each in attempts), Usage.total(each.judges_usage for each in attempts)
    parts = [f"{usage.price} for the {who}" for usage, who in ((own, "tests"), (judges, "judges")) if usage.price]
    return [f"Estimated cost: {', and '.join(parts)}"] if parts else []


def _count(most: int, what: str, text: str) -> int:
    try:
        return read_count(text, most, what)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
