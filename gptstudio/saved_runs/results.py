"""A run's result, as tests see it."""

import sys

from gptstudio.runtime.run import Run


class Result:
    """Give `add` to the engine as the run's sink."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._data: bytearray | None = bytearray()

    def add(self, data: bytes) -> None:
        if self._data is not None:
            self._data += data
            self._data = self._data if len(self._data) <= self.limit else None

    def text(self, run: Run) -> str | None:
        """Masked. None if it has passed the limit."""
        if self._data is None:
            return None
        text = run.masked(self._data)
        return text.replace("\r\n", "\n") if sys.platform == "win32" else text
