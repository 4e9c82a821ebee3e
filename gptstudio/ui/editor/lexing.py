"""Pygments over a whole body, carried only as far as someone has looked."""

import re
import time
from functools import lru_cache
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

_LONGEST_LINE = 5000
_LANGUAGES = {
    "node": "javascript",
    "deno": "typescript",
    "bun": "typescript",
    "dash": "sh",
    "ash": "sh",
    "cmd": "batch",
}


class Look(NamedTuple):
    tint: str
    """A colour of the theme."""
    is_bold: bool = False
    is_italic: bool = False
    is_struck: bool = False


class Stroke(NamedTuple):
    """Some columns of one line, and how they look."""

    start: int
    end: int
    look: Look


COMMENT = Look("muted", is_italic=True)
_LOOKS = {
    Token.Comment: COMMENT,
    Token.Keyword: Look("purple"),
    Token.Keyword.Constant: Look("amber"),
    Token.Operator.Word: Look("purple"),
    Token.String: Look("green"),
    Token.String.Interpol: Look("amber"),
    Token.String.Escape: Look("amber"),
    Token.Number: Look("amber"),
    Token.Name.Variable: Look("amber"),
    Token.Name.Builtin: Look("teal"),
    Token.Name.Decorator: Look("teal"),
    Token.Name.Function: Look("blue"),
    Token.Name.Class: Look("blue"),
    Token.Name.Tag: Look("blue"),
}


class Lexed:
    def __init__(self, lexer: Lexer, text: str) -> None:
        self._tokens = iter(lexer.get_tokens_unprocessed(text + "\n"))
        self._lines: list[list[Stroke]] = [[]]
        self._column = 0

    def line(self, number: int, deadline: float) -> list[Stroke] | None:
        """The strokes of a line, counted from 0. None if lexing has not got there by the deadline."""
        while len(self._lines) <= number + 1:
            if not (token := next(self._tokens, None)):
                return []
            self._add(_look(token[1]), token[2])
            if time.monotonic() > deadline:
                break
        return self._lines[number] if len(self._lines) > number + 1 else None

    def _add(self, look: Look | None, text: str) -> None:
        for index, part in enumerate(text.split("\n")):
            if index:
                self._lines.append([])
                self._column = 0
            if look and part:
                self._lines[-1].append(Stroke(self._column, self._column + len(part), look))
            self._column += len(part)


@lru_cache(256)
def lexed(language: str, text: str) -> Lexed | None:
    """Cached, so that an edit relexes only the body that it is in. One token cannot be cut short, hence the limit."""
    lexer = _lexer(language)
    return Lexed(lexer, text) if lexer and max(map(len, text.split("\n"))) <= _LONGEST_LINE else None


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    name = re.sub(r"[\d.]+$", "", language)
    try:
        return get_lexer_by_name(_LANGUAGES.get(name, name))
    except ClassNotFound:
        return None


@lru_cache(256)
def _look(token: _TokenType) -> Look | None:
    return next((_LOOKS[kind] for kind in reversed(token.split()) if kind in _LOOKS), None)
