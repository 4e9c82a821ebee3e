"""The editor's open files in our terms: paths, LF text and offsets in code points."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from gptstudio.formats.edits import TextEdit, line_end
from gptstudio.formats.spans import Span
from gptstudio.guidance.links import Links
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document
from gptstudio.language.parser import parse
from gptstudio.library.files import absolute
from gptstudio.library.local_copies import LocalCopies


class OpenFile(NamedTuple):
    uri: str
    path: Path
    document: Document


class Workspace:
    """pygls's own conversions end a line at a form feed or U+2028 too, and editors do not."""

    def __init__(self, server: LanguageServer, copies: LocalCopies) -> None:
        self._server = server
        self.copies = copies

    def uris(self) -> dict[Path, str]:
        """An editor knows an open file by its own spelling of the URI. What is no file is left out."""
        uris = (each.uri for each in self._server.workspace.text_documents.values())
        return {absolute(path): uri for uri in uris if (path := to_fs_path(uri))}

    def texts(self) -> dict[Path, str]:
        return {path: self._source(uri).replace("\r\n", "\n") for path, uri in self.uris().items()}

    def links(self) -> Links:
        workspace = self._server.workspace
        folders = (
            to_fs_path(uri) for uri in (*(each.uri for each in workspace.folders.values()), workspace.root_uri) if uri
        )
        return Links(self.texts(), [absolute(each) for each in dict.fromkeys(folders) if each], self.copies)

    def file(self, uri: str) -> OpenFile:
        path, text = absolute(to_fs_path(uri) or ""), self._source(uri).replace("\r\n", "\n")
        return OpenFile(uri, path, SOURCES.read(path, text, parse if SOURCES.is_listed(path) else Document))

    def offset(self, document: Document, position: types.Position) -> int:
        if position.line >= len(document.line_starts):
            return len(document.text)
        start = document.line_starts[position.line]
        ends = accumulate(map(self._units, document.text[start : line_end(document.text, start)]))
        return start + sum(end <= position.character for end in ends)

    def range(self, document: Document, span: Span) -> types.Range:
        def position(offset: int) -> types.Position:
            line = document.line_of(offset) - 1
            return types.Position(line, self._units(document.text[document.line_starts[line] : offset]))

        return types.Range(position(span.start), position(span.end))

    def location(self, path: Path, document: Document, span: Span) -> types.Location:
        return types.Location(self.uris().get(path) or path.as_uri(), self.range(document, span))

    def edit(self, changes: Iterable[tuple[Path, str, Iterable[TextEdit]]]) -> types.WorkspaceEdit:
        uris, edits = self.uris(), {}
        for path, text, own in changes:
            document = Document(text)
            ending = "\r\n" if path in uris and "\r\n" in self._source(uris[path]) else "\n"
            edits[uris.get(path) or path.as_uri()] = [
                types.TextEdit(self.range(document, span), new.replace("\n", ending)) for span, new in sorted(own)
            ]
        return types.WorkspaceEdit(changes=edits)

    def _source(self, uri: str) -> str:
        return self._server.workspace.get_text_document(uri).source

    def _units(self, text: str) -> int:
        return int(self._server.workspace.position_codec.client_num_units(text))
