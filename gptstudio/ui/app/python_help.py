"""What jedi knows of the Python in an open file. Nothing of it is loaded until the first question."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gptstudio.language.python_scripts import script_at
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.place import Place

if TYPE_CHECKING:
    from gptstudio.guidance.completion import Completion
    from gptstudio.guidance.python.analyser import Analyser, Cursor


class PythonHelp:
    def __init__(self, selection: Selection, say: Callable[[str], object]) -> None:
        self._selection = selection
        self._say = say
        self._analyser: Analyser | None = None

    def covers(self, buffer: Buffer) -> bool:
        """Whether the buffer's cursor is in Python."""
        buffer.parse_now()
        return bool(script_at(buffer.path, buffer.document, buffer.offset_of(buffer.cursor)))

    async def complete(self, buffer: Buffer) -> "Completion | None":
        from gptstudio.guidance.python.analyser import AnalysisError

        try:
            return await self._started().complete(cursor) if (cursor := self._cursor(buffer)) else None
        except AnalysisError as error:
            self._say(f"{error}.")
            return None

    async def definition(self, buffer: Buffer) -> Place | None:
        from gptstudio.guidance.python.analyser import AnalysisError

        try:
            found = await self._started().definition(cursor) if (cursor := self._cursor(buffer)) else None
        except AnalysisError as error:
            self._say(f"{error}.")
            return None
        if not found:
            self._say("No definition was found. A tool's packages are known once it has run.")
        return Place(found[0], line=found[1]) if found else None

    async def close(self) -> None:
        if self._analyser:
            await self._analyser.close()

    def _started(self) -> "Analyser":
        from gptstudio.guidance.python.analyser import Analyser

        self._analyser = self._analyser or Analyser()
        return self._analyser

    def _cursor(self, buffer: Buffer) -> "Cursor | None":
        from gptstudio.guidance.python.analyser import Cursor

        buffer.parse_now()
        offset, tool = buffer.offset_of(buffer.cursor), self._selection.tool
        script = script_at(buffer.path, buffer.document, offset)
        return Cursor(buffer.path, buffer.document, script, offset, tool.loaded if tool else None) if script else None
