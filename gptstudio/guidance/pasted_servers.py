"""Another client's `mcpServers` JSON as `#!mcp` blocks, with a `${NAME}` in place of each secret."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any, NamedTuple

from gptstudio.formats.edits import TextEdit, apply_edits
from gptstudio.formats.spans import Span
from gptstudio.kinds.mcp.block import ADDRESS_KEYS, COMMON_KEYS, VARIABLE, variable_for
from gptstudio.kinds.mcp.client_files import strict_json
from gptstudio.language.body import MCP_MARKER, BodyKind
from gptstudio.language.document import Document
from gptstudio.language.parser import parse
from gptstudio.secrets.policy import (
    Found,
    find_secrets,
    is_all_secret,
    looks_random,
    names_a_secret,
    secrecy,
    without_scheme,
)

PASTE_LIMIT = 2**20
_PLAIN_KEYS = ("cwd", *COMMON_KEYS)
_KEYS = {"command", "args", "env", "headers", "transport", *ADDRESS_KEYS, *_PLAIN_KEYS}
_SCHEMES = ("Bearer", "Basic")
_DIVIDER = "\n---\n"
_OTHERS_VARIABLE = re.compile(r"\$\{(?:env|input):([\w.-]+)\}")
_PLACEHOLDER = re.compile(r"<.*>|(?i:your)[-_ ].*")


class Paste(NamedTuple):
    edits: list[TextEdit]
    start: int
    """Where the first server is, once the edits are made."""
    servers: int
    secrets: dict[str, str]
    """The values of the new variables. One that was only a placeholder is blank."""
    left_out: list[str]
    in_doubt: dict[str, str]
    """The values among the secrets that may be none, with their names."""


def pasted_servers(
    text: str, document: Document, selected: Span, taken: Collection[str], plain: Collection[str] = ()
) -> Paste | None:
    """None for any other text, and in the midst of a script or a prompt.

    No new variable has a `taken` name. The `plain` values stay in the text, whatever they look like.
    """
    if not (servers := _servers_in(text)):
        return None
    rest = parse(apply_edits(document.text, [TextEdit(selected)]))
    number = rest.index_at(rest.line_of(selected.start))
    tool = None if number is None else rest.tools[number]
    body_end = tool.body.span.start + len(tool.body.text.rstrip()) if tool else 0
    if tool and tool.body.kind is not BodyKind.MCP and tool.body.span.start < selected.start < body_end:
        return None

    secrets = _Secrets({*taken, *(each["name"] for each in VARIABLE.finditer(rest.text))}, plain)
    bodies = [json.dumps(secrets.without(name, each), indent=2, ensure_ascii=False) for name, each in servers.items()]
    blocks = [
        f"Name: {name}\n\n{MCP_MARKER}\n{body}\n" for name, body in zip(_names(servers, rest), bodies, strict=True)
    ]
    at = len(rest.text[: tool.span.end if tool else None].rstrip())
    lead = f"\n{_DIVIDER}" if at else ""
    if tool and tool.body.text.strip() == MCP_MARKER:  # The user has begun a block, and this is its JSON.
        lead, blocks[0] = "\n", f"{bodies[0]}\n"
    added = lead + _DIVIDER.join(blocks)
    after = rest.text[at:]
    whole = rest.text[:at] + added + (after.removeprefix("\n") if after.strip("- \n") else "")
    left_out = sorted({key for server in servers.values() for key in server} - _KEYS)
    edit = TextEdit(Span(0, len(document.text)), whole)
    return Paste([edit], at + len(lead), len(servers), secrets.values, left_out, secrets.in_doubt)


def _servers_in(text: str) -> dict[str, dict[str, Any]]:
    """The member is often copied without the braces around it, and some clients allow comments and last commas."""
    if len(text) > PASTE_LIMIT:
        return {}
    text = text.strip("\ufeff \t\r\n").replace("\xa0", " ")
    text = f"{{{text}\n}}" if text.startswith('"') else text
    try:
        whole = json.loads(strict_json(text))
        servers = whole.get("mcpServers") or whole["servers"]
    except (ValueError, KeyError, AttributeError, RecursionError):
        return {}
    if not (isinstance(servers, dict) and all(isinstance(each, dict) for each in servers.values())):
        return {}
    # Much JSON has "servers" of another kind.
    is_meant = "mcpServers" in whole or all(each.keys() & {"command", "url"} for each in servers.values())
    return servers if is_meant else {}


def _names(servers: Collection[str], document: Document) -> Iterator[str]:
    """Names that a reference can hold, that are not taken for paths, and that no tool has yet."""
    taken = {name.lower() for name in document.names}
    for server in servers:
        plain = "-".join(re.findall(r"\w+", server)) or "server"
        name = next(each for each in _numbered(plain, "-") if each.lower() not in taken)
        taken.add(name.lower())
        yield name


def _numbered(name: str, joint: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in count(2))


def _variable_name(*words: str) -> str:
    name = "_".join(re.findall(r"[A-Z0-9]+", " ".join(words).upper())) or "SECRET"
    return f"_{name}" if name[0].isdigit() else name


class _Secrets:
    def __init__(self, taken: set[str], plain: Collection[str]) -> None:
        self.in_doubt: dict[str, str] = {}
        self._plain = plain
        self.values: dict[str, str] = {}
        self._taken = taken
        self._server = ""

    def without(self, name: str, server: dict[str, Any]) -> dict[str, Any]:
        """A server's settings, with only the keys that count, since any other may hold a secret too."""
        self._server = name
        address = next((server[key] for key in ADDRESS_KEYS if server.get(key)), None)
        arguments = server.get("args")
        settings = {
            "command": server.get("command") and " ".join(self._words(str(server["command"]).split(" "))),
            "args": self._words(arguments if isinstance(arguments, list) else [arguments] if arguments else []),
            "env": self._pairs(server.get("env"), is_env=True),
            "url": address and self._value("url", str(address)),
            "headers": self._pairs(server.get("headers"), is_env=False),
        }
        # The transport follows from the other keys, unless it is the one that is not spoken.
        plain = {key: server[key] for key in _PLAIN_KEYS if key in server and (key != "type" or server[key] == "sse")}
        return {key: value for key, value in settings.items() if value} | plain

    def _pairs(self, given: object, *, is_env: bool) -> dict[str, str]:
        if isinstance(given, list):
            given = dict(str(each).partition("=")[::2] for each in given)
        pairs = given.items() if isinstance(given, dict) else ()
        return {name: self._value(name, _text(value), is_env=is_env) for name, value in pairs if value is not None}

    def _words(self, given: list[Any]) -> list[str]:
        """A secret may follow an option, or stand in `--option=VALUE`, `NAME=VALUE` or `Header: VALUE`."""
        words, option = [], ""
        for word in map(_text, given):
            named = re.fullmatch(r"([\w-]+)(=|:(?![/\\]) *)(.+)", word)
            if named and named[3] not in _SCHEMES and (names_a_secret(named[1]) or not find_secrets(word)):
                words.append(named[1] + named[2] + self._value(named[1], named[3]))
            else:
                is_option = (word.startswith("-") and not named) or word.strip("'\"") in _SCHEMES
                words.append(word if is_option else self._value(option, word))
            option = "token" if word.endswith(_SCHEMES) else word if word.startswith("-") and not named else ""
        return words

    def _value(self, name: str, value: str, *, is_env: bool = False) -> str:
        value = _OTHERS_VARIABLE.sub(lambda found: f"${{{variable_for(found[1])}}}", value)
        kept, at = "", 0
        for start, end, label in _secret_parts(name, value):
            if not VARIABLE.search(secret := value[start:end]) and secret not in self._plain:
                if not (is_all_secret(name, value) or any(each.start == start for each in find_secrets(value))):
                    self.in_doubt[secret] = name
                words = [name] if is_env and label == name else [self._server, label or "key"]
                kept, at = kept + value[at:start] + self._variable(secret, *words), end
        return kept + value[at:]

    def _variable(self, value: str, *words: str) -> str:
        name = next(each for each in _numbered(_variable_name(*words), "_") if each not in self._taken)
        self._taken.add(name)
        self.values[name] = "" if _PLACEHOLDER.fullmatch(value) else value
        return f"${{{name}}}"


def _secret_parts(name: str, value: str) -> list[Found]:
    """An address or a connection string loses only its secrets, so that the file still says where it leads."""
    found = find_secrets(value)
    if not is_all_secret(name, value) and "://" in value:
        steps = (Found(*each.span(), "key") for each in re.finditer(r"(?<=[^/][/=])[^/?&;#=@]+(?=[/?&;#]|$)", value))
        others = (each for each in steps if all(each.end <= start or each.start >= end for start, end, _ in found))
        return sorted([*found, *(each for each in others if looks_random(value[each.start : each.end]))])
    may_be_password = name == "-p" and not re.fullmatch(r"[\d:.]*|[@/.].*", value)
    if is_all_secret(name, value) or (not found and (may_be_password or secrecy(name, value))):
        return [Found(len(value) - len(without_scheme(value)), len(value), name)]
    return [each._replace(name=name) if each.end - each.start == len(value) else each for each in found]


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
