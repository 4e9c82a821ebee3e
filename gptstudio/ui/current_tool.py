"""The tool that the editor's cursor is in."""

from pathlib import Path
from typing import NamedTuple

from gptstudio.language.document import Document, Tool


class CurrentTool(NamedTuple):
    path: Path
    document: Document
    number: int

    @property
    def tool(self) -> Tool:
        return self.document.tools[self.number]

    @property
    def is_builtin(self) -> bool:
        return not self.path.is_absolute()

    def is_same_as(self, other: "CurrentTool | None") -> bool:
        """Cheaper than `==`, which would compare the documents."""
        return bool(
            other and other.document is self.document and (other.path, other.number) == (self.path, self.number)
        )
