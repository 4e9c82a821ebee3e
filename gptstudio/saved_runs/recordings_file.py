"""The file beside a tool's tests that holds their recordings."""

import json
import re
from base64 import b64decode
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.problems import FileError, Problem, limit_in_words
from gptstudio.formats.yaml_nodes import Node, compose
from gptstudio.formats.yaml_reader import YamlReader
from gptstudio.formats.yaml_writer import INDENT, flow, item, member_lines
from gptstudio.library.files import LINE_LIMIT, SIZE_LIMIT, is_gone, read_text
from gptstudio.library.server_tools import ListedTool
from gptstudio.runtime.models import Stop
from gptstudio.saved_runs.model import SavedRun
from gptstudio.saved_runs.placeholders import Origin
from gptstudio.saved_runs.recording import (
    Conversation,
    ListedDefinition,
    RecordedCall,
    RecordedFile,
    RecordedListing,
    RecordedReply,
    RecordedResult,
    RecordedTool,
    RecordedVerdict,
    Recording,
)
from gptstudio.saved_runs.values import object_in
from gptstudio.saved_runs.writing import renaming
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import fingerprint
from gptstudio.storage.locks import updating

VERSION = 2
_HEADING = (
    "# What models, APIs and servers answered the tests beside this file. `gptstudio test --record` writes it anew.\n"
    f"version: {VERSION}\n"
)
_VALUE_LIMIT = 4 * LINE_LIMIT
"""A line that we write counts as a key, a value and an item of a list, and few lines hold more."""
_OPENING = ("prompt", "text", "context", "tools")

Identity = tuple[str, str]
T = TypeVar("T")


class _Entry:
    def __init__(self, run: SavedRun, recording: Recording) -> None:
        self.run = SavedRun(run.name, run.tool)
        self.recording = recording
        self.definitions: dict[str, str] = {}
        """The text of each definition that `text` names."""

    @cached_property
    def text(self) -> str:
        conversations, results, servers, verdicts = self.recording
        members = {"test": self.run.name, "tool": self.run.tool, "servers": [*map(self._listing, servers)]}
        written = _written(members | {"conversations": [*map(self._conversation, conversations)]})
        written |= {} if results is None else {"results": _written(results)}
        return f"{INDENT}{item(written | _written({'verdicts': verdicts}), INDENT)}\n"

    def _conversation(self, conversation: Conversation) -> dict[str, Any]:
        members = conversation._asdict() | {"tools": tuple(self._tool(each) for each in conversation.tools)}
        opening = tuple((key, members.pop(key)) for key in _OPENING)
        return {"definition": self._define(conversation.prompt, opening)} | members

    def _listing(self, listing: RecordedListing) -> str:
        members = listing._asdict() | {"tools": tuple(self._tool(each) for each in listing.tools)}
        return self._define(listing.block, tuple(members.items()))

    def _tool(self, tool: RecordedTool | ListedDefinition) -> str:
        return self._define(tool.name, tuple(tool._asdict().items()))

    def _define(self, name: str, members: tuple[tuple[str, Any], ...]) -> str:
        key, text = _definition(name, members)
        self.definitions[key] = text
        return key


@lru_cache(4096)
def _definition(name: str, members: tuple[tuple[str, Any], ...]) -> tuple[str, str]:
    """Its key is made from its content, so that two branches that record the same write the same."""
    key = f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[:40] or '_'}-{fingerprint(json.dumps(members))[:10]}"
    return key, member_lines({key: _written(dict(members))}, INDENT)


class RecordingsFile:
    """The file is read again whenever another has changed it. One that cannot be read is never written over."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = ""
        self._entries: dict[Identity, _Entry] = {}

    def all(self) -> dict[Identity, Recording]:
        """Raises `FileError`."""
        return {identity: entry.recording for identity, entry in self._read().items()}

    def get(self, run: SavedRun) -> Recording:
        """A test's recording, which is empty if it has none. Raises `FileError`."""
        entry = self._read().get(run.identity)
        return entry.recording if entry else Recording()

    def put(self, *new: tuple[SavedRun, Recording], tests: Collection[Identity] | None = None) -> None:
        """Replace the recordings of some tests, and drop those of any that is not among `tests`.

        Raises `FileError` or `OSError`, and then nothing has changed.
        """
        with updating(self.path):
            old = self._read()
            entries = {
                identity: entry
                for identity, entry in (old | {run.identity: _Entry(run, each) for run, each in new}).items()
                if entry.recording and (tests is None or identity in tests)
            }
            if entries != old:
                self._write(entries)

    def _write(self, entries: dict[Identity, _Entry]) -> None:
        # Sorted, so that the order in which tests finish does not show as a change.
        recordings = "\n".join(entries[identity].text for identity in sorted(entries))
        defined = {key: text for entry in entries.values() for key, text in entry.definitions.items()}
        definitions = f"definitions:{''.join(defined[key] for key in sorted(defined))}\n\n" if defined else ""
        text = f"{_HEADING}{definitions}recordings:\n{recordings}" if entries else ""
        if len(data := text.encode()) > SIZE_LIMIT or text.count("\n") > LINE_LIMIT:
            limit = f"{limit_in_words(SIZE_LIMIT)} and {LINE_LIMIT:,} lines"
            raise FileError(Problem(self.path, f"the recordings would pass the limit of {limit}"))
        if entries:
            write_atomically(self.path, data)
        else:
            self.path.unlink()
        self._text, self._entries = text, entries

    def _read(self) -> dict[Identity, _Entry]:
        if (text := "" if is_gone(self.path) else read_text(self.path).text) != self._text:
            entries = {entry.run.identity: entry for entry, _ in _Reader(self.path).entries(text)}
            self._text, self._entries = text, entries
        return self._entries


def check_recordings(text: str, path: Path) -> None:
    """Raises `FileError`."""
    list(_Reader(path).entries(text))


def rename_tool(text: str, path: Path, old: str, new: str) -> list[TextEdit]:
    """The edits that keep recordings with their tests when a tool is renamed. Raises `FileError`."""
    return renaming(text, (name for _, name in _Reader(path).entries(text) if name), old, new)


def _written(value: Any) -> Any:
    """Members that are empty, or as usual, are left out. An empty context is not, since a missing one is unknown."""
    match value:
        case str() | int():
            return value
        case Stop():
            return value.value
        case Mapping():
            kept = {key: each for key, each in value.items() if each or (key, each) == ("context", "")}
            return {key: _written(each) for key, each in kept.items() if each is not Stop.COMPLETE}
        case RecordedVerdict():
            return _written(value._asdict()) | {"passes": flow(value.passes)}
        case RecordedReply() | RecordedCall() | Origin() | RecordedResult() | RecordedFile():
            return _written(value._asdict())
    return list(map(_written, value))


class _Reader(YamlReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path, _VALUE_LIMIT)
        self._definitions: dict[str, Node] = {}
        self._known: dict[tuple[Node, object], Any] = {}

    def entries(self, text: str) -> Iterator[tuple[_Entry, Node | None]]:
        """Each entry, with the place where it names its test's tool."""
        if not (root := compose(text, self.path, _VALUE_LIMIT)):
            return
        self.check_version(root, VERSION, "recordings")
        top, seen = self.members(root, "version", "definitions", "recordings"), set()
        self._definitions = self.named(top.get("definitions"))
        for node in self._list(top.get("recordings")):
            members = self.members(node, "test", "tool", *Recording._fields)
            run = SavedRun(self.text(members.get("test")).strip(), self.text(members.get("tool")).strip())
            if not run.name:
                self.refuse(node, "each recording needs the name of its 'test'")
            if run.identity in seen:
                self.refuse(node, f"the test '{run.name}' has a recording already")
            seen.add(run.identity)
            recording = Recording(
                tuple(map(self._conversation, self._list(members.get("conversations")))),
                tuple(map(self._result, self._list(members["results"]))) if "results" in members else None,
                tuple(self._defined(each, self._listing) for each in self._list(members.get("servers"))),
                tuple(map(self._verdict, self._list(members.get("verdicts")))),
            )
            yield _Entry(run, recording), members.get("tool")

    def _defined(self, node: Node, read: Callable[[Node], T]) -> T:
        """What is written in its place, or else under `definitions`."""
        if node.kind != "scalar":
            return read(node)
        if not (definition := self._definitions.get(node.text)):
            self.refuse(node, f"'{node.text}' is not among the 'definitions'")
        if (definition, read) not in self._known:
            self._known[definition, read] = read(definition)
        value: T = self._known[definition, read]
        return value

    def _conversation(self, node: Node) -> Conversation:
        members = self.members(node, *Conversation._fields, "definition")
        opening = (
            self._defined(members["definition"], self._opening) if "definition" in members else self._opening(node)
        )
        if not (replies := tuple(map(self._reply, self._list(members.get("replies"))))):
            self.refuse(node, "each conversation needs its 'replies'")
        model, given = (self.text(members.get(key)) for key in ("model", "given"))
        return opening._replace(model=model, replies=replies, given=given)

    def _opening(self, node: Node) -> Conversation:
        members = self.members(node, *Conversation._fields)
        prompt, text = (self.text(members.get(key)) for key in ("prompt", "text"))
        tools = tuple(self._defined(each, self._tool) for each in self._list(members.get("tools")))
        return Conversation(prompt, "", text, self.text(members["context"]) if "context" in members else None, tools)

    def _tool(self, node: Node) -> RecordedTool:
        return RecordedTool(*self._texts(node, RecordedTool._fields))

    def _listing(self, node: Node) -> RecordedListing:
        members = self.members(node, *RecordedListing._fields)
        file, block, instructions = (self.text(members.get(key)) for key in ("file", "block", "instructions"))
        tools = tuple(self._defined(each, self._listed) for each in self._list(members.get("tools")))
        return RecordedListing(file, block, instructions, tools, self.text(members.get("digest")))

    def _listed(self, node: Node) -> ListedDefinition:
        listed = ListedDefinition(*self._texts(node, ListedDefinition._fields))
        more, has_schema = object_in(listed.more), object_in(listed.parameters) or listed.parameters == "{}"
        if not (has_schema and {"kind"} <= more.keys() <= {"kind", *ListedTool._field_defaults}):
            self.refuse(node, "the 'parameters' or the 'more' of this tool are damaged")
        return listed

    def _result(self, node: Node) -> RecordedResult:
        members = self.members(node, *RecordedResult._fields)
        tool, input_, output, code, *texts = (self.text(members.get(key)) for key in RecordedResult._fields[:-1])
        error, stderr, route = texts
        if not (tool and re.fullmatch("[0-9]{0,10}", code)):
            self.refuse(node, "each result needs its 'tool', and 'exit' is a whole number")
        files = tuple(map(self._file, self._list(members.get("files"))))
        return RecordedResult(tool, input_, output, int(code or 0), error, stderr, route, files)

    def _file(self, node: Node) -> RecordedFile:
        file = RecordedFile(*self._texts(node, RecordedFile._fields))
        try:
            b64decode(file.base64, validate=True)
        except ValueError:
            self.refuse(node, "'base64' is damaged")
        return file

    def _verdict(self, node: Node) -> RecordedVerdict:
        judge, result, passes, reason, given = self._texts(node, RecordedVerdict._fields)
        return RecordedVerdict(judge, result, self._truth(node, "passes", passes), reason, given)

    def _call(self, node: Node) -> RecordedCall:
        name, arguments, failed = self._texts(node, RecordedCall._fields)
        return RecordedCall(name, arguments, self._truth(node, "failed", failed))

    def _truth(self, node: Node, key: str, text: str) -> bool:
        if text not in ("", "true", "false"):
            self.refuse(node, f"'{key}' is true or false")
        return text == "true"

    def _reply(self, node: Node) -> RecordedReply:
        members = self.members(node, *RecordedReply._fields)
        message, text, stop = (self.text(members.get(key)) for key in ("message", "text", "stop"))
        calls = map(self._call, self._list(members.get("calls")))
        if stop and stop not in (stops := [each.value for each in Stop]):
            self.refuse(members["stop"], f"'stop' is one of: {', '.join(stops)}")
        secrets = tuple(map(self._origin, self._list(members.get("secrets"))))
        return RecordedReply(message, text, tuple(calls), Stop(stop) if stop else Stop.COMPLETE, secrets)

    def _origin(self, node: Node) -> Origin:
        secret, part, after, until, skip = self._texts(node, Origin._fields)
        if not all(re.fullmatch("[0-9]{0,9}", each) for each in (secret, part, skip)):
            self.refuse(node, "'secret', 'part' and 'skip' are whole numbers")
        return Origin(int(secret or 0), int(part or 0), after, until, int(skip or 0))

    def _texts(self, node: Node, keys: tuple[str, ...]) -> list[str]:
        members = self.members(node, *keys)
        return [self.text(members.get(key)) for key in keys]

    def _list(self, node: Node | None) -> list[Node]:
        return [] if node is None or node.is_blank else self.items(node)
