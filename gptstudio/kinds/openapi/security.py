"""The secrets that an operation's `security` asks for: from variables, from the keyring, or from the user."""

from collections.abc import Mapping

from gptstudio.config.credential import Credential
from gptstudio.kinds.openapi.keys import Keys
from gptstudio.kinds.openapi.operation import Operation, Scheme
from gptstudio.kinds.openapi.request import BASIC, Secret
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import keep
from gptstudio.runtime.credentials.ownership import owner_of
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, NobodyToAskError, Question

AUTHORIZATION = "Authorization"


async def secrets_for(
    context: CallContext, tool: LoadedTool, operation: Operation, server: str, *, is_authorized: bool = False
) -> list[Secret]:
    """A request `is_authorized` if its arguments have given it an `Authorization` header."""
    keys = Keys(operation, server)
    known = _KnownKeys(Setup.of(context, context.variables), tool, keys)
    if keys.choices and not keys.first_complete(known.values):
        # Calls that a model makes at once must not each ask for the same key.
        async with context.run.credentials.turn(keys.host):
            if not await known.look_up():
                await known.ask(context, tool.title)
            for name in known.unclaimed:
                await context.run.credentials.allow(name, [keys.origin])
    secrets = known.secrets(is_authorized=is_authorized)
    for secret in secrets:
        context.secrets.add([secret.text, [*secret.values.values()][-1]])
    return secrets


async def key_needs(tool: LoadedTool, operation: Operation, server: str, setup: Setup) -> list[Need]:
    if (keys := Keys(operation, server)).is_optional:
        return []

    async def fix(context: CallContext, _tool: LoadedTool) -> None:
        await secrets_for(context, tool, operation, server)

    name = f"{' and '.join(scheme.key for scheme in keys.choices[0])} for {keys.host}"
    wanted = ", ".join(slot.variable for slot in keys.slots(keys.choices[0]))
    advice, is_met = (
        f"A run asks for it, unless the environment has {wanted}.",
        await _KnownKeys(setup, tool, keys).look_up(),
    )
    return [Need(NeedKind.CREDENTIAL, name, is_met, Remedy.ASK, tool.ref, advice, None, fix, may_be_in_credential=True)]


class _KnownKeys:
    def __init__(self, setup: Setup, tool: LoadedTool, keys: Keys) -> None:
        self._file = tool.file
        self._setup = setup
        self._keys = keys
        self.values = {name: value for name, value in setup.variables.all().items() if value}
        self._stored: dict[str, str] = {}
        """The name under which each value was found that no variable had."""
        self.unclaimed: list[str] = []
        """The stored keys that were found, and have no origin yet."""

    def secrets(self, *, is_authorized: bool) -> list[Secret]:
        secrets = list(map(self._secret, self._keys.first_complete(self.values)))
        if is_authorized or any(each.name.title() == AUTHORIZATION for each in secrets):
            return secrets
        return [*secrets, *map(self._secret, self._keys.any_bearer(self.values))]

    def _secret(self, scheme: Scheme) -> Secret:
        values = {slot.variable: self.values[slot.variable] for slot in self._keys.slots([scheme])}
        aliases = tuple(self._stored[name] for name in values if name in self._stored)
        if prefix := {"basic": BASIC, "bearer": "Bearer "}.get(scheme.kind):
            return Secret("header", AUTHORIZATION, values, prefix, aliases)
        return Secret(scheme.kind, scheme.name, values, "", aliases)

    async def look_up(self) -> bool:
        """Add the overrides and what is stored, and say whether that is enough."""
        store, overrides = self._setup.credentials, self._setup.request.credential_overrides
        for variable, alias, *_ in self._keys.slots(*self._keys.choices):
            if value := self.values.get(variable) or overrides.get(alias, {}).get(variable):
                self.values[variable] = value
                continue
            name, kept = await self._find(alias)
            if kept.get(variable):
                self.values[variable], self._stored[variable] = kept[variable], store.full_name(name)
        return self._keys.are_enough(self.values)

    async def _find(self, alias: str) -> tuple[str, Mapping[str, str]]:
        """The name that this origin's key has or would get, and its variables. The alias names the host alone."""
        store, origin = self._setup.credentials, self._keys.origin
        first = await store.get(alias)
        if first and origin in (first.users or ()):
            return alias, first.env
        if own := await store.get(own_name := f"{alias} for {origin}"):
            return own_name, own.env if own.users is None or origin in own.users else {}
        if first and self._may_claim(first):
            self.unclaimed.append(alias)
            return alias, first.env
        return own_name if first else alias, {}

    def _may_claim(self, key: Credential) -> bool:
        """A key that was set by hand, by a `Credential:` line or by an earlier release has no origin yet."""
        if key.users is None:
            return not self._file.is_remote or self._keys.origin == f"https://{self._keys.host}"
        return key.users == (owner_of(self._file.path),)

    async def ask(self, context: CallContext, title: str) -> None:
        slots = [slot for slot in self._keys.slots(self._keys.choices[0]) if slot.variable not in self.values]
        fields = tuple(Field(each.variable, each.description, each.is_sensitive, is_required=True) for each in slots)
        within = f", for the environment '{name}' alone" if (name := self._setup.environment.name) else ""
        message = f"{self._keys.origin} answers only those who sign in."
        message += f" What you give is kept in the system keyring{within}."
        try:
            answer = await context.user.answer(Question(title, message, fields, self._keys.host))
        except NobodyToAskError:
            names = " and ".join(slot.variable for slot in slots)
            remedy = "set that in the environment, or run the operation once in the window"
            raise CallError(f"'{title}' needs {names}, and there is nobody to ask; {remedy}") from None
        for variable, alias, *_ in slots:
            self.values[variable] = value = answer.get(variable, "").strip()
            name, _ = await self._find(alias)
            self._stored[variable] = self._setup.credentials.full_name(name)
            await keep(context, name, Credential({variable: value}, users=(self._keys.origin,)), says_so=False)
