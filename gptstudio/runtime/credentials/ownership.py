"""Who may use a stored credential: the registry whose `Credential:` line stored it, and others once the user agrees."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.credential import MODEL_CREDENTIAL, Credential
from gptstudio.library.files import registry_of
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES
from gptstudio.library.program import Link, LoadedTool, reached
from gptstudio.library.remotes import fetched_from
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import SECRET_VARIABLES, CredentialStore
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.questions.user import Permission

_OUR_NAMES = (MODEL_CREDENTIAL, SECRET_VARIABLES, "oauth-client/", "http://", "https://")
"""We act on what is stored under these, so a fetched tool may not be the one to store it."""


class Claimant(NamedTuple):
    """Those who would get a credential: registries by their paths, and fetched tools by their references."""

    users: tuple[str, ...]
    is_local: bool

    @classmethod
    def of(cls, tool: LoadedTool, link: Link) -> "Claimant":
        """A fetched tool that shares a credential has chosen its alias, and so counts beside the tool that gets it."""
        paths = [each.file.path for each in (tool, *sharers_of(tool, link))]
        fetched = list(filter(None, map(fetched_from, paths)))
        return cls(tuple(dict.fromkeys([owner_of(tool.file.path), *fetched])), is_local=not fetched)

    def may_use(self, credential: Credential) -> bool:
        """One with no owner, set by hand or by an earlier release, goes to the first local registry."""
        return self.is_local if credential.users is None else set(self.users) <= set(credential.users)

    def own_name(self, name: str) -> str:
        return f"{name} for {self.users[0]}"


def owner_of(file: Path) -> str:
    return fetched_from(file) or os.path.realpath(registry_of(file))


def sharers_of(tool: LoadedTool, link: Link) -> list[LoadedTool]:
    """The tools by whose `Share Credential:` a link has reached a tool."""
    around = reached([tool], lambda each: [onward.target for onward in each.linked(*CREDENTIAL_DIRECTIVES)])
    wanted = link.target, link.reference.alias
    return [
        each for each in around if any((it.target, it.reference.alias) == wanted for it in each.shared_credentials())
    ]


async def look_up(store: CredentialStore, name: str, claimant: Claimant) -> tuple[str, Credential | None]:
    """The name that the claimant's credential has or would get, and that credential. Nothing is asked or changed."""
    shared = await store.get(name)
    if shared and claimant.may_use(shared) and shared.users is not None:
        return name, shared
    own = await store.get(own_name := claimant.own_name(name))
    if own and claimant.may_use(own):
        return own_name, own
    is_free = claimant.may_use(shared) if shared else claimant.is_local or not name.startswith(_OUR_NAMES)
    return (name, shared) if is_free else (own_name, None)


async def claim(context: CallContext, name: str, claimant: Claimant) -> tuple[str, Credential | None]:
    """Like `look_up`, but the user is asked about another's credential. If they decline, the claimant has its own."""
    store = context.run.credentials
    found, credential = await look_up(store, name, claimant)
    if credential and credential.users is None:
        await store.allow(found, claimant.users)
    elif not credential and found != name and (shared := await store.get(name)):
        owners = f"It is stored for {', '.join(shared.users)}." if shared.users else "It was stored for your own tools."
        detail = f"{owners} It holds {', '.join(shared.env)}. If you decline, this tool gets a credential of its own."
        try:
            if await agree(context, name, claimant, f"the stored credential '{name}'", detail):
                return name, shared
        except NotStartedError:
            context.output.note(f"The stored credential '{name}' is not this tool's. {remedy(context, name, claimant)}")
        else:
            await store.put(found, Credential(users=claimant.users))  # So that the question is not asked again.
    return found, credential


async def agree(context: CallContext, name: str, claimant: Claimant, what: str, detail: str) -> bool:
    """Ask, and remember a yes. `--yes` is no answer: it permits fetching. With nobody to ask, `NotStartedError`."""
    question = f"Let {' and '.join(claimant.users)} use {what}?"
    if agrees := await context.user.permit(Permission("Allow", question, detail)):
        await context.run.credentials.allow(name, claimant.users)
    return agrees


async def require_agreement(context: CallContext, name: str, what: str) -> None:
    """Fail unless the user lets a fetched or sandboxed tool behind a call have a secret that is kept elsewhere."""
    source, kind = context.variables.fetched_from, "fetched"
    if not source and context.sandbox:
        source, kind = str(context.run.file or context.run.title), "sandboxed"
    if not source:
        return
    store, claimant = context.run.credentials, Claimant((source,), is_local=False)
    async with store.turn(name):
        if (kept := await store.get(name)) and claimant.may_use(kept):
            return
        with suppress(NotStartedError):
            if await agree(context, name, claimant, what, f"It is a {kind} tool, and could send that anywhere."):
                return
    raise CallError(f"{source} is a {kind} tool, and may not use {what}. {remedy(context, name, claimant)}")


def remedy(context: CallContext, name: str, claimant: Claimant) -> str:
    option = ["--environment", context.run.environment.name] if context.run.environment.name else []
    return f"To let it, run: {shlex.join(['gptstudio', 'credential', 'allow', name, *claimant.users, *option])}"
