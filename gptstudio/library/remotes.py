"""References to other machines, and where their fetched copies lie."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from gptstudio.library.files import absolute, is_folder
from gptstudio.storage.folders import cache_folder, fingerprint

_NAME = r"(?!\.+(?:[/@]|$))[\w.-]+"
_GITHUB = rf"(?a)github\.com/({_NAME}/{_NAME})(?:/([^@]*))?(?:@(\w[^\s:]*))?"

ADDRESS_FILE = ".address"
"""Beside a downloaded file: the address that answered, which its relative references start from."""


class Remote(NamedTuple):
    address: str
    revision: str | None = None
    """What to check out, if the address is a git repository's."""

    def __str__(self) -> str:
        if self.revision is None:
            return self.address
        return self.address.removeprefix("https://") + ("" if self.revision == "HEAD" else f"@{self.revision}")

    @property
    def folder(self) -> Path:
        readable = quote(self.address.rstrip("/").rpartition("/")[2], safe="")[:40]
        return cache_folder() / "remotes-1" / f"{readable}-{fingerprint(str(self))}"

    @property
    def is_fetched(self) -> bool:
        return is_folder(self.folder)


def find_remote(source: str) -> tuple[Remote, Path] | None:
    """The remote that a reference's source names, and the path that it will have once fetched."""
    if source.startswith(("http://", "https://")):
        remote = Remote(source)
        return remote, remote.folder
    if match := source.startswith("github.com/") and re.fullmatch(_GITHUB, source):
        remote = Remote(f"https://github.com/{match[1]}", match[3] or "HEAD")
        path = absolute(remote.folder / (match[2] or ""))
        return (remote, path) if path.is_relative_to(remote.folder) else None
    return None
