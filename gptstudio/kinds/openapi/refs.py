"""Following a `$ref`: within its file, to a file in the document's folder, or to a fetched one of the same origin."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin

from gptstudio.formats.problems import FileError
from gptstudio.formats.shapes import pointed_at
from gptstudio.kinds.openapi.parts import DocumentError, Members, Part, read_part
from gptstudio.library.files import API_LINE_LIMIT, API_SIZE_LIMIT, absolute, is_file, read_text
from gptstudio.library.remotes import origin_of
from gptstudio.storage.folders import fingerprint
from gptstudio.storage.scan_cache import Stamp, settled_stamp

REF = "$ref"
REF_DEPTH_LIMIT = 20
_DATA = ("example", "examples", "enum", "const")


class Refs:
    """The files of one document. Each is read when a `$ref` first leads to it, and nothing is ever fetched."""

    def __init__(self, main: Part, folder: Path) -> None:
        self._main = main
        self._folder = folder
        self._parts: dict[Path | str, Part | FileError] = {main.location: main}
        self._targets: dict[tuple[Part, str], Any] = {}
        """A large document repeats a few `$ref`s thousands of times."""
        self.stamps: dict[str, Stamp | None] = {}

    def target(self, holder: Members) -> Any:
        """What a mapping's `$ref` points at."""
        ref = holder[REF]
        if not isinstance(ref, str):
            raise holder.fault("a $ref must be text; in YAML, put it in quotes, since # starts a comment", REF)
        file, _, pointer = ref.partition("#")
        try:
            if (key := (holder.part, ref)) not in self._targets:
                self._targets[key] = _place_in(self._named(file, holder.part) if file else holder.part, pointer)
            return self._targets[key]
        except (FileError, LookupError, ValueError) as error:
            if schema := holder.part.named_schemas.get(ref):
                return schema
            raise holder.fault(f"the $ref '{ref}' leads nowhere: {error}", REF) from None

    def followed(self, members: Members) -> Members:
        """A path, a parameter or a body, which may be a `$ref` to one. What stands beside the `$ref` counts too."""
        result = members
        for _ in range(REF_DEPTH_LIMIT):
            if REF not in result:
                return result
            if not isinstance(target := self.target(result), Members):
                raise result.fault(f"the $ref '{result[REF]}' leads to a value, where a mapping belongs", REF)
            beside, result = result, Members(target.part)
            result.update(target | {key: value for key, value in beside.items() if key != REF})
            result.starts = target.starts
        raise members.fault(f"the $ref '{members[REF]}' leads round in a circle", REF)

    def faults(self) -> Iterator[DocumentError]:
        """Those of each `$ref` in the main file, whether a request needs it or not. An example may hold anything."""
        for holder in self._main.mappings(lambda key: key not in _DATA and not key.startswith("x-")):
            try:
                if holder.text(REF):
                    self.target(holder)
            except DocumentError as fault:
                yield fault

    def _named(self, file: str, within: Part) -> Part:
        location, path = (
            self._fetched(file, within.location)
            if isinstance(within.location, str)
            else self._local(file, within.location)
        )
        if location not in self._parts:
            self.stamps[str(path)] = settled_stamp(path)
            try:
                self._parts[location] = read_part(location, read_text(path, API_SIZE_LIMIT, API_LINE_LIMIT).text)
            except FileError as error:
                self._parts[location] = error
        if isinstance(part := self._parts[location], FileError):
            raise part.with_traceback(None)
        return part

    def _local(self, file: str, within: Path) -> tuple[Path | str, Path]:
        if re.match(r"[A-Za-z][\w+.-]+:|//", file):
            raise ValueError("a document on disk may refer only to files in its folder, not to an address")
        path = absolute(within.parent / unquote(file))
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._folder)):
            raise ValueError("that file is outside the document's folder")
        return path, path

    def _fetched(self, file: str, within: str) -> tuple[Path | str, Path]:
        if origin_of(address := urljoin(within, file)) != origin_of(within):
            raise ValueError("a fetched document may refer only to addresses on its own server")
        if not (is_file(path := copy_of(address, self._folder)) or address == self._main.location):
            self.stamps[str(path)] = False
            raise ValueError(f"{address} could not be fetched")
        return address, path


def copy_of(address: str, folder: Path) -> Path:
    """Where a file that a fetched document refers to is kept."""
    return folder / ".parts" / fingerprint(address)


def addresses_in(within: str, text: str) -> set[str]:
    """The files of its own origin that a fetched file refers to."""
    found = set()
    with suppress(FileError):
        for file in {members.text(REF).partition("#")[0] for members in read_part(within, text).mappings()} - {""}:
            with suppress(ValueError):
                if origin_of(address := urljoin(within, file)) == origin_of(within):
                    found.add(address)
    return found


def _place_in(part: Part, pointer: str) -> Any:
    if pointer and not pointer.startswith("/"):
        if schema := part.named_schemas.get(f"#{unquote(pointer)}"):
            return schema
        raise ValueError("a place in a file starts with '#/'")
    return pointed_at(part.root, pointer)
