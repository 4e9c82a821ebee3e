"""From a tool's body to its process. A script runs from a temporary copy, whose errors are made to name its file."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.processes.interpreter import command_for
from gptstudio.runtime.processes.process import Launch, Writer
from gptstudio.runtime.processes.spares import Spares
from gptstudio.runtime.sandbox import writable
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import fitted, to_bytes

GO_PROGRAM = "gptscript-go-tool"
_SCRIPT_PREFIX = "gptstudio-script-"
# These interpreters refuse a file by its name.
_SUFFIXES = {"powershell": ".ps1", "pwsh": ".ps1", "cmd": ".bat"}
# What follows the path: in Python; in bash; in dash; in Perl; in Node, Ruby and zsh.
_BEFORE_NUMBER = (b'", line ', b": line ", b": ", b" line ", b":")
_DIGITS = 9
_AFTER_NAME = re.compile(rb"(%b)([0-9]{1,%d})" % (b"|".join(map(re.escape, _BEFORE_NUMBER)), _DIGITS))


class Prepared(NamedTuple):
    """What a tool's packages add to its command."""

    variables: Mapping[str, str] = {}
    script_folder: Path | None = None
    """Where the script's file has to lie, if that matters."""
    folders: tuple[Path, ...] = ()
    """Where the packages lie, if that is in the cache."""


@contextmanager
def launch_of(tool: LoadedTool, variables: Mapping[str, str], prepared: Prepared, folder: Path) -> Iterator[Launch]:
    """How to start a command or a daemon. Its script's file lasts as long as the block."""
    body = tool.tool.body
    variables = fitted({**variables, **prepared.variables}, tool)
    with ExitStack() as cleanup:
        script = None
        if body.script:
            # Python imports from its script's folder first, so that must not be the shared temporary one.
            place = prepared.script_folder or variables.get("GPTSCRIPT_TMPDIR")
            place = writable(Path(place)) if place and not prepared.script_folder else place
            place = place or cleanup.enter_context(_private_folder())
            descriptor, name = tempfile.mkstemp(_SUFFIXES.get(body.interpreter, ""), _SCRIPT_PREFIX, place)
            script = Path(name)
            cleanup.callback(script.unlink, missing_ok=True)
            with os.fdopen(descriptor, "wb") as file:
                file.write(to_bytes(body.script))
        try:
            argv = command_for(body.command, script, variables, folder)
        except NotStartedError as error:
            raise NotStartedError(str(tool.body_problem(str(error)))) from None
        yield Launch(argv, folder, variables, [*prepared.folders, *filter(None, [script])])


class _Folder(tempfile.TemporaryDirectory[str]):
    def __init__(self) -> None:
        super().__init__(prefix="gptstudio-")
        self._identity = os.lstat(self.name)

    def is_as_new(self) -> bool:
        """A script may have left files in it. And once a cleaner has removed it, anyone could take its name."""
        with suppress(OSError):
            now, then = os.lstat(self.name), self._identity
            return (now.st_uid, now.st_mode) == (then.st_uid, then.st_mode) and not any(Path(self.name).iterdir())
        return False


_spare_folders = Spares[_Folder](_Folder.cleanup)


@contextmanager
def _private_folder() -> Iterator[str]:
    folder = _spare_folders.take(_Folder.is_as_new) or _Folder()
    try:
        yield folder.name
    finally:
        _spare_folders.release(folder) if folder.is_as_new() else folder.cleanup()


def with_true_lines(tool: LoadedTool, launch: Launch, write: Writer) -> AbstractContextManager[Writer]:
    """A writer for the launch's output, in whose errors the tool's file stands for its script's temporary one."""
    copy = next((Path(word) for word in launch.argv if Path(word).name.startswith(_SCRIPT_PREFIX)), None)
    if not (copy and tool.tool.body.script and (line := tool.body_problem("").line)):
        return nullcontext(write)
    return ScriptLines(copy, tool.file.path, line).rewriting(write)


class ScriptLines:
    def __init__(self, copy: Path, file: Path, lines_above: int) -> None:
        """`lines_above` is how many lines of the file come before the script's first."""
        self._copy = copy
        self._file = os.fsencode(file)
        self._lines_above = lines_above

    @cached_property
    def _names(self) -> list[bytes]:
        """One may end with another, so the longest comes first. Most runs write no error, and never ask."""
        # Node names the copy by its real path, and a module by its address.
        real = Path(os.path.realpath(self._copy))
        return sorted({os.fsencode(name) for name in (self._copy, real, real.as_uri())}, key=len, reverse=True)

    @cached_property
    def _starts(self) -> list[bytes]:
        return [name + link for name in self._names for link in _BEFORE_NUMBER]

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
