"""Tools that would have to run before themselves. One pass finds them all, however many tools lead to each."""

from collections.abc import Iterable

from gptstudio.checks.codes import Code
from gptstudio.checks.findings import CheckedFile, Finding
from gptstudio.library.linker import Step, needs_of
from gptstudio.library.program import LINKING, LoadedTool

_Graph = dict[Step, list[Step]]


def find_cycles(tools: Iterable[LoadedTool]) -> dict[LoadedTool, LoadedTool]:
    """Each tool that lies on a cycle, with the next one along it."""
    needs: _Graph = {}
    waiting = list(map(Step, tools))
    while waiting:
        if (step := waiting.pop()) not in needs:
            needs[step] = needs_of(step)
            waiting += needs[step]
    ring_of = _rings(needs)
    return {
        step.tool: other.tool
        for step, others in needs.items()
        for other in others
        if ring_of[other] == ring_of[step] and (other == step or other.tool is not step.tool or step.only_body)
    }


def cycle_finding(file: CheckedFile, tool: LoadedTool, following: LoadedTool) -> Finding:
    spans = (link.reference.target_span for link in tool.linked(*LINKING) if link.target is following)
    how = "" if following is tool else f": it needs '{following.title}', which leads back to it"
    message = f"'{tool.title}' would have to run before itself{how}"
    return file.finding(Code.CYCLE, next(spans, file.rest_of_line(tool.tool.start)), message)


def _rings(needs: _Graph) -> dict[Step, Step]:
    """Steps that can reach each other get the same value (Kosaraju's algorithm)."""
    needed_by: _Graph = {step: [] for step in needs}
    for step, others in needs.items():
        for other in others:
            needed_by[other].append(step)
    ring_of: dict[Step, Step] = {}
    for first in reversed(_finishing_order(needs)):
        waiting = [first]
        while waiting:
            if (step := waiting.pop()) not in ring_of:
                ring_of[step] = first
                waiting += needed_by[step]
    return ring_of


def _finishing_order(needs: _Graph) -> list[Step]:
    """Depth first, with a stack of its own: a chain of tools may be longer than Python's."""
    order, entered = [], set()
    waiting = [(step, False) for step in needs]
    while waiting:
        step, is_finished = waiting.pop()
        if is_finished:
            order.append(step)
        elif step not in entered:
            entered.add(step)
            waiting += [(step, True), *((other, False) for other in needs[step])]
    return order
