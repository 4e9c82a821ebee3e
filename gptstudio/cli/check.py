"""`gptstudio check PATH…`"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gptstudio.checks.findings import Finding, Severity
from gptstudio.checks.runner import check_path
from gptstudio.cli.messages import missing_path_problem, refuse, say
from gptstudio.cli.options import add_map_option, mapped_folders
from gptstudio.config.settings import Settings
from gptstudio.formats.problems import printable, short_path
from gptstudio.library.local_copies import LocalCopies


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a registry, a folder, a .gpt file or an OpenAPI document"
    )
    parser.add_argument("--strict", action="store_true", help="exit 1 on a warning too")
    parser.add_argument("--json", action="store_true", help="print a JSON list with an object for each finding")
    add_map_option(parser)


def main(options: Namespace) -> int:
    if missing := missing_path_problem(options.paths):
        return refuse(missing)
    copies = LocalCopies(Settings(say), mapped_folders(options))
    findings = list(dict.fromkeys(finding for path in options.paths for finding in check_path(Path(path), {}, copies)))
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    if options.json:
        print(json.dumps(list(map(_as_json, findings)), indent=2, ensure_ascii=False))
    else:
        for path, line, column, _, severity, code, message, _ in findings:
            print(f"{printable(short_path(path))}:{line}:{column}: {severity.value} {code} {message}", flush=True)
        if findings:
            say(f"{_counted(errors, 'error')}, {_counted(len(findings) - errors, 'warning')}")
    return 1 if errors or (options.strict and findings) else 0


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "file": str(finding.path),
        "line": finding.line,
        "column": finding.column,
        "severity": finding.severity.value,
        "code": finding.code,
        "message": finding.message,
        "fix": finding.fix.title if finding.fix else None,
    }
