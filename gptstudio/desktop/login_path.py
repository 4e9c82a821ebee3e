"""The PATH that the user has in a terminal, which a desktop does not give to the apps that it starts."""

import asyncio
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.processes.process import Launch, run_process
from gptstudio.runtime.spool import Stream

PATIENCE_SECONDS = 10
_KEPT_BYTES = 2**18
# Start-up files print greetings, so the answer is marked. Going through sh makes one question fit every shell.
_QUESTION = """/bin/sh -c 'printf "<gptstudio-path>%s</gptstudio-path>" "$PATH"'"""
_ANSWER = re.compile(rb"<gptstudio-path>((?!%s<)[^\0]*?)</gptstudio-path>")


async def adopt_login_path(patience: float = PATIENCE_SECONDS) -> str | None:
    """Put the login shell's folders in front of ours. If the shell does not tell, give a sentence that says so."""
    if sys.platform == "win32":
        return None  # Explorer passes on the whole PATH.
    shell = os.environ.get("SHELL") or "/bin/sh"
    if not (answer := await _ask(shell, patience)):
        return f"Your shell, {shell}, did not give its PATH, so tools may not find all of your programs."
    folders = [*answer.split(os.pathsep), *os.get_exec_path()]
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
    return None


async def _ask(shell: str, patience: float) -> str:
    output = bytearray()

    def keep(stream: Stream, data: bytes) -> None:
        if stream is Stream.STDOUT:
            output.extend(data)
            del output[:-_KEPT_BYTES]

    # Interactive too, since version managers set themselves up in .bashrc or .zshrc. csh takes -l only by itself.
    manner = ["-i"] if shell.endswith("csh") else ["-l", "-i"]
    with suppress(TimeoutError, NotStartedError):
        async with asyncio.timeout(patience):
            await run_process(Launch([shell, *manner, "-c", _QUESTION], Path.home(), dict(os.environ)), keep)
    answer = _ANSWER.search(output)
    return os.fsdecode(bytes(answer[1])) if answer else ""
