"""Verdicts as the JUnit XML that CI services read."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gptstudio.formats.problems import short_path
from gptstudio.library.files import TESTS_SUFFIX
from gptstudio.saved_runs.verdicts import Verdict

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(verdicts: Sequence[Verdict]) -> bytes:
    root = Element("testsuites", {"name": "gptstudio", **_totals(verdicts)})
    for path, group in groupby(verdicts, lambda verdict: verdict.test.file):
        file, own = Path(short_path(path)).as_posix(), list(group)
        suite = SubElement(root, "testsuite", {"name": file, **_totals(own)})
        for verdict in own:
            test, fault = verdict.test, verdict.fault
            place = {"classname": _class_name(path), "file": file, "line": str(test.line)}
            case = SubElement(suite, "testcase", {"name": verdict.title, **place, "time": f"{verdict.seconds:.3f}"})
            if fault:
                message = f"{verdict.status}; {fault}" if verdict.runs > 1 else fault
                SubElement(case, "error" if test.fault else "failure", message=message).text = verdict.detail or fault
    indent(root)
    text = tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_IN_XML.sub("�", text)}\n'.encode()


def _class_name(path: Path) -> str:
    """CI services split it at its dots into packages and a class: those are the folders and the tool's file."""
    shown = Path(short_path(path).removesuffix(TESTS_SUFFIX))
    return ".".join(part.replace(".", "_") for part in shown.parts if part != shown.anchor)


def _totals(verdicts: Sequence[Verdict]) -> dict[str, str]:
    errors = sum(bool(verdict.test.fault) for verdict in verdicts)
    return {
        "tests": str(len(verdicts)),
        "failures": str(sum(bool(verdict.fault) for verdict in verdicts) - errors),
        "errors": str(errors),
        "time": f"{sum(verdict.seconds for verdict in verdicts):.3f}",
    }
