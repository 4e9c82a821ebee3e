"""`gptstudio check PATH…`"""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from gptstudio.checks.findings import Finding, Severity
from gptstudio.checks.reports import as_annotation, as_json, as_line, as_sarif
from gptstudio.checks.runner import all_codes, check_path
from gptstudio.cli.messages import counted, missing_path_problem, refuse, say
from gptstudio.cli.options import add_format_option, add_map_option, mapped_folders
from gptstudio.config.settings import Settings
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.library.collection import collection_root
from gptstudio.library.files import absolute
from gptstudio.library.local_copies import LocalCopies


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="a registry, a folder, a .gpt file or an OpenAPI document")
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add("--base", metavar="REV", help="report only what is new since this revision of git")
    add("--ignore", metavar="CODE", type=_codes, action="extend", default=[], help="leave out a kind; repeat for more")
    add_format_option(parser, "finding", "sarif", "github")
    add_map_option(parser)


def main(options: Namespace) -> int:
    if missing := missing_path_problem(options.paths):
        return refuse(missing)
    copies = LocalCopies(Settings(say), mapped_folders(options))
    roots = (collection_root(absolute(path)) for path in options.paths)
    found = {root: [each for each in check_path(root, {}, copies) if each.code not in options.ignore] for root in roots}
    total = len({finding for each in found.values() for finding in each})
    if options.base is not None:
        from gptstudio.review.baseline import new_findings
        from gptstudio.review.git import GitError

        try:
            found = {root: new_findings(each, root, options.base, copies, say) for root, each in found.items()}
        except GitError as error:
            return refuse(error)
    findings = list(dict.fromkeys(finding for each in found.values() for finding in each))
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    _print(findings, options.format)
    if total and options.format in ("text", "github"):
        old = f"; {counted(total - len(findings), 'older finding')} not shown" * (total > len(findings))
        say(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}{old}")
    return 1 if errors or (options.strict and findings) else 0


def _print(findings: list[Finding], form: str) -> None:
    if form in ("json", "sarif"):
        report = as_sarif(findings) if form == "sarif" else list(map(as_json, findings))
        print(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        for line in map(as_annotation if form == "github" else as_line, findings):
            print(line, flush=True)


def _codes(text: str) -> list[str]:
    known, names = [code.name for code in all_codes()], text.split(",")
    for name in (each for each in names if each not in known):
        raise ArgumentTypeError(f"no finding has the code '{name}'{did_you_mean(closest_match(name, known))}")
    return names
