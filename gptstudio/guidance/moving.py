"""Moving a file or a folder: what goes with it, and which references have to change."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_edits import YamlEditor
from gptstudio.guidance.links import Links
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.changes import FileChange
from gptstudio.language.dependencies import written_in
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, TextBlock
from gptstudio.language.parser import parse
from gptstudio.language.references import Reference, is_plain
from gptstudio.library.examples import is_example
from gptstudio.library.files import (
    FOLDER_DEFAULTS,
    INDEX_NAME,
    TESTS_SUFFIX,
    absolute,
    file_for,
    is_file,
    is_gone,
    is_tool_file,
    may_hold,
    path_from,
    read_text,
    registry_of,
)
from gptstudio.library.index import index_nodes
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.remotes import find_remote
from gptstudio.library.tool_folders import attachments_of, can_be_named, named_files
from gptstudio.library.walking import listing_of, walk
from gptstudio.saved_runs.grading import scorer_file
from gptstudio.saved_runs.reading import read_entries
from gptstudio.storage.moving import Moves, moved

_IMAGE_NAME = re.compile(r"""(?i)(?<![^\s"':])[^\s"':]+\.(?:svg|png|jpe?g|gif|webp|ico)(?![^\s"'])""")


class MovePlan(NamedTuple):
    moves: Moves
    changes: list[FileChange]
    unread: list[Problem]
    """The files that cannot be read, and may hold a reference that the move breaks."""


def plan_move(source: Path, target: Path, links: Links) -> MovePlan:
    """A path that a reference could not hold raises `EditError`."""
    if target.is_relative_to(source):
        raise EditError("that is its name now" if target == source else "nothing can be moved into itself")
    return _plan(source, target, _files_around(source, links), links)


def plan_copy(source: Path, target: Path) -> MovePlan:
    """The changes are to the copies, whose references start from another place. A link's file is not copied."""
    files = (
        [source, *attachments_of(source)]
        if is_file(source)
        else (each for each in walk(source, []) if _lies_in(each, source))
    )
    plan = _plan(source, target, filter(_has_references, files), Links({}))
    return plan._replace(changes=[change._replace(path=moved(change.path, plan.moves)) for change in plan.changes])


def users_of(path: Path, links: Links) -> list[Path]:
    """The .gpt files that refer to a file or a folder from outside it."""
    plan = plan_move(path, path.with_name(os.urandom(8).hex()), links)
    users = [each.path for each in plan.changes] + [Path(each.path) for each in plan.unread]
    return [each for each in users if is_tool_file(each) and not each.is_relative_to(path)]


def _plan(source: Path, target: Path, files: Iterable[Path], links: Links) -> MovePlan:
    moves = {source: target}
    for attached in attachments_of(source):
        moves[attached] = target.with_name(target.name + attached.name.removeprefix(source.name))
    changes, unread = [], []
    name = source.parent.name if source.name in FOLDER_DEFAULTS else source.name
    for path in files:
        try:
            text = links.texts[path] if path in links.texts else read_text(path).text
            fixer = _Fixer(path, moves, links.resolver.copies)
            if edits := sorted(set(fixer.edits(text))):
                changes.append(FileChange(path, text, edits))
        except FileError as error:
            if path.is_relative_to(source) or may_hold(path, name, source.name):
                unread.append(error.problem)
    return MovePlan(moves, changes, unread)


def _has_references(file: Path) -> bool:
    return is_tool_file(file) or file.name == INDEX_NAME or file.name.endswith(TESTS_SUFFIX)


def _lies_in(file: Path, folder: Path) -> bool:
    """Whether no link is on the way from the folder to the file."""
    return Path(os.path.realpath(file)) == os.path.realpath(folder) / file.relative_to(folder)


def _files_around(path: Path, links: Links) -> Iterable[Path]:
    """A file that is reached by several paths comes once, by that of its editor if it has one."""
    registry = registry_of(path)  # Without an index it is only the folder above, which may be the whole home.
    roots = filterfalse(is_example, links.roots)
    starts = dict.fromkeys([registry if is_file(registry / INDEX_NAME) else path, *roots])
    found = [path.parent / name for name in listing_of(path.parent).files]
    found += [*(file for start in starts for file in ([start] if is_file(start) else walk(start, []))), *links.texts]
    return {os.path.realpath(each): each for each in filter(_has_references, found)}.values()


class _Fixer:
    """The edits that keep one file's references true, whether it is the file that moves or what they lead to."""

    def __init__(self, path: Path, moves: Moves, copies: LocalCopies) -> None:
        self._path = path
        self._moves = moves
        self._copies = copies
        self._folder_after = moved(path, moves).parent

    def edits(self, text: str) -> Iterator[TextEdit]:
        if self._path.name.endswith(TESTS_SUFFIX):
            return self._in_tests(text)
        return self._in_index(text) if self._path.name == INDEX_NAME else self._in_tools(parse(text))

    def _in_tests(self, text: str) -> Iterator[TextEdit]:
        editor = YamlEditor(text, None)
        for test, node, names in read_entries(text, self._path):
            for _, value in filter(None, map(node.pair, ("table", "folder"))):
                if (written := value.text.strip()) not in ("", ".") and (new := self._to_file(written)):
                    yield editor.replace_scalar(value, new)
            for name in (each for each in names if each.text.strip() in test.run.expect.scorer):
                tool, file = scorer_file(name.text.strip()) or ("", "")
                if new := self._to_tool(file):
                    yield editor.replace_scalar(name, f"{tool} from {new}" if tool else new)

    def _in_index(self, text: str) -> Iterator[TextEdit]:
        if not (root := index_nodes(text, self._path)):
            return
        editor, nodes, seen = YamlEditor(text, root), [root], set()
        while nodes:
            for key, node in nodes.pop().written:
                if node.start not in seen and (node.written or key.text == "reference"):
                    seen.add(node.start)  # An alias leads to the same place again.
                    nodes.append(node)
                    if node.text and (new := self._to_tool(node.text.replace("\\", "/"))):
                        yield editor.replace_scalar(node, new)

    def _in_tools(self, document: Document) -> Iterator[TextEdit]:
        described = [
            block.content_span
            for block in document.blocks
            if isinstance(block, TextBlock) and block.describes is not None
        ]
        for tool, dependency in written_in(document):
            reference = dependency.reference
            if document.index_named(reference.target) is None and (new := self._to_source(reference.source)):
                if not is_plain(new):
                    raise EditError("a reference could not name that: leave out commas and the words as, with and from")
                yield dependency.edit(reference.name_spans(document.text)[1], new)
                yield from _call_edit(tool.body, reference, new)
        for tool in document.tools:
            described += [entry.value_span for entry in tool.header if entry.directive is Directive.METADATA]
            for named in named_files(tool, self._path.parent):
                if new := self._to_file(named.name_span.of(document.text)):
                    if not can_be_named(new):
                        raise EditError(f"{self._path.name} could not name that file: leave out spaces and signs")
                    yield TextEdit(named.name_span, new)
        for image in (image for span in described for image in _IMAGE_NAME.finditer(document.text, *span)):
            if new := self._to_icon(image[0]):
                yield TextEdit(Span(*image.span()), new)

    def _to_source(self, written: str) -> str | None:
        """An address that stands for a folder on this machine stays an address, while its tool stays in that folder."""
        remote, inside = find_remote(written) or (None, Path())
        if not (remote and remote.revision and (copy := self._copies.folder_for(remote, self._path.parent))):
            return self._to_tool(written)
        if not (after := self._after(copy / inside)) or after == (root := moved(copy, self._moves)) / inside:
            return None
        if not after.is_relative_to(root):
            return path_from(self._folder_after, after)
        repository, at, revision = str(remote).partition("@")
        return Path(repository, after.relative_to(root)).as_posix() + at + revision

    def _to_tool(self, written: str) -> str | None:
        """The new way to a tool, or None if the old one still holds."""
        after = self._after(absolute(self._path.parent / written)) if written else None
        if not after or absolute(self._folder_after / written) == after:
            return None
        return after.as_posix() if Path(written).is_absolute() else path_from(self._folder_after, after)

    def _after(self, target: Path) -> Path | None:
        """What is to name a tool after the move. One that is named by its folder stays so if it can."""
        if not (file := file_for(target)):
            return None
        after = moved(file, self._moves)
        is_outranked = after.name != FOLDER_DEFAULTS[0] and is_file(after.with_name(FOLDER_DEFAULTS[0]))
        return after.parent if target != file and after.name in FOLDER_DEFAULTS and not is_outranked else after

    def _to_file(self, written: str) -> str | None:
        if is_gone(file := absolute(self._path.parent / written)):
            return None
        return _way(written, self._folder_after, moved(file, self._moves))

    def _to_icon(self, written: str) -> str | None:
        """An icon's address starts from the file's folder, or else from the registry's."""
        name = written.lstrip("/")
        for folder in (self._path.parent, registry_of(self._path)):
            if is_file(file := absolute(folder / name)):
                start = self._folder_after if folder == self._path.parent else moved(folder, self._moves)
                way = _way(name, start, moved(file, self._moves))
                return way and written.removesuffix(name) + way
        return None


def _way(written: str, folder: Path, target: Path) -> str | None:
    """A path from a folder to a target in the style of the written one, or None if that one leads there."""
    if absolute(folder / written) == target:
        return None
    way = target.as_posix() if Path(written).is_absolute() else path_from(folder, target)
    return way if written.startswith("./") else way.removeprefix("./")


def _call_edit(body: Body, reference: Reference, source: str) -> Iterator[TextEdit]:
    """A `#!sys.call` names its tool as the header does."""
    called = re.match(rf"\S+\s+({re.escape(reference.source)})(?!\S)", body.first_line)
    if body.kind is BodyKind.CALL and called and not reference.tool:
        if " " in source:
            raise EditError("this path stands after #!sys.call, where it can hold no space")
        yield TextEdit(Span(body.span.start + called.start(1), body.span.start + called.end(1)), source)
