"""Folders on this machine that stand for repositories: those that the user has mapped, and a checkout itself."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.registries import REPOSITORIES
from gptstudio.config.settings import Settings
from gptstudio.formats.problems import FileError
from gptstudio.library.files import INDEX_NAME, is_file, is_gone, read_text, registry_of
from gptstudio.library.remotes import Remote, find_remote

_ORIGIN = r'(?ims)^[ \t]*\[remote[ \t]+"origin"\](.*?)(?=^[ \t]*\[|\Z)'
_URL = r'(?im)^[ \t]*url[ \t]*=[ \t]*"?([^\s"#;]+)'
_CLONE_ADDRESS = r"(?i)(?:[\w+]+://)?(?:[^@/]+@)?(?:www\.|ssh\.)?github\.com(?::\d+/|[:/]+)(.+?)(?:\.git)?/?"
_CONFIG_LIMIT = 2**20


class LocalCopies(NamedTuple):
    """Where to look for a repository before fetching it."""

    settings: Settings | None = None
    """The settings in which each registry has its own map."""
    given: Mapping[str, Path] = {}
    """Folders by `repository_name`. They count above any setting."""

    def within(self, registry: Path) -> "LocalCopies":
        """The same copies, with that registry's map in force wherever its references lead."""
        return self._replace(given={**self._saved(registry), **self.given})

    def folder_for(self, remote: Remote, start: Path) -> Path | None:
        """The folder that stands for a repository, for a reference that is written in the folder `start`."""
        name = str(remote).lower()
        for mapped in (self.given, self._saved(registry_of(start / INDEX_NAME))):
            if folder := next((folder for key, folder in mapped.items() if key.lower() == name), None):
                return folder
        checkout = checkout_of(start)
        return checkout if checkout and origin_of(checkout).lower() == name else None

    def every_map(self) -> object:
        """All that decides which folders stand for repositories, but for what is on the disk."""
        return self.given, self.settings and self.settings.by_registry(REPOSITORIES)

    def _saved(self, registry: Path) -> dict[str, Path]:
        return self.settings.get(REPOSITORIES, registry) if self.settings else {}


NO_SETTINGS = LocalCopies()


def repository_name(text: str) -> str:
    """`github.com/OWNER/REPO[@REF]`, from that or an address to clone from. Raises `ValueError` for anything else."""
    match = re.fullmatch(_CLONE_ADDRESS, text.strip())
    found = find_remote(f"github.com/{match[1]}") if match else None
    if not found or found[1] != Path():
        raise ValueError(f"'{text}' is not a repository such as github.com/OWNER/REPO")
    return str(found[0])


def checkout_of(folder: Path) -> Path | None:
    """The top of the git work tree that a folder is in."""
    return next((each for each in (folder, *folder.parents) if not is_gone(each / ".git")), None)


def origin_of(checkout: Path) -> str:
    """The repository that a checkout was cloned from, or nothing. It is read without git, which may run hooks."""
    try:
        git = checkout / ".git"
        if is_file(git):  # A worktree or a submodule.
            git = checkout / _text_of(git).removeprefix("gitdir:").strip()
        if is_file(git / "commondir"):
            git /= _text_of(git / "commondir")
        section = re.search(_ORIGIN, _text_of(git / "config"))
        url = section and re.search(_URL, section[1])
        return repository_name(url[1]) if url else ""
    except (FileError, ValueError):
        return ""


def _text_of(path: Path) -> str:
    return read_text(path, _CONFIG_LIMIT).text.strip()
