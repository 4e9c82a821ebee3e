"""The JSON after `#!mcp`, which says how to reach one MCP server."""

import re
from collections.abc import Callable, Mapping
from itertools import chain
from typing import NamedTuple

from gptstudio.formats.json_text import JsonError, JsonValue, read_json
from gptstudio.formats.json_values import as_text, is_number
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.language.body import MCP_MARKER, Body
from gptstudio.language.variables import is_variable_name

SERVER_TOOL, RESOURCE, TEMPLATE, PROMPT = "mcp tool", "mcp resource", "mcp template", "mcp prompt"
"""The kinds of body that stand for what a server offers."""
ANY_RESOURCE = "resource:by-uri"
LINKS = "mcp links"
"""The details of a call whose result links to resources."""
VARIABLE = re.compile(r"\$\{(?:(?:env|input):(?P<foreign>[\w.-]+)|(?P<name>\w+))(?::-(?P<default>[^}]*))?\}")
"""`${NAME}`, or VS Code's `${env:NAME}` or `${input:ID}`, perhaps with a `:-default`."""
PROTOCOLS = ("auto", "legacy", "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
NO_SSE = 'speaks only HTTP+SSE, which MCP has deprecated; give its streamable HTTP address, which often ends in "/mcp"'
ADDRESS_KEYS = ("url", "server", "baseURL", "serverUrl", "httpUrl")
# Each with the names that other clients have for it.
_CHOICE_KEYS = (("allowedTools", "includeTools"), ("disabledTools", "excludeTools"), ("autoApprove", "alwaysAllow"))
COMMON_KEYS = ("type", "description", "protocol", "timeout", "disabled", "enabled", *chain(*_CHOICE_KEYS))
_TRANSPORTS = ("stdio", "http", "streamable-http", "streamablehttp", "streamable_http")
_LONGEST_TIMEOUT = 2_000_000
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"


class ToolChoice(NamedTuple):
    """Which of a server's tools a block takes, and which a model may call unasked. Each is a set of exact names."""

    allowed: frozenset[str] = frozenset("*")
    disabled: frozenset[str] = frozenset()
    approved: frozenset[str] = frozenset()

    def takes(self, name: str) -> bool:
        return not self.allowed.isdisjoint(("*", name)) and self.disabled.isdisjoint(("*", name))

    def approves(self, name: str) -> bool:
        return not self.approved.isdisjoint(("*", name))


class ServerSettings(NamedTuple):
    """A server has either a command or an address."""

    command: tuple[str, ...] = ()
    """The program and its arguments."""
    env: tuple[tuple[str, str], ...] = ()
    url: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    folder: str = ""
    """Where the command starts, from the working folder."""
    timeout: float | None = None
    """The seconds for which the server may be silent."""
    protocol: str = ""
    """One of `PROTOCOLS`, if the block chooses."""
    is_disabled: bool = False
    tools: ToolChoice = ToolChoice()
    unknown_keys: tuple[tuple[str, int], ...] = ()
    """Each with its offset in the body."""

    @property
    def variables(self) -> list[str]:
        """The names of the variables that have no default."""
        values = [*self.command, self.folder, self.url, *(value for _, value in (*self.env, *self.headers))]
        found = (each for value in values for each in VARIABLE.finditer(value) if each["default"] is None)
        return list(dict.fromkeys(map(_name_in, found)))

    def expanded(self, variables: Mapping[str, str]) -> "ServerSettings":
        """The settings with each `${NAME}` filled in. One that is not set raises `KeyError`."""

        def value_of(found: re.Match[str]) -> str:
            name, default = _name_in(found), found["default"]
            return variables[name] if default is None else variables.get(name) or default

        def expand(text: str) -> str:
            return VARIABLE.sub(value_of, text)

        env, headers = (tuple((name, expand(value)) for name, value in pairs) for pairs in (self.env, self.headers))
        command, folder, url = tuple(map(expand, self.command)), expand(self.folder), expand(self.url)
        return self._replace(command=command, env=env, folder=folder, url=url, headers=headers)


def variable_for(foreign: str) -> str:
    """The variable that stands for the ID of a VS Code input."""
    return re.sub(r"[.-]", "_", foreign)


def _name_in(found: re.Match[str]) -> str:
    return found["name"] or variable_for(found["foreign"])


def server_json(body: Body) -> JsonValue:
    """The object that describes a block's server, with its places in the body. A fault raises `JsonError`."""
    if not (written := body.text.removeprefix(MCP_MARKER)).strip():
        raise JsonError('it needs JSON on the next line, such as {"command": "python3", "args": ["server.py"]}', 0)
    return _only_server(read_json(body.text, Span(len(body.text) - len(written), len(body.text))))


def read_server(body: Body) -> ServerSettings:
    """The settings in a block. A fault raises `JsonError`, with its offset in the file."""
    try:
        return _settings(server_json(body))
    except JsonError as error:
        what = f"the {MCP_MARKER} block" if body.text.startswith(MCP_MARKER) else "this server"
        raise JsonError(f"{what} is faulty: {error}", body.span.start + error.offset) from None


def unknown_key(key: str) -> str:
    near = closest_match(key, [*COMMON_KEYS, "command", "args", "env", "cwd", "url", "headers"])
    return f'"{key}" has no effect on this kind of server{did_you_mean(near if near != key else None)}'


def _only_server(root: JsonValue) -> JsonValue:
    if servers := root.member("mcpServers") or root.member("servers"):
        if not isinstance(servers.data, dict) or len(servers.children) != 1:
            raise JsonError(
                f'"{servers.name}" must hold exactly one server; give each a block of its own', servers.start
            )
        root = servers.children[0]
    if not isinstance(root.data, dict):
        raise JsonError("a server must be a JSON object", root.start)
    return root


def _settings(server: JsonValue) -> ServerSettings:
    command = _given(server, "command")
    address = next(filter(None, (_given(server, key) for key in ADDRESS_KEYS)), None)
    if (kind := _given(server, "type")) and _text(kind, '"type"').lower() not in _TRANSPORTS:
        raise JsonError(f"it {NO_SSE}" if kind.data == "sse" else '"type" must be "stdio" or "http"', kind.start)
    if (protocol := _given(server, "protocol")) and protocol.data not in PROTOCOLS:
        raise JsonError(f'"protocol" must be one of {", ".join(PROTOCOLS)}', protocol.start)
    known = (*COMMON_KEYS, *(("command", "args", "env", "cwd") if command else (*ADDRESS_KEYS, "headers")))
    common = ServerSettings(
        timeout=_seconds(server, "timeout"),
        protocol=protocol.data if protocol else "",
        is_disabled=_flag(server, "disabled") is True or _flag(server, "enabled") is False,
        tools=_choice(server),
        unknown_keys=tuple(
            (str(each.name), each.start) for each in server.children if each.name not in known and each.data
        ),
    )
    if command:
        words = (_text(command, '"command"'), *(_texts(server, "args") or ()))
        folder = _text(cwd, '"cwd"') if (cwd := _given(server, "cwd")) else ""
        return common._replace(command=words, env=_pairs(server, "env", is_variable_name), folder=folder)
    if not address:
        raise JsonError('it needs a "command" to start, or a "url" to connect to', server.start)
    if not (url := _text(address, f'"{address.name}"')).lower().startswith(("http://", "https://", "${")):
        raise JsonError(f'"{address.name}" must start with http:// or https://', address.start)
    return common._replace(url=url, headers=_pairs(server, "headers", lambda name: re.fullmatch(_HEADER_NAME, name)))


def _choice(server: JsonValue) -> ToolChoice:
    def names(keys: tuple[str, ...], otherwise: frozenset[str]) -> frozenset[str]:
        lists = [each for key in keys if (each := _texts(server, key)) is not None]
        return frozenset(chain(*lists)) if lists else otherwise

    return ToolChoice(*map(names, _CHOICE_KEYS, ToolChoice()))


def _flag(server: JsonValue, key: str) -> bool | None:
    if (member := _given(server, key)) and not isinstance(member.data, bool):
        raise JsonError(f'"{key}" must be true or false', member.start)
    return member.data if member else None


def _seconds(server: JsonValue, key: str) -> float | None:
    if (member := _given(server, key)) and not (
        isinstance(member.data, int | float) and 0 < member.data <= _LONGEST_TIMEOUT
    ):
        raise JsonError(f'"{key}" must be a number of seconds, above 0 and up to {_LONGEST_TIMEOUT:,}', member.start)
    return float(member.data) if member else None


def _given(server: JsonValue, key: str) -> JsonValue | None:
    member = server.member(key)
    return member if member and member.data not in (None, "") else None


def _text(value: JsonValue, what: str) -> str:
    if not isinstance(value.data, str):
        raise JsonError(f"{what} must be text, in quotes", value.start)
    return value.data


def _texts(server: JsonValue, key: str) -> list[str] | None:
    if not (member := _given(server, key)):
        return None
    if not isinstance(member.data, list):
        raise JsonError(f'"{key}" must be a list, such as ["one", "two"]', member.start)
    return [_text(item, f'each item of "{key}"') for item in member.children]


def _pairs(server: JsonValue, key: str, is_name: Callable[[str], object]) -> tuple[tuple[str, str], ...]:
    """The members of an object, or the items of a list of `NAME=value`."""
    if not (member := _given(server, key)):
        return ()
    if not isinstance(member.data, list | dict):
        raise JsonError(f'"{key}" must be an object, or a list of "NAME=value"', member.start)
    pairs = {}
    for item in member.children:
        # VS Code takes a number, as for a port.
        text = as_text(item.data) if item.name and is_number(item.data) else _text(item, f'each value in "{key}"')
        name, equals, value = text.partition("=") if item.name is None else (item.name, "=", text)
        if not (equals and is_name(name)):
            raise JsonError(f'each item of "{key}" needs a plain name and a value', item.start)
        pairs[name] = value
    return tuple(sorted(pairs.items()))
