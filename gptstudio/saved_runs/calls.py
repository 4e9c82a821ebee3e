"""The calls of tools that a run has made, held against those that a test expects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gptstudio.agent.offers import offered_name
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.kinds.builtins import builtin_tools
from gptstudio.language.directives import Directive
from gptstudio.library import program
from gptstudio.library.program import LINKING, LoadedTool
from gptstudio.runtime.events import CONFORMANCE, NO_SUCH_TOOL, Call, CallFinished, Role
from gptstudio.runtime.outcome import STOPPED, Outcome
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream
from gptstudio.saved_runs.differences import Failure, brief, diff, visible
from gptstudio.saved_runs.model import Expectation, ExpectedCall
from gptstudio.saved_runs.values import holds, object_in, shown

_OF_TOOLS = (Role.CALLED, Role.CONTEXT, Role.CREDENTIAL, Role.INPUT_FILTER, Role.OUTPUT_FILTER)
_SHOWN_FAILURES = 10
_SHOWN_OUTPUT = 2000
_FAILS_ADVICE = " (if it should, give it 'fails: true')"


Calls = Mapping[Call, CallFinished | None]
"""The calls of a run, its own first."""


class MadeCall(NamedTuple):
    call: Call
    outcome: Outcome
    arguments: dict[str, Any]
    real_arguments: dict[str, Any]
    """They hold secrets, and are never shown."""

    def __str__(self) -> str:
        given = shown(self.arguments) if self.arguments else self.call.input.strip("{} \n")
        return " ".join(f"{self.call.name} {given}".strip().splitlines())

    @property
    def line(self) -> str:
        """The call as a diff shows it."""
        return f"{self}{' (fails)' * (not self.outcome.is_success) if self.found_its_tool else ' (no such tool)'}"

    @property
    def has_failed(self) -> bool:
        """A context or a filter that fails takes its tool with it, and so is not counted by itself."""
        return self.call.role is Role.CALLED and not self.outcome.is_success

    @property
    def found_its_tool(self) -> bool:
        """A model may use a tool's name in the file, which is not always the one that it was offered."""
        return NO_SUCH_TOOL not in self.call.details


def has_arguments(expected: Mapping[str, Any], *forms: Mapping[str, Any]) -> bool:
    """A secret may be expected as it is, or as the mask, so a call's arguments come in both forms."""
    return all(any(holds({name: value}, each) for each in forms) for name, value in expected.items())


def made_calls(calls: Calls, real_inputs: Mapping[Call, str] = {}) -> list[MadeCall]:
    """Each call is followed by those made within it, so the order does not hang on which of two was quicker."""
    within: defaultdict[Call | None, list[Call]] = defaultdict(list)
    for call in calls:
        within[call.parent].append(call)

    def below(caller: Call) -> Iterator[MadeCall]:
        for call in within[caller]:
            if call.role in _OF_TOOLS:
                ending = calls[call]
                arguments = map(object_in, (call.input, real_inputs.get(call, "")))
                yield MadeCall(call, ending.outcome if ending else STOPPED, *arguments)
            yield from below(call)

    return list(below(next(iter(calls))))


class ToolNames:
    """The names by which a test may speak of tools: those in its file, and any other that its tool can reach."""

    def __init__(self) -> None:
        self._bundles: dict[LoadedTool, list[LoadedTool]] = {}
        """For each tool, the bundles that share it."""
        self._titles: dict[str, str] = {}
        self._spellings: set[str] = set()

    def learn(self, tool: LoadedTool) -> None:
        reached, waiting = {tool}, [tool]
        self._titles |= {each.name.lower(): each.name for each in tool.file.document.tools}
        while waiting:
            for reference, target in waiting.pop().linked(*LINKING):
                self._titles[target.title.lower()] = target.title
                self._spellings.add(target.title)
                if reference.alias:
                    self._titles.setdefault(reference.alias.lower(), target.title)
                if target not in reached:
                    reached.add(target)
                    waiting.append(target)
        for bundle in (each for each in reached if each.tool.body.only_shares):
            for _, member in bundle.linked(Directive.SHARE_TOOLS):
                self._bundles.setdefault(member, []).append(bundle)

    @property
    def known(self) -> list[str]:
        return list(filter(None, dict.fromkeys(self._titles.values())))

    def title(self, name: str) -> str:
        return name if name in self._spellings else self._titles.get(name.lower(), name)

    def means(self, name: str, title: str) -> bool:
        """Letter case counts only where it tells two tools apart, as it may in a server."""
        meant = self.title(name)
        return meant == title or (meant.lower() == title.lower() and not {meant, title} <= self._spellings)

    def is_of(self, name: str, made: MadeCall) -> bool:
        return self.means(name, made.call.name)

    def names(self, name: str, tool: LoadedTool) -> bool:
        return self.means(name, tool.title)

    def any_names(self, names: Iterable[str], tool: LoadedTool) -> bool:
        """The name of a bundle, or of a server's block, stands for all its tools."""
        holders = program.reached([tool], lambda each: [*self._bundles.get(each, ()), *filter(None, [each.block])])
        return any(self.names(name, each) for name in names for each in holders)

    def doubt_about(self, name: str, run: Run | None = None) -> str:
        """Why a name seems to be no tool's, or nothing if it is one's. A server's tools are known once offered."""
        titles = self._titles | ({each: each for each in builtin_tools()} if name.lower().startswith("sys.") else {})
        if name.lower() in titles:
            return ""
        by_offer = {offered_name(title).lower(): title for title in titles.values() if title}
        offered = {
            offer.name.lower() for request, _ in (run.requests.values() if run else ()) for offer in request.offers
        }
        if (as_offered := offered_name(name).lower()) in offered - by_offer.keys():
            return ""
        near = by_offer.get(as_offered) or closest_match(name, list(titles.values()))
        return f"there is no tool {brief(name)}{did_you_mean(near)}"


def unmet_calls(expect: Expectation, run: Run, names: ToolNames, real_inputs: Mapping[Call, str]) -> Iterator[Failure]:
    def is_named(name: str, each: MadeCall) -> bool:
        return names.is_of(name, each) or (each.call in run.tools and names.any_names([name], run.tools[each.call]))

    made = made_calls(run.calls, real_inputs)
    yield from _missing(expect, made, names, run)
    for name in expect.never:
        if forbidden := [each for each in made if is_named(name, each)]:
            calls = "".join(f"{each}\n" for each in forbidden)
            yield Failure(f"{brief(name)} was called, and must never be", diff("expected no call", "", calls))
        elif doubt := names.doubt_about(name, run):
            yield Failure(f"'never' would pass whatever happens, since {doubt}")
    failed = sum(each.has_failed for each in made)
    if expect.failed_calls is not None and failed > expect.failed_calls:
        allowed = f"at most {expect.failed_calls:,}" if expect.failed_calls else "none"
        yield Failure(f"{failed:,} call{'s' * (failed > 1)} failed, and {allowed} may")
    if expect.conforms:
        yield from _nonconforming(run)


def _nonconforming(run: Run) -> Iterator[Failure]:
    compared = [(call, call.details[CONFORMANCE]) for call in run.calls if CONFORMANCE in call.details]
    if not compared:
        advice = "an operation that a recording answers for must be listed under 'real'"
        yield Failure(f"'conforms' has nothing to check, since no API has replied; {advice}")
    for call, found in compared:
        reply, differences = f"the reply to {brief(call.name if call.parent else run.title)}", found["differences"]
        if differences:
            first, *others = map(visible, differences)
            yield Failure(f"{reply} differs from its document: {first}", "\n".join(others))
        elif found["unchecked"]:
            yield Failure(f"{reply} could not be checked: {visible(found['unchecked'])}")


def failed_calls_report(run: Run) -> str:
    """What the calls that have failed had to say."""
    failed = [each for each in made_calls(run.calls) if each.has_failed]
    lines = []
    for made in failed[:_SHOWN_FAILURES]:
        output = made.call.spool.tail(_SHOWN_OUTPUT, (Stream.STDOUT, Stream.STDERR))
        lines.append(f"The call {visible(str(made))} {visible(made.outcome.predicate)}{':' * bool(output)}")
        lines += [f"  {visible(line)}" for line in output.expandtabs(4).splitlines()]
    if (more := len(failed) - _SHOWN_FAILURES) > 0:
        lines.append(f"And {more:,} more.")
    return "\n".join(lines)


def described(call: ExpectedCall) -> str:
    return " ".join([call.tool, *[shown(call.arguments)] * bool(call.arguments), *["(fails)"] * call.fails])


def _missing(expect: Expectation, made: list[MadeCall], names: ToolNames, run: Run) -> Iterator[Failure]:
    def is_like(wanted: ExpectedCall, call: MadeCall) -> bool:
        return names.is_of(wanted.tool, call) and has_arguments(wanted.arguments, call.arguments, call.real_arguments)

    def is_it(wanted: ExpectedCall, call: MadeCall) -> bool:
        ended_rightly = not wanted.fails if call.outcome.is_success else wanted.fails or expect.lets_calls_fail
        return ended_rightly and is_like(wanted, call)

    real = [each for each in made if each.found_its_tool]
    rest, lines, faults = real, [], []
    for wanted in expect.calls:
        if (at := next((at for at, each in enumerate(rest) if is_it(wanted, each)), None)) is not None:
            lines.append(rest[at].line)
            rest = rest[at + 1 :]
            continue
        lines.append(described(wanted))
        if like := next((each for each in rest if is_like(wanted, each)), None):
            ending = "succeeded, and should fail" if wanted.fails else f"{like.outcome.predicate}{_FAILS_ADVICE}"
            faults.append(f"the call of {brief(wanted.tool)} {ending}")
        elif any(is_like(wanted, each) for each in real):
            faults.append(f"{brief(wanted.tool)} was not called in the expected order, or not as often")
        elif any(names.is_of(wanted.tool, each) for each in real):
            faults.append(f"{brief(wanted.tool)} was called with other arguments")
        else:
            faults.append(names.doubt_about(wanted.tool, run) or f"{brief(wanted.tool)} was not called")
    if faults:
        actual = "".join(f"{each.line}\n" for each in made)
        wanted_lines = "".join(f"{each}\n" for each in lines)
        yield Failure("; ".join(faults), diff("expected calls", wanted_lines, actual or "(no calls)\n"))
