"""The folders from which a tool's Python would import, as far as files tell. No interpreter is asked."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.language.python_scripts import starts_python
from gptstudio.library.files import is_file
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.preparation import packages_of
from gptstudio.runtime.processes.interpreter import installed_program, program_name
from gptstudio.runtime.variables import IN_SANDBOX, inherited_variables


def import_folders(file: Path, tool: LoadedTool | None) -> list[Path]:
    own = [file.parent, *([tool.folder] if tool else [])]
    return list(dict.fromkeys([*own, _standard_library(), *_package_folders(file, tool)]))


def _standard_library() -> Path:
    """The standalone app has no sources of its own, so there the user's Python lends them."""
    program = shutil.which("python3") if getattr(sys, "frozen", False) else None
    homes = Path(program).resolve().parents[:2] if program else ()
    marks = (mark for home in homes for pattern in ("Lib/os.py", "lib/python3*/os.py") for mark in home.glob(pattern))
    return max((mark.parent for mark in marks), default=Path(sysconfig.get_path("stdlib")))


def _package_folders(file: Path, tool: LoadedTool | None) -> Iterator[Path]:
    variables, name = inherited_variables(), "python3"
    if tool and starts_python(tool.tool.body):
        with suppress(FileError):
            if packages := packages_of(tool, variables):
                sandboxed = packages_of(tool, variables | {IN_SANDBOX: "1"})
                yield from _below((packages if packages.is_ready else sandboxed or packages).place)
                return
        name = program_name(tool.tool.body.command, variables | {"GPTSCRIPT_TOOL_DIR": str(tool.folder)}) or name
    if not (program := installed_program(name, variables, tool.folder if tool else file.parent)):
        return
    if is_file((home := Path(program).parent.parent) / "pyvenv.cfg"):
        yield from _below(home)
        return
    real = Path(os.path.realpath(program))
    version = real.name if re.fullmatch(r"python3\.\d+", real.name) else "python3*"
    prefix = real.parent.parent if real.parent.name == "bin" else real.parent
    for home in (Path.home() / ".local", prefix / "local", prefix):
        yield from _below(home, version)


def _below(home: Path, version: str = "python3*") -> list[Path]:
    """As POSIX, Debian and Windows lay packages out."""
    patterns = f"lib/{version}/*-packages", "lib/python3/dist-packages", "Lib/site-packages"
    return [folder for pattern in patterns for folder in sorted(home.glob(pattern))]
