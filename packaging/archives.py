"""Packs the standalone app in dist/ as an archive, and as a .deb or a Windows installer if their tools are there.

Given the folder of a build for Windows, it makes only the installer, which NSIS can do on any system.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gptstudio import __version__
from gptstudio.desktop.launcher import DESCRIPTION, LAUNCHER
from gptstudio.desktop.linux import write_files

DIST = Path(__file__).resolve().parents[1] / "dist"
APP = DIST / "gptstudio"
HOME = Path("/opt/gptstudio")
# uv, which the app holds, makes environments from this Python, and trusts an index by these certificates.
FOR_PYTHON_TOOLS = "python3, ca-certificates"


def write_archive() -> str:
    name = str(DIST / f"gptstudio-{__version__}-{platform.system()}-{platform.machine()}".lower())
    if sys.platform == "win32":
        return shutil.make_archive(name, "zip", DIST, APP.name)
    # A tar keeps symbolic links, on which a macOS bundle's signature depends.
    content = "GPT Studio.app" if sys.platform == "darwin" else APP.name
    return shutil.make_archive(name, "gztar", DIST, content, owner="root", group="root")


def write_installer(app: Path) -> Path | str:
    # NSIS's own installer leaves it off PATH.
    usual = Path(os.environ.get("PROGRAMFILES(X86)", "/"), "NSIS")
    if not (makensis := shutil.which("makensis") or shutil.which("makensis", path=usual)):
        return "No installer was made: that needs NSIS."
    installer = app.with_name(f"gptstudio-setup-{__version__}.exe")
    script = Path(__file__).resolve().with_name("installer.nsi")
    _output(makensis, "-V2", "-WX", f"-DAPP={app}", f"-DOUT={installer}", f"-DVERSION={__version__}", script)
    return installer


def write_deb() -> Path:
    architecture = _output("dpkg", "--print-architecture")
    package = DIST / f"gptstudio_{__version__}_{architecture}.deb"
    with TemporaryDirectory() as scratch:
        root = Path(scratch, "debian", "gptstudio")
        app = shutil.copytree(APP, root / HOME.relative_to("/"), symlinks=True)
        (root / "usr/bin").mkdir(parents=True)
        (root / "usr/bin/gptstudio").symlink_to(HOME / "gptstudio")
        write_files(root / "usr/share", HOME / LAUNCHER)
        (root / "usr/share/doc/gptstudio").mkdir(parents=True)
        shutil.copy(app / "_internal/LICENCES.txt", root / "usr/share/doc/gptstudio/copyright")
        size = sum(path.lstat().st_size for path in root.rglob("*"))
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(f"""\
Package: gptstudio
Version: {__version__}
Architecture: {architecture}
Maintainer: GPT Studio
Installed-Size: {size >> 10}
Depends: {_libraries_for(app, Path(scratch))}, bubblewrap, fonts-dejavu-core, {FOR_PYTHON_TOOLS}
Recommends: desktop-file-utils, git, libgtk-3-0, libwayland-client0, libwayland-cursor0, shared-mime-info
Section: devel
Priority: optional
Description: {DESCRIPTION}
 Browse a registry of .gpt tools, edit one, fill in its form and watch its output.
""")
        _output("chmod", "-R", "u=rwX,go=rX", root)  # Whatever the builder's umask is.
        _output("dpkg-deb", "--root-owner-group", "-Zxz", "-z2", "--build", root, package)
    return package


def _libraries_for(app: Path, scratch: Path) -> str:
    """The packages, with versions, that the build links to. GTK and Wayland are used only where they are present."""
    (scratch / "debian/control").touch()
    files = [path for path in (app / "gptstudio", *app.rglob("*.so*")) if not path.is_symlink()]
    needed = [path for path in files if not any(word in str(path.relative_to(app)) for word in ("gtk", "ayland", "Wl"))]
    answer = _output("dpkg-shlibdeps", "-O", "--ignore-missing-info", f"-l{app / '_internal'}", *needed, folder=scratch)
    return answer.removeprefix("shlibs:Depends=")


def _output(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout.strip()


if __name__ == "__main__":
    if sys.argv[1:]:
        print(write_installer(Path(sys.argv[1]).resolve()))
        sys.exit()
    print(write_archive())
    if sys.platform == "win32":
        print(write_installer(APP))
    if sys.platform == "linux":
        print(write_deb() if shutil.which("dpkg-shlibdeps") else "No .deb was made: that needs Debian's dpkg-dev.")
