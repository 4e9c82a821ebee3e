"""Loading a tool with all that it references, so that whatever is wrong shows before anything runs."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.references import Binding, Reference, parse_references
from gptstudio.language.spans import Span
from gptstudio.library.files import LibraryError, Problem, file_for, is_folder
from gptstudio.library.program import LINKING, Link, LoadedTool
from gptstudio.library.resolver import Resolver, UnresolvedError, pick

CREDENTIAL_DIRECTIVES = (Directive.CREDENTIAL, Directive.SHARE_CREDENTIAL)


def find_tool(resolver: Resolver, source: str, name: str | None, folder: Path) -> LoadedTool:
    """One tool, not yet linked. `source` is a path, a built-in, a remote, or `TOOL from` one of those."""
    if " from " in source and not (file_for(folder / source) or is_folder(folder / source)):
        reference = next(parse_references(source, Span(0, len(source)), several=False))
        source, name = reference.source, name or reference.tool
    try:
        return pick(resolver.open(source, folder), name)[0]
    except UnresolvedError as error:
        raise LibraryError(Problem(source, str(error))) from None


def link(resolver: Resolver, root: LoadedTool) -> None:
    """Resolve every reference that can be reached from `root`."""
    reached = [root]
    seen = {root}
    for tool in reached:
        for directive, reference in references_of(tool):
            links = resolve_link(resolver, tool, directive, reference)
            tool.links.setdefault(Directive.TOOLS if directive is Directive.GLOBAL_TOOLS else directive, []).extend(
                links
            )
            reached += [target for _, target in links if target not in seen]
            seen.update(target for _, target in links)
    if cycle := find_cycle(root):
        raise LibraryError(cycle)


def references_of(tool: LoadedTool) -> Iterator[tuple[Directive, Reference]]:
    """Its own references, then the globals of its file."""
    for directive in LINKING:
        if directive is not Directive.GLOBAL_TOOLS:
            yield from ((directive, reference) for reference in tool.tool.references(directive))
    for first in tool.file.document.tools[:1]:
        yield from ((Directive.GLOBAL_TOOLS, reference) for reference in first.references(Directive.GLOBAL_TOOLS))


def resolve_link(resolver: Resolver, tool: LoadedTool, directive: Directive, reference: Reference) -> list[Link]:
    try:
        if reference.fault:
            raise UnresolvedError(reference.fault)
        targets = resolver.resolve(reference, tool.file)
        if misuse := misuse_of(directive, reference, targets):
            raise UnresolvedError(misuse)
        if directive not in CREDENTIAL_DIRECTIVES:
            for target in targets:
                for binding in reference.bindings if target.tool.parameters else ():
                    bound_parameter(binding, target)
    except UnresolvedError as error:
        raise LibraryError(tool.problem(str(error), reference.span.start)) from None
    return links_to(targets, tool, directive, reference)


def links_to(targets: list[LoadedTool], tool: LoadedTool, directive: Directive, reference: Reference) -> list[Link]:
    # A global tool is for the others in its file.
    return [
        Link(reference, target) for target in targets if directive is not Directive.GLOBAL_TOOLS or target is not tool
    ]


def misuse_of(directive: Directive, reference: Reference, targets: list[LoadedTool]) -> str | None:
    """What is wrong with a reference's `as` or `checked with`, given the tools that it stands for."""
    if reference.alias and len(targets) > 1:
        return f"'{reference.tool}' matches several tools, which cannot share one alias"
    if reference.check is not None and directive not in CREDENTIAL_DIRECTIVES:
        return "'checked with' is for credentials only"
    return None


def bound_parameter(binding: Binding, target: LoadedTool) -> str:
    """The parameter of `target` that a `with` value goes to."""
    names = [parameter.name for parameter in target.tool.parameters]
    if binding.parameter is None:
        if len(names) == 1:
            return names[0]
        raise UnresolvedError(f"say which parameter of '{target.title}' gets {binding.value}, with 'as NAME'")
    for name in names:
        if name.strip().lower() == binding.parameter.lower():
            return name
    raise UnresolvedError(f"'{target.title}' has no parameter '{binding.parameter}', only: {', '.join(names)}", names)


class Step(NamedTuple):
    """A whole call of a tool, or only its body."""

    tool: LoadedTool
    only_body: bool = False


def find_cycle(root: LoadedTool) -> Problem | None:
    """A tool that would have to run before itself, if running `root` would meet one."""
    needs: dict[Step, list[Step]] = {}
    waiting = [Step(root)]
    while waiting:
        if (step := waiting.pop()) not in needs:
            needs[step] = needs_of(step, is_root=step.tool is root)
            waiting += needs[step]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        ring: list[LoadedTool] = list(dict.fromkeys(step.tool for step in reversed(error.args[1])))
        path = " → ".join(tool.title for tool in [*ring, ring[0]])
        return ring[0].problem(f"'{ring[0].title}' would have to run before itself: {path}")
    return None


def needs_of(step: Step, *, is_root: bool = False) -> list[Step]:
    """The steps that must end before this one can."""
    tool, kind = step.tool, step.tool.tool.body.kind
    if not step.only_body:
        links = tool.input_filters() + tool.credentials() + tool.context() + tool.output_filters()
        return [*(Step(link.target) for link in links), Step(tool, only_body=True)]
    if kind is BodyKind.CALL and (called := tool.called()):
        return [Step(called[0], only_body=True)]
    if kind is BodyKind.HTTP and (daemon := tool.daemon()):
        return [Step(link.target) for link in daemon.credentials()]
    if agent := tool.handover():
        return [Step(agent)]
    if kind is BodyKind.BUNDLE and is_root:
        return [Step(link.target) for link in tool.shared_context() if link.target is not tool]
    return []
