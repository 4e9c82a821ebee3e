"""Where things are kept."""

import os
import sys
from functools import cache
from pathlib import Path

import platformdirs

_NAME = "gptstudio"
_PROGRAM_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def config_folder() -> Path:
    return platformdirs.user_config_path(_NAME, appauthor=False)


def data_folder() -> Path:
    return platformdirs.user_data_path(_NAME, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(_NAME, appauthor=False)


def state_folder() -> Path:
    return platformdirs.user_state_path(_NAME, appauthor=False)


def debug_log_path() -> Path:
    return state_folder() / "debug.log"


def documents_folder() -> Path:
    return platformdirs.user_documents_path() / "GPT Studio"


def downloads_folder() -> Path:
    return platformdirs.user_downloads_path() / _NAME


def resource(*parts: str) -> Path:
    return _resources().joinpath(*parts)


@cache
def _resources() -> Path:
    """Our own files lie inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return (package if (package / "resources").is_dir() else package.parent) / "resources"


def program_on_path(name: str, path: str) -> str | None:
    """A program in one of those folders. On Windows `shutil.which` would look in the current folder first."""
    if sys.platform == "win32":
        folders = filter(None, path.replace('"', "").split(os.pathsep))
        return next(filter(None, (windows_program(Path(folder, name)) for folder in folders)), None)
    import shutil

    return shutil.which(name, path=path)


def windows_program(path: Path) -> str | None:
    """The program at that path, whose ending may be left out."""
    endings = [""] if path.suffix.lower() in _PROGRAM_ENDINGS else _PROGRAM_ENDINGS
    return next(filter(os.path.isfile, (f"{path}{ending}" for ending in endings)), None)


def fingerprint(*parts: str | bytes) -> str:
    """A short, stable name for whatever those parts identify."""
    from hashlib import sha256

    digest = sha256()
    for part in parts:
        digest.update(sha256(part if isinstance(part, bytes) else part.encode(errors="surrogatepass")).digest())
    return digest.hexdigest()[:20]
