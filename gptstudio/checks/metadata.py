"""Metadata blocks, and a provider's description of itself."""

from collections.abc import Iterable, Iterator

from gptstudio.checks.codes import Code
from gptstudio.checks.findings import CheckedFile, Finding
from gptstudio.language.document import TextBlock, Tool, describes
from gptstudio.language.edits import insertion
from gptstudio.language.json_text import JsonError, Value
from gptstudio.language.metadata import described_span
from gptstudio.language.parser import parse
from gptstudio.language.spans import Span
from gptstudio.language.spelling import suggestion
from gptstudio.language.values import squeeze
from gptstudio.library.provider_meta import (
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


def check_metadata_titles(file: CheckedFile) -> Iterator[Finding]:
    for block in file.document.blocks:
        if isinstance(block, TextBlock):
            start, title = block.title_span.start, block.title_span.of(file.text).rstrip()
            if title.count(":") > 1:
                yield from _miscased(file, Span(start, start + title.index(":")), ["!metadata"])
            yield from _miscased(file, Span(start + len(title) - len(block.key), start + len(title)), [PROVIDER_META])


def _miscased(file: CheckedFile, span: Span, known: Iterable[str]) -> Iterator[Finding]:
    written = span.of(file.text)
    for word in known:
        if written != word and squeeze(written) == word.lower():
            message = f"'{written}' means nothing: it must be written '{word}'"
            yield file.finding(Code.MISSPELT_METADATA, span, message, file.respelling(span, word))


def _miscased_members(file: CheckedFile, parent: Value, known: Iterable[str]) -> Iterator[Finding]:
    for member in parent.children:
        yield from _miscased(file, Span(member.start + 1, member.start + 1 + len(member.name or "")), known)


def check_metadata_blocks(file: CheckedFile) -> Iterator[Finding]:
    names = dict.fromkeys(tool.name for tool in file.document.tools)
    for block in file.document.blocks:
        if not isinstance(block, TextBlock) or block.describes is None or block.describes in names:
            continue
        if "*" in block.describes and any(describes(block.describes, name) for name in names):
            continue
        span, near = described_span(file.text, block), file.speller.meant(block.describes, names)
        message = f"this metadata is for '{block.describes}', but no tool of this file has that name{suggestion(near)}"
        # A block's title cannot hold every name that a tool can have.
        fits = near and not parse(file.text[block.title_span.start : span.start] + near).tools
        yield file.finding(Code.ORPHAN_METADATA, span, message, file.respelling(span, near if fits else None))


def check_provider_meta(file: CheckedFile, tool: Tool) -> Iterator[Finding]:
    if PROVIDER_META not in tool.metadata:
        return
    try:
        root, meta = meta_json(file.document, tool), read_meta(file.document, tool)
    except JsonError as error:
        yield file.finding(Code.BAD_PROVIDER_META, file.rest_of_line(error.offset), meta_fault(error))
        return
    if not root:
        return
    yield from _miscased_members(file, root, (*TEXT_KEYS, REQUIRED, OPTIONAL))
    required: dict[str, Span] = {}
    faults = meta.name_faults()
    for group in filter(None, map(root.member, (REQUIRED, OPTIONAL))):
        for item, variable in zip(group.children, meta.group(str(group.name)), strict=True):
            yield from _miscased_members(file, item, (*VARIABLE_TEXT_KEYS, *VARIABLE_FLAGS))
            span = (item.member("name") or item).span
            if fault := faults.get(variable.name):
                yield file.finding(Code.BAD_PROVIDER_VARIABLE, span, f"in {PROVIDER_META}: {fault.removesuffix('.')}")
            elif group.name == REQUIRED:
                required[variable.name] = span
    yield from _mismatches(file, tool, required, {variable.name for variable in meta.variables})


def _mismatches(file: CheckedFile, tool: Tool, required: dict[str, Span], described: set[str]) -> Iterator[Finding]:
    listed = list(credential_names(file.document, tool))
    # A list that comes from an argument is not known until the tool runs.
    if not listed or any(name.startswith("$") for name, _ in listed):
        return
    unlisted = described - {name for name, _ in listed}
    explained = set()
    for name, span in listed:
        if name not in described:
            explained.add(near := file.speller.meant(name, unlisted))
            message = f"the credential asks for {name}, which {PROVIDER_META} does not describe{suggestion(near)}"
            yield file.finding(Code.CREDENTIAL_MISMATCH, span, message, file.respelling(span, near))
    for name, span in required.items():
        if name in unlisted and name not in explained:
            fix = file.fix(f"Add {name} to the Credential line", insertion(listed[-1][1].end, f";{name}"))
            message = f"{PROVIDER_META} requires {name}, which the Credential line does not ask for"
            yield file.finding(Code.CREDENTIAL_MISMATCH, span, message, fix)
