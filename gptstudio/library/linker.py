"""Loading a tool with all that it references, so that whatever is wrong shows before anything runs."""

from collections.abc import Iterator

from gptstudio.formats.problems import FileError
from gptstudio.language.directives import Directive
from gptstudio.language.references import Binding, Reference
from gptstudio.library.cycles import find_cycle
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import Resolver, UnresolvedError, listed
from gptstudio.library.server_tools import NotConnectedError, is_block

CREDENTIAL_DIRECTIVES = (Directive.CREDENTIAL, Directive.SHARE_CREDENTIAL)
CHAIN_LIMIT = 100


def link(resolver: Resolver, root: LoadedTool) -> list[LoadedTool]:
    """Resolve every reference that can be reached from `root`. Gives the blocks that must be connected first."""
    unconnected: list[LoadedTool] = []
    reached = [root]
    files_away = {root: 0}
    for tool in reached:
        for place, targets in _add_links(resolver, tool, unconnected):
            for target in (target for target in targets if target not in files_away):
                reached.append(target)
                files_away[target] = files_away[tool] + (target.file is not tool.file)
                if files_away[target] > CHAIN_LIMIT:
                    cause = f"references lead from file to file more than the limit of {CHAIN_LIMIT} times"
                    raise FileError(tool.problem(cause, place))
    if cycle := find_cycle(root):
        raise FileError(cycle)
    return unconnected


def _add_links(
    resolver: Resolver, tool: LoadedTool, unconnected: list[LoadedTool]
) -> Iterator[tuple[int, list[LoadedTool]]]:
    """Link one tool, and give what each of its references leads on to, with the reference's offset."""
    for directive, reference in needed_references(tool):
        try:
            targets = targets_of(resolver, tool, directive, reference)
            tool.add_links(directive, reference, targets)
        except NotConnectedError as error:
            targets = [error.block]
        yield reference.span.start, targets
    if is_block(tool.tool):
        try:
            yield tool.tool.start, resolver.share_server(tool)
        except NotConnectedError:
            unconnected.append(tool)


def references_of(tool: LoadedTool) -> Iterator[tuple[Directive, Reference]]:
    """A tool's own references, then the globals of its file."""
    for entry in tool.tool.header:
        if entry.references and entry.directive is not Directive.GLOBAL_TOOLS:
            yield from ((entry.directive, reference) for reference in entry.references)
    yield from ((Directive.GLOBAL_TOOLS, reference) for reference in tool.file.document.global_tools)


def needed_references(tool: LoadedTool) -> Iterator[tuple[Directive, Reference]]:
    """The references that must lead somewhere before a run can start."""
    helper = tool.tool.credential_helper
    return ((directive, reference) for directive, reference in references_of(tool) if reference is not helper)


def targets_of(resolver: Resolver, tool: LoadedTool, directive: Directive, reference: Reference) -> list[LoadedTool]:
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
        raise FileError(tool.problem(str(error), reference.span.start)) from None
    return targets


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
    raise UnresolvedError(f"'{target.title}' has no parameter '{binding.parameter}', only: {listed(names)}")
