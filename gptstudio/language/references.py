"""References: `[TOOL from] SOURCE [as ALIAS] [checked with VALUE] [with VALUE [as PARAM] [and …]]`."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from gptstudio.formats.spans import Span, trimmed

# A quote counts only around a whole word, so that the apostrophe in a tool's name opens nothing.
_QUOTED = r"""(?:"(?>(?:[^"\\]++|\\.)*)"|'[^']*+')(?![^\s,])"""
_ONE_WORD = re.compile(r"[^\s,]++")
_KEYWORDS = {"from", "as", "with"}
_END = ""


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
    """Whether the reference says `with *`."""
    fault: str | None = None

    @property
    def target(self) -> str:
        return f"{self.tool} from {self.source}" if self.tool else self.source

    def name_spans(self, text: str) -> tuple[Span, Span]:
        """Where TOOL and SOURCE stand. With no `from`, both are the whole target."""
        start, end = whole = self.target_span
        if not self.tool:
            return whole, whole
        return trimmed(text, start, self.keywords[0].start), trimmed(text, self.keywords[0].end, end)

    def placed(self, place: Callable[[Span], Span]) -> "Reference":
        """The same reference, with its spans in another text."""
        return self._replace(
            span=place(self.span),
            target_span=place(self.target_span),
            keywords=tuple(map(place, self.keywords)),
            value_spans=tuple(map(place, self.value_spans)),
            parameter_spans=tuple(map(place, self.parameter_spans)),
        )


def parse_references(text: str, span: Span, *, several: bool) -> Iterator[Reference]:
    """The references in that part of the text. With `several`, a comma outside quotes parts them."""
    if only := _ONE_WORD.fullmatch(text, span.start, span.end):
        yield Reference(span, span, (), only[0])
        return
    words: list[re.Match[str]] = []
    for word in _word_pattern(several).finditer(text, span.start, span.end):
        if not several or word[0] != ",":
            words.append(word)
        elif words:
            yield _reference(words)
            words = []
    if words:
        yield _reference(words)


def parse_reference(text: str) -> Reference | None:
    return next(parse_references(text, Span(0, len(text)), several=False), None)


def is_plain(text: str) -> bool:
    """Whether a reference can hold this name or path: it has no comma, and no word such as `with`."""
    return [each.source for each in parse_references(text, Span(0, len(text)), several=True)] == [text]


def provider_in(text: str, model: Span) -> tuple[Reference, ...]:
    """The reference of `MODEL from REFERENCE`. An address there is a service's, and refers to no tool."""
    if (found := text.find(" from ", *model)) < 0:
        return ()
    references = parse_references(text, trimmed(text, found + len(" from "), model.end), several=False)
    return tuple(each for each in references if not each.target.startswith(("http://", "https://")))


@cache
def _word_pattern(several: bool) -> re.Pattern[str]:
    return re.compile(rf"({_QUOTED})|[^\s,]+|," if several else rf"({_QUOTED})|\S+", re.DOTALL)


def _reference(matches: list[re.Match[str]]) -> Reference:
    span, words = Span(matches[0].start(), matches[-1].end()), [match[0] for match in matches]
    if _KEYWORDS.isdisjoint(words):
        return Reference(span, span, (), " ".join(words))
    return _Reader(matches, words).read(span)


class _Reader:
    def __init__(self, matches: list[re.Match[str]], words: list[str]) -> None:
        self._matches = matches
        self._words = [*words, _END, _END]
        self._next = 0
        self._keywords: list[Span] = []
        self._clauses: dict[str, Any] = {}

    def read(self, span: Span) -> Reference:
        tool, source = self._target()
        target_span = Span(span.start, self._last_span().end)
        try:
            self._read_clauses()
        except ValueError as error:
            self._clauses = {"fault": str(error)}
        return Reference(span, target_span, tuple(self._keywords), source, tool, **self._clauses)

    def _target(self) -> tuple[str | None, str]:
        self._next = 1
        while not self._at_clause():
            self._next += 1
        words = self._words[: self._next]
        if "from" not in words[1:-1]:
            return None, " ".join(words)
        split = words.index("from", 1)
        self._keywords.append(Span(*self._matches[split].span()))
        return " ".join(words[:split]), " ".join(words[split + 1 :])

    def _read_clauses(self) -> None:
        if self._take("as"):
            alias = [self._value("as")]
            while not self._at_clause():
                alias.append(self._value("as"))
            self._clauses["alias"] = " ".join(alias)
        if self._at_clause() and self._take("checked") and self._take("with"):
            self._clauses["check"] = self._value("checked with")
        if self._take("with"):
            if self._words[self._next : self._next + 2] == ["*", _END]:
                self._clauses["passes_input"] = True
                return
            found = [self._binding("with")]
            while self._take("and"):
                found.append(self._binding("and"))
            bindings, value_spans, parameter_spans = zip(*found, strict=True)
            self._clauses.update(bindings=bindings, value_spans=value_spans, parameter_spans=parameter_spans)
        if (word := self._words[self._next]) != _END:
            raise ValueError(f"'{word}' is not expected here; quote a value that has spaces")

    def _binding(self, after: str) -> tuple[Binding, Span, Span]:
        value, span = self._value(after), self._last_span()
        if self._take("as"):
            return Binding(value, self._value("as")), span, self._last_span()
        return Binding(value, None), span, span

    def _at_clause(self) -> bool:
        """Whether the reader stands at the start of a clause, or at the reference's end."""
        word = self._words[self._next]
        return word in ("as", "with", _END) or (word == "checked" and self._words[self._next + 1] == "with")

    def _take(self, keyword: str) -> bool:
        if self._words[self._next] != keyword:
            return False
        self._next += 1
        self._keywords.append(self._last_span())
        return True

    def _value(self, after: str) -> str:
        if (word := self._words[self._next]) == _END:
            raise ValueError(f"a value must follow '{after}'")
        is_quoted = self._matches[self._next].lastindex
        self._next += 1
        if not is_quoted:
            return word
        inside = word[1:-1].replace("\n", " ")
        return re.sub(r"\\(.)", r"\1", inside) if word[0] == '"' else inside

    def _last_span(self) -> Span:
        return Span(*self._matches[self._next - 1].span())
