"""How this copy of GPT Studio is installed and started: as a standalone build, or by its launcher."""

import os
import sys
from importlib.metadata import PackageNotFoundError, files
from pathlib import Path

BUNDLE = Path(folder) if (folder := getattr(sys, "_MEIPASS", None)) else None
"""Where the standalone build keeps its libraries. It is None in any other copy."""
LAUNCHER = "gptstudio-window"
DESCRIPTION = "Write and run GPTScript tools"
FILE_KIND = "GPTScript tool"


def restore_environment(bundle: Path) -> None:
    """Undo what the build's loader did, once, so that tools, the login shell and the file manager all start clean."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "win32":
        import ctypes

        # Children inherit the folder of SetDllDirectory, but not one that is added this way.
        os.add_dll_directory(str(bundle))
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    elif sys.platform == "linux":
        # The dynamic linker has read the variable already, so our own later imports still find the bundle.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if (users_own := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            os.environ["LD_LIBRARY_PATH"] = users_own


def find_launcher() -> Path | None:
    """The launcher of this copy, which need not be the one on PATH."""
    name = f"{LAUNCHER}.exe" if sys.platform == "win32" else LAUNCHER
    if BUNDLE:
        return Path(sys.executable).with_name(name)
    try:
        installed = files("gptstudio") or []
    except PackageNotFoundError:
        return None
    return next((Path(file.locate()).resolve() for file in installed if file.name == name), None)
