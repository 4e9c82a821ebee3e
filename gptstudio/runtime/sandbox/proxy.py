"""The HTTP proxy that is a sandboxed process's only way out. It sees where a connection goes, not what TLS carries."""

import asyncio
import ipaddress
import re
import socket
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.sandbox.network import Network, Streams, relay

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_HTTPS_PORT = 443
_REPLACED_HEADER = re.compile(r"(?i)(host|connection|keep-alive|proxy-[\w-]+)\s*:")

Check = Callable[[str, int, bool], None]
"""Given a host, a port and whether they may be on a private network, raises `CallError` to refuse them."""


async def serve(network: Network, check: Check, may_look_up: bool, client: Streams) -> None:
    """Answer one connection. A name can carry data, so one that is not allowed is looked up only with `may_look_up`."""
    try:
        method, url, version, headers = _parsed(await client[0].readuntil(b"\r\n\r\n"))
        host, port = url.hostname or "", url.port or 80
    except (ValueError, EOFError, asyncio.LimitOverrunError):
        return await _answer(client, "400 Bad Request", "the sandbox's proxy takes CONNECT, or a whole http:// address")
    is_tunnel, upstream, server = method == "CONNECT", None, None
    if host in _LOOPBACK_NAMES:
        with suppress(OSError):  # The SDK's server, a daemon, or a server that the process has started itself.
            server = await network.connect(port)
    try:
        if not server:
            check(host, port, not may_look_up or await is_private(host, port))
            upstream = _upstream(host, "https" if is_tunnel else "http")
            server = await asyncio.open_connection(
                *(upstream.hostname, upstream.port or 80) if upstream else (host, port)
            )
    except CallError as refusal:
        return await _answer(client, "403 Refused by the sandbox", str(refusal))
    except (OSError, ValueError) as error:
        return await _answer(client, "502 Bad Gateway", f"{host}:{port} cannot be reached: {error}")
    if is_tunnel and not upstream:
        client[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
    else:
        server[1].write(_head(method, url, version, headers, upstream))
    return await relay(client, server, hangs_up=not is_tunnel)


def _parsed(head: bytes) -> tuple[str, SplitResult, str, list[str]]:
    line, *headers = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
    method, target, version = line.split(" ")
    url = urlsplit(f"http://{target}" if method == "CONNECT" else target)
    has_odd_break = any("\n" in each or "\r" in each for each in (line, *headers))
    if has_odd_break or url.scheme != "http" or not re.fullmatch(r"(?a)[\w.:-]+", url.hostname or ""):
        raise ValueError(line)
    return method, url, version, headers


def _head(method: str, url: SplitResult, version: str, headers: list[str], upstream: SplitResult | None) -> bytes:
    """The request for the next hop, which names only the host that was checked."""
    authority = (f"[{url.hostname}]" if ":" in str(url.hostname) else str(url.hostname)) + f":{url.port}" * bool(
        url.port
    )
    path = (url.path or "/") + f"?{url.query}" * bool(url.query)
    target = authority if method == "CONNECT" else f"http://{authority}{path}" if upstream else path
    lines = [f"{method} {target} {version}", f"Host: {authority}"]
    if method != "CONNECT":
        lines += [*(each for each in headers if not _REPLACED_HEADER.match(each)), "Connection: close"]
    if upstream and upstream.username:
        login = b64encode(unquote(f"{upstream.username}:{upstream.password or ''}").encode())
        lines.append(f"Proxy-Authorization: Basic {login.decode()}")
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def _upstream(host: str, scheme: str) -> SplitResult | None:
    """The user's own proxy for a host, if there is one."""
    if host in _LOOPBACK_NAMES or not (address := getproxies().get(scheme)) or proxy_bypass(host):
        return None
    return urlsplit(address if "://" in address else f"http://{address}")


async def is_private(host: str, port: int) -> bool:
    """Whether a host is this machine or on its network. HTTPS by name is not: a company's mirror of an index is so."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:  # The user's proxy may know it.
        return False
    addresses = [ipaddress.ip_address(each[4][0]) for each in found]
    if port == _HTTPS_PORT and re.search(r"\.[a-z]{2,}$", host) and ":" not in host:
        return any(each.is_loopback or each.is_link_local or each.is_unspecified for each in addresses)
    return not all(each.is_global for each in addresses)


async def _answer(client: Streams, status: str, cause: str) -> None:
    body = f"{cause}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {len(body)}\r\n"
    client[1].write(f"{head}Connection: close\r\n\r\n".encode() + body)
    client[1].write_eof()
    while await client[0].read(2**16):  # Closing with a body unread would reset the connection, answer and all.
        pass
