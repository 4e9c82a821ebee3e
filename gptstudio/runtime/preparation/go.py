"""Building a Go tool. It is built in place, since modules `replace` their sibling folders."""

import re
import sys
from collections.abc import Mapping

from gptstudio.library.files import is_file, read_text
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.preparation.installer import Installer, Packages
from gptstudio.runtime.processes.launch import GO_PROGRAM, Prepared
from gptstudio.storage.locks import exclusive

_OUTPUT = f"bin/{GO_PROGRAM}{'.exe' if sys.platform == 'win32' else ''}"


def packages_of(tool: LoadedTool, variables: Mapping[str, str]) -> Packages | None:
    if not any(is_file(folder / "go.mod") for folder in (tool.folder, *tool.folder.parents)):
        return None
    output = tool.folder / _OUTPUT
    title = f"Go program of {tool.folder.name}"
    return Packages(title, output, is_file(output), ("go",), gives_interpreter=True, commands=output.parent)


def _modules(tool: LoadedTool) -> list[str]:
    text = read_text(path).text if is_file(path := tool.folder / "go.mod") else ""
    return re.findall(r"(?m)^(?:require)?\s+(\S+) v\S+$", text)


async def prepare(installer: Installer) -> Prepared:
    folder = installer.tool.folder
    if folder in installer.context.run.built or not packages_of(installer.tool, installer.variables):
        return Prepared()
    command = [installer.program("go"), "build", "-buildvcs=false", "-o", _OUTPUT, "."]
    await installer.ask("Build its Go program", _modules(installer.tool))
    async with exclusive(folder):
        await installer.run("Building the Go program", folder, (folder / _OUTPUT).parent, command)
    installer.context.run.built.add(folder)
    return Prepared()
