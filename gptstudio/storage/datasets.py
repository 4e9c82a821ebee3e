"""Datasets: named lists of elements, each a file of its workspace in the form that gptscript gives it."""

import errno
import json
import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.locks import updating
from gptstudio.storage.workspaces import Workspace, WorkspaceError, check_size, read_whole

DATASET_ID = re.compile(r"gds://[a-z0-9]{5}")
_FILE = re.compile(r"datasets/([a-z0-9]{5})\.gds")
_CACHED_MEGABYTES = 128


class UnknownDatasetError(WorkspaceError):
    pass


class Element(NamedTuple):
    name: str
    description: str
    contents: str
    binary_contents: str
    """The bytes, in base64."""

    def to_json(self) -> dict[str, str]:
        return dict(zip(_ELEMENT_KEYS, self, strict=True))


_ELEMENT_KEYS = ("name", "description", "contents", "binaryContents")


class Dataset(NamedTuple):
    id: str
    name: str
    description: str
    elements: dict[str, Element]
    """By name, in their order. The cache holds this very dict, so only `Datasets` changes it."""

    def heading(self) -> dict[str, str]:
        return {"id": self.id, "name": self.name, "description": self.description}

    def element(self, name: str) -> Element:
        if name not in self.elements:
            raise WorkspaceError(f"the dataset {self.id} has no element '{name}'")
        return self.elements[name]


class _Cached(NamedTuple):
    dataset: Dataset
    status: os.stat_result
    is_ours: bool
    """Whether this program wrote the file, which so ends with the last element and two braces."""

    def is_current(self, status: os.stat_result) -> bool:
        fields = "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns"
        return all(getattr(status, field) == getattr(self.status, field) for field in fields)


_cache: dict[Path, _Cached] = {}
"""The datasets that were used last, oldest first. A tool that loops over one would have it parsed at each step."""
_cache_lock = threading.Lock()


class Datasets:
    """The datasets of one workspace. Each write takes at least one element."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def ids(self) -> list[str]:
        return list(filter(None, map(dataset_in, self._workspace.names("datasets"))))

    def get(self, id_: str) -> Dataset:
        with updating(self._workspace.root):  # What is cached must not be read halfway through an append.
            return self._load(id_).dataset

    def create(self, name: str, description: str, elements: Sequence[Element]) -> str:
        """The id of a new dataset."""
        with updating(self._workspace.root):
            while (path := self._path(id_ := f"gds://{os.urandom(3).hex()[:5]}")).exists():
                pass
            path.parent.mkdir(parents=True, exist_ok=True)
            _save(path, Dataset(id_, name, description, _by_name(elements, {})))
        return id_

    def add(self, id_: str, elements: Sequence[Element]) -> None:
        with updating(self._workspace.root):
            (dataset, _, is_ours), path = self._load(id_), self._path(id_)
            added = _by_name(elements, dataset.elements)
            if is_ours:
                _append(path, _members(added, len(dataset.elements))[1:] + b"}")
                dataset.elements.update(added)
                _remember(path, _Cached(dataset, path.stat(), is_ours=True))
            else:
                _save(path, dataset._replace(elements=dataset.elements | added))

    def _load(self, id_: str) -> _Cached:
        if not (DATASET_ID.fullmatch(id_) and (path := self._path(id_)).is_file()):
            raise UnknownDatasetError(f"dataset not found: '{id_}'")
        status = path.stat()
        if not ((cached := _cache.get(path)) and cached.is_current(status)):
            cached = _Cached(_parse(id_, read_whole(path)), status, is_ours=False)
        return _remember(path, cached)

    def _path(self, id_: str) -> Path:
        return self._workspace.path(_file_of(id_))


def _parse(id_: str, data: bytes) -> Dataset:
    try:
        text = data.decode("utf-8-sig").strip()
        saved, end = json.JSONDecoder().raw_decode(text)
        if text[end : end + 1] not in ("", '"'):  # A quote begins the elements that `_append` has not yet taken in.
            raise ValueError
        # gptscript leaves out whatever is empty, and an index of 0.
        members = sorted(saved.get("elements", {}).values(), key=lambda each: each.get("index", 0))
        elements = [Element(*(str(each.get(key) or "") for key in _ELEMENT_KEYS)) for each in members]
        return Dataset(id_, saved.get("name", ""), saved.get("description", ""), _by_name(elements, {}))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise WorkspaceError(f"{_file_of(id_)} in the workspace is not a dataset") from None


def _by_name(elements: Sequence[Element], taken: dict[str, Element]) -> dict[str, Element]:
    by_name: dict[str, Element] = {}
    for element in elements:
        if element.name in by_name or element.name in taken:
            raise WorkspaceError(f"the element '{element.name}' already exists")
        by_name[element.name] = element
    return by_name


def _members(elements: dict[str, Element], first_index: int) -> bytes:
    numbered = enumerate(elements.values(), first_index)
    return json.dumps({each.name: {**each.to_json(), "index": index} for index, each in numbered}).encode()


def _save(path: Path, dataset: Dataset) -> None:
    data = b'%s, "elements": %s}' % (json.dumps(dataset.heading()).encode()[:-1], _members(dataset.elements, 0))
    check_size(path, len(data))
    write_atomically(path, data)
    _remember(path, _Cached(dataset, path.stat(), is_ours=True))


def _append(path: Path, ending: bytes) -> None:
    """The new ending is written after the closing braces, and only then do those make way. A crash loses nothing."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        check_size(path, size + len(ending))
        try:
            if file.write(ending) != len(ending):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
        file.seek(size - 2)
        file.write(b", ")


def _remember(path: Path, cached: _Cached) -> _Cached:
    with _cache_lock:
        _cache.pop(path, None)
        _cache[path] = cached
        while sum(1 + (each.status.st_size >> 20) for each in _cache.values()) > _CACHED_MEGABYTES:
            del _cache[next(iter(_cache))]
    return cached


def dataset_in(name: str) -> str:
    """The id of the dataset that a file of a workspace holds, if it holds one."""
    return f"gds://{found[1]}" if (found := _FILE.fullmatch(name)) else ""


def _file_of(id_: str) -> str:
    return f"datasets/{id_.removeprefix('gds://')}.gds"
