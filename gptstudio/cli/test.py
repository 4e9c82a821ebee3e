"""`gptstudio test PATH… [--record [--force] | --live] [--model MODEL]… [--repeat N] [--jobs N] [--junit FILE]`"""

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
from gptstudio.library.files import TESTS_SUFFIX, absolute
from gptstudio.runtime.threads import DaemonThreads, watch_children_without_threads
from gptstudio.saved_runs.differences import visible
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.junit import junit_xml
from gptstudio.saved_runs.model import Test
from gptstudio.saved_runs.running import JOB_LIMIT, REPEAT_LIMIT, Plan, Suite, read_count
from gptstudio.saved_runs.verdicts import Replies, Verdict, pass_rate, summary
from gptstudio.storage.atomic import write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    repeats, jobs = partial(_count, REPEAT_LIMIT, "the repeats"), partial(_count, JOB_LIMIT, "the jobs")
    add("paths", metavar="PATH", nargs="+", help="a registry, a folder, a .gpt file or its tests")
    add("--record", action="store_true", help="ask the models, and keep their replies for later runs")
    add("--force", action="store_true", help="with --record, replace a recording even if its test fails")
    add("--live", action="store_true", help="ask the models, and leave the recordings alone")
    add("--model", metavar="MODEL", action="append", default=[], help="ask this model; repeat to compare several")
    add("--repeat", metavar="N", type=repeats, default=1, help="run each N times, for a pass rate")
    add("--jobs", metavar="N", type=jobs, default=1, help="run N tests side by side")
    add("--junit", metavar="FILE", type=Path, help="also write the verdicts as JUnit XML")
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
    verdicts = [Verdict(test, fault="stopped", model=model) for test in tests for model in plan.models or ("",)]
    stopped_by = asyncio.run(_run(tests, plan, verdicts))
    if plan.models:
        print(f"\n{_table(verdicts, plan.models)}")
    rate = f"; of all runs, {pass_rate(verdicts)}" if plan.repeat > 1 else ""
    print(f"\n{'Stopped: ' if stopped_by else ''}{summary(verdicts)}{rate}")
    if options.junit:
        try:
            options.junit.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(options.junit, junit_xml(verdicts))
        except OSError as error:
            say(f"{options.junit}: not written: {cause_of(error)}")
            return 1
    return 128 + stopped_by if stopped_by else int(any(verdict.fault for verdict in verdicts))


async def _run(tests: list[Test], plan: Plan, verdicts: list[Verdict]) -> int:
    """Replace each verdict by the real one. The result is the number of the signal that has stopped that, or 0."""
    loop, engine = asyncio.get_running_loop(), terminal_engine()
    loop.set_default_executor(DaemonThreads())
    watch_children_without_threads()
    suite = Suite(engine, terminal_user(), plan, tests)
    signals: list[int] = []

    async def run_one(place: int) -> None:
        verdicts[place] = await suite.verdict(verdicts[place].test, verdicts[place].model)

    async def run_all() -> None:
        """The report keeps the order of the files, whichever test ends first."""
        async with asyncio.TaskGroup() as group:
            for place, task in enumerate([group.create_task(run_one(place)) for place in range(len(verdicts))]):
                print(f"[{place + 1}/{len(verdicts)}] {visible(verdicts[place].title)} … ", end="", flush=True)
                await task
                print(_report(verdicts[place]), flush=True)

    def stop(number: int) -> None:
        signals.append(number)
        loop.call_soon_threadsafe(running.cancel)

    running = asyncio.create_task(run_all())
    on_signals(stop)
    try:
        await running
    except asyncio.CancelledError:
        print("stopped")
    except ExceptionGroup as errors:  # A closed pipe must reach the caller as itself.
        raise errors.exceptions[0] from None
    finally:
        await engine.close()
    return signals[0] if signals else 0


def _report(verdict: Verdict) -> str:
    notes = ", ".join([*_cost(verdict.seconds, verdict.tokens), *([verdict.replies.value] if verdict.replies else [])])
    if not verdict.fault:
        return f"{verdict.status} ({notes})"
    test, rate = verdict.test, f": {verdict.status}" * (verdict.runs > 1)
    reasons = f"{short_path(test.file)}:{test.line}: {verdict.fault}\n{verdict.detail}".rstrip("\n")
    return f"FAILED{rate} ({notes})\n{textwrap.indent(reasons, '    ')}"


def _table(verdicts: list[Verdict], models: tuple[str, ...]) -> str:
    """A row for each test and a column for each model. The verdicts come row by row."""

    def cell(status: str, of: list[Verdict]) -> str:
        return ", ".join([status, *_cost(sum(each.seconds for each in of), sum(each.tokens for each in of))])

    columns = [["Test", *(each.test.title for each in verdicts[:: len(models)]), "All"]]
    for place, model in enumerate(models):
        own = verdicts[place :: len(models)]
        columns.append([model, *(cell(each.status, [each]) for each in own), cell(pass_rate(own), own)])
    texts = [list(map(visible, column)) for column in columns]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in texts]
    return "\n".join("   ".join(row).rstrip() for row in zip(*padded, strict=True))


def _cost(seconds: float, tokens: int) -> list[str]:
    return [f"{seconds:.2f} s", *[f"{tokens:,} tokens"] * bool(tokens)]


def _count(most: int, what: str, text: str) -> int:
    try:
        return read_count(text, most, what)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
