"""OpenAPI documents, 2.0 to 3.1: a nameless bundle, then a tool for each operation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gptstudio.formats.json_values import GAP
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Diagnostic, Document, FaultScope, Tool
from gptstudio.library.files import is_tool_file
from gptstudio.runtime.kind import BodyIcon, Contract, Kind

if TYPE_CHECKING:
    from gptstudio.library.program import LoadedTool
    from gptstudio.runtime.call import CallContext
    from gptstudio.runtime.needs import Need, Setup

_SUFFIXES = (".json", ".yaml", ".yml")
_VERSION = r"""["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]"""
_VERSION_MEMBER = rf"(?m)(?:^|\r|[{{,]\s*+|\*/\s*+|^[ \t]++(?=\")){_VERSION}"
_PREAMBLE = r"(?>(?:\s|#(?!!).*|---)*)"


class OpenApi(Kind):
    bodies = (BodyIcon(BodyKind.OPENAPI, "plug", "muted"),)
    suffixes = (*_SUFFIXES, "")
    errors = ("bad-openapi",)
    warnings = ("unresolved-ref", "unusable-rule")

    def claims(self, path: Path, text: str) -> bool:
        if (is_tool_file(path) and not _opens_as_one(text)) or ("openapi" not in text and "swagger" not in text):
            return False
        return bool(re.match(_PREAMBLE + _VERSION, text) or re.search(_VERSION_MEMBER, text))

    def read(self, path: Path, text: str) -> Document | None:
        from gptstudio.kinds.openapi.document import read_api

        # A README may quote a document. That it is no valid YAML does not make it a broken one.
        return read_api(path, text, is_meant=path.suffix.lower() in _SUFFIXES or _opens_as_one(text))

    def parts(self, address: str, text: str, folder: Path) -> dict[str, Path]:
        from gptstudio.kinds.openapi.refs import addresses_in, copy_of

        return {each: copy_of(each, folder) for each in sorted(addresses_in(address, text))}

    def check_file(self, document: Document) -> Iterator[Diagnostic]:
        from gptstudio.kinds.openapi.document import ApiDocument

        return document.check() if isinstance(document, ApiDocument) else iter(())

    def check_body(self, tool: Tool) -> Iterator[Diagnostic]:
        if tool.body.kind is BodyKind.OPENAPI:
            from gptstudio.kinds.openapi.document import FOREIGN_NOTATION

            yield Diagnostic("bad-openapi", FaultScope.TOOL, FOREIGN_NOTATION, tool.body.span)

    async def needs(self, tool: "LoadedTool", setup: "Setup") -> "list[Need]":
        from gptstudio.kinds.openapi.calling import operation_needs

        return await operation_needs(tool, setup)

    def variables(self, tool: "LoadedTool") -> dict[str, bool]:
        if tool.tool.body.kind is not BodyKind.OPENAPI:
            return {}
        from gptstudio.kinds.openapi.document import operation_of
        from gptstudio.kinds.openapi.keys import Keys

        return Keys(operation, operation.default_server).variables() if (operation := operation_of(tool)) else {}

    def is_outside(self, tool: "LoadedTool") -> bool:
        return True

    def contract(self, tool: "LoadedTool") -> Contract | None:
        if tool.tool.body.kind is not BodyKind.OPENAPI:
            return None
        from gptstudio.kinds.openapi.contract import contract_of

        return contract_of(tool)

    async def review(self, context: "CallContext") -> str | None:
        from gptstudio.kinds.openapi.calling import review_operation

        return await review_operation(context)

    async def stakes(self, context: "CallContext") -> str:
        from gptstudio.kinds.openapi.calling import stakes_of

        return await stakes_of(context)

    async def run(self, context: "CallContext") -> None:
        from gptstudio.kinds.openapi.calling import call_operation

        await call_operation(context)


def _opens_as_one(text: str) -> bool:
    return bool(re.match(rf'{_PREAMBLE}(?:{GAP}\{{{GAP}"|{_VERSION})', text))


KIND = OpenApi()
