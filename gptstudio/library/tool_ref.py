"""What a tool is called, and the one way to name it from outside its file."""

from pathlib import Path
from typing import NamedTuple

from gptstudio.language.document import Tool
from gptstudio.library.files import FOLDER_DEFAULTS, is_tool_file


def title_of(tool: Tool, path: Path) -> str:
    return tool.name or file_title(path)


def file_title(path: Path) -> str:
    """What a tool with no name is called: after its file, or the folder that the file stands for."""
    return (path.parent.name if path.name in FOLDER_DEFAULTS else path.stem) or path.name


class ToolRef(NamedTuple):
    source: str
    """A file, a folder, a built-in or a remote reference. It may also be `TOOL from` one of those."""
    name: str | None = None
    """The tool's name there. None stands for the first tool."""

    @classmethod
    def of(cls, source: Path | str, tool: Tool) -> "ToolRef":
        return cls(str(source), tool.name or None)

    @property
    def title(self) -> str:
        """What to call the tool before it has been found."""
        return self.name or (file_title(path) if is_tool_file(path := Path(self.source)) else self.source)

    @property
    def key(self) -> tuple[str, str]:
        """Letter case counts, as it does for a server's tools. A run takes on its tool's own spelling."""
        return self.source, self.name or ""
