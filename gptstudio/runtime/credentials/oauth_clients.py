"""The user's own OAuth clients, and the addresses of well-known services."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from gptstudio.config.credential import Credential
from gptstudio.library.environments import NO_ENVIRONMENT
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.storage.folders import resource

# Most services want the whole address registered beforehand, so its port is fixed.
DEFAULT_REDIRECT = "http://127.0.0.1:48721/callback"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


class OAuthService(NamedTuple):
    name: str
    authorization_url: str = ""
    token_url: str = ""
    docs: str = ""
    """The service's own page that gives those addresses."""
    advice: str = ""
    """What to mind when registering an app."""
    parameters: Mapping[str, str] = {}
    """What the authorization address needs beside the standard's own."""


class OAuthClient(NamedTuple):
    """An app that the user has registered with a service."""

    client_id: str = ""
    client_secret: str = ""
    authorization_url: str = ""
    token_url: str = ""
    redirect_url: str = DEFAULT_REDIRECT

    @property
    def fault(self) -> str | None:
        if not self.client_id:
            return "The client ID must have a value."
        if unsafe := [url for url in (self.authorization_url, self.token_url, self.redirect_url) if not _is_safe(url)]:
            return f"'{unsafe[0]}' must be an address that starts with https://, or with http:// on this computer."
        return None


@cache
def known_services() -> dict[str, OAuthService]:
    tables = tomllib.loads(resource("oauth-services.toml").read_text(encoding="utf-8"))
    return {integration: OAuthService(**table) for integration, table in tables.items()}


def service_of(integration: str) -> OAuthService:
    return known_services().get(integration.lower(), OAuthService(integration))


async def client_for(store: CredentialStore, integration: str) -> OAuthClient:
    """The environment's client, else that of runs with none. The rest is as the service's docs give it, or empty."""
    service, name = service_of(integration), _stored_name(integration)
    stored = await store.get(name) or await store.within(NO_ENVIRONMENT).get(name) or Credential()
    known = OAuthClient(authorization_url=service.authorization_url, token_url=service.token_url)
    return OAuthClient(*(stored.env.get(name.upper(), value) for name, value in known._asdict().items()))


async def keep_client(store: CredentialStore, integration: str, client: OAuthClient) -> None:
    """A client is stored as a credential, so that it is listed, changed and forgotten like any other."""
    await store.put(_stored_name(integration), Credential({k.upper(): v for k, v in client._asdict().items() if v}))


async def pin_client(store: CredentialStore, integration: str, client: OAuthClient) -> None:
    """Make a client the environment's own, so that its tokens never go to one that is stored later for other runs."""
    if not await store.get(_stored_name(integration)):
        await keep_client(store, integration, client)


def _stored_name(integration: str) -> str:
    return f"oauth-client/{integration.lower()}"


def _is_safe(address: str) -> bool:
    """Whether a secret that is sent there stays private on its way."""
    try:
        parts = urlsplit(address)
        is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK_HOSTS)
        return bool(is_private and parts.hostname and parts.port != 0)
    except ValueError:
        return False
