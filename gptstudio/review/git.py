"""Reading a repository's history through the `git` program.

Commands that read the work tree's files, such as `git status`, are not used. They start the filters that a
repository's own configuration names, and opening a folder must run nothing. Its monitor is turned off for that reason.
"""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gptstudio.formats.problems import short_path
from gptstudio.library.files import is_folder
from gptstudio.library.local_copies import checkout_of
from gptstudio.storage.folders import program_on_path

LINK, SUBMODULE = "120000", "160000"
# A git hook passes these on, and they would lead to its repository from any folder.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_BRANCHES = ("refs/heads", "refs/remotes")
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class GitError(Exception):
    """There is no git, no repository or no such revision."""


class TreeFile(NamedTuple):
    path: PurePosixPath
    mode: str
    id: str


class Repository(NamedTuple):
    top: Path
    is_bare: bool = False

    @classmethod
    def around(cls, path: Path) -> "Repository":
        if not (top := checkout_of(path if is_folder(path) else path.parent)):
            raise GitError(f"{short_path(path)} is in no git repository")
        return cls(top)

    def git_folder(self) -> Path:
        return Path(os.fsdecode(self._git("rev-parse", "--absolute-git-dir")).removesuffix("\n"))

    def submodule(self, path: PurePosixPath) -> "Repository | None":
        """Git keeps the history of one that has been removed, unless it was never fetched."""
        if checkout_of(self.top / path) == self.top / path:
            return Repository(self.top / path)
        return Repository(kept, is_bare=True) if is_folder(kept := self.git_folder() / "modules" / path) else None

    def commit(self, revision: str) -> str:
        """As for `git diff`, `main...` is the commit at which this branch left main."""
        one, dots, other = revision.partition("...")
        if dots:
            ends = [self.commit(each or "HEAD") for each in (one, other)]
            try:
                return self._git("merge-base", *ends).decode().strip()
            except GitError:
                raise GitError(f"this clone has no commit that both ends of '{revision}' share; fetch more") from None
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
        except GitError:
            self.git_folder()  # A repository that git refuses is not one that lacks a revision.
            advice = "in a shallow clone, as in CI, fetch it first"
            raise GitError(f"{self.top} has no revision '{revision}'; {advice}") from None

    def is_behind(self, commit: str) -> bool:
        """Whether a commit has history that HEAD lacks."""
        with suppress(GitError):
            return bool(self._git("rev-list", "-1", commit, "^HEAD", "--"))
        return False

    def ignored(self) -> list[PurePosixPath]:
        """The files and whole folders of the work tree that no commit is meant to have."""
        listed = self._git("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        return list(map(PurePosixPath, os.fsdecode(listed).split("\0")[:-1]))

    def ignores(self, paths: Iterable[Path]) -> set[Path]:
        given = "".join(f"{each}\0" for each in paths)
        with suppress(GitError):  # It exits with 1 if there are none.
            found = self._git("check-ignore", "--no-index", "--stdin", "-z", given=given) if given else b""
            return set(map(Path, os.fsdecode(found).split("\0")[:-1]))
        return set()

    def branches(self) -> list[str]:
        """The local branches and then the remote ones, the last to change first."""
        pattern = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)"
        listed = (self._git("for-each-ref", "--sort=-committerdate", pattern, each) for each in _BRANCHES)
        return [name for names in listed for name in names.decode(errors="replace").split()]

    def files(self, commit: str) -> list[TreeFile]:
        files = []
        for line in os.fsdecode(self._git("ls-tree", "-r", "-z", "--full-tree", commit)).split("\0")[:-1]:
            about, _, name = line.partition("\t")
            mode, _, object_id = about.split()
            files.append(TreeFile(PurePosixPath(name), mode, object_id))
        return files

    def contents(self, files: Iterable[TreeFile]) -> dict[str, bytes]:
        """The bytes of those files as they were committed, by their ids."""
        ids = {file.id: file.path for file in files}
        output = BytesIO(self._git("cat-file", "--batch", given="".join(f"{each}\n" for each in ids)) if ids else b"")
        found = {}
        for object_id, path in ids.items():
            if not (size := output.readline().split()[-1]).isdigit():
                raise GitError(f"this clone lacks {path} of that revision; clone it without --filter")
            found[object_id] = output.read(int(size) + 1)[:-1]
        return found

    def _git(self, *arguments: str, given: str = "") -> bytes:
        variables = {name: value for name, value in os.environ.items() if name not in _PLACES}
        variables["GIT_ALLOW_PROTOCOL"] = "none"  # A partial clone would fetch what it lacks.
        if not (git := program_on_path("git", variables.get("PATH", os.defpath))):
            raise GitError("git is not installed, or not on PATH")
        done = subprocess.run(
            [
                git,
                "-C",
                self.top,
                "-c",
                "core.fsmonitor=",
                *["--git-dir=.", "--work-tree=."] * self.is_bare,
                *arguments,
            ],
            input=os.fsencode(given),
            capture_output=True,
            env=variables,
            creationflags=_NO_WINDOW,
        )
        if done.returncode:
            raise GitError(f"git: {' '.join(done.stderr.decode(errors='replace').split())}")
        return done.stdout
