"""The step of a call that gathers its credentials, or for a provider the settings that stand in for them."""

import json
from collections.abc import Iterator
from datetime import datetime

from gptstudio.config.credential import CREDENTIAL_EXPIRATION, EXISTING_CREDENTIAL, Credential, rfc3339
from gptstudio.config.providers import ProviderConfiguration, ProviderId
from gptstudio.config.registries import RegistrySettings, with_values
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.json_values import as_text
from gptstudio.formats.problems import FileError
from gptstudio.language.directives import Directive
from gptstudio.language.provider_meta import meta_fault, read_meta
from gptstudio.language.references import Binding
from gptstudio.library.program import Link, LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import name_of, stored_name
from gptstudio.runtime.events import Role
from gptstudio.runtime.inputs import bound_input, bound_value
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
        credential = await credential_for(context, link, input_, variables)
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
    """The settings of the tool's provider, if it has any. An override of its credential counts above all."""
    if not (provider := tool.provider()):
        return None
    try:
        meta = read_meta(tool.file.document, provider)
    except JsonError as error:
        raise FileError(tool.problem(meta_fault(error), error.offset)) from None
    values = setup.environment.beneath((await setup.config.providers.get(_provider_id(tool))).get("values", {}))
    for reference in provider.references(Directive.CREDENTIAL):
        values |= setup.request.credential_overrides.get(name_of(reference), {})
    return ProviderConfiguration(meta, values, setup.variables.all()) if meta.variables else None


def provider_needs(tool: LoadedTool, settings: ProviderConfiguration) -> Iterator[Need]:
    provider = _provider_id(tool)
    advice = f"Give it in the settings of '{provider.name or tool.title}', or set it in the environment."
    for each in settings.meta.required:
        is_met = each not in settings.missing
        yield Need(NeedKind.VARIABLE, each.name, is_met, Remedy.PROVIDER_SETTINGS, tool.ref, advice, provider)


def _provider_id(tool: LoadedTool) -> ProviderId:
    return ProviderId.of(tool.file.path, tool.file.document, tool.provider() or tool.tool)


async def known_credential(setup: Setup, link: Link) -> Credential | None:
    """The override of a link's credential, else the stored one, which may have expired."""
    if (override := setup.request.credential_overrides.get(name_of(link.reference))) is not None:
        return Credential(override)
    return await setup.credentials.get(name) if (name := stored_name(link.reference)) else None


async def credential_for(
    context: CallContext, link: Link, input_: str, variables: Variables, *, afresh: bool = False
) -> Credential:
    """The credential that a link stands for: an override, else the stored one, else what its tool gives."""
    if (override := context.request.credential_overrides.get(name_of(link.reference))) is not None:
        credential = Credential(override)
    elif name := stored_name(link.reference):
        async with context.run.credentials.turn(name):
            credential = await _stored_or_new(context, name, link, input_, variables, afresh=afresh)
    else:
        credential = await _ask(context, link, input_, variables)
    context.secrets.add(credential.secrets)
    if link.target.tool.body.declares_credential:
        from gptstudio.runtime.credentials.declared import sensitive_values

        context.secrets.add(sensitive_values(link.target, credential))
    return credential


async def keep(context: CallContext, name: str, credential: Credential, *, says_so: bool) -> None:
    if credential.is_ephemeral or not any(credential.env.values()):
        return
    if not await context.run.credentials.put(name, credential):
        context.output.note(NOT_KEPT)
    elif says_so:
        context.output.note(f"Stored {', '.join(credential.env)} as '{context.run.credentials.full_name(name)}'.")


async def _stored_or_new(
    context: CallContext, name: str, link: Link, input_: str, variables: Variables, *, afresh: bool
) -> Credential:
    kept = None if afresh else await context.run.credentials.get(name)
    checked = bound_value(Binding(link.reference.check or "", None), input_)
    check = "" if checked is None else as_text(checked)
    if kept and kept.check_param == check:
        if not kept.has_expired:
            return kept
        context.secrets.add(kept.secrets)
        variables = variables.giving({EXISTING_CREDENTIAL: json.dumps(kept.to_json())})
    credential = await _ask(context, link, input_, variables)
    await keep(context, name, credential, says_so=afresh)
    return credential


async def _ask(context: CallContext, link: Link, input_: str, variables: Variables) -> Credential:
    input_ = bound_input(link, input_, is_credential=True)
    result = await context.call(link.target, input_, Role.CREDENTIAL, work=run_credential_tool, variables=variables)
    return Credential.from_output(result.checked())
