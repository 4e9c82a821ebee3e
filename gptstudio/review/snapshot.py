"""A revision of a repository in a temporary folder, where everything that reads tools can read it."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gptstudio.kinds import SOURCES
from gptstudio.library.files import INDEX_NAME, registry_of
from gptstudio.library.local_copies import LocalCopies, checkout_of, origin_of
from gptstudio.review.git import LINK, SUBMODULE, GitError, Repository, TreeFile


class Snapshot(NamedTuple):
    top: Path
    """The folder that stands for the top of the work tree."""
    work_tree: Path
    path: Path
    """The copy of the path that was asked for. It is missing if the revision has none."""
    copies: LocalCopies
    """With these, a reference to the repository by its address stays within the revision."""


@contextmanager
def snapshot(path: Path, revision: str, copies: LocalCopies) -> Iterator[Snapshot]:
    """Raises `GitError`. The work tree and the index are not touched."""
    real = Path(os.path.realpath(path))
    repository = Repository.around(real)
    inside, work_tree = real.relative_to(repository.top), repository.top
    with TemporaryDirectory(prefix="gptstudio-base-") as scratch:
        # A tool with no name is called after its folder.
        top = Path(os.path.realpath(scratch), work_tree.name or "repository")
        _write(repository, repository.commit(revision), PurePosixPath(inside.as_posix()), top)
        mapped = {origin_of(work_tree): work_tree, **copies.within(registry_of(path / INDEX_NAME)).given}
        for name, folder in mapped.items():
            if (real_folder := Path(os.path.realpath(folder))).is_relative_to(work_tree):
                mapped[name] = top / real_folder.relative_to(work_tree)
        yield Snapshot(top, work_tree, top / inside, LocalCopies(None, mapped))


def _write(repository: Repository, commit: str, inside: PurePosixPath, top: Path) -> None:
    """Write what lies at `inside`. Of a large repository's other folders, only those that it names are needed."""
    way, groups = {inside, *inside.parents}, defaultdict[str, list[TreeFile]](list)
    for file in repository.files(commit):
        if (place := Path(file.path)).anchor or ".." in place.parts:
            raise GitError(f"that revision has a file outside the repository: {file.path}")
        aside = (
            () if file.path.is_relative_to(inside) else (each for each in file.path.parents[::-1] if each not in way)
        )
        groups[next((folder.name for folder in aside), "")].append(file)
    links: dict[Path, bytes] = {}
    files = groups.pop("", [])
    while files:
        contents = repository.contents(filter(_is_read, files))
        for folder in {file.path.parent for file in files}:
            (top / folder).mkdir(parents=True, exist_ok=True)
        for path, mode, object_id in files:
            if mode == LINK and sys.platform != "win32":  # On Windows git writes a link as a file.
                links[top / path] = contents[object_id]
            elif mode != SUBMODULE:
                (top / path).write_bytes(contents.get(object_id, b""))
            elif checkout_of(module := repository.top / path) == module:
                _write(Repository(module), object_id, PurePosixPath(), top / path)
        text = b"\n".join(contents.values())
        files = [file for name in list(groups) if os.fsencode(name) in text for file in groups.pop(name)]
    for link, target in links.items():  # These come last, so that nothing is written through one.
        link.symlink_to(os.fsdecode(target))


def _is_read(file: TreeFile) -> bool:
    """Of any other file, such as a script or a picture, it matters only that it is there."""
    path = Path(file.path.name)
    return file.mode == LINK or (file.mode != SUBMODULE and (SOURCES.is_listed(path) or SOURCES.may_hold_tools(path)))
