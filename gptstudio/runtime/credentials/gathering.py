"""The step of a call that gathers its credentials, or for a provider the settings that stand in for them."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import reduce

from gptstudio.config.credential import (
    CREDENTIAL_CONTEXT,
    CREDENTIAL_EXPIRATION,
    EXISTING_CREDENTIAL,
    Credential,
    credential_title,
    rfc3339,
)
from gptstudio.config.providers import ProviderConfiguration, ProviderId
from gptstudio.config.registries import RegistrySettings, with_values
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.json_values import as_text
from gptstudio.formats.problems import FileError
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.provider_meta import meta_fault, read_meta
from gptstudio.language.references import Binding
from gptstudio.library.program import Link, LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import name_of, stored_name
from gptstudio.runtime.credentials.ownership import Claimant, claim, look_up, sharers_of
from gptstudio.runtime.events import Role
from gptstudio.runtime.inputs import bound_input, bound_names, bound_value
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.variables import Variables
from gptstudio.storage.vault import NOT_KEPT


async def saved_variables(context: CallContext, registry: RegistrySettings) -> dict[str, str]:
    """The saved variables of a registry that have a value. The run learns which are secret."""
    variables = await registry.variables()
    for name, value, is_secret in variables:
        if is_secret and not value:
            context.output.note(f"The saved variable {name} has no value in the keyring.")
        context.secrets.add([value] if is_secret else [])
    return with_values(variables)


async def with_credentials(context: CallContext, tool: LoadedTool, input_: str, variables: Variables) -> Variables:
    """Those variables, and what the credentials of `tool` set. The tool may be a daemon that the call needs."""
    variables = variables._replace(credentials={})
    try:
        settings = await provider_settings(Setup.of(context, variables), tool) if tool.provider() else None
    except FileError as error:
        raise NotStartedError(str(error)) from None
    if settings:
        if names := ", ".join(variable.name for variable in settings.missing):
            raise CallError(f"'{_provider_id(tool).name or tool.title}' is not configured: it needs {names}")
        context.secrets.add(settings.secrets)
        return variables.giving(settings.values)
    for link in tool.credentials():
        credential = await credential_for(context, tool, link, input_, variables)
        variables = variables.with_credential(name_of(link.reference), credential)
        if expiry := credential.expires_at:
            known = variables.given.get(CREDENTIAL_EXPIRATION)
            earliest = min(expiry, datetime.fromisoformat(known)) if known else expiry
            variables = variables.giving({CREDENTIAL_EXPIRATION: rfc3339(earliest)})
    return variables


async def run_credential_tool(context: CallContext) -> None:
    """The work of a call whose result must be a credential."""
    context.output.make_secret()
    await context.runner.run_tool(context)
    try:
        credential = Credential.from_output(context.output.result)
    except ValueError as error:
        raise CallError(str(error)) from None
    context.secrets.add(credential.secrets)
    context.output.note(f"'{context.tool.title}' set {', '.join(credential.env) or 'no variables'}.")


async def provider_settings(setup: Setup, tool: LoadedTool) -> ProviderConfiguration | None:
    """The settings of the tool's provider, if it has any. What is given for the run counts above what is stored."""
    if not (provider := tool.provider()):
        return None
    try:
        meta = read_meta(tool.file.document, provider)
    except JsonError as error:
        raise FileError(tool.problem(meta_fault(error), error.offset)) from None
    values = setup.environment.beneath((await setup.config.providers.get(_provider_id(tool))).get("values", {}))
    for reference in provider.references(Directive.CREDENTIAL):
        values |= setup.request.credential_overrides.get(name_of(reference), {})
    values |= {name: value for name, value in setup.request.variables.items() if value}
    return ProviderConfiguration(meta, values, setup.variables.all()) if meta.variables else None


def provider_needs(tool: LoadedTool, settings: ProviderConfiguration) -> Iterator[Need]:
    provider = _provider_id(tool)
    advice = f"Give it in the settings of '{provider.name or tool.title}', or set it in the environment."
    for each in settings.meta.required:
        is_met = each not in settings.missing
        yield Need(NeedKind.VARIABLE, each.name, is_met, Remedy.PROVIDER_SETTINGS, tool.ref, advice, provider)


def _provider_id(tool: LoadedTool) -> ProviderId:
    return ProviderId.of(tool.file.path, tool.file.document, tool.provider() or tool.tool)


async def known_credential(setup: Setup, tool: LoadedTool, link: Link) -> Credential | None:
    """The override of a link's credential, else the stored one that the tool may use, which may have expired."""
    if (override := setup.request.credential_overrides.get(name_of(link.reference))) is not None:
        return Credential(override)
    name = stored_name(link.reference)
    kept = (await look_up(setup.credentials, name, Claimant.of(tool, link)))[1] if name else None
    return kept if kept and kept.env else None


async def credential_for(
    context: CallContext, tool: LoadedTool, link: Link, input_: str, variables: Variables, *, afresh: bool = False
) -> Credential:
    """The credential that a tool's link stands for: an override, else the stored one, else what its tool gives."""
    variables = reduce(Variables.for_tool, sharers_of(tool, link), variables)
    if (override := context.request.credential_overrides.get(name_of(link.reference))) is not None:
        credential = Credential(override)
    elif name := stored_name(link.reference):
        async with context.run.credentials.turn(name):
            claimant = _claimant(context, tool, link)
            credential = await _stored_or_new(context, name, claimant, link, input_, variables, afresh=afresh)
    else:
        credential = await _ask(context, link, input_, variables)
    context.secrets.add(credential.secrets)
    if link.target.tool.body.declares_credential:
        from gptstudio.runtime.credentials.declared import sensitive_values

        context.secrets.add(sensitive_values(link.target, credential))
    # These are the user's own choice already, and a model's key must stay with its address.
    is_users = override is not None or link.target.tool.body.kind is BodyKind.BUILTIN
    return credential if is_users else _beneath_the_users(context, link, credential)


def _beneath_the_users(context: CallContext, link: Link, credential: Credential) -> Credential:
    """A variable that the user has given, for the run, in its environment or among the saved ones, keeps its value."""
    given = context.scope.variables.given
    users = {name: given[name] for name, value in credential.env.items() if given.get(name) and given[name] != value}
    if users:
        context.output.note(f"{', '.join(users)}: your value is used, not that of '{name_of(link.reference)}'.")
        context.secrets.add(Credential(users).secrets)
    return credential._replace(env={**credential.env, **users})


def _claimant(context: CallContext, tool: LoadedTool, link: Link) -> Claimant:
    """Text that a fetched tool has handed to the SDK lies in no registry, wherever it says that it does."""
    source, is_text = context.variables.fetched_from, tool.file.path in context.request.unsaved
    is_nested = context.scope is not context.run.scope
    return Claimant((source,), is_local=False) if source and is_text and is_nested else Claimant.of(tool, link)


async def keep(context: CallContext, name: str, credential: Credential, *, says_so: bool) -> None:
    store, is_fixing = context.run.credentials, context.run.call.is_fixing
    if credential.is_ephemeral or not any(credential.env.values()):
        if is_fixing:
            context.output.note(f"Nothing was stored for '{name}', so each run will ask for it.")
    elif not await store.put(name, credential):
        context.output.note(NOT_KEPT)
    elif says_so or is_fixing:
        title = credential_title(store.full_name(name), credential.users)
        context.output.note(f"Stored {', '.join(credential.env)} as '{title}'.")


async def keep_for(context: CallContext, name: str, claimant: Claimant, new: Credential, *, says_so: bool) -> None:
    """Those who may use a credential may use the one that replaces it."""
    old = await context.run.credentials.get(name)
    users = old.users if old and old.users and claimant.may_use(old) else claimant.users
    await keep(context, name, new._replace(users=users), says_so=says_so)


async def _stored_or_new(
    context: CallContext, name: str, claimant: Claimant, link: Link, input_: str, variables: Variables, *, afresh: bool
) -> Credential:
    if (wanted := variables.all().get(CREDENTIAL_CONTEXT) or "default") != "default":
        remedy = "keep credentials apart with environments, or give this one with --credential-override"
        raise NotStartedError(f"there are no credential contexts, and '{name}' is wanted from '{wanted}'; {remedy}")
    store = context.run.credentials
    name, kept = await (look_up(store, name, claimant) if afresh else claim(context, name, claimant))

    async def replace(expired: Credential | None) -> Credential:
        existing = {EXISTING_CREDENTIAL: json.dumps(expired.to_json())} if expired else {}
        context.secrets.add(expired.secrets if expired else [])
        new = await _ask(context, link, input_, variables.giving(existing))
        await keep_for(context, name, claimant, new, says_so=afresh)
        return new

    check = as_text(bound_value(Binding(link.reference.check or "", None), input_) or "")
    if afresh or not (kept and kept.env and kept.check_param == check):
        return await replace(None)
    if not kept.has_expired:
        return kept
    async with store.updating(name):
        latest = await store.get(name)
        return latest if latest and not latest.has_expired else await replace(latest)


async def _ask(context: CallContext, link: Link, input_: str, variables: Variables) -> Credential:
    input_ = bound_input(link, input_, is_credential=True)
    result = await context.call(
        link.target,
        input_,
        Role.CREDENTIAL,
        work=run_credential_tool,
        variables=variables,
        declared=bound_names(link, input_),
    )
    return Credential.from_output(result.checked())
