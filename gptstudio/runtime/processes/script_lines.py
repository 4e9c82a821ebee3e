"""A script inside a .gpt file runs from a temporary copy. Its errors are made to name the file and the true line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gptstudio.runtime.processes.process import Writer
from gptstudio.runtime.spool import Stream

# What follows the path: in Python; in bash; in dash; in Perl; in Node, Ruby and zsh.
_BEFORE_NUMBER = (b'", line ', b": line ", b": ", b" line ", b":")
_DIGITS = 9
_AFTER_NAME = re.compile(rb"(%b)([0-9]{1,%d})" % (b"|".join(map(re.escape, _BEFORE_NUMBER)), _DIGITS))


class ScriptLines:
    def __init__(self, copy: Path, file: Path, lines_above: int) -> None:
        """`lines_above` is how many lines of the file come before the script's first."""
        # Node names the copy by its real path, and a module by its address.
        real = Path(os.path.realpath(copy))
        self._names = sorted({os.fsencode(name) for name in (copy, real, real.as_uri())}, key=len, reverse=True)
        """One may end with another, so the longest comes first."""
        self._file = os.fsencode(file)
        self._lines_above = lines_above
        self._starts = [name + link for name in self._names for link in _BEFORE_NUMBER]

    @contextmanager
    def rewriting(self, write: Writer) -> Iterator[Writer]:
        held = b""

        def rewrite(stream: Stream, data: bytes) -> None:
            nonlocal held
            if stream is Stream.STDERR:
                whole = held + data
                cut = self._unfinished(whole)
                data, held = self._rewritten(whole[:cut]), whole[cut:]
            if data:
                write(stream, data)

        try:
            yield rewrite
        finally:
            if held:
                write(Stream.STDERR, self._rewritten(held))

    def _rewritten(self, data: bytes) -> bytes:
        for name in self._names:
            first, *others = data.split(name)
            data = first + b"".join(self._true_place(name, rest) for rest in others)
        return data

    def _true_place(self, name: bytes, rest: bytes) -> bytes:
        if not (found := _AFTER_NAME.match(rest)):
            return name + rest
        return b"%b%b%d%b" % (self._file, found[1], int(found[2]) + self._lines_above, rest[found.end() :])

    def _unfinished(self, data: bytes) -> int:
        """Where the start of a place ends the data, with more of it perhaps to come. One byte may be a spinner's."""
        longest = max(map(len, self._starts)) + _DIGITS
        for at in range(max(len(data) - longest, data.rfind(b"\n") + 1), len(data) - 1):
            rest = data[at:]
            if any(start.startswith(rest) or start == rest.rstrip(b"0123456789") for start in self._starts):
                return at
        return len(data)
