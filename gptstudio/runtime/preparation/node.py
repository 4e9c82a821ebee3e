"""`npm install` for a tool's package.json."""

import os
from collections.abc import Mapping

from gptstudio.library.files import is_file, read_bytes, read_text
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.preparation.installer import Installation, Installer, Packages, remove_tree, separation
from gptstudio.runtime.processes.launch import Prepared
from gptstudio.storage.folders import cache_folder, fingerprint

_PACKAGE = "package.json"
_TITLE = "Installing Node packages"
_QUESTION = "Install its Node packages"


def packages_of(tool: LoadedTool, variables: Mapping[str, str]) -> Packages | None:
    if not (installation := _installation(tool, variables)):
        return None
    owner = tool.title if tool.tool.metadata.get(_PACKAGE) else tool.folder.name
    home, is_ready = installation.folder, installation.is_ready
    modules = home / "node_modules" if tool.tool.metadata.get(_PACKAGE) else home
    packages = Packages(f"Node packages of {owner}", home, is_ready, () if is_ready else ("npm",))
    return packages._replace(commands=modules / ".bin", variables={"NODE_PATH": str(modules)})


async def prepare(installer: Installer) -> Prepared:
    if not (installation := _installation(installer.tool, installer.variables)):
        return Prepared()
    if package := installer.tool.tool.metadata.get(_PACKAGE):
        return await _install_in_cache(installer, installation, package)
    return await _install_in_place(installer, installation)


def _installation(tool: LoadedTool, variables: Mapping[str, str]) -> Installation | None:
    if package := tool.tool.metadata.get(_PACKAGE):
        key = fingerprint(package, *separation(tool, variables))
        return Installation(cache_folder() / "node-1" / key, key)
    own, lock = tool.folder / _PACKAGE, tool.folder / "package-lock.json"
    if not (is_file(own) and (package := read_text(own).text)):
        return None
    return Installation(tool.folder / "node_modules", fingerprint(package, read_bytes(lock) if is_file(lock) else b""))


async def _install_in_cache(installer: Installer, installation: Installation, package: str) -> Prepared:
    home = installation.folder

    async def install() -> None:
        command = _npm_install(installer)
        await remove_tree(home)
        home.mkdir(parents=True)
        (home / _PACKAGE).write_text(package, "utf-8")
        await installer.run(_TITLE, home, home, command)

    await installer.install_once(installation, _QUESTION, _names_in(package), install)
    programs = home / "node_modules" / ".bin"
    path = os.pathsep.join([str(programs), installer.variables.get("PATH", os.defpath)])
    return Prepared({"NODE_PATH": str(programs.parent), "PATH": path}, home, (home,))


async def _install_in_place(installer: Installer, installation: Installation) -> Prepared:
    folder = installer.tool.folder

    async def install() -> None:
        # The user's folder gains no lock file, and one that it has is followed but not rewritten.
        await installer.run(_TITLE, folder, installation.folder, [*_npm_install(installer), "--no-save"])

    await installer.install_once(installation, _QUESTION, _names_in(read_text(folder / _PACKAGE).text), install)
    return Prepared(script_folder=folder)


def _names_in(package: str) -> list[str]:
    """The packages that a package.json asks for. Any fault in it is for npm to report."""
    members = json_object(package) or {}
    groups = (each for key, each in members.items() if key.lower().endswith("dependencies") and isinstance(each, dict))
    return [f"{name} {version}" for group in groups for name, version in group.items()]


def _npm_install(installer: Installer) -> list[str]:
    return [installer.program("npm"), "install", "--no-audit", "--no-fund", "--no-update-notifier"]
