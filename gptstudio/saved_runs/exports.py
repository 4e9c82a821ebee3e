"""Verdicts as files: JUnit XML for CI services, and JSON or CSV with every run in full."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gptstudio.formats.problems import short_path
from gptstudio.library.files import TESTS_SUFFIX
from gptstudio.results.tables import Table
from gptstudio.saved_runs.prices import Usage
from gptstudio.saved_runs.verdicts import CallSummary, Verdict, rates, tolerated

VERSION = 1
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_json(verdicts: Sequence[Verdict]) -> bytes:
    reached = [
        {"test": rate.title, "wanted": float(rate.wanted), "passed": sum(each.passes for each in rate.verdicts)}
        | {"runs": sum(each.runs for each in rate.verdicts), "isReached": rate.is_reached}
        for rate in rates(verdicts)
    ]
    whole = {"version": VERSION, "runs": list(_runs(verdicts)), "passRates": reached}
    return f"{json.dumps(whole, indent=2, ensure_ascii=False)}\n".encode(errors="replace")


def as_csv(verdicts: Sequence[Verdict]) -> bytes:
    """It has a byte-order mark, without which Excel misreads UTF-8."""
    rows = [
        run
        | {
            "calls": "\n".join(str(CallSummary(*call.values())) for call in run["calls"]),
            "reasons": "\n".join(run["reasons"]),
        }
        for run in _runs(verdicts)
    ]
    return "".join(Table(list(rows[0]) if rows else [], rows).csv_lines()).encode("utf-8-sig", errors="replace")


def _runs(verdicts: Sequence[Verdict]) -> Iterator[dict[str, Any]]:
    for verdict in verdicts:
        for number, run in enumerate(verdict.attempts or [verdict.shown], 1):
            yield {
                "file": Path(short_path(verdict.test.file)).as_posix(),
                "test": verdict.test.title,
                "model": verdict.model,
                "run": number,
                "verdict": "not run" if not verdict.attempts else "failed" if run.fault else "passed",
                "reasons": [*[run.fault] * bool(run.fault), *(each for each in run.reasons if each not in run.fault)],
                "score": run.score,
                "input": run.input,
                "result": run.output,
                "calls": [{"tool": call.tool, "input": call.input, "failed": call.has_failed} for call in run.calls],
                "tokens": run.usage.tokens,
                "cost": _cost(run.usage),
                "judgeTokens": run.judges_usage.tokens,
                "judgeCost": _cost(run.judges_usage),
                "seconds": round(run.seconds, 3),
                "replies": run.replies and run.replies.value,
            }


def _cost(usage: Usage) -> float | None:
    return usage.cost and round(usage.cost, 8)


def junit_xml(verdicts: Sequence[Verdict]) -> bytes:
    """A failure that a pass rate allows for is written as skipped, so that CI passes what the command has."""
    allowed = tolerated(verdicts)
    root = Element("testsuites", {"name": "gptstudio", **_totals(verdicts, allowed)})
    for path, group in groupby(verdicts, lambda verdict: verdict.test.file):
        file, own = Path(short_path(path)).as_posix(), list(group)
        suite = SubElement(root, "testsuite", {"name": file, **_totals(own, allowed)})
        for verdict in own:
            test, fault = verdict.test, verdict.fault
            place = {"classname": _class_name(path), "file": file, "line": str(test.line)}
            case = SubElement(suite, "testcase", {"name": verdict.title, **place, "time": f"{verdict.seconds:.3f}"})
            if fault:
                message = f"{verdict.status}; {fault}" if verdict.runs > 1 else fault
                kind = "skipped" if id(verdict) in allowed else "error" if test.fault else "failure"
                message = f"failed, within the pass rate: {message}" if kind == "skipped" else message
                SubElement(case, kind, message=message).text = verdict.shown.detail or fault
    indent(root)
    text = tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_IN_XML.sub("�", text)}\n'.encode()


def _class_name(path: Path) -> str:
    """CI services split it at its dots into packages and a class: those are the folders and the tool's file."""
    shown = Path(short_path(path).removesuffix(TESTS_SUFFIX))
    return ".".join(part.replace(".", "_") for part in shown.parts if part != shown.anchor)


def _totals(verdicts: Sequence[Verdict], allowed: set[int]) -> dict[str, str]:
    skipped = sum(id(verdict) in allowed for verdict in verdicts)
    errors = sum(bool(verdict.test.fault) for verdict in verdicts)
    return {
        "tests": str(len(verdicts)),
        "failures": str(sum(bool(verdict.fault) for verdict in verdicts) - errors - skipped),
        "errors": str(errors),
        **({"skipped": str(skipped)} if skipped else {}),
        "time": f"{sum(verdict.seconds for verdict in verdicts):.3f}",
    }
