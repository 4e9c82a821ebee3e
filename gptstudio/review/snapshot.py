"""A revision of a repository in a temporary folder, where everything that reads tools can read it."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gptstudio.formats.problems import FileError, short_path
from gptstudio.kinds import SOURCES
from gptstudio.library.files import INDEX_NAME, is_folder, read_bytes, registry_of
from gptstudio.library.local_copies import LocalCopies, checkout_of, origin_of
from gptstudio.library.walking import walk
from gptstudio.review.git import LINK, SUBMODULE, GitError, Repository, TreeFile
from gptstudio.review.pairing import likely_pairs, shared_words

Warn = Callable[[str], None]
_AFTER_DOTS = rb"""\.\./(?!\.\./)([^/\s,"']+)"""


class Snapshot(NamedTuple):
    scratch: Path
    """The folder that stands for the root of the work tree's drive."""
    work_tree: Path
    path: Path
    """The copy of the path that was asked for. It is missing if the revision has none."""
    copies: LocalCopies
    """With these, a reference to the repository by its address stays within the revision."""

    @property
    def top(self) -> Path:
        """The copy has the work tree's whole path, since a tool may be called after its folder, or name one beside."""
        return self.scratch.joinpath(*self.work_tree.parts[1:])

    def as_in_work_tree(self, text: str) -> str:
        return text.replace(f"{self.scratch}{os.sep}", self.work_tree.anchor)


@contextmanager
def snapshot(path: Path, revision: str, copies: LocalCopies, warn: Warn = lambda _: None) -> Iterator[Snapshot]:
    """Raises `GitError`. The work tree and the index are not touched."""
    real = _in_repository(path, revision)
    repository = Repository.around(real.parent if real.is_symlink() else real)
    work_tree, commit = repository.top, repository.commit(revision)
    now, files = PurePosixPath(real.relative_to(work_tree).as_posix()), repository.files(commit)
    inside = now if any(each.path.is_relative_to(now) for each in files) else _former_place(repository, files, now)
    with TemporaryDirectory(prefix="gptstudio-base-") as scratch:
        base = Snapshot(Path(os.path.realpath(scratch)), work_tree, real, copies)
        top = base.top
        top.mkdir(parents=True, exist_ok=True)
        (writer := _Writer(warn)).write(repository, files, inside, top)
        for ignored in (each for each in repository.ignored() if not now.is_relative_to(each)):
            _lend(work_tree / ignored, top / ignored)
        for above, its_copy in zip(work_tree.parents, top.parents, strict=False):
            for name in writer.neighbours:
                _lend(above / name, its_copy / name)
        if inside != now:
            warn(f"{short_path(real)} is compared with {inside}, which it seems to have been in '{revision}'")
        if repository.is_behind(commit):
            advice = f"to compare with where this branch left it, give '{revision}...'"
            warn(f"'{revision}' has commits that this branch lacks; {advice}")
        mapped = {origin_of(work_tree): work_tree, **copies.within(registry_of(path / INDEX_NAME)).given}
        for name, folder in mapped.items():
            if (real_folder := Path(os.path.realpath(folder))).is_relative_to(work_tree):
                mapped[name] = top / real_folder.relative_to(work_tree)
        yield base._replace(path=top / inside, copies=LocalCopies(None, mapped))


def _in_repository(path: Path, revision: str) -> Path:
    """The real path, but for a link that the revision has too: that may have led elsewhere then."""
    link = Path(os.path.realpath(path.parent), path.name)
    if link.is_symlink() and (top := checkout_of(link.parent)) and link.resolve().is_relative_to(top):
        repository = Repository(top)
        if any(top / each.path == link for each in repository.files(repository.commit(revision))):
            return link
    return Path(os.path.realpath(path))


def _former_place(repository: Repository, files: list[TreeFile], now: PurePosixPath) -> PurePosixPath:
    """Where a file or a folder was before it was moved. One that is new has no other place."""
    root, is_whole = repository.top / now, is_folder(repository.top / now)
    held = defaultdict[PurePosixPath, list[TreeFile]](list)
    for file in filter(_is_read, files):
        if not os.path.lexists(repository.top / file.path):
            for place in file.path.parents[:-1] if is_whole else [file.path]:
                held[place].append(file)
    present, contents = [], repository.contents(file for each in held.values() for file in each)
    for path in filter(_may_hold_tools, walk(root, []) if is_whole else [root]) if held else ():
        with suppress(FileError):
            present.append(read_bytes(path))

    def likeness(_: PurePosixPath, place: PurePosixPath) -> float:
        sides = present, [contents[file.id] for file in held[place]]
        return shared_words(*(b"\n".join(each).decode(errors="replace") for each in sides))

    return likely_pairs([now], sorted(held, key=lambda place: -len(place.parts)), likeness).get(now, now)


class _Writer:
    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self.neighbours = set[str]()
        """The names that follow a `../`, which may lead out of the repository."""

    def write(self, repository: Repository, listed: list[TreeFile], inside: PurePosixPath, top: Path) -> None:
        """Write what lies at `inside`. Of a large repository's other folders, only those that it names are needed."""
        way, groups = {inside, *inside.parents}, defaultdict[str, list[TreeFile]](list)
        for file in listed:
            if (place := Path(file.path)).anchor or ".." in place.parts:
                raise GitError(f"that revision has a file outside the repository: {file.path}")
            aside = (
                ()
                if file.path.is_relative_to(inside)
                else (each for each in file.path.parents[::-1] if each not in way)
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
                elif module := repository.submodule(path):
                    self.write(module, module.files(object_id), PurePosixPath(), top / path)
                elif path.is_relative_to(inside):
                    self._warn(f"the submodule {path} is not compared; fetch it with 'git submodule update --init'")
            text = b"\n".join(contents.values())
            self.neighbours.update(map(os.fsdecode, re.findall(_AFTER_DOTS, text)))
            files = [file for name in list(groups) if os.fsencode(name) in text for file in groups.pop(name)]
        for link, target in links.items():  # These come last, so that nothing is written through one.
            link.symlink_to(os.fsdecode(target))


def _lend(present: Path, place: Path) -> None:
    """What git does not hold is no part of a change, so the revision gets it as it is now."""
    if os.path.lexists(present) and place.parent.resolve() == place.parent and not os.path.lexists(place):
        with suppress(OSError):  # Its folder is new, or the user may make no links.
            place.symlink_to(present)


def _is_read(file: TreeFile) -> bool:
    """Of any other file, such as a script or a picture, it matters only that it is there."""
    return file.mode == LINK or (file.mode != SUBMODULE and _may_hold_tools(Path(file.path.name)))


def _may_hold_tools(path: Path) -> bool:
    return SOURCES.is_listed(path) or SOURCES.may_hold_tools(path)
