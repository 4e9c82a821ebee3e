"""References: `[TOOL from] SOURCE [as ALIAS] [checked with VALUE] [with VALUE [as PARAM] [and …]]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gptstudio.language.spans import Span

# A quote counts only around a whole word, so that the apostrophe in a tool's name opens nothing.
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+')(?![^\s,])"""
_WORD_OR_COMMA = rf"{_QUOTED}|[^\s,]+|,"
_WORD = rf"{_QUOTED}|\S+"


class Binding(NamedTuple):
    """One `VALUE [as PARAM]` after `with`."""

    value: str
    parameter: str | None

    @property
    def argument(self) -> str | None:
        """The caller's argument that the value stands for, if it is written `${name}` or `$name`."""
        if not self.value.startswith("$"):
            return None
        return self.value[1:].removeprefix("{").removesuffix("}")


class Reference(NamedTuple):
    span: Span
    target_span: Span
    keywords: tuple[Span, ...]
    source: str
    tool: str | None = None
    alias: str | None = None
    check: str | None = None
    bindings: tuple[Binding, ...] = ()
    value_spans: tuple[Span, ...] = ()
    """Where the value of each binding stands."""
    parameter_spans: tuple[Span, ...] = ()
    """Where the PARAM of each binding stands, or its value if it names none."""
    passes_input: bool = False
    """Whether it says `with *`."""
    fault: str | None = None

    @property
    def target(self) -> str:
        return f"{self.tool} from {self.source}" if self.tool else self.source


def parse_references(text: str, span: Span, *, several: bool) -> Iterator[Reference]:
    """The references in that part of the text. With `several`, a comma outside quotes parts them."""
    words: list[re.Match[str]] = []
    for word in re.compile(_WORD_OR_COMMA if several else _WORD, re.DOTALL).finditer(text, span.start, span.end):
        if not several or word[0] != ",":
            words.append(word)
        elif words:
            yield _Reader(words).read()
            words = []
    if words:
        yield _Reader(words).read()


class _Reader:
    def __init__(self, words: list[re.Match[str]]) -> None:
        self._matches = words
        self._words = [word[0] for word in words]
        self._next = 0
        self._keywords: list[Span] = []
        self._value_spans: list[Span] = []
        self._parameter_spans: list[Span] = []

    def read(self) -> Reference:
        tool, source = self._target()
        first, last = self._matches[0], self._matches[-1]
        target_span = Span(first.start(), self._matches[self._next - 1].end())
        reference = Reference(Span(first.start(), last.end()), target_span, (), source, tool)
        try:
            reference = self._with_clauses(reference)
        except ValueError as error:
            reference = reference._replace(fault=str(error))
        return reference._replace(keywords=tuple(self._keywords))

    def _target(self) -> tuple[str | None, str]:
        self._next = 1
        while self._next < len(self._words) and not self._at_clause():
            self._next += 1
        words = self._words[: self._next]
        if "from" not in words[1:-1]:
            return None, " ".join(words)
        split = words.index("from", 1)
        self._keywords.append(Span(*self._matches[split].span()))
        return " ".join(words[:split]), " ".join(words[split + 1 :])

    def _with_clauses(self, reference: Reference) -> Reference:
        if self._take("as"):
            alias = [self._value("as")]
            while self._next < len(self._words) and not self._at_clause():
                alias.append(self._value("as"))
            reference = reference._replace(alias=" ".join(alias))
        if self._take("checked", "with"):
            reference = reference._replace(check=self._value("checked with"))
        if self._take("with"):
            if self._words[self._next :] == ["*"]:
                return reference._replace(passes_input=True)
            bindings = [self._binding("with")]
            while self._take("and"):
                bindings.append(self._binding("and"))
            reference = reference._replace(
                bindings=tuple(bindings),
                value_spans=tuple(self._value_spans),
                parameter_spans=tuple(self._parameter_spans),
            )
        if self._next < len(self._words):
            raise ValueError(f"'{self._words[self._next]}' is not expected here; quote a value that has spaces")
        return reference

    def _binding(self, after: str) -> Binding:
        value = self._value(after)
        self._value_spans.append(Span(*self._matches[self._next - 1].span()))
        parameter = self._value("as") if self._take("as") else None
        self._parameter_spans.append(Span(*self._matches[self._next - 1].span()))
        return Binding(value, parameter)

    def _at(self, *keywords: str) -> bool:
        return tuple(self._words[self._next : self._next + len(keywords)]) == keywords

    def _at_clause(self) -> bool:
        return self._at("as") or self._at("with") or self._at("checked", "with")

    def _take(self, *keywords: str) -> bool:
        if not self._at(*keywords):
            return False
        self._keywords += [Span(*word.span()) for word in self._matches[self._next :][: len(keywords)]]
        self._next += len(keywords)
        return True

    def _value(self, after: str) -> str:
        if self._next == len(self._words):
            raise ValueError(f"a value must follow '{after}'")
        word = self._words[self._next]
        self._next += 1
        if not re.fullmatch(_QUOTED, word, re.DOTALL):
            return word
        inside = word[1:-1].replace("\n", " ")
        return re.sub(r"\\(.)", r"\1", inside) if word[0] == '"' else inside
