"""The one list of a tool's references: its header's, its file's globals, and a declared credential's."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import VALIDATION_TOOL, validation_tool_of
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language.references import Reference


class Dependency(NamedTuple):
    """A reference, with what the tool has it for."""

    directive: Directive | None
    """None for the `validationTool` in a declared credential's JSON."""
    reference: Reference
    is_needed: bool = False
    """Whether a run needs it before it starts. Any other is resolved, and fetched, only when it is used."""
    is_inherited: bool = False
    """Whether it is a global, which another tool of the file has written."""

    @property
    def label(self) -> str:
        return self.directive.label if self.directive else VALIDATION_TOOL

    @property
    def is_helper(self) -> bool:
        """Whether it names the tool that a declared credential calls, which is needed only under Obot."""
        return self.directive is Directive.TOOLS and not self.is_needed

    def edit(self, span: Span, text: str) -> TextEdit:
        """The edit that puts `text` in place of a part of the reference."""
        return TextEdit(span, text if self.directive else json.dumps(text, ensure_ascii=False)[1:-1])


def dependencies_of(document: Document, tool: Tool) -> list[Dependency]:
    """A tool's own references as they are written, then the globals that apply to it."""
    first = document.tools[0] if document.tools else tool
    found = sorted(_own(tool), key=lambda each: each.directive is Directive.GLOBAL_TOOLS)
    if tool is not first and document.global_tools:
        found += (Dependency(Directive.GLOBAL_TOOLS, each, True, is_inherited=True) for each in document.global_tools)
    if tool is not first and tool.body.kind is BodyKind.PROMPT and not tool.values.get(Directive.MODEL):
        found += (Dependency(Directive.GLOBAL_MODEL, each, is_inherited=True) for each in document.global_models)
    return found


def written_in(document: Document) -> Iterator[tuple[Tool, Dependency]]:
    """Each reference of a file once, with the tool that has written it."""
    for tool in document.tools:
        yield from ((tool, each) for each in dependencies_of(document, tool) if not each.is_inherited)


def written_model(document: Document, tool: Tool) -> str:
    """The model that a tool's file gives it, if any."""
    return str(tool.values.get(Directive.MODEL) or document.tools[0].values.get(Directive.GLOBAL_MODEL) or "")


def _helper_of(tool: Tool) -> Reference | None:
    if not tool.body.declares_credential:
        return None
    references = tool.references(Directive.TOOLS)
    called = tool.body.command.lower()
    named = (each for each in references if called in (each.target.lower(), (each.alias or "").lower()))
    return next(named, references[0] if references else None)


def _own(tool: Tool) -> Iterator[Dependency]:
    helper = _helper_of(tool)
    for entry in tool.header:
        for reference in entry.references:
            yield Dependency(entry.directive, reference, entry.directive.has_references and reference is not helper)
    if validation := validation_tool_of(tool.body):
        yield Dependency(None, validation)
