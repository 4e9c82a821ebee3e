"""The TLS context of every HTTP client of ours. Certificates are slow to load, so that waits for a first handshake."""

import os
import ssl
from functools import cache
from typing import Any

_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def tls_context(*, trust_env: bool) -> ssl.SSLContext:
    """With `trust_env`, the certificates that the environment names take the place of the system's."""
    context = _Deferred(ssl.PROTOCOL_TLS_CLIENT)
    context.named = tuple(f"{name}={os.environ[name]}" for name in _VARIABLES if trust_env and os.environ.get(name))
    return context


class _Deferred(ssl.SSLContext):
    """Even a client for `http://` may need certificates, after a redirect."""

    named: tuple[str, ...]

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        """AnyIO calls this in a thread, as it does for any subclass."""
        return _loaded(self.named).wrap_bio(*arguments, **options)


@cache
def _loaded(named: tuple[str, ...]) -> ssl.SSLContext:
    import httpx2

    try:
        context = httpx2.create_ssl_context(trust_env=bool(named))
    except OSError as error:
        reason = error.strerror
    else:
        context.set_alpn_protocols(["http/1.1"])
        return context
    # The client reports this kind as a failure to connect. Messages quote the innermost cause, so it has none.
    raise ssl.SSLError(0, f"the certificates of {named[0] if named else 'the system'} cannot be loaded: {reason}")
