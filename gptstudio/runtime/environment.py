"""The values of the environment that a run has chosen."""

from collections.abc import Iterator, Mapping

from gptstudio.library.environments import IN_KEYRING, Environment, SecretSource
from gptstudio.runtime.credential_store import SECRET_VARIABLES, CredentialStore
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question
from gptstudio.runtime.run import Run
from gptstudio.storage.vault import NOT_KEPT


async def values_of(environment: Environment, store: CredentialStore, outside: Mapping[str, str]) -> dict[str, str]:
    """The variables that have a value. `outside` is where a secret that names another variable is looked for."""
    uses_keyring = IN_KEYRING in environment.variables.values()
    kept = await store.within(environment).get(SECRET_VARIABLES) if uses_keyring else None
    values = {}
    for name, value in environment.variables.items():
        if isinstance(value, str):
            values[name] = value
        elif secret := outside.get(value.variable) if value.variable else kept and kept.env.get(name):
            values[name] = secret
    return values


def missing_secrets(environment: Environment, values: Mapping[str, str]) -> Iterator[tuple[str, SecretSource]]:
    for name, source in environment.variables.items():
        if isinstance(source, SecretSource) and name not in values:
            yield name, source


def advice_for(source: SecretSource) -> str:
    if source.variable:
        return f"set {source.variable} in your shell, or among the registry's saved variables"
    return "a run in the window or at a terminal asks for it once"


async def environment_variables(run: Run, outside: Mapping[str, str]) -> dict[str, str]:
    """The variables of the run's environment. A missing secret stops the run: another's value could take its place."""
    environment, store = run.environment, run.services.credentials
    values = await values_of(environment, store, outside)
    missing = dict(missing_secrets(environment, {**values, **run.request.variables}))
    if lacking := [name for name, source in missing.items() if source.variable]:
        raise _lack(environment, lacking[0], missing[lacking[0]])
    if missing:
        values |= await _asked(run, list(missing))
    run.secrets.add(value for name, value in values.items() if not isinstance(environment.variables[name], str))
    return values


async def _asked(run: Run, names: list[str]) -> Mapping[str, str]:
    environment = run.environment
    fields = tuple(Field(name, sensitive=True, is_required=True) for name in names)
    message = f"They are kept in the system keyring, for '{environment.name}' alone."
    title = f"Secrets of the environment '{environment.name}'"
    try:
        answers = await run.scope.user.answer(Question(environment.name, message, fields, title))
    except NobodyToAskError:
        raise _lack(environment, names[0], IN_KEYRING) from None
    if not await run.credentials.set_values(SECRET_VARIABLES, answers):
        run.output.note(NOT_KEPT)
    return answers


def _lack(environment: Environment, name: str, source: SecretSource) -> NotStartedError:
    return NotStartedError(f"the environment '{environment.name}' lacks its secret {name}: {advice_for(source)}")
