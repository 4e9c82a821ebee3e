"""YAML as a person would write it, from which every text comes back unchanged."""

import io
from collections.abc import Iterable, Mapping
from typing import Any, cast

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.nodes import Node, ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.json_values import Number, dumps
from gptstudio.formats.spans import Span


class _Representer(RoundTripRepresenter):
    def represent_unquoted(self, value: float | None) -> ScalarNode:
        """A scalar needs no quotes if it has the tag that it would be read with."""
        text = dumps(value)
        tag = self.dumper.resolver.resolve(ScalarNode, text, (True, False))
        return self.represent_scalar(tag, text)

    def ignore_aliases(self, data: object) -> bool:
        return True


for _type in (Number, float, type(None)):
    _Representer.add_representer(_type, _Representer.represent_unquoted)


def dumped(items: list[Any]) -> str:
    """The items of a list that stands under a key at the top of a file."""
    yaml, written = YAML(), io.StringIO()
    yaml.Representer = _Representer
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 2**30
    yaml.dump({"items": items}, written)
    return written.getvalue().removeprefix("items:\n")


def renaming(names: Iterable[Node], old: str, new: str) -> list[TextEdit]:
    """The edits that put a new name in each of these places that has the old, be it in brackets or not."""
    found = (name for name in names if name.value.strip().lower() == old.lower())
    written = dumped([in_brackets([new])]).strip().removeprefix("- [").removesuffix("]")
    return [TextEdit(span, written) for span in {Span(name.start_mark.index, name.end_mark.index) for name in found}]


def in_lines(text: str) -> str:
    """Lines stand as lines, unless a block would hide or lose some of their characters."""
    lines = text.removesuffix("\n").split("\n")
    is_plain = all(line.replace("\t", "").isprintable() and line == line.rstrip() for line in lines)
    is_hard_to_quote = "\n" in text or ('"' in text and "'" in text)
    if is_hard_to_quote and is_plain and lines[-1] and lines[0][:1].strip():
        return cast(str, LiteralScalarString(text))
    return in_one_line(text)


def in_one_line(text: str) -> str:
    return text if text.isprintable() else DoubleQuotedScalarString(text)


def in_brackets(value: Any) -> Any:
    """A value, with all that it holds, on one line."""
    collection: CommentedMap | CommentedSeq
    if isinstance(value, Mapping):
        collection = CommentedMap((_bracketed_text(key), in_brackets(item)) for key, item in value.items())
    elif isinstance(value, list | tuple):
        collection = CommentedSeq(map(in_brackets, value))
    else:
        return _bracketed_text(value) if isinstance(value, str) else value
    collection.fa.set_flow_style()
    return collection


def _bracketed_text(text: str) -> str:
    """ruamel.yaml leaves some texts with these two marks unquoted in brackets, and then reads them otherwise."""
    return DoubleQuotedScalarString(text) if text.startswith((":", "?")) else in_one_line(text)
