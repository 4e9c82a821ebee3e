"""Tools that would have to run before themselves, found in time that grows only with the number of references."""

from collections.abc import Callable, Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple

from gptstudio.formats.problems import Problem
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.program import SHARING, USING, Link, LoadedTool

_RUN_TYPES = ("context", "input", "output")
_SHOWN = 20


class _Part(Enum):
    CALL = auto()
    BODY = auto()
    # These run nothing themselves, so a ring of only them is harmless. They save gathering shares for each user.
    SHARES = auto()
    CREDENTIALS = auto()
    """All the credentials that the tool has."""
    CREDENTIAL = auto()
    """The tool as a credential, with those that it shares."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and each look at a step calls it.


class _Step(NamedTuple):
    tool: LoadedTool
    part: _Part


_Graph = dict[_Step, list[_Step]]
Cycles = dict[LoadedTool, LoadedTool]
"""Each tool on a cycle, with the next one along it."""


def tools_on_cycles(tools: Collection[LoadedTool]) -> Cycles:
    """Only cycles among these tools count."""
    led_to = {link.target for tool in tools for links in tool.links.values() for link in links}
    if not (among := dict.fromkeys(tool for tool in tools if tool.links and tool in led_to)):
        return {}
    onward = _on_cycles(_graph((_Step(tool, _Part.CALL) for tool in among), among.__contains__))
    # A body comes last, so it names the next tool where a call leads only to its own body.
    running = sorted(filter(_runs, onward), key=lambda step: step.part is _Part.BODY)
    return {step.tool: onward[step][0].tool for step in running}


def find_cycle(root: LoadedTool) -> Problem | None:
    """The first cycle that running `root` would meet."""
    starts = [_Step(root, _Part.CALL)]
    if root.tool.body.kind is BodyKind.BUNDLE and not root.handover():
        starts += _steps((link for link in root.shared_context() if link.target is not root), _Part.CALL)
    onward = _on_cycles(_graph(starts, lambda _: True))
    if not (first := next(filter(_runs, onward), None)):
        return None
    titles = [tool.title for tool in dict.fromkeys(step.tool for step in _way_back(first, onward))]
    path = " → ".join([*titles[:_SHOWN], *(["…"] if titles[_SHOWN:] else []), titles[0]])
    return first.tool.problem(f"'{titles[0]}' would have to run before itself: {path}")


def _runs(step: _Step) -> bool:
    return step.part in (_Part.CALL, _Part.BODY)


def _needs(step: _Step) -> list[_Step]:
    """The steps that must end before this one can, by the rules of `LoadedTool`."""
    tool, part = step
    if part is _Part.CALL:
        own = tool.linked(Directive.INPUT_FILTER, Directive.CONTEXT, Directive.OUTPUT_FILTER)
        return [
            *_steps(own + _run_by_type(tool.linked(Directive.TOOLS)), _Part.CALL),
            *_steps(tool.linked(Directive.CREDENTIAL), _Part.CREDENTIAL),
            *_steps(tool.linked(*USING), _Part.SHARES),
            _Step(tool, _Part.BODY),
        ]
    if part is _Part.SHARES:
        shared = tool.linked(Directive.SHARE_INPUT_FILTER, Directive.SHARE_CONTEXT, Directive.SHARE_OUTPUT_FILTER)
        return [
            *_steps(shared + _run_by_type(tool.linked(Directive.SHARE_TOOLS)), _Part.CALL),
            *_steps(tool.linked(*SHARING), _Part.SHARES),
        ]
    if part is _Part.CREDENTIALS:
        return _steps(tool.linked(Directive.CREDENTIAL), _Part.CREDENTIAL)
    if part is _Part.CREDENTIAL:
        itself = [] if tool.tool.body.kind is BodyKind.BUNDLE else [_Step(tool, _Part.CALL)]
        return itself + _steps(tool.linked(Directive.SHARE_CREDENTIAL), _Part.CREDENTIAL)
    return _body_needs(tool)


def _body_needs(tool: LoadedTool) -> list[_Step]:
    kind = tool.tool.body.kind
    if kind is BodyKind.CALL and (called := tool.called()):
        return [_Step(called[0], _Part.BODY)]
    if kind is BodyKind.HTTP and (daemon := tool.daemon()):
        return [_Step(daemon, _Part.CREDENTIALS)]
    return [_Step(agent, _Part.CALL)] if (agent := tool.handover()) else []


def _steps(links: Iterable[Link], part: _Part) -> list[_Step]:
    return [_Step(link.target, part) for link in links]


def _run_by_type(links: list[Link]) -> list[Link]:
    return [link for link in links if link.target.tool.type in _RUN_TYPES]


def _graph(starts: Iterable[_Step], counts: Callable[[LoadedTool], bool]) -> _Graph:
    """What each step that can be reached needs, the nearest first."""
    needs: _Graph = {}
    reached = list(starts)
    for step in reached:
        if step not in needs:
            needs[step] = [other for other in _needs(step) if counts(other.tool)]
            reached += needs[step]
    return needs


def _on_cycles(needs: _Graph) -> _Graph:
    """The steps that lead back to themselves, with only the needs by which they do (Kosaraju's algorithm)."""
    needed_by: _Graph = {step: [] for step in needs}
    for step, others in needs.items():
        for other in others:
            needed_by[other].append(step)
    ring_of: dict[_Step, _Step] = {}
    for first in reversed(_finishing_order(needs)):
        waiting = [first]
        while waiting:
            if (step := waiting.pop()) not in ring_of:
                ring_of[step] = first
                waiting += needed_by[step]
    within = {step: [other for other in others if ring_of[other] is ring_of[step]] for step, others in needs.items()}
    return {step: others for step, others in within.items() if others}


def _finishing_order(needs: _Graph) -> list[_Step]:
    """The order in which a depth-first walk leaves the steps. A chain of tools may be too long to recurse through."""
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


def _way_back(first: _Step, onward: _Graph) -> list[_Step]:
    """The shortest way from a step on a cycle to just before itself."""
    came_from: dict[_Step, _Step] = {}
    reached = [first]
    for step in reached:
        fresh = [other for other in onward[step] if other not in came_from]
        came_from |= dict.fromkeys(fresh, step)
        reached += fresh
    way = [came_from[first]]
    while way[-1] != first:
        way.append(came_from[way[-1]])
    return way[::-1]
