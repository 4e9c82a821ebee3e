"""Each request, answered by the code that answers it in the window."""

import asyncio
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Event

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from gptstudio.checks.findings import Finding, Severity
from gptstudio.checks.runner import check_path
from gptstudio.config.config import Config
from gptstudio.config.general import CHECK_FOR_GPTSCRIPT
from gptstudio.formats.edits import EditError, line_end
from gptstudio.formats.problems import FileError
from gptstudio.formats.spans import NOWHERE, Span
from gptstudio.guidance.completion import Completion, complete
from gptstudio.guidance.hover import help_at
from gptstudio.guidance.links import Links, file_at
from gptstudio.guidance.own_yaml import check_file, complete_file
from gptstudio.guidance.rename import check_renamable, plan_rename
from gptstudio.kinds import SOURCES
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language_server.workspace import OpenFile, Workspace
from gptstudio.library.files import INDEX_NAME, is_file, is_own_yaml
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.outline import kind_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_ref import title_of
from gptstudio.version import __version__

_NAME = "gptstudio"
# A line that is half typed is nearly always wrong.
_PAUSE_SECONDS = 0.3
_SEVERITIES = {Severity.ERROR: types.DiagnosticSeverity.Error, Severity.WARNING: types.DiagnosticSeverity.Warning}
_At = (
    types.CompletionParams
    | types.HoverParams
    | types.DefinitionParams
    | types.ReferenceParams
    | types.RenameParams
    | types.PrepareRenameParams
)


class RefusedError(JsonRpcException):
    CODE = types.LSPErrorCodes.RequestFailed


class Server(LanguageServer):
    def __init__(self, config: Config) -> None:
        super().__init__(_NAME, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self._config = config
        self._files = Workspace(self, LocalCopies(config.settings))
        self._round = Event()
        """It is set when the findings that are being looked for are no longer wanted."""
        self.was_shut_down = False
        self._on(types.TEXT_DOCUMENT_COMPLETION, self._complete, types.CompletionOptions(trigger_characters=["/", "{"]))
        self._on(types.TEXT_DOCUMENT_HOVER, self._hover)
        self._on(types.TEXT_DOCUMENT_DEFINITION, self._definition)
        self._on(types.TEXT_DOCUMENT_REFERENCES, self._references)
        self._on(types.TEXT_DOCUMENT_PREPARE_RENAME, self._prepare_rename)
        self._on(types.TEXT_DOCUMENT_RENAME, self._rename)
        self._on(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, self._outline)
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._fixes, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        self._on(types.SHUTDOWN, self._note_shutdown)
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(self._checking(closes=True))
        for event in (
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_CHANGE,
            types.TEXT_DOCUMENT_DID_SAVE,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
        ):
            self.feature(event)(self._checking(closes=False))

    def _on(self, method: str, answer: Callable[..., object], options: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow.
        self.feature(method, options)(lambda params: answer(params))

    def _note_shutdown(self, _params: None) -> None:
        self.was_shut_down = True
        self._round.set()

    def _checking(self, *, closes: bool) -> Callable[..., object]:
        async def check(params: types.DidCloseTextDocumentParams) -> None:
            if closes:
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
            await self._check_all()

        return check

    async def _check_all(self) -> None:
        """A change in one file may be a mistake in another."""
        self._round.set()
        self._round = stop = Event()
        await asyncio.sleep(_PAUSE_SECONDS)
        texts = self._files.texts()
        for path, uri in self._files.uris().items():
            findings = [] if stop.is_set() else await asyncio.to_thread(self._findings, path, texts)
            if stop.is_set():
                return
            document = Document(texts[path])
            shown = [self._diagnostic(document, each) for each in findings]
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, shown))

    def _findings(self, path: Path, texts: Mapping[Path, str]) -> list[Finding]:
        if is_own_yaml(path):
            return check_file(path, texts[path], texts)
        is_claimed = path in texts and SOURCES.may_hold_tools(path) and SOURCES.claimant(path, texts[path])
        if not (is_claimed or SOURCES.is_listed(path) or path.name == INDEX_NAME):
            return []
        for_gptscript = self._config.settings.get(CHECK_FOR_GPTSCRIPT)
        found = check_path(path, texts, self._files.copies, for_gptscript=for_gptscript)
        return [finding for finding in found if finding.path == path]

    def _diagnostic(self, document: Document, finding: Finding) -> types.Diagnostic:
        where = self._files.range(document, finding.span)
        return types.Diagnostic(
            range=where,
            message=finding.message,
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            source=_NAME,
        )

    def _fixes(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """The text may have moved on since the findings were sent, so the edits come from a fresh check."""
        _, path, document = self._files.file(params.text_document.uri)
        links, actions = self._files.links(), []
        for finding in self._findings(path, links.texts):
            diagnostic = self._diagnostic(document, finding)
            is_near = (
                diagnostic.range.start.line <= params.range.end.line
                and params.range.start.line <= diagnostic.range.end.line
            )
            if is_near and (fix := finding.fix):
                edit = self._files.edit([(fix.path, links.text_of(fix.path), fix.edits)])
                actions.append(types.CodeAction(fix.title, types.CodeActionKind.QuickFix, [diagnostic], edit=edit))
        return actions

    def _at(self, params: _At) -> tuple[OpenFile, int]:
        file = self._files.file(params.text_document.uri)
        return file, self._files.offset(file.document, params.position)

    def _complete(self, params: types.CompletionParams) -> types.CompletionList:
        (_, path, document), offset = self._at(params)
        models = self._config.models.listed
        if is_own_yaml(path):
            typed, choices, _ = complete_file(path, document.text, offset, self._files.texts(), models)
        else:
            typed, choices, _ = complete(path, document, offset, models) if SOURCES.is_listed(path) else Completion()
        rest = re.split(r"\W", document.text[offset : line_end(document.text, offset)])[0]
        replaced = self._files.range(document, Span(offset - len(typed), offset + len(rest)))
        items = [
            types.CompletionItem(choice, sort_text=f"{number:06}", text_edit=types.TextEdit(replaced, choice))
            for number, choice in enumerate(choices)
        ]
        return types.CompletionList(is_incomplete=True, items=items)

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        (_, path, document), offset = self._at(params)
        text = help_at(self._files.links(), path, document, offset)
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text)) if text else None

    def _definition(self, params: types.DefinitionParams) -> list[types.Location]:
        (_, path, document), offset = self._at(params)
        if edge := self._files.links().edge_at(path, document, offset):
            return [self._place_of(each) for each in edge.targets if each.file.path.is_absolute()]
        named = file_at(path, document, offset)
        return [self._files.location(named, Document(""), NOWHERE)] if named and is_file(named) else []

    def _place_of(self, tool: LoadedTool) -> types.Location:
        return self._files.location(tool.file.path, tool.file.document, _name_span(tool.tool))

    def _references(self, params: types.ReferenceParams) -> list[types.Location]:
        (_, path, document), offset = self._at(params)
        if not (tool := (links := self._files.links()).subject_at(path, document, offset)):
            return []
        own = [self._place_of(tool)] if params.context.include_declaration and tool.file.path.is_absolute() else []
        usages = ((each.user.file, each.reference.target_span) for each in links.usages(tool))
        return own + [self._files.location(file.path, file.document, span) for file, span in usages]

    def _subject(self, links: Links, params: _At) -> LoadedTool:
        (_, path, document), offset = self._at(params)
        if not (tool := links.subject_at(path, document, offset)):
            raise RefusedError("there is no tool here")
        return tool

    def _prepare_rename(self, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
        try:
            check_renamable(tool := self._subject(self._files.links(), params))
        except EditError as error:
            raise RefusedError(str(error)) from None
        return types.PrepareRenamePlaceholder(types.Range(params.position, params.position), tool.tool.name)

    def _rename(self, params: types.RenameParams) -> types.WorkspaceEdit:
        links = self._files.links()
        try:
            changes, leftovers = plan_rename(links, self._subject(links, params), params.new_name)
        except (EditError, FileError) as error:
            raise RefusedError(str(error)) from None
        if leftovers:
            message = "\n".join(["These stay as they are, for you to reword:", *map(str, leftovers)])
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
        return self._files.edit(changes)

    def _outline(self, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
        _, path, document = self._files.file(params.text_document.uri)

        def symbol(name: str, kind: types.SymbolKind, whole: Span, own: Span) -> types.DocumentSymbol:
            return types.DocumentSymbol(
                name, kind, self._files.range(document, whole), self._files.range(document, own)
            )

        symbols = []
        for tool in sorted(document.tools, key=lambda each: each.start):
            symbols.append(own := symbol(title_of(tool, path), types.SymbolKind.Function, tool.span, _name_span(tool)))
            own.detail = tool.route or str(kind_of(tool))
            own.children = [
                symbol(
                    name.of(document.text),
                    types.SymbolKind.Field,
                    Span(entry.key_span.start, entry.value_span.end),
                    name,
                )
                for entry in tool.header
                if entry.directive is Directive.PARAM and (name := entry.name_span) and name.of(document.text).strip()
            ]
        return symbols


def _name_span(tool: Tool) -> Span:
    names = (entry.value_span for entry in reversed(tool.header) if entry.directive is Directive.NAME)
    return next(names, Span(tool.start, tool.start))
