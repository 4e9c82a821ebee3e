"""What a run has had from outside its author's code, and how a replay gives that back without sending anything."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path

from gptstudio.agent.inspection import REPLY
from gptstudio.kinds import KINDS
from gptstudio.language.body import BodyKind
from gptstudio.library.files import absolute, is_file, path_from, read_bytes, reading_only_in
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import ListedTool, Listing, key_of
from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.events import CHAT, Call, Role
from gptstudio.runtime.outcome import CallError, Ending, Outcome
from gptstudio.runtime.run import Run
from gptstudio.runtime.sandbox import on_files, writable
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import to_bytes
from gptstudio.saved_runs.calls import Calls, ToolNames
from gptstudio.saved_runs.differences import brief, diff
from gptstudio.saved_runs.model import SavedRun, Test
from gptstudio.saved_runs.recording import (
    ListedDefinition,
    RecordedFile,
    RecordedListing,
    RecordedResult,
    RecordedVerdict,
    Recording,
    compact,
    recording_of,
)
from gptstudio.saved_runs.replay import Replay
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import cache_folder

FILE_LIMIT = 4 * 2**20
_KINDS = {each.body: kind for kind in KINDS for each in kind.bodies}


def whole_recording(run: Run, tool_file: Path, test: SavedRun, verdicts: Iterable[RecordedVerdict] = ()) -> Recording:
    """All that a replay of a finished run needs. A file that is too large to keep raises `FileError`."""
    others = Recording(
        (), tuple(results_to_record(run, test)), tuple(_listings(run, tool_file.parent)), tuple(verdicts)
    )
    return recording_of(run, tool_file, test, others)


def is_outside(run: Run, call: Call) -> bool:
    """Whether a model has called an API, an address or the like, or anything but the test itself a server.

    A daemon is the author's code, like a script, so the tools that it answers for are not outside.
    """
    tool = run.tools[call]
    body = tool.tool.body
    if body.only_shares or tool.daemon_name() or any(each.role is Role.CREDENTIAL for each in _lineage(call)):
        return False
    if not (body.kind is BodyKind.HTTP or (body.kind in _KINDS and _KINDS[body.kind].is_outside(tool))):
        return False
    return call.role is not Role.RUN if tool.block else _is_by_model(run, call)


def result_of(calls: Calls, call: Call) -> RecordedResult:
    """How a finished call has ended, with the secrets masked that the run knew of."""
    ending, spool = calls[call], call.spool
    outcome = ending.outcome if ending else Outcome(Ending.STOPPED)
    output, errors = (spool.text(0, spool.end, (stream,)) for stream in (Stream.STDOUT, Stream.STDERR))
    replies = [each.details[REPLY] for each in calls if each.parent is call and REPLY in each.details]
    if replies and outcome.is_success and CHAT not in call.details:  # A prompt shows what it says between calls too.
        output = replies[-1]["text"]
    errors = "" if outcome.is_success else errors
    return RecordedResult(call.name, "", output, outcome.code, outcome.message, errors)


def results_to_record(run: Run, test: SavedRun) -> Iterator[RecordedResult]:
    """The results to record. They are those of the bodies, since filters are the author's."""
    names = ToolNames()
    if (test.recorded or test.real or test.mocks) and run.call in run.tools:
        names.learn(run.tools[run.call])
    bodies = {call.parent: call for call in run.calls if call.role is Role.BODY}
    for call, tool in run.tools.items():
        if call.role in (Role.RUN, Role.SET_UP) or names.any_names((mock.tool for mock in test.mocks), tool):
            continue
        is_secret = any(each.role is Role.CREDENTIAL for each in _lineage(call))
        if (names.any_names(test.recorded, tool) and not is_secret) or (run.requests and is_outside(run, call)):
            body = bodies.get(call, call)
            saved = (
                [] if names.any_names(test.real, tool) else [path for path, by in run.saved_files.items() if by is body]
            )
            # A later tool may have put a link in its place or its folder's, to a file that must not be committed.
            folders = run.scope.variables.workspace, run.request.folder
            with reading_only_in(*folders) if run.sandbox_policy else nullcontext():
                files = tuple(_file(path) for path in saved if is_file(path) and not path.is_symlink())
            result = result_of(run.calls, body)
            yield result._replace(tool=tool.title, input=compact(call.input), route=_route_of(tool), files=files)


def _listings(run: Run, folder: Path) -> Iterator[RecordedListing]:
    def definition(tool: ListedTool) -> ListedDefinition:
        more = {key: value for key, usual in tool._field_defaults.items() if (value := getattr(tool, key)) != usual}
        schema, rest = (json.dumps(each, ensure_ascii=False) for each in (tool.schema, {"kind": tool.kind} | more))
        return ListedDefinition(tool.name, tool.description, schema, rest)

    digests = {
        key_of(each.file.path, each.tool): _digest(each) for each in run.tools.values() if each.tool.body.is_block
    }
    for (path, name), listing in run.listings.items() if run.requests else ():
        # A file beside the registry has no placeholder, and another clone has it elsewhere.
        file = str(path) if path.is_relative_to(cache_folder()) else path_from(folder, path)
        tools = tuple(map(definition, listing.tools))
        yield RecordedListing(file, name, listing.instructions, tools, digests.get((path, name), ""))


def _digest(block: LoadedTool) -> str:
    return sha256("".join(block.tool.body.text.split()).encode(errors="replace")).hexdigest()[:12]


class ReplayedCalls(Middleware):
    """It stands outside approval, so a call that sends nothing asks nothing."""

    def __init__(self, replay: Replay, test: Test, names: ToolNames) -> None:
        self._replay = replay
        self._test = test.run
        self._folder = test.file.parent
        self._names = names
        self._unused = list(replay.recording.results or ())
        self._has_outside = replay.recording.results is not None and bool(replay.recording.conversations)
        self._listed: set[tuple[Path, str]] = set()

    async def around_call(self, work: Work, context: CallContext) -> None:
        is_connecting = context.output.call.role is Role.SET_UP and context.tool.tool.body.is_block
        if is_connecting and self._has_outside and (listing := self._listing(context.tool)):
            context.run.listings[key := key_of(context.tool.file.path, context.tool.tool)] = listing
            self._listed.add(key)
            context.output.note("The server was not started. Its tools come from the recording.")
        else:
            await work(context)

    async def around_steps(self, work: Work, context: CallContext) -> None:
        context.needs_credentials = not self._is_replayed(context)
        await work(context)

    async def around_body(self, work: Work, context: CallContext) -> None:
        if not self._is_replayed(context):
            await self._connect_after_all(context)
            await work(context)
            return
        result, restored = self._claim(context), self._replay.restored
        context.output.note("The tool did not run. This result comes from the recording.")
        for file in result.files:
            await self._restore(file, context)
        context.output.give(restored(result.output))
        context.output.write(Stream.STDERR, to_bytes(restored(result.stderr)))
        if result.exit or result.error:
            ending = Ending.EXITED if result.exit else Ending.FAILED
            raise CallError(Outcome(ending, result.exit, restored(result.error)))

    def _is_replayed(self, context: CallContext) -> bool:
        call, tool = next(context.tool_calls()).output.call, context.tool
        if call.role is Role.RUN or context.output.is_secret or self._names.any_names(self._test.real, tool):
            return False
        return self._names.any_names(self._test.recorded, tool) or (self._has_outside and is_outside(context.run, call))

    def _claim(self, context: CallContext) -> RecordedResult:
        title, given = context.tool.title, compact(next(context.tool_calls()).output.call.input)
        own = [each for each in self._unused if each.tool == title]
        own = own or [each for each in self._unused if self._names.means(each.tool, title)]
        if not (result := next((each for each in own if self._replay.agrees(each.input, given)), None)):
            recorded = "".join(f"{each.input}\n" for each in own)
            detail = diff("calls, as recorded", recorded, f"{given}\n", "the call now")
            self._replay.go_stale(f"it has no result for this call of {brief(title)}, which was not made", detail)
        if result.route and not self._replay.agrees(result.route, route := _route_of(context.tool)):
            detail = diff("request, as recorded", f"{result.route}\n", f"{route}\n", "the request now")
            self._replay.go_stale(f"{brief(title)} would make another request, which was not sent", detail)
        self._unused.remove(result)
        return result

    def _listing(self, block: LoadedTool) -> Listing:
        (path, name), restored = key_of(block.file.path, block.tool), self._replay.restored
        for each in self._replay.recording.servers:
            if each.block == name and absolute(restored(each.file), self._folder) == path:
                if each.digest not in ("", _digest(block)):
                    self._replay.go_stale(f"the definition of the server {brief(block.title)} has changed")
                tools = (
                    ListedTool(name=own, description=about, schema=json.loads(schema), **json.loads(more))
                    for own, about, schema, more in (map(restored, tool) for tool in each.tools)
                )
                return Listing(tuple(tools), restored(each.instructions))
        return self._replay.go_stale(f"the server {brief(block.title)} had no part in it")

    async def _connect_after_all(self, context: CallContext) -> None:
        """A tool that is really called needs its server."""
        if (block := context.tool.block) and (key := key_of(block.file.path, block.tool)) in self._listed:

            async def connect(callee: CallContext) -> None:
                context.run.listings[key] = await callee.runner.connect(callee)
                self._listed.discard(key)

            others = context.middleware
            context.middleware = [each for each in others if each is not self]
            connected = await context.call(block, role=Role.SET_UP, work=connect)
            context.middleware = others
            connected.checked()

    async def _restore(self, file: RecordedFile, context: CallContext) -> None:
        """Nobody is asked, so a recording may write only where the test works."""
        path = Path(self._replay.restored(file.path)).resolve()
        if not any(path.is_relative_to(each.resolve()) for each in (context.variables.workspace, context.folder)):
            raise CallError(f"a replay saves no file outside its folders, such as {path}; list the tool under 'real'")
        data = b64decode(file.base64) if file.base64 else to_bytes(self._replay.restored(file.text))

        def write() -> None:
            writable(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)

        await on_files(write)


def _route_of(tool: LoadedTool) -> str:
    """The server is left out, since it differs by environment, and so is a query, which may hold a key."""
    if tool.tool.body.kind is BodyKind.HTTP:
        return re.sub(r"^#!\s*\w+://[^/]*|[?#].*", "", tool.tool.body.first_line).strip() or "/"
    return tool.tool.route


def _file(path: Path) -> RecordedFile:
    data = read_bytes(path, FILE_LIMIT)
    try:
        return RecordedFile(str(path), data.decode())
    except UnicodeDecodeError:
        return RecordedFile(str(path), base64=b64encode(data).decode())


def _lineage(call: Call | None) -> Iterator[Call]:
    while call:
        yield call
        call = call.parent


def _is_by_model(run: Run, call: Call) -> bool:
    """`#!sys.call` passes on what a model has chosen."""
    for caller in (each for each in _lineage(call.parent) if each in run.tools):
        if (kind := run.tools[caller].tool.body.kind) is not BodyKind.CALL:
            return kind is BodyKind.PROMPT and call.role is Role.CALLED
        call = caller
    return False
