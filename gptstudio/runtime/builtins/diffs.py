"""A change of a file, as the user is shown it for approval."""

from difflib import unified_diff
from pathlib import Path

from gptstudio.library.files import read_bytes


def text_in(path: Path) -> str:
    """With every byte kept. Empty for a file that does not exist."""
    return read_bytes(path).decode(errors="surrogateescape") if path.exists() else ""


def diff(path: Path, new: str) -> str:
    before = str(path) if path.exists() else "(a new file)"
    lines = unified_diff(text_in(path).split("\n"), new.split("\n"), before, str(path), lineterm="")
    return "\n".join(line.removesuffix("\r") for line in lines) or f"--- {before}\n+++ {path}"
