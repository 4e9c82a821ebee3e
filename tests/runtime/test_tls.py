import ssl

import httpx2
import pytest

from gptstudio.runtime.tls import tls_context
from gptstudio.runtime.web import client_options
from tests.support.certificates import secured
from tests.support.servers import Server


@pytest.fixture
def secure(work, monkeypatch):
    """The address of a server whose certificate only the environment vouches for."""
    monkeypatch.setenv("SSL_CERT_FILE", str(work / "server.pem"))
    with Server() as server:
        server.pages["/"] = "hello"
        yield secured(server, work / "server.pem")


async def fetch(address, **options):
    options = options or {"verify": tls_context(trust_env=True), "trust_env": False}
    async with httpx2.AsyncClient(**options) as client:
        return (await client.get(address)).text


def test_certificates_are_loaded_once_and_only_for_a_handshake(wait, secure, monkeypatch):
    loads, load = [], ssl.SSLContext.load_verify_locations
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *given: loads.append(load(*given)))
    with Server() as plain:
        assert (wait(fetch(plain.url, **client_options(plain.url))), loads) == ("no such page", [])
    assert ([wait(fetch(secure)) for _ in range(2)], len(loads)) == (["hello"] * 2, 1)


def test_a_trusted_certificate_for_another_host_is_refused(wait, secure):
    with pytest.raises(httpx2.ConnectError, match="Hostname mismatch"):
        wait(fetch(secure.replace("127.0.0.1", "localhost")))


def test_certificates_that_cannot_be_loaded_are_named(wait, secure, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(httpx2.ConnectError, match=r"SSL_CERT_FILE=missing\.pem cannot be loaded: No such file"):
        wait(fetch(secure))
