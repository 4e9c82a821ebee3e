"""The secrets that an operation's `security` asks for: from variables, from the keyring, or from the user."""

from collections.abc import Mapping
from contextlib import suppress

from gptstudio.config.credential import Credential
from gptstudio.kinds.openapi.keys import Keys, Slot
from gptstudio.kinds.openapi.operation import Operation, Scheme
from gptstudio.kinds.openapi.request import BASIC, Secret
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import keep
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question

AUTHORIZATION = "Authorization"


async def secrets_for(
    context: CallContext, title: str, operation: Operation, *, is_authorized: bool = False
) -> list[Secret]:
    """A request `is_authorized` if its arguments have given it an `Authorization` header."""
    secrets = await _Gathering(context, title, Keys(operation)).secrets(is_authorized=is_authorized)
    for secret in secrets:
        context.secrets.add([secret.text, [*secret.values.values()][-1]])
    return secrets


class _Gathering:
    def __init__(self, context: CallContext, title: str, keys: Keys) -> None:
        self._context = context
        self._title = title
        self._keys = keys
        self._values = {name: value for name, value in context.variables.all().items() if value}
        self._stored: dict[str, str] = {}
        """The alias under which each value was found that no variable had."""

    async def secrets(self, *, is_authorized: bool) -> list[Secret]:
        keys = self._keys
        if keys.choices and not keys.first_complete(self._values):
            # Calls that a model makes at once must not each ask for the same key.
            async with self._context.run.credentials.turn(keys.host):
                await self._look_up(keys.slots(*keys.choices))
                if not keys.are_enough(self._values):
                    await self._ask(keys.slots(keys.choices[0]))
        secrets = list(map(self._secret, keys.first_complete(self._values)))
        if is_authorized or any(each.name.title() == AUTHORIZATION for each in secrets):
            return secrets
        return [*secrets, *map(self._secret, keys.any_bearer(self._values))]

    def _secret(self, scheme: Scheme) -> Secret:
        values = {slot.variable: self._values[slot.variable] for slot in self._keys.slots([scheme])}
        aliases = tuple(self._stored[name] for name in values if name in self._stored)
        if prefix := {"basic": BASIC, "bearer": "Bearer "}.get(scheme.kind):
            return Secret("header", AUTHORIZATION, values, prefix, aliases)
        return Secret(scheme.kind, scheme.name, values, "", aliases)

    async def _look_up(self, slots: list[Slot]) -> None:
        run = self._context.run
        for variable, alias, *_ in (slot for slot in slots if slot.variable not in self._values):
            if value := self._context.request.credential_overrides.get(alias, {}).get(variable):
                self._values[variable] = value
            elif (kept := await run.credentials.get(alias)) and kept.env.get(variable):
                self._values[variable], self._stored[variable] = kept.env[variable], run.credentials.full_name(alias)

    async def _ask(self, slots: list[Slot]) -> None:
        missing = [slot for slot in slots if slot.variable not in self._values]
        answer = await self._answer(missing)
        for variable, alias, *_ in missing:
            name = self._context.run.credentials.full_name(alias)
            self._values[variable], self._stored[variable] = answer.get(variable, "").strip(), name
            await keep(self._context, alias, Credential({variable: self._values[variable]}), says_so=False)

    async def _answer(self, slots: list[Slot]) -> Mapping[str, str]:
        fields = tuple(Field(each.variable, each.description, each.is_sensitive, is_required=True) for each in slots)
        message = f"{self._keys.host} answers only those who sign in. What you give is kept in the system keyring."
        with suppress(NobodyToAskError):
            return await self._context.user.answer(Question(self._title, message, fields, self._keys.host))
        names = " and ".join(slot.variable for slot in slots)
        remedy = "set that in the environment, or run the operation once in the window"
        raise CallError(f"'{self._title}' needs {names}, and there is nobody to ask; {remedy}")
