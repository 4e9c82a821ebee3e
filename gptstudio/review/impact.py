"""The callers and the tests that each change touches."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.linker import Edge
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import SHARING, LoadedTool, reached
from gptstudio.review.changes import Change, Comparison
from gptstudio.review.interface import Interface
from gptstudio.review.snapshot import snapshot
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.model import Test


class Impact(NamedTuple):
    change: Change
    callers: list[LoadedTool]
    """Those that name the tool now, or did before. They are of the new state."""
    tests: list[Test]
    """Those of the tool itself, and of all that may come to run it."""


def impacts_since(path: Path, revision: str, copies: LocalCopies) -> list[Impact]:
    """Raises `GitError`."""
    with snapshot(path, revision, copies) as base:
        comparison = Comparison(Interface(base.path, base.copies), Interface(path, copies))
        now = comparison.matching.tools
        users = defaultdict[LoadedTool, list[Edge]](list)
        for side in (comparison.old, comparison.new):
            for edge in (edge for tool in side.tools for edge in side.graph.edges(tool)):
                user = now.get(edge.user) if side is comparison.old else edge.user
                for target in edge.targets if user else ():
                    users[now.get(target, target)].append(edge._replace(user=user or edge.user))
    tests_in = cache(lambda file: find_tests([file]))

    def tests_of(file: Path, *tools: LoadedTool | None) -> Iterator[Test]:
        names = {each.tool.name.lower() for each in tools if each}
        names |= {"" for each in tools if each and each.tool is each.file.document.tools[0]}
        return (test for test in tests_in(file) if test.run.tool.lower() in names)

    def impact(change: Change) -> Impact:
        if not (tool := change.new or change.old):
            return Impact(change, [], [])
        above = reached([tool], lambda each: (edge.user for edge in users[each]))
        # To share a tool is not to run it.
        running = (edge.user for each in above for edge in users[each] if edge.dependency.directive not in SHARING)
        tests = [*tests_of(change.file, change.old, change.new)]
        tests += (test for user in dict.fromkeys(running) for test in tests_of(user.file.path, user))
        callers = dict.fromkeys(edge.user for edge in users[tool] if edge.user is not tool)
        return Impact(
            change, list(callers), list({(test.file, test.line, test.title): test for test in tests}.values())
        )

    return list(map(impact, comparison.changes))
