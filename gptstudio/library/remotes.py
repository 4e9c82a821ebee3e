"""References to other machines: where their fetched copies lie, and our stand-ins for a few."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from gptstudio.library.files import is_file, is_folder, read_text
from gptstudio.storage.folders import cache_folder, fingerprint

_NAME = r"(?!\.+(?:[/@]|$))[\w.-]+"
_GITHUB = rf"(?a)github\.com/({_NAME}/{_NAME})(?:/([^@]*))?(?:@(\w[^\s:]*))?"
_FETCHED = "remotes-1"
_SOURCE_SUFFIX = ".source"

ADDRESS_FILE = ".address"
"""The file, beside a download, that holds the address from which its relative references start."""
STAND_INS = {
    "github.com/gptscript-ai/credentials/model-provider": """\
Name: Model Provider Credential
Description: The key and the address of the default model service.
Type: credential
Share Credential: sys.model.provider.credential
""",
    "github.com/gptscript-ai/datasets/filter": """\
Name: Datasets Output Filter
Description: Appends the elements of each dataset that a result names.
Share Output Filter: sys.datasets.filter

---
Name: Datasets Output Context
Type: context

#!sys.echo
When a tool's result is a long list and the user asks about it, always say how many items it has in total.
""",
}
"""The text of each stand-in's file, by the remote folder that it stands for."""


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
        return fetched_folder() / f"{readable}-{fingerprint(str(self))}"

    @property
    def source_file(self) -> Path:
        """The file, beside the folder and so out of the remote's reach, that holds its reference."""
        return self.folder.with_name(self.folder.name + _SOURCE_SUFFIX)

    @property
    def is_fetched(self) -> bool:
        return is_folder(self.folder)


def fetched_folder() -> Path:
    return cache_folder() / _FETCHED


def fetched_from(file: Path) -> str:
    """The reference that a file was fetched by, or nothing if it is local."""
    # This is asked for every tool, and finding the cache is the slow part.
    if _FETCHED not in str(file) or not file.is_relative_to(cache := fetched_folder()):
        return ""
    source = cache / ((name := file.relative_to(cache).parts[0]) + _SOURCE_SUFFIX)
    return read_text(source).text if is_file(source) else f"{cache.name}:{name}"


def address_of(file: Path) -> str:
    """The address that a file was downloaded from, or nothing if it was not."""
    if not (file.is_relative_to(fetched_folder()) and is_file(file.with_name(ADDRESS_FILE))):
        return ""
    return read_text(file.with_name(ADDRESS_FILE)).text.partition("\n")[2]


def download_of(address: str) -> Path | None:
    """The file that has been downloaded from an address, if one has."""
    note = Remote(address).folder / ADDRESS_FILE
    return note.with_name(read_text(note).text.partition("\n")[0]) if is_file(note) else None


def origin_of(address: str) -> tuple[str, str | None, int | None]:
    """The scheme, host and port of an address. A malformed one raises `ValueError`."""
    parts = urlsplit(address)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)


def find_remote(source: str) -> tuple[Remote, Path] | None:
    """The remote that a reference's source names, and the path inside it."""
    if source.startswith(("http://", "https://")):
        return Remote(source), Path()
    if match := source.startswith("github.com/") and re.fullmatch(_GITHUB, source):
        inside = Path(posixpath.normpath(match[2] or "."))
        if not (inside.anchor or ".." in inside.parts):
            return Remote(f"https://github.com/{match[1]}", match[3] or "HEAD"), inside
    return None


def stand_in_for(repository: str, inside: str) -> str | None:
    """The key in `STAND_INS` of a path inside a repository, if it has one."""
    key = f"{repository.lower()}/{inside.removesuffix('/tool.gpt')}"
    return key if key in STAND_INS else None
