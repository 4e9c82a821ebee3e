"""Where the HTTP server listens, and whom it lets in."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

TOKEN_VARIABLE = "GPTSTUDIO_MCP_TOKEN"
CLIENT_HEADER = "GPTStudio-Client"
"""The header in which a client may name itself, to keep its workspace from one call or session to the next."""
LOOPBACK = "127.0.0.1"
PATH = "/mcp"
ANNOUNCEMENT = "serving at"
"""What the server says before its URL, once it listens."""
LAST_PORT = 65535


class EndpointError(Exception):
    """The server cannot listen as it was told to."""


class Endpoint(NamedTuple):
    host: str
    port: int
    token: str
    is_token_new: bool = False
    """Whether the server has made the token up, and so must tell it."""
    certificate: Path | None = None
    key: Path | None = None
    proxy: str = ""
    """The origin at which a proxy with TLS offers the server."""

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host.lower() == "localhost"

    @property
    def bracketed_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def origin(self) -> str:
        return f"{'https' if self.certificate else 'http'}://{self.bracketed_host}:{self.port}"

    @property
    def url(self) -> str:
        return self.origin + PATH

    def validate(self) -> None:
        """Raises `EndpointError` if it must not be served."""
        if not re.fullmatch(r"[!-~]+", self.token):
            raise EndpointError(f"{TOKEN_VARIABLE} goes in a header, so it may hold only visible ASCII characters")
        if self.key and not self.certificate:
            raise EndpointError("--key needs --certificate")
        if not (self.is_loopback or self.certificate or self.proxy):
            raise EndpointError(
                f"on {self.host}, the token and every result would cross the network unencrypted. Give a certificate "
                "with --certificate FILE, or put a proxy with TLS in front and name it with --proxy https://HOST"
            )


def new_token() -> str:
    return os.urandom(24).hex()


def read_address(text: str) -> tuple[str, int]:
    """The host and the port of `[HOST:]PORT`. Raises `ValueError` with what to tell the user."""
    parts = re.fullmatch(r"(?:\[([^\]]+)\]:|([^:/\[\]]+):)?([0-9]{1,5})", text)
    if not parts or int(parts[3]) > LAST_PORT:
        raise ValueError(f"'{text}' is not [HOST:]PORT, such as 8765, 0.0.0.0:8765 or [::1]:8765")
    return parts[1] or parts[2] or LOOPBACK, int(parts[3])


def read_proxy(text: str) -> str:
    """The origin of a proxy's address. Raises `ValueError` with what to tell the user."""
    if (parts := urlsplit(text)).scheme != "https" or not parts.hostname or parts.username:
        raise ValueError("a proxy must have TLS, so write its address as https://HOST[:PORT]")
    return f"https://{parts.netloc.removesuffix(':443')}"
