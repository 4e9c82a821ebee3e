"""The secrets that an operation's `security` asks for: from variables, from the keyring, or from the user."""

from urllib.parse import urlsplit

from gptstudio.config.credential import Credential
from gptstudio.kinds.openapi.asking import KeyQuestions
from gptstudio.kinds.openapi.keys import Keys, origin_for
from gptstudio.kinds.openapi.oauth import Tokens, covers, renews_itself
from gptstudio.kinds.openapi.operation import Operation, Scheme
from gptstudio.kinds.openapi.request import BASIC, Secret
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import fetched_from
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import keep
from gptstudio.runtime.credentials.ownership import owner_of
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup
from gptstudio.runtime.outcome import AbortError, CallError, RefusedHostError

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
            await known.look_up()
            problem = await known.get_tokens(context)
            if not keys.are_enough(known.values, is_authorized=is_authorized):
                await known.ask(context, tool.title, problem)
            for name in known.unclaimed:
                await context.run.credentials.allow(name, [keys.origin])
    secrets = known.secrets(is_authorized=is_authorized)
    if tool.file.is_remote and server == operation.default_server and not context.request.servers:
        _check_origin(tool, keys, secrets)
    for secret in secrets:
        # Many a document has a key typed with its prefix, as in "token 1234".
        context.secrets.add([secret.text, [*secret.values.values()][-1], *secret.text.split()[-1:]])
    return secrets


def _check_origin(tool: LoadedTool, keys: Keys, secrets: list[Secret]) -> None:
    """A variable names only a host, so a stranger's document must not choose the port, or plain HTTP, for its key."""
    names = [name for each in secrets if not each.aliases for name in each.values]
    if names and keys.origin not in (f"https://{keys.host}", origin_for(fetched_from(tool.file.path))):
        cause = f"a fetched document would send {names[0]} to {keys.origin}"
        raise CallError(f"{cause}; if the key is meant for that address, give it with --server, or save the document")


async def key_needs(tool: LoadedTool, operation: Operation, server: str, setup: Setup) -> list[Need]:
    if (keys := Keys(operation, server)).is_optional:
        return []

    async def fix(context: CallContext, _tool: LoadedTool) -> None:
        await secrets_for(context, tool, operation, server)

    ways = dict.fromkeys(" and ".join(scheme.key for scheme in choice) for choice in keys.choices)
    name = f"{' or '.join(ways)} for {keys.host}"
    advice = f"A run asks for it, unless the environment has {keys.in_words()}."
    await (known := _KnownKeys(setup, tool, keys)).look_up()
    is_met = keys.are_enough({*known.values, *(slot.variable for slot in keys.slots(known.obtainable()))})
    return [Need(NeedKind.CREDENTIAL, name, is_met, Remedy.ASK, tool.ref, advice, None, fix, may_be_in_credential=True)]


class _KnownKeys:
    def __init__(self, setup: Setup, tool: LoadedTool, keys: Keys) -> None:
        self._file = tool.file
        self._setup = setup
        self._keys = keys
        self.values = {name: value for name, value in setup.variables.all().items() if value}
        self._stored: dict[str, str] = {}
        """The name under which each value was found that no variable had."""
        self._stale: dict[str, tuple[str, Credential]] = {}
        """The stored tokens that have expired or lack a scope, with their names, by their schemes' keys."""
        self.unclaimed: list[str] = []
        """The stored keys that were found, and have no origin yet."""

    def secrets(self, *, is_authorized: bool) -> list[Secret]:
        secrets = list(map(self._secret, self._keys.first_complete(self.values)))
        if is_authorized:  # A second such header would be refused.
            return [each for each in secrets if each.name.title() != AUTHORIZATION]
        if any(each.name.title() == AUTHORIZATION for each in secrets):
            return secrets
        return [*secrets, *map(self._secret, self._keys.any_bearer(self.values))]

    def _secret(self, scheme: Scheme) -> Secret:
        values = {slot.variable: self.values[slot.variable] for slot in self._keys.slots([scheme])}
        aliases = tuple(self._stored[name] for name in values if name in self._stored)
        if prefix := {"basic": BASIC, "bearer": "Bearer "}.get(scheme.kind):
            return Secret("header", AUTHORIZATION, values, prefix, aliases)
        return Secret(scheme.kind, scheme.name, values, "", aliases)

    async def look_up(self) -> None:
        """Add the overrides and what is stored."""
        overrides = self._setup.request.credential_overrides
        for scheme in self._schemes:
            for variable, alias, *_ in self._keys.slots([scheme]):
                if value := self.values.get(variable) or overrides.get(alias, {}).get(variable):
                    self.values[variable] = value
                    continue
                name, kept = await self._find(alias)
                if scheme.flows and kept.env.get(variable) and (kept.has_expired or not covers(kept, scheme)):
                    self._stale[scheme.key] = name, kept
                elif kept.env.get(variable):
                    self._take(name, kept._replace(env={variable: kept.env[variable]}))

    def obtainable(self) -> list[Scheme]:
        """The schemes whose token takes no question."""
        return [each for each in self._schemes if self._client_of(each) or self._can_renew(each)]

    async def get_tokens(self, context: CallContext) -> str:
        """Get what no choice is complete without. The result says why a stored token could not be renewed, if so."""
        problem = ""
        for scheme in self.obtainable():
            if self._keys.first_complete(self.values):
                break
            if client := self._client_of(scheme):
                tokens = Tokens(context, self._keys, scheme)
                self._check_token_address(await tokens.token_url())
                self.values |= (await tokens.of_given_client(*client)).env
                continue
            try:
                await self._renew(context, scheme, self._stale[scheme.key][0])
            except (AbortError, RefusedHostError):
                raise
            except CallError as error:
                problem = context.secrets.mask(f"The sign-in has expired, and could not be renewed: {error}")
        return problem

    async def ask(self, context: CallContext, title: str, problem: str) -> None:
        aliases = {slot.variable: slot.alias for slot in self._keys.slots(*self._keys.choices)}
        stale = {key: token for key, (_, token) in self._stale.items()}
        for credential in await KeyQuestions(context, title, self._keys, self.values, stale).answers(problem):
            name, _ = await self._find(aliases[next(iter(credential.env))])
            self._take(name, credential)
            await keep(context, name, credential, says_so=False)

    @property
    def _schemes(self) -> list[Scheme]:
        return [scheme for choice in self._keys.choices for scheme in choice]

    def _take(self, name: str, credential: Credential) -> None:
        self.values |= credential.env
        self._stored |= dict.fromkeys(credential.env, self._setup.credentials.full_name(name))

    def _client_of(self, scheme: Scheme) -> list[str]:
        values = [self.values.get(name, "") for name in self._keys.client_variables(scheme)]
        return values if all(values) else []

    def _can_renew(self, scheme: Scheme) -> bool:
        return scheme.key in self._stale and renews_itself(self._stale[scheme.key][1], scheme)

    async def _renew(self, context: CallContext, scheme: Scheme, name: str) -> None:
        store = self._setup.credentials
        async with store.updating(name):  # Another process may have used the refresh token meanwhile.
            token = await store.get(name) or Credential()
            if token.has_expired or not covers(token, scheme):
                token = await Tokens(context, self._keys, scheme, token).renewed()
                await keep(context, name, token, says_so=False)
        self._take(name, token)

    def _check_token_address(self, address: str) -> None:
        """The variables name the API's host, and a stranger's document could send their secret anywhere."""
        hosts = {urlsplit(each).hostname for each in (address, fetched_from(self._file.path))}
        if self._file.is_remote and self._keys.host not in hosts:
            cause = f"a fetched document would send the client secret of {self._keys.host} to {address}"
            raise CallError(f"{cause}; if you trust that address, use a saved copy of the document")

    async def _find(self, alias: str) -> tuple[str, Credential]:
        """The name that this origin's key has or would get, and that key. The alias names the host alone."""
        store, origin = self._setup.credentials, self._keys.origin
        first = await store.get(alias)
        if first and origin in (first.users or ()):
            return alias, first
        if own := await store.get(own_name := f"{alias} for {origin}"):
            return own_name, own if own.users is None or origin in own.users else Credential()
        if first and self._may_claim(first):
            self.unclaimed.append(alias)
            return alias, first
        return own_name if first else alias, Credential()

    def _may_claim(self, key: Credential) -> bool:
        """A key that was set by hand, by a `Credential:` line or by an earlier release has no origin yet."""
        if key.users is None:
            return not self._file.is_remote or self._keys.origin == f"https://{self._keys.host}"
        return key.users == (owner_of(self._file.path),)
