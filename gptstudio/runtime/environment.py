"""The variables that a run starts from, with those of the environment that it has chosen."""

from collections.abc import Iterator, Mapping

from gptstudio.library.environments import IN_KEYRING, Environment, SecretSource
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.credential_store import SECRET_VARIABLES, CredentialStore
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question
from gptstudio.runtime.run import Run
from gptstudio.runtime.variables import Variables
from gptstudio.storage.vault import NOT_KEPT


async def starting_variables(
    environment: Environment,
    store: CredentialStore,
    shell: Mapping[str, str],
    saved: Mapping[str, str],
    extra: Mapping[str, str],
) -> Variables:
    """The shell's, under the registry's saved ones, the environment's and the run's. A missing secret is unset."""
    uses_keyring = IN_KEYRING in environment.variables.values()
    kept = await store.within(environment).get(SECRET_VARIABLES) if uses_keyring else None
    outside, given = {**shell, **saved, **extra}, environment.beneath(saved)
    for name, value in environment.variables.items():
        if isinstance(value, str):
            given[name] = value
        elif secret := outside.get(value.variable) if value.variable else kept and kept.env.get(name):
            given[name] = secret
    # The shell's value of a variable that another environment defines is most likely that one's.
    unset = environment.all_names - {"PATH", "HOME"}
    inherited = {name: value for name, value in environment.beneath(shell).items() if name not in unset}
    return Variables(inherited, given | dict(extra))


def environment_needs(setup: Setup, tool: LoadedTool) -> Iterator[Need]:
    for name, source in _secrets_of(setup.environment).items():
        advice = f"It is a secret of '{setup.environment.name}': {_advice_for(source)}."
        remedy = Remedy.REGISTRY_SETTINGS if source.variable else Remedy.ENVIRONMENT
        yield Need(NeedKind.VARIABLE, name, name in setup.variables.given, remedy, tool.ref, advice)


async def with_secrets(run: Run, variables: Variables) -> Variables:
    """Ask for the environment's missing secrets, or stop the run: another's value could take their place."""
    secrets = _secrets_of(run.environment)
    missing = [name for name in secrets if name not in variables.given]
    if lacking := [name for name in missing if secrets[name].variable]:
        raise _lack(run.environment, lacking[0], secrets[lacking[0]])
    variables = variables.giving(await _asked(run, missing) if missing else {})
    run.secrets.add(value for name, value in variables.given.items() if name in secrets)
    return variables


def _secrets_of(environment: Environment) -> dict[str, SecretSource]:
    return {name: source for name, source in environment.variables.items() if isinstance(source, SecretSource)}


def _advice_for(source: SecretSource) -> str:
    if source.variable:
        return f"set {source.variable} in your shell, or among the registry's saved variables"
    return "a run in the window or at a terminal asks for it once"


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
    return NotStartedError(f"the environment '{environment.name}' lacks its secret {name}: {_advice_for(source)}")
