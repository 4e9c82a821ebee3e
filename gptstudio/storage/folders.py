"""Where things are kept."""

from functools import cache
from pathlib import Path

import platformdirs

_NAME = "gptstudio"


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


def fingerprint(*parts: str | bytes) -> str:
    """A short, stable name for whatever those parts identify."""
    from hashlib import sha256

    digest = sha256()
    for part in parts:
        digest.update(sha256(part if isinstance(part, bytes) else part.encode(errors="surrogatepass")).digest())
    return digest.hexdigest()[:20]
