"""A tool's body, whose first line decides what running it does."""

import re
import shlex
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from gptstudio.formats.edits import line_end
from gptstudio.formats.spans import NOWHERE, Span
from gptstudio.language.values import trim


class BodyKind(StrEnum):
    """The bodies that a .gpt file can have. A kind of tool may give its own tools others."""

    BUNDLE = "bundle"
    ECHO = "text"
    DAEMON = "daemon"
    HTTP = "http"
    CALL = "call"
    MCP = "mcp"
    OPENAPI = "openapi"
    COMMAND = "command"
    PROMPT = "prompt"
    BUILTIN = "built-in"


MCP_MARKER = "#!mcp"

CHAT_FINISH = "CHAT FINISH: "
"""A result that starts with this ends the chat that called for it."""

_MARKERS: dict[str, str] = {
    BodyKind.ECHO: "#!sys.echo",
    BodyKind.DAEMON: "#!sys.daemon",
    BodyKind.CALL: "#!sys.call",
    BodyKind.OPENAPI: "#!sys.openapi",
}
# The program's name comes early, and shlex takes quadratic time over a long word.
_LONGEST_COMMAND = 2000


class Body(NamedTuple):
    kind: str = BodyKind.BUNDLE
    text: str = ""
    span: Span = NOWHERE
    is_block: bool = False
    """Whether it stands for the tools of a server, which only connecting can list."""

    @property
    def only_shares(self) -> bool:
        """Whether the tool is a bundle: it has no body, or shares the tools of a server."""
        return self.kind is BodyKind.BUNDLE or self.is_block

    @property
    def first_line(self) -> str:
        return self.text[: line_end(self.text, 0)]

    @property
    def script(self) -> str:
        """The lines of the body after its first."""
        return self.text.partition("\n")[2]

    @property
    def fixed_text(self) -> str:
        """What a `#!sys.echo` body gives."""
        return self.text.removeprefix(_MARKERS[BodyKind.ECHO]).lstrip(" \t").removeprefix("\n")

    @property
    def command(self) -> str:
        """The body's first line without its marker: a command line, an address, or a tool and its words."""
        return self._split_first_line()[1]

    @property
    def ready_path(self) -> str:
        """The path that a daemon answers at."""
        return self._split_first_line()[0]

    @property
    def interpreter(self) -> str:
        """The bare name of the program that a command starts, such as `python3`."""
        if self.kind not in (BodyKind.COMMAND, BodyKind.DAEMON):
            return ""
        return _interpreter(self.command[:_LONGEST_COMMAND])

    @property
    def declares_credential(self) -> bool:
        """Whether this is a `#!sys.call` of one of Obot's helpers, with JSON that says what to ask the user for."""
        return self.kind is BodyKind.CALL and bool(re.search(r'"(promptInfo|oauthInfo)"\s*:', self.script))

    def _split_first_line(self) -> tuple[str, str]:
        rest = trim(self.first_line.removeprefix(_MARKERS.get(self.kind, "#!")))
        if self.kind is BodyKind.DAEMON and (options := re.match(r"\(\s*path\s*=([^)]*)\)", rest)):
            return "/" + trim(options[1]).removeprefix("/"), trim(rest[options.end() :])
        return "/", rest


def read_body(text: str, span: Span) -> Body:
    kind = body_kind(text)
    return Body(kind, text, span, is_block=kind is BodyKind.MCP)


def body_kind(text: str) -> str:
    if not text.startswith("#!"):
        return BodyKind.PROMPT if text else BodyKind.BUNDLE
    if text.startswith(("#!http://", "#!https://")):
        return BodyKind.HTTP
    if text[:6].rstrip() == MCP_MARKER:
        return BodyKind.MCP
    for kind, marker in _MARKERS.items():
        if text.startswith(marker):
            return kind
    return BodyKind.COMMAND


def program_words(words: list[str]) -> list[str]:
    """A command line from its real program on: past `env`, its options and its assignments."""
    if not words or _base_name(words[0]) != "env":
        return words
    for index, word in enumerate(words[1:], 1):
        is_option_value = words[index - 1] in ("-u", "--unset", "-C", "--chdir")
        if not (word.startswith("-") or "=" in word or is_option_value):
            return words[index:]
    return words


@lru_cache(256)
def _interpreter(command: str) -> str:
    try:
        words = program_words(shlex.split(command))
    except ValueError:
        return ""
    return _base_name(words[0]) if words else ""


def _base_name(program: str) -> str:
    return re.split(r"[/\\]", program)[-1].removesuffix(".exe")
