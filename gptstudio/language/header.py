"""What the directives of one header add up to."""

from collections.abc import Callable

from gptstudio.formats.spans import Span, trimmed
from gptstudio.language import limits, values
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import MODELS, Directive, ValueKind
from gptstudio.language.document import Diagnostic, Entry, Fault, FaultScope, Parameter, Scalar, Tool, hints_in
from gptstudio.language.references import Reference, parse_references, provider_in

_SCALARS: dict[ValueKind, Callable[[str], Scalar]] = {
    ValueKind.LINE: str,
    ValueKind.PARAGRAPH: str,
    ValueKind.LOWER_CASE: values.lower,
    ValueKind.ANYTHING: lambda _: True,
    ValueKind.BOOLEAN: values.boolean,
    ValueKind.INTEGER: values.integer,
    ValueKind.NUMBER: values.float32,
}

# A block with no body is a tool only through one of these.
_TELLING_VALUES = (Directive.NAME, Directive.CHAT, Directive.GLOBAL_MODEL)
_TELLING_LISTS = (
    Directive.TOOLS,
    Directive.SHARE_TOOLS,
    Directive.AGENTS,
    Directive.GLOBAL_TOOLS,
    Directive.SHARE_INPUT_FILTER,
    Directive.SHARE_OUTPUT_FILTER,
    Directive.SHARE_CREDENTIAL,
)


class Header:
    def __init__(self, text: str, diagnostics: list[Diagnostic]) -> None:
        self._text = text
        self._diagnostics = diagnostics
        self._values: dict[Directive, Scalar] = {}
        self._parameters: dict[str, Parameter] = {}
        self._metadata: dict[str, str] = {}
        self.entries: list[Entry] = []

    def add(self, directive: Directive, key_span: Span, value_span: Span, value: str) -> None:
        if directive.has_references:
            entry = Entry(directive, key_span, value_span, value, None, self._references(directive, value_span))
        elif directive.has_pair:
            entry = Entry(directive, key_span, value_span, value, self._name_span(directive, value_span))
            self._add_pair(entry)
        else:
            provider = provider_in(self._text, value_span) if directive in MODELS else ()
            self._add_scalar(entry := Entry(directive, key_span, value_span, value, None, provider))
        self.entries.append(entry)
        limits.DIRECTIVES.enforce(len(self.entries), key_span)

    def tool(self, span: Span, body: Body) -> Tool | None:
        """The tool of this header and that body, unless they say too little to make one."""
        if not (
            body.text
            or any(map(self._values.get, _TELLING_VALUES))
            or any(entry.directive in _TELLING_LISTS for entry in self.entries)
        ):
            return None
        if not body.text and self._is_a_chat():
            body = body._replace(kind=BodyKind.PROMPT)
        start = self.entries[0].key_span.start if self.entries else body.span.start
        parameters = tuple(self._parameters.values())
        hints = hints_in(self._metadata) if self._metadata else {}
        return Tool(span, start, tuple(self.entries), self._values, parameters, self._metadata, body, hints=hints)

    def _is_a_chat(self) -> bool:
        """A chat needs no prompt of its own if it has tools or a context. With agents and no context it hands over."""
        used = {entry.directive for entry in self.entries if entry.references}
        has_tools = not used.isdisjoint((Directive.TOOLS, Directive.GLOBAL_TOOLS)) and Directive.AGENTS not in used
        return self._values.get(Directive.CHAT) is True and (has_tools or Directive.CONTEXT in used)

    def _add_scalar(self, entry: Entry) -> None:
        try:
            self._values[entry.directive] = _SCALARS[entry.directive.takes](entry.value)
        except ValueError as wanted:
            self._refuse(entry, Fault.BAD_VALUE, f"{entry.directive.label} must be {wanted}, not '{entry.value}'")

    def _add_pair(self, entry: Entry) -> None:
        name, colon, rest = entry.value.partition(":")
        if entry.directive is Directive.METADATA:
            self._metadata[values.trim(name)] = values.trim(rest)
        elif colon:
            self._parameters[name] = Parameter(name, values.trim(rest))
        else:
            message = "a parameter needs a colon after its name, as in 'Param: name: description'"
            self._refuse(entry, Fault.BAD_PARAMETER, message)

    def _name_span(self, directive: Directive, value_span: Span) -> Span | None:
        if (colon := self._text.find(":", *value_span)) >= 0:
            return trimmed(self._text, value_span.start, colon)
        return value_span if directive is Directive.METADATA else None

    def _references(self, directive: Directive, value_span: Span) -> tuple[Reference, ...]:
        references = tuple(parse_references(self._text, value_span, several=directive.takes is ValueKind.REFERENCES))
        for item in references:
            if item.fault:
                self._diagnostics.append(Diagnostic(Fault.BAD_REFERENCE, FaultScope.TOOL, item.fault, item.span))
        return references

    def _refuse(self, entry: Entry, fault: Fault, message: str) -> None:
        span = Span(entry.key_span.start, entry.value_span.end)
        self._diagnostics.append(Diagnostic(fault, FaultScope.SYNTAX, message, span))
