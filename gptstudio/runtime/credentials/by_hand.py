"""Which credentials a tool lacks, and runs whose only purpose is to get one and store it."""

import asyncio
from collections.abc import Iterable

from gptstudio.config.credential import Credential
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.spans import NOWHERE
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import read_declaration
from gptstudio.language.dependencies import Dependency
from gptstudio.language.references import Reference
from gptstudio.library.files import INDEX_NAME, is_file, is_tool_file, registry_of
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, Edge, Graph
from gptstudio.library.program import Link, LoadedTool
from gptstudio.library.resolver import Resolver
from gptstudio.library.walking import walk
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import name_of, stored_name
from gptstudio.runtime.credentials.declared import is_left_to_obot
from gptstudio.runtime.credentials.gathering import (
    credential_for,
    keep_for,
    known_credential,
    run_credential_tool,
    with_credentials,
)
from gptstudio.runtime.credentials.ownership import Claimant, look_up
from gptstudio.runtime.events import Role
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup
from gptstudio.runtime.questions.user import Nobody


async def would_run(setup: Setup, tool: LoadedTool, link: Link) -> bool:
    """Whether a link's credential would have to be got anew, and not just used or refreshed."""
    known = await known_credential(setup, tool, link)
    return not known or (known.has_expired and not known.refresh_token)


async def credential_need(setup: Setup, tool: LoadedTool, link: Link) -> Need | None:
    """A credential that is never stored is no need, unless it is declared: nothing could be set up for it."""
    name, body = name_of(link.reference), link.target.tool.body
    if body.declares_credential:
        try:
            declaration, variables = read_declaration(body), setup.variables.for_tool(link.target).all()
        except JsonError:  # Loading reports that.
            return None
        is_given = bool(declaration.values_in(variables)) or is_left_to_obot(declaration, variables)
        advice = f"A run asks for it, unless the environment has {', '.join(declaration.required)}."
    elif stored_name(link.reference) and (link.target.context() or body.kind not in (BodyKind.BUILTIN, BodyKind.ECHO)):
        is_given, advice = False, f"It is not stored, so a run will ask for it, through '{link.target.title}'."
    else:
        return None
    is_met = is_given or not await would_run(setup, tool, link)
    return Need(NeedKind.CREDENTIAL, name, is_met, Remedy.ASK, tool.ref, advice, None, ask_for_missing)


async def ask_for_missing(context: CallContext, tool: LoadedTool) -> None:
    """An action for the engine: get the credentials that a tool lacks, and do not run the tool."""

    async def gather(callee: CallContext) -> None:
        await with_credentials(callee, tool, "", callee.variables)

    if tool.tool.body.declares_credential:
        await run_alone(context, tool, "")
    else:
        await context.call(tool, role=Role.RUN, work=gather if tool.credentials() else None)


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
            claimant = Claimant.of(tool, Link(reference, tool))
            name, _ = await look_up(context.run.credentials, alias, claimant)
            await keep_for(context, name, claimant, Credential.from_output(result.text), says_so=True)
    if not alias:
        context.output.note("It is not stored, since no 'Credential:' line nearby gives it one alias.")


async def replace_all(context: CallContext, links: list[Link]) -> None:
    """Get those credentials afresh, in place of any that are stored."""
    variables = context.variables
    for link in links:
        can_replace = not (link.target.tool.body.declares_credential and isinstance(context.user, Nobody))
        calls_before = context.run.calls_made
        credential = await credential_for(context, context.tool, link, context.input, variables, afresh=can_replace)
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
