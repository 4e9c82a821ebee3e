"""The file beside a tool's tests that holds their recordings."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.problems import FileError, Problem, limit_in_words
from gptstudio.formats.yaml_nodes import VALUE_LIMIT, Node, compose
from gptstudio.formats.yaml_reader import YamlReader
from gptstudio.formats.yaml_writer import INDENT, item
from gptstudio.library.files import LINE_LIMIT, SIZE_LIMIT, is_gone, read_text
from gptstudio.runtime.models import Stop
from gptstudio.saved_runs.model import SavedRun
from gptstudio.saved_runs.placeholders import Origin
from gptstudio.saved_runs.recording import Conversation, RecordedCall, RecordedReply, RecordedTool, Recording
from gptstudio.saved_runs.writing import renaming
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.locks import updating

VERSION = 2
_HEADING = (
    "# What models replied to the tests beside this file. `gptstudio test --record` writes it anew.\n"
    f"version: {VERSION}\nrecordings:\n"
)
# A line that we write counts as a key, a value and an item of a list at most.
_MOST_LINES = min(LINE_LIMIT, VALUE_LIMIT // 3)

Identity = tuple[str, str]


class _Entry:
    def __init__(self, run: SavedRun, recording: Recording) -> None:
        self.run = SavedRun(run.name, run.tool)
        self.recording = recording

    @cached_property
    def text(self) -> str:
        written = _written({"test": self.run.name, "tool": self.run.tool, "conversations": self.recording})
        return f"{INDENT}{item(written, INDENT)}\n"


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
        return entry.recording if entry else ()

    def put(self, run: SavedRun, recording: Recording, tests: Collection[Identity] | None = None) -> None:
        """Replace a test's recording, and drop those of any that is not among `tests`.

        Raises `FileError` or `OSError`, and then nothing has changed.
        """
        with updating(self.path):
            self._put(run, recording, tests)

    def _put(self, run: SavedRun, recording: Recording, tests: Collection[Identity] | None) -> None:
        old = self._read()
        entries = {
            identity: entry
            for identity, entry in (old | {run.identity: _Entry(run, recording)}).items()
            if entry.recording and (tests is None or identity in tests)
        }
        if entries == old:
            return
        # Sorted, so that the order in which tests finish does not show as a change.
        text = _HEADING + "\n".join(entries[identity].text for identity in sorted(entries)) if entries else ""
        if len(data := text.encode()) > SIZE_LIMIT or text.count("\n") > _MOST_LINES:
            limit = f"{limit_in_words(SIZE_LIMIT)} and {_MOST_LINES:,} lines"
            raise FileError(Problem(self.path, f"the recordings would pass the limit of {limit}"))
        if entries:
            write_atomically(self.path, data)
        else:
            self.path.unlink()
        self._text, self._entries = text, entries

    def _read(self) -> dict[Identity, _Entry]:
        if (text := "" if is_gone(self.path) else read_text(self.path, line_limit=_MOST_LINES).text) != self._text:
            entries = {entry.run.identity: entry for entry, _ in _Reader(self.path).entries(text)}
            self._text, self._entries = text, entries
        return self._entries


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
        case Conversation() | RecordedTool() | RecordedReply() | RecordedCall() | Origin():
            return _written(value._asdict())
    return list(map(_written, value))


class _Reader(YamlReader):
    def entries(self, text: str) -> Iterator[tuple[_Entry, Node | None]]:
        """Each entry, with the place where it names its test's tool."""
        if not (root := compose(text, self.path)):
            return
        self.check_version(root, VERSION, "recordings")
        seen = set()
        for node in self._list(self.members(root, "version", "recordings").get("recordings")):
            members = self.members(node, "test", "tool", "conversations")
            run = SavedRun(self.text(members.get("test")).strip(), self.text(members.get("tool")).strip())
            if not run.name:
                self.refuse(node, "each recording needs the name of its 'test'")
            if run.identity in seen:
                self.refuse(node, f"the test '{run.name}' has a recording already")
            seen.add(run.identity)
            recording = tuple(map(self._conversation, self._list(members.get("conversations"))))
            yield _Entry(run, recording), members.get("tool")

    def _conversation(self, node: Node) -> Conversation:
        members = self.members(node, *Conversation._fields)
        prompt, model, text = (self.text(members.get(key)) for key in ("prompt", "model", "text"))
        tools = (RecordedTool(*self._texts(each, RecordedTool._fields)) for each in self._list(members.get("tools")))
        if not (replies := tuple(map(self._reply, self._list(members.get("replies"))))):
            self.refuse(node, "each conversation needs its 'replies'")
        context = self.text(members["context"]) if "context" in members else None
        return Conversation(prompt, model, text, context, tuple(tools), replies, self.text(members.get("given")))

    def _reply(self, node: Node) -> RecordedReply:
        members = self.members(node, *RecordedReply._fields)
        message, text, stop = (self.text(members.get(key)) for key in ("message", "text", "stop"))
        calls = (RecordedCall(*self._texts(each, RecordedCall._fields)) for each in self._list(members.get("calls")))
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
