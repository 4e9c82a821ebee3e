"""Metadata that describes no tool or cannot be read, a provider's among it."""

from collections.abc import Iterable, Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check, tool_check
from gptstudio.checks.findings import Code, Finding, error, warning
from gptstudio.formats.edits import insertion
from gptstudio.formats.json_text import JsonError, JsonValue
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.document import HINTS, TextBlock, Tool, describes
from gptstudio.language.metadata import described_span, metadata_sources
from gptstudio.language.parser import parse
from gptstudio.language.provider_meta import (
    OPTIONAL,
    PROVIDER_META,
    REQUIRED,
    TEXT_KEYS,
    VARIABLE_FLAGS,
    VARIABLE_TEXT_KEYS,
    credential_names,
    meta_fault,
    meta_json,
    read_meta,
)
from gptstudio.language.schema import INPUT_SCHEMA, OUTPUT_SCHEMA
from gptstudio.language.values import squeeze
from gptstudio.library.program import LoadedTool


@file_check(warning("misspelt-metadata"))
def miscased_titles(file: CheckedFile, code: Code) -> Iterator[Finding]:
    for block in file.document.blocks:
        if isinstance(block, TextBlock):
            start, title = block.title_span.start, block.title_span.of(file.text).rstrip()
            if title.count(":") > 1:
                yield from miscased(file, code, Span(start, start + title.index(":")), ["!metadata"])
            key = Span(start + len(title) - len(block.key), start + len(title))
            yield from miscased(file, code, key, [PROVIDER_META, INPUT_SCHEMA, OUTPUT_SCHEMA])


def miscased(file: CheckedFile, code: Code, span: Span, known: Iterable[str]) -> Iterator[Finding]:
    """A finding if the text at `span` is a known word in the wrong letter case."""
    written = span.of(file.text)
    for word in known:
        if written != word and squeeze(written) == word.lower():
            message = f"'{written}' means nothing: it must be written '{word}'"
            yield file.finding(code, span, message, file.respelling(span, word))


@tool_check(warning("bad-hint"))
def faulty_hints(file: CheckedFile, loaded: LoadedTool, code: Code) -> Iterator[Finding]:
    for source in metadata_sources(file.document, loaded.tool) if loaded.tool.metadata else ():
        hint = next(
            (each for each in HINTS if each.lower() in (squeeze(source.key), f"{squeeze(source.key)}hint")), None
        )
        if hint and (hint != source.key or hint not in loaded.tool.hints):
            yield file.finding(
                code, source.value_span, f"clients get this hint only as '{hint}: true' or '{hint}: false'"
            )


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


@tool_check(
    error("bad-provider-meta"),
    warning("misspelt-metadata"),
    warning("bad-provider-variable"),
    warning("credential-mismatch"),
)
def faulty_provider_meta(
    file: CheckedFile, loaded: LoadedTool, bad_meta: Code, misspelt: Code, bad_variable: Code, mismatch: Code
) -> Iterator[Finding]:
    tool = loaded.tool
    if PROVIDER_META not in tool.metadata:
        return
    try:
        root, meta = meta_json(file.document, tool), read_meta(file.document, tool)
    except JsonError as failure:
        yield file.finding(bad_meta, file.rest_of_line(failure.offset), meta_fault(failure))
        return
    if not root:
        return
    yield from _miscased_members(file, misspelt, root, (*TEXT_KEYS, REQUIRED, OPTIONAL))
    required: dict[str, Span] = {}
    faults = meta.name_faults()
    for group in filter(None, map(root.member, (REQUIRED, OPTIONAL))):
        for item, variable in zip(group.children, meta.group(str(group.name)), strict=True):
            yield from _miscased_members(file, misspelt, item, (*VARIABLE_TEXT_KEYS, *VARIABLE_FLAGS))
            span = (item.member("name") or item).span
            if fault := faults.get(variable.name):
                yield file.finding(bad_variable, span, f"in {PROVIDER_META}: {fault.removesuffix('.')}")
            elif group.name == REQUIRED:
                required[variable.name] = span
    yield from _mismatches(file, mismatch, tool, required, {variable.name for variable in meta.variables})


def _mismatches(
    file: CheckedFile, code: Code, tool: Tool, required: dict[str, Span], described: set[str]
) -> Iterator[Finding]:
    listed = list(credential_names(file.document, tool))
    # A list that comes from an argument is not known until the tool runs.
    if not listed or any(name.startswith("$") for name, _ in listed):
        return
    unlisted = described - {name for name, _ in listed}
    explained = set()
    for name, span in listed:
        if name not in described:
            explained.add(near := file.speller.closest_match(name, unlisted))
            message = f"the credential asks for {name}, which {PROVIDER_META} does not describe{did_you_mean(near)}"
            yield file.finding(code, span, message, file.respelling(span, near))
    for name, span in required.items():
        if name in unlisted and name not in explained:
            fix = file.fix(f"Add {name} to the Credential line", insertion(listed[-1][1].end, f";{name}"))
            message = f"{PROVIDER_META} requires {name}, which the Credential line does not ask for"
            yield file.finding(code, span, message, fix)


def _miscased_members(file: CheckedFile, code: Code, parent: JsonValue, known: Iterable[str]) -> Iterator[Finding]:
    for member in parent.children:
        yield from miscased(file, code, Span(member.start + 1, member.start + 1 + len(member.name or "")), known)
