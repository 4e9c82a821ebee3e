"""A cached virtual environment for a tool's requirements, or for a version of Python that is not on PATH."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.preparation.installer import Installation, Installer, Packages, remove_tree, separation
from gptstudio.runtime.preparation.requirements import Requirements
from gptstudio.runtime.processes.interpreter import installed_program, program_name
from gptstudio.runtime.processes.launch import Prepared
from gptstudio.storage.folders import cache_folder, fingerprint

_BIN = "Scripts" if sys.platform == "win32" else "bin"


class _Environment(NamedTuple):
    requirements: Requirements
    python: str
    """The program to make it from, or else the version that uv is to provide."""
    is_provided: bool
    separation: list[str]

    @property
    def installation(self) -> Installation:
        python = self.python if self.is_provided else os.path.realpath(self.python)
        place = str(self.requirements.folder) if self.requirements.names_a_path else ""
        key = fingerprint(python, place, *self.requirements.texts, *self.separation)
        # A virtual environment holds its own path, so it cannot be built elsewhere and moved.
        return Installation(cache_folder() / "python-1" / key, key)

    @property
    def contents(self) -> str:
        if not self.is_provided:
            return "Python packages"
        return f"Python {self.python}{' and packages' if self.requirements.texts else ''}"


def packages_of(tool: LoadedTool, variables: Mapping[str, str]) -> Packages | None:
    if not (environment := _environment(tool, variables)):
        return None
    requirements, installation = environment.requirements, environment.installation
    title = f"{environment.contents} of {requirements.owner}" if requirements.texts else ""
    is_ready = bool(environment.python) and installation.is_ready
    programs = ("git",) if requirements.needs_git and not is_ready else ()
    home = installation.folder
    return Packages(title, home, is_ready, programs, environment.is_provided, home / _BIN, {"VIRTUAL_ENV": str(home)})


async def prepare(installer: Installer) -> Prepared:
    environment = _environment(installer.tool, installer.variables)
    if not (environment and environment.python):  # Starting the tool will say that there is no Python.
        return Prepared()
    requirements, installation = environment.requirements, environment.installation
    home = installation.folder

    async def install() -> None:
        from gptstudio.runtime.preparation.uv import Uv

        uv = Uv(installer.variables, requirements)
        await remove_tree(home)
        home.mkdir(parents=True)
        commands = [uv.create(home, environment.python)]
        if requirements.texts:
            (listed := home / "requirements.txt").write_text(requirements.movable_text, "utf-8")
            commands.append(uv.install(home, listed))
        await installer.run(
            f"Installing {environment.contents}", requirements.folder, home, *commands, more=uv.variables
        )

    await installer.install_once(installation, f"Install its {environment.contents}", requirements.lines, install)
    path = os.pathsep.join([str(home / _BIN), installer.variables.get("PATH", os.defpath)])
    return Prepared({"PATH": path, "VIRTUAL_ENV": str(home)}, folders=(home,))


def _environment(tool: LoadedTool, variables: Mapping[str, str]) -> _Environment | None:
    """The environment will have both `python` and `python3`, whichever of them it is made from."""
    requirements, name = Requirements.of(tool), tool.tool.body.interpreter
    is_versioned = name.startswith("python3.")
    if not (requirements.texts or is_versioned):
        return None
    python = installed_program(name, variables, tool.folder)
    # A line that gives the program's whole path would not find one that is provided.
    if is_versioned and not python and program_name(tool.tool.body.command, variables) == name:
        return _Environment(requirements, name.removeprefix("python"), True, separation(tool, variables))
    return _Environment(requirements, python or "", False, separation(tool, variables)) if requirements.texts else None
