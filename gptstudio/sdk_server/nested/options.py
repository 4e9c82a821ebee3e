"""From the options of a request to the context that its calls are made in."""

from collections.abc import Mapping

from gptstudio.config.credential import CREDENTIAL_CONTEXT
from gptstudio.config.models import Api
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Event, Listener
from gptstudio.runtime.processes.tree import MARK_PREFIX
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import read_override
from gptstudio.runtime.run import Scope
from gptstudio.sdk_server.members import Members, bad_request
from gptstudio.sdk_server.programs import Program
from gptstudio.sdk_server.request import SdkRequest
from gptstudio.secrets.policy import secret_values

# Each process gets its own. With the caller's mark, a daemon would be taken for a part of the caller and end with it.
_NOT_PASSED_ON = ("GPTSCRIPT_URL", "GPTSCRIPT_TOKEN", "GPTSCRIPT_PROMPT_", "GPTSCRIPT_DAEMON_TOKEN", MARK_PREFIX)


def nested_context(
    request: SdkRequest, program: Program | None = None, user: User | None = None, listener: Listener = lambda _: None
) -> CallContext:
    """The caller's call, seen with the text, the variables, the credentials and the model that the request gives."""
    context, body = request.context(), request.body
    outer, env = context.scope, _variables(body)
    inherited = request.caller.variables.all() | env
    overrides = _overrides(request, inherited)
    context.secrets.add(secret_values(env.items()))
    context.secrets.add(value for each in overrides.values() for value in each.values())
    run_request = outer.request._replace(
        credential_overrides={**outer.request.credential_overrides, **overrides},
        default_model=_default_model(body) or outer.request.default_model,
        model="",
    )
    if program:
        run_request = run_request._replace(tool=program.ref, unsaved={**run_request.unsaved, **program.unsaved})
    # The caller's credentials count as inherited. Were they given, a daemon that calls itself would need a restart.
    given = {name: inherited.get(name, value) for name, value in outer.variables.given.items()}
    variables = request.caller.variables._replace(inherited=inherited, given=given, credentials={})

    def tell_both(event: Event) -> None:
        outer.listener(event)
        listener(event)

    return context.nested(Scope(run_request, user or outer.user, variables, tell_both))


def _variables(body: Members) -> dict[str, str]:
    env = {name: value for name, value in body.env().items() if not name.startswith(_NOT_PASSED_ON)}
    service = {Api.OPENAI.key_variable: body.text("APIKey"), Api.OPENAI.address_variable: body.text("BaseURL")}
    service[CREDENTIAL_CONTEXT] = ",".join(body.texts("credentialContexts"))
    return env | {name: value for name, value in service.items() if value}


def _overrides(request: SdkRequest, variables: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """A credential that the caller has created stands in for its tool too, as it would from gptscript's store."""
    overrides = {name: dict(each.env) for name, each in request.created.credentials.items() if each is not None}
    for text in request.body.texts("credentialOverrides"):
        try:
            alias, values = read_override(text, variables)
        except ValueError as error:
            raise bad_request(f"'credentialOverrides': {error}") from None
        overrides.setdefault(alias, {}).update(values)
    return overrides


def _default_model(body: Members) -> str:
    model, provider = body.text("DefaultModel"), body.text("DefaultModelProvider")
    return f"{model} from {provider}" if model and provider and " from " not in model else model
