"""Runs whose only purpose is to get a credential and store it."""

import asyncio
from collections.abc import Iterable

from gptstudio.config.credential import Credential
from gptstudio.formats.spans import NOWHERE
from gptstudio.language.dependencies import Dependency
from gptstudio.language.references import Reference
from gptstudio.library.files import INDEX_NAME, is_file, is_tool_file, registry_of
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, Edge, Graph
from gptstudio.library.program import Link, LoadedTool
from gptstudio.library.resolver import Resolver
from gptstudio.library.walking import walk
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import stored_name
from gptstudio.runtime.credentials.gathering import credential_for, keep, run_credential_tool, with_credentials
from gptstudio.runtime.events import Role
from gptstudio.runtime.questions.user import Nobody


async def ask_for_missing(context: CallContext, tool: LoadedTool) -> None:
    """An action for the engine: get the credentials that a tool lacks, and do not run the tool."""

    async def gather(callee: CallContext) -> None:
        await with_credentials(callee, tool, "", callee.variables)

    await context.call(tool, role=Role.RUN, work=gather)


async def run_alone(context: CallContext, tool: LoadedTool, input_: str) -> None:
    """Run a credential tool as a run's own tool. Its credential is stored under the alias that its users give it."""
    named = await asyncio.to_thread(aliased_reference, Resolver(context.run.services.sources), tool)
    reference = named or Reference(NOWHERE, NOWHERE, (), *context.request.tool)
    alias = stored_name(reference)
    if tool.tool.body.declares_credential:
        # Its result would put on the screen what the user has typed unseen, so it is not the run's result.
        await context.call(tool, role=Role.RUN, work=lambda callee: replace_all(callee, [Link(reference, tool)]))
    else:
        result = await context.call(tool, input_, Role.RUN, work=run_credential_tool)
        if alias:
            await keep(context, alias, Credential.from_output(result.text), says_so=True)
    if not alias:
        context.output.note("It is not stored, since no 'Credential:' line nearby gives it one alias.")


async def replace_all(context: CallContext, links: list[Link]) -> None:
    """Get those credentials afresh, in place of any that are stored."""
    variables = context.variables
    for link in links:
        can_replace = not (link.target.tool.body.declares_credential and isinstance(context.user, Nobody))
        calls_before = context.run.calls_made
        credential = await credential_for(context, link, context.input, variables, afresh=can_replace)
        if context.run.calls_made == calls_before:
            context.output.note(f"'{link.target.title}' has {', '.join(credential.env)} already.")
        elif credential.is_ephemeral:
            context.output.note(f"'{link.target.title}' gives {', '.join(credential.env)} for one run only.")
        variables = variables.giving(credential.env)


def aliased_reference(resolver: Resolver, tool: LoadedTool) -> Reference | None:
    """The reference that names the tool's credential: in its own file, else in its registry or its folder.

    Several aliases may stand for several accounts, and then none is the one to replace.
    """
    graph, root = Graph(resolver), registry_of(tool.file.path)
    own = (edge for user in resolver.tools_of(tool.file) for edge in graph.edges(user, _is_aliased))
    files = filter(is_tool_file, walk(root, []) if is_file(root / INDEX_NAME) else root.glob("*"))
    by_alias = _by_alias(own, tool) or _by_alias(graph.written_in(files, _is_aliased), tool)
    return by_alias.popitem()[1] if len(by_alias) == 1 else None


def _by_alias(edges: Iterable[Edge], tool: LoadedTool) -> dict[str | None, Reference]:
    return {edge.reference.alias: edge.reference for edge in edges if edge.targets and edge.targets[0].ref == tool.ref}


def _is_aliased(dependency: Dependency) -> bool:
    """A reference that gives arguments stands for another credential than the one that this run makes."""
    reference = dependency.reference
    return dependency.directive in CREDENTIAL_DIRECTIVES and bool(reference.alias) and not reference.bindings
