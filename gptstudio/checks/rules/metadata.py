"""Metadata blocks that reach no tool."""

from collections.abc import Iterable, Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.document import TextBlock, describes
from gptstudio.language.metadata import described_span
from gptstudio.language.parser import parse
from gptstudio.language.provider_meta import PROVIDER_META
from gptstudio.language.schema import INPUT_SCHEMA
from gptstudio.language.values import squeeze


@file_check(warning("misspelt-metadata"))
def miscased_titles(file: CheckedFile, code: Code) -> Iterator[Finding]:
    for block in file.document.blocks:
        if isinstance(block, TextBlock):
            start, title = block.title_span.start, block.title_span.of(file.text).rstrip()
            if title.count(":") > 1:
                yield from miscased(file, code, Span(start, start + title.index(":")), ["!metadata"])
            key = Span(start + len(title) - len(block.key), start + len(title))
            yield from miscased(file, code, key, [PROVIDER_META, INPUT_SCHEMA])


def miscased(file: CheckedFile, code: Code, span: Span, known: Iterable[str]) -> Iterator[Finding]:
    """A finding if the text at `span` is a known word in the wrong letter case."""
    written = span.of(file.text)
    for word in known:
        if written != word and squeeze(written) == word.lower():
            message = f"'{written}' means nothing: it must be written '{word}'"
            yield file.finding(code, span, message, file.respelling(span, word))


@file_check(warning("orphan-metadata"))
def orphan_blocks(file: CheckedFile, code: Code) -> Iterator[Finding]:
    names = dict.fromkeys(tool.name for tool in file.document.tools)
    for block in file.document.blocks:
        if not isinstance(block, TextBlock) or block.describes is None or block.describes in names:
            continue
        if "*" in block.describes and any(describes(block.describes, name) for name in names):
            continue
        span, near = described_span(file.text, block), file.speller.closest_match(block.describes, names)
        message = (
            f"this metadata is for '{block.describes}', but no tool of this file has that name{did_you_mean(near)}"
        )
        # A block's title cannot hold every name that a tool can have.
        fits = near and not parse(file.text[block.title_span.start : span.start] + near).tools
        yield file.finding(code, span, message, file.respelling(span, near if fits else None))
