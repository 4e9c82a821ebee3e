"""How the tools, contexts and filters that a tool shares have changed, and the credentials that it asks for."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.references import parse_reference
from gptstudio.library.files import absolute
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, Edge
from gptstudio.library.program import LoadedTool, reached
from gptstudio.library.remotes import find_remote
from gptstudio.review.interface import Interface
from gptstudio.review.matching import Matching
from gptstudio.review.pairing import likely_pairs
from gptstudio.review.schemas import Difference

_SHARED = {
    Directive.SHARE_TOOLS: "",
    Directive.SHARE_CONTEXT: "the context ",
    Directive.SHARE_INPUT_FILTER: "the input filter ",
    Directive.SHARE_OUTPUT_FILTER: "the output filter ",
}


class _Member(NamedTuple):
    target: LoadedTool | str
    """A tool, in the new state if it is still there. One that is not among those compared has its reference."""
    alias: str

    @property
    def title(self) -> str:
        return self.alias or (self.target if isinstance(self.target, str) else self.target.title)


def sharing_differences(matching: Matching, old: LoadedTool, new: LoadedTool) -> Iterator[Difference]:
    for directive, what in _SHARED.items():
        before = _members(matching, matching.old, _edges(matching.old, old, directive))
        after = _members(matching, matching.new, _edges(matching.new, new, directive))
        for was, now in _replacements(before, after):
            if was and now:
                yield Difference(f"now shares {what}'{was.title}' as '{now.title}'", was.title != now.title)
            elif now:
                yield Difference(f"now shares {what}'{now.title}'")
            elif was and any(_covers(each, was) for each in after):
                continue
            elif was and (isinstance(was.target, str) or was.target in matching.kept):  # Or its removal says it all.
                yield Difference(f"no longer shares {what}'{was.title}'", True)


def credential_differences(matching: Matching, old: LoadedTool, new: LoadedTool) -> Iterator[Difference]:
    """A credential is stored under its alias, so users must give it again if that changes, and not otherwise."""
    sides = (matching.old, old), (matching.new, new)
    own = [_members(matching, side, _edges(side, tool, *CREDENTIAL_DIRECTIVES)) for side, tool in sides]
    if own[0] == own[1]:  # A change further on shows in the tool that has it.
        return
    for was, now in _replacements(*(_members(matching, side, _asked_for(side, tool)) for side, tool in sides)):
        if was and now and was.title == now.title:
            yield Difference(f"now gets the credential '{now.title}' from another tool")
        elif was and now:
            yield Difference(f"the credential '{was.title}' is now '{now.title}'", True)
        elif now:
            yield Difference(f"now asks for the credential '{now.title}'", True)
        elif was:
            yield Difference(f"no longer asks for the credential '{was.title}'")


def _edges(interface: Interface, tool: LoadedTool, *directives: Directive) -> list[Edge]:
    return interface.graph.edges(tool, lambda each: each.directive in directives)


def _asked_for(interface: Interface, tool: LoadedTool) -> list[Edge]:
    """The credentials that users give: not the bundles on the way to them, nor the model service's own key."""
    found: list[Edge] = []

    def onward(user: LoadedTool) -> Iterator[LoadedTool]:
        for edge in _edges(interface, user, *(CREDENTIAL_DIRECTIVES if user is tool else [Directive.SHARE_CREDENTIAL])):
            if not (edge.targets and edge.targets[0].tool.body.kind in (BodyKind.BUNDLE, BodyKind.BUILTIN)):
                found.append(edge)
            yield from edge.targets

    reached([tool], onward)
    return found


def _members(matching: Matching, interface: Interface, edges: list[Edge]) -> dict[_Member, None]:
    def targets(edge: Edge) -> list[LoadedTool | str]:
        if edge.targets and matching.compared.issuperset(edge.targets):
            return [matching.tools.get(each, each) for each in edge.targets]
        source = edge.reference.source
        is_inside = not find_remote(source) and absolute(source, edge.user.folder).is_relative_to(interface.root)
        return [] if edge.error and is_inside else [edge.reference.target]

    return {_Member(target, edge.reference.alias or ""): None for edge in edges for target in targets(edge)}


def _replacements(old: dict[_Member, None], new: dict[_Member, None]) -> list[tuple[_Member | None, _Member | None]]:
    """Each that is gone with what has taken its place, if anything, and then each that is only new."""
    gone, come = [each for each in old if each not in new], [each for each in new if each not in old]
    pairs = likely_pairs(gone, come, lambda one, other: one.target == other.target or one.title == other.title)
    return [*((each, pairs.get(each)) for each in gone), *((None, each) for each in come if each not in pairs.values())]


def _covers(pattern: _Member, member: _Member) -> bool:
    """Whether a pattern takes in a tool of a source that is not among those compared."""
    broad, narrow = (
        parse_reference(each.target) if isinstance(each.target, str) else None for each in (pattern, member)
    )
    if not (broad and broad.tool and narrow and narrow.tool) or broad.source != narrow.source or member.alias:
        return False
    return any(fnmatchcase(narrow.tool.lower(), each.strip()) for each in broad.tool.lower().split("|"))
