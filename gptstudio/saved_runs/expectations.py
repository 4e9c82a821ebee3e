"""Comparing a run's result with what was expected of it."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from gptstudio.formats.json_values import dumps
from gptstudio.saved_runs.differences import Failure, brief, diff
from gptstudio.saved_runs.model import Expectation
from gptstudio.saved_runs.reading import pattern_of, query_of
from gptstudio.saved_runs.values import fits, shown
from gptstudio.secrets.masking import MASK

_SEARCH_SECONDS = 5


Mask = Callable[[str], str]


def unmet(expect: Expectation, output: str, masks: Sequence[Mask]) -> Iterator[Failure]:
    """Each thing that the real output should be and is not. The last of the `masks` is for the report.

    What is expected may have the mask in it, for a secret that must stay out of the file.
    """
    parts = [
        Expectation(output=expect.output),
        *(Expectation(contains=(text,)) for text in expect.contains),
        *(Expectation(matches=(pattern,)) for pattern in expect.matches),
        *(Expectation(json={path: value}) for path, value in expect.json.items()),
    ]
    failures: dict[Failure, None] = {}
    for part in parts:
        failure = next(_unmet(part, output, masks[-1]), None)
        if failure and (MASK not in repr(part) or all(any(_unmet(part, mask(output), str)) for mask in masks)):
            failures[failure] = None
    return iter(failures)


def _unmet(expect: Expectation, output: str, mask: Mask) -> Iterator[Failure]:
    if expect.output is not None and output != expect.output:
        yield Failure("the output differs", _diff("expected", expect.output, output, mask))
    for text in expect.contains:
        if text not in output:
            difference = _diff("expected somewhere in it", f"{text}\n", output, mask)
            yield Failure(f"the output lacks {brief(mask(text))}", difference)
    for pattern in expect.matches:
        try:
            is_found = pattern_of(pattern).search(output, concurrent=True, timeout=_SEARCH_SECONDS)
        except TimeoutError:
            yield Failure(f"the search for {brief(pattern)} was given up after {_SEARCH_SECONDS} s; simplify it")
            continue
        if not is_found:
            words = f"nothing in the output matches {brief(pattern)}"
            yield Failure(words, _diff("expected to match", f"{pattern}\n", output, mask))
    if expect.json:
        yield from _unmet_in_json(expect.json, output, mask)


def _unmet_in_json(expected: Mapping[str, Any], output: str, mask: Mask) -> Iterator[Failure]:
    from jsonpath_rfc9535 import JSONPathError

    try:
        data = json.loads(output.removeprefix("\ufeff"))
        yield from filter(None, (_unmet_at(path, value, data, mask) for path, value in expected.items()))
    except json.JSONDecodeError as error:
        cause = f"{error.msg.lower().removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        cause = "it has a Markdown fence around it" if output.lstrip().startswith("```") else cause
        yield Failure(f"the output is not JSON: {cause}", _diff("expected JSON", "", output, mask))
    except (JSONPathError, RecursionError, ValueError):
        yield Failure("the output's JSON is nested too deeply, or has too long a number, to be searched")


def _unmet_at(path: str, expected: Any, data: Any, mask: Mask) -> Failure | None:
    """A path that may find several values is held against the list of them, or else against its only one."""
    query = query_of(path)
    found = query.find(data).values()
    is_list = not query.singular_query()
    if (is_list and fits(expected, found)) or (len(found) == 1 and fits(expected, found[0])):
        return None
    wanted = f"{path}: {shown(expected)}\n"
    if not found:
        whole = dumps(data, "  ")
        return Failure(f"the output has nothing at {brief(path)}", _diff("expected", wanted, f"{whole}\n", mask))
    is_list = len(found) > 1 or (is_list and isinstance(expected, list))
    actual = shown(found if is_list else found[0])
    return Failure(f"the output differs at {brief(path)}", _diff("expected", wanted, f"{path}: {actual}\n", mask))


def _diff(title: str, expected: str, actual: str, mask: Mask) -> str:
    """The texts are masked first, since a diff cuts long lines, and half a secret would not be known for one."""
    expected, actual = mask(expected), mask(actual)
    return diff(title, expected, actual) if expected != actual else "The difference is within a secret."
