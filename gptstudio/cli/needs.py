"""`gptstudio needs PATH… [--json]`"""

import asyncio
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from gptstudio.cli.messages import missing_path_problem, refuse, say
from gptstudio.cli.options import add_environment_option, add_map_option, environment_problem, mapped_folders
from gptstudio.cli.run_options import add_substitute_options, chosen_servers, credential_overrides
from gptstudio.config.config import Config
from gptstudio.config.sandbox import Policy
from gptstudio.config.settings import Settings
from gptstudio.formats.problems import FileError, Problem, printable, short_path
from gptstudio.kinds import SOURCES
from gptstudio.library.collection import collection_root, scan
from gptstudio.library.files import absolute
from gptstudio.library.tool_ref import ToolRef
from gptstudio.needs.survey import Report, Survey
from gptstudio.runtime.request import RunRequest


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a registry, a folder or a .gpt file")
    parser.add_argument("--json", action="store_true", help="print a JSON list with an object for each tool")
    add_environment_option(parser)
    add_map_option(parser)
    parser.add_argument("--sandbox", action="store_true", help="for runs in the sandbox")
    add_substitute_options(parser)


def main(options: Namespace) -> int:
    if missing := missing_path_problem(options.paths):
        return refuse(missing)
    collections = [scan(SOURCES, collection_root(absolute(path))) for path in options.paths]
    files = dict.fromkeys(file for collection in collections for file in collection.files)
    if not files:
        return refuse(f"there are no .gpt files in {', '.join(options.paths)}")
    if problem := environment_problem(options.environment, files):
        return refuse(problem)
    problems = [problem for collection in collections for problem in collection.problems]
    template = RunRequest(
        ToolRef(""),
        Path.cwd(),
        repositories=mapped_folders(options),
        environment=options.environment,
        credential_overrides=credential_overrides(options),
        servers=chosen_servers(options),
        default_model=options.default_model,
        sandbox=Policy() if options.sandbox else None,
    )
    reports = asyncio.run(_survey(list(files), template, problems))
    if options.json:
        print(json.dumps(list(map(_as_json, reports)), indent=2, ensure_ascii=False), flush=True)
    else:
        print(*map(printable, _lines(reports)), sep="\n", flush=True)
    for problem in dict.fromkeys([*problems, *(problem for report in reports for problem in report.problems)]):
        say(problem)
    return int(bool(problems) or not all(report.is_ready for report in reports))


async def _survey(files: list[Path], template: RunRequest, problems: list[Problem]) -> list[Report]:
    config = Config(Settings(say))
    survey, reports = Survey(config, config.vault), []
    for file in files:
        try:
            reports += await survey.of_file(template._replace(tool=ToolRef(str(file))))
        except FileError as error:
            problems.append(error.problem)
    return reports


def _lines(reports: list[Report]) -> Iterator[str]:
    """Tools of one file that lack the same are told together, since most files have one set-up for all."""
    for file, of_file in groupby(reports, lambda report: report.tool.source):
        yield short_path(Path(file))
        groups: dict[tuple[str, ...], list[str]] = {}
        for report in of_file:
            lacks = [f"{need.kind} {need.name}: {need.advice}" for need in report.missing]
            groups.setdefault((*lacks, *(f"fix {each}" for each in report.problems)), []).append(report.title)
        for lines, titles in groups.items():
            yield f"  {'not ready' if lines else 'ready'}: {', '.join(titles)}"
            yield from (f"    {line}" for line in lines)
    yield f"Ready: {sum(report.is_ready for report in reports):,} of {len(reports):,}"


def _as_json(report: Report) -> dict[str, object]:
    needs = [{"kind": need.kind, "name": need.name, "met": need.is_met} for need in report.needs]
    return {"file": report.tool.source, "name": report.title, "needs": needs}
