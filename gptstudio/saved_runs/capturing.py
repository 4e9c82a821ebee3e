"""From a run that has finished to a saved run, which holds none of its secrets."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple

from gptstudio.formats.edits import EditError
from gptstudio.formats.json_values import as_text, leaves, loads
from gptstudio.formats.shapes import Shape
from gptstudio.history.requests import INPUT, VARIABLE, Gap, PastRequest
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Tool
from gptstudio.language.schema import input_schema
from gptstudio.language.variables import shell_variable
from gptstudio.library.files import is_file
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import address_of
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.library.server_tools import BlockKey, Listing, NotConnectedError
from gptstudio.runtime.events import CHAT, PAUSE, Call, Role
from gptstudio.runtime.input_secrets import is_secret_argument, is_secret_variable, request_secrets
from gptstudio.runtime.inputs import input_and_arguments
from gptstudio.runtime.outcome import STOPPED, Ending, Outcome
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream
from gptstudio.saved_runs.calls import Calls, MadeCall, made_calls
from gptstudio.saved_runs.model import Expectation, ExpectedCall, Mock, SavedRun, Secret
from gptstudio.saved_runs.outside import is_outside, result_of
from gptstudio.saved_runs.places import Places
from gptstudio.saved_runs.recording import is_whole, places_of
from gptstudio.saved_runs.tables import PLACEHOLDER, CaseTable, key_of
from gptstudio.saved_runs.values import object_in, shown
from gptstudio.secrets.masking import MASK, Secrets
from gptstudio.secrets.policy import find_secrets, secrecy

JUDGED_ENDINGS = (Ending.EXITED, Ending.FAILED)
"""A run with any other ending has no exit code of the tool's own, and fails whatever test."""
OFFERED_CALLS = 50
_LONGEST_ARGUMENT = 200
_MOST_BRACKETS = 16


class UsedTool(NamedTuple):
    """A tool that the run has called, and that a test could do without."""

    title: str
    mocks: tuple[Mock, ...]
    """They answer as it did."""
    is_made_up: bool
    """Whether a result of its was made up at a pause, which only a mock can do again."""


class Capture(NamedTuple):
    tool: LoadedTool
    run: SavedRun
    """The saved run, with no name yet, and expecting only the exit code."""
    secrets: frozenset[str]
    calls: tuple[ExpectedCall, ...]
    """The run's first calls, as a test could expect them."""
    failed_calls: int
    tools: tuple[UsedTool, ...]
    asked_a_model: bool
    source: Run | None
    """The run, if it can be recorded: not if a reply is missing, and not from history, which has lost its secrets."""
    in_doubt: Mapping[str, str]
    """The values that may be secrets, with their names."""
    made: Sequence[MadeCall]
    outside: Collection[str] = ()
    """The titles of the tools whose results a recording keeps unasked."""
    is_past: bool = False

    @classmethod
    def of(cls, run: Run, chosen: Collection[str] = ()) -> "Capture":
        """Capture a finished run, with the `chosen` values as secrets.

        One that cannot be a test raises `EditError` or `FileError`.
        """
        tool = _tool_of(run.request, run.calls, run.listings)
        run.secrets.suspected.update(chosen)
        secrets, places = run.unfit_to_store(RESULT_LIMIT), places_of(run, tool.file.path)
        capture = cls._of(tool, run.request, run.calls, secrets, places, chosen)
        outside = {call.name for call in run.tools if run.requests and is_outside(run, call)}
        return capture._replace(
            run=capture.run._replace(messages=tuple(filter(None, run.messages)) if run.messages else None),
            outside=outside,
            source=run if is_whole(run) else None,
        )._with_doubts(run.calls, secrets)

    @classmethod
    def of_past(cls, past: PastRequest, calls: Calls, chosen: Collection[str] = ()) -> "Capture":
        """The same for a run from history. A secret that was not kept there is read from the environment."""
        request, secrets = past.request, Secrets()
        secrets.suspected.update(chosen)
        if Gap(INPUT) in past.gaps:
            raise EditError("history has not kept its input; run it again")
        tool = _tool_of(request, calls, {})
        places = Places(tool.file.path, request.folder, request.workspace or Path(gettempdir()))
        capture = cls._of(tool, request, calls, secrets.with_suspects(), places, chosen)
        arguments, variables = (
            {gap.name: Secret(shell_variable(gap.name)) for gap in past.gaps if (gap.kind == VARIABLE) == is_variable}
            for is_variable in (False, True)
        )
        own, saved = next(iter(calls)), capture.run
        turns = groupby(own.spool.read(0, own.spool.end), itemgetter(0))
        messages = (b"".join(data for _, data in turn) for stream, turn in turns if stream is Stream.MESSAGE)
        said = tuple(filter(None, (each.decode(errors="replace").strip() for each in messages)))
        saved = saved._replace(
            arguments={**saved.arguments, **arguments},
            variables={**saved.variables, **variables},
            messages=said if CHAT in own.details else None,
        )
        return capture._replace(run=saved, is_past=True)._with_doubts(calls, secrets.with_suspects())

    @classmethod
    def _of(
        cls,
        tool: LoadedTool,
        request: RunRequest,
        calls: Calls,
        secrets: Secrets,
        places: Places,
        chosen: Collection[str],
    ) -> "Capture":
        def kept(name: str, value: str, is_secret: bool) -> str | Secret:
            is_secret = is_secret or value in chosen or secrets.mask(value) != value
            return Secret(shell_variable(name)) if value and is_secret else value

        input_ = request.whole_input()
        arguments = _as_arguments(tool.tool, input_)
        saved = SavedRun(
            "",
            tool.ref.name or "",
            "" if arguments else input_,
            {
                name: kept(name, as_text(text), is_secret_argument(request, name, text))
                for name, text in arguments.items()
            },
            {name: kept(name, value, is_secret_variable(request, name)) for name, value in request.variables.items()},
            "" if request.folder == tool.folder else _relative(request.folder, tool.folder),
            request.timeout,
            Expectation(_outcome_of(calls).exit_code),
        )
        every = made_calls(calls)
        made = [each for each in every if each.call.role is Role.CALLED]
        offered = [each for each in made if each.found_its_tool][:OFFERED_CALLS]
        return cls(
            tool,
            saved,
            frozenset(filter(None, [*request_secrets(request), *secrets.values])),
            tuple(_expected_again(each, secrets, places) for each in offered),
            sum(each.has_failed for each in made),
            tuple(_used_tools(calls, every, secrets, places)),
            any(call.role is Role.MODEL for call in calls),
            None,
            {},
            every,
        )

    def _with_doubts(self, calls: Calls, secrets: Secrets) -> "Capture":
        return self._replace(in_doubt=_in_doubt(self.run, calls, self.outside, secrets))

    @property
    def tool_file(self) -> Path:
        return self.tool.file.path

    @property
    def scorers(self) -> list[str]:
        """The other tools of its file that take a result."""
        others = (each for each in self.tool.file.document.tools if each.name.lower() != self.tool.tool.name.lower())
        scripts = (each for each in others if each.body.kind is BodyKind.COMMAND and each.type != "output")
        return [each.name for each in scripts if any(name.lower() == "output" for name, _ in each.parameters)]

    def running_in(self, test: SavedRun, *, is_recorded: bool) -> list[str]:
        """The tools that would really run in a test that repeats this run."""
        mocked, recorded, real = (
            {name.lower() for name in names} for names in ((each.tool for each in test.mocks), test.recorded, test.real)
        )
        replayed = (recorded | {title.lower() for title in self.outside}) - real if is_recorded else set()

        def is_reached(call: Call) -> bool:
            if not (caller := call.parent) or not caller.parent:
                return True
            is_skipped = caller.name.lower() in replayed and call.role in (Role.CALLED, Role.CREDENTIAL)
            return caller.name.lower() not in mocked and not is_skipped and is_reached(caller)

        made = (each.call for each in self.made if each.found_its_tool and is_reached(each.call))
        return list(dict.fromkeys(call.name for call in made if call.name.lower() not in mocked | replayed))

    def cells_for(self, test: SavedRun, table: CaseTable, output: str) -> dict[str, str]:
        """The row that would make a test with a table repeat this run, as far as that can be told."""
        run, expect = self.run, test.expect
        arguments = {key_of(name): value for name, value in run.arguments.items() if isinstance(value, str)}
        whole = run.input if run.input or len(arguments) != 1 else next(iter(arguments.values()))
        uses = [
            (test.input, whole),
            *((text, arguments.get(key_of(name), "")) for name, text in test.arguments.items()),
            *zip(test.messages or (), run.messages or (), strict=False),
            *((wanted.tool, made.tool) for wanted, made in zip(expect.calls, self.calls, strict=False)),
            (expect.output, output),
            *((text, output.strip().partition("\n")[0]) for text in expect.contains[:1]),
        ]
        found = ((PLACEHOLDER.fullmatch(text), value) for text, value in uses if isinstance(text, str))
        cells = {"input": run.input} | arguments | {key_of(column[1]): value for column, value in found if column}
        return {key: cells.get(key, "") for key in table.keys if key}

    def check(self, part: str, text: str, remedy: str) -> None:
        """Any secret in a text, even one too short to have been masked, raises `EditError`."""
        if any(secret in text for secret in self.secrets) or find_secrets(text):
            raise EditError(f"{part} holds a secret, and none may go into a test; {remedy}")

    def checked(self, run: SavedRun) -> SavedRun:
        """The run to save. One with no name or with a secret raises `EditError`."""
        if not run.name:
            raise EditError("a test needs a name")
        for part in _texts(run):
            self.check(*part)
        return run


def _outcome_of(calls: Calls) -> Outcome:
    ending = next(iter(calls.values()))
    return ending.outcome if ending else STOPPED


def _tool_of(request: RunRequest, calls: Calls, listings: Mapping[BlockKey, Listing]) -> LoadedTool:
    if (outcome := _outcome_of(calls)).ending not in JUDGED_ENDINGS:
        raise EditError(f"only a run that came to its end can be a test, and this one {outcome.predicate}")
    for call in calls:
        if "input" in call.details.get(PAUSE, {}):
            raise EditError(f"the input of '{call.name}' was changed at a pause, which a test would not do again")
        if call.details.get(CHAT, {}).get("isAltered"):
            cause = "this chat has an edit, a retry, an attachment or a changed prompt, which a test would not repeat"
            raise EditError(f"{cause}; hold it again without")
    try:
        resolver = Resolver(SOURCES, request.unsaved, is_usable=lambda _: False, listings=listings)
        tool = resolver.find(request.tool, request.folder)
    except NotConnectedError:
        raise EditError("only its server knows its tool; run it again, and save that run") from None
    except NotFetchedError:
        tool = None
    if tool and address_of(tool.file.path):
        raise EditError("its tool is in a fetched copy; make that your own with Save As, and run it again")
    if not (tool and is_file(tool.file.path) and SOURCES.holds_tools(tool.file.path)):
        raise EditError("a test is kept beside its tool, so that must be in a saved file of your own")
    return tool


def _used_tools(calls: Calls, made: list[MadeCall], secrets: Secrets, places: Places) -> Iterator[UsedTool]:
    def mock(each: MadeCall) -> Mock:
        result, arguments = result_of(calls, each.call), _expected_again(each, secrets, places).arguments
        if each.outcome.is_success:
            return Mock(each.call.name, arguments, secrets.mask(result.output))
        said = result.output.strip() or result.stderr.strip() or result.error or str(each.outcome)
        return Mock(each.call.name, arguments, error=secrets.mask(said))

    made_up = {each.call.name for each in made if "isMadeUp" in each.call.details.get(PAUSE, {})}
    called = [each.call.name for each in made if each.call.role is Role.CALLED and each.found_its_tool]
    for title in dict.fromkeys([*called, *sorted(made_up)]):
        # The first mock that fits is taken, so those with more arguments come first.
        mocks: dict[str, Mock] = {}
        for each in (mock(each) for each in made if each.call.name == title):
            mocks.setdefault(shown(each.arguments), each)
        ordered = sorted(mocks.values(), key=lambda each: -len(each.arguments))
        yield UsedTool(title, tuple(ordered), title in made_up)


def _as_arguments(tool: Tool, input_: str) -> dict[str, Any]:
    """An input as arguments, if it would come back whole from them."""
    with suppress(ValueError):
        if isinstance(values := loads(input_), dict):
            rest, arguments = input_and_arguments(Shape(input_schema(tool)), values)
            return {} if rest else arguments
    return {}


def _in_doubt(saved: SavedRun, calls: Calls, recorded: Collection[str], secrets: Secrets) -> dict[str, str]:
    """Those in the input, the calls' arguments and the JSON results of the `recorded` tools, with their names."""
    words = re.findall(r"[^\s\"',;]+", " ".join([saved.input, *(saved.messages or ())]))
    named = [*saved.arguments.items(), *saved.variables.items(), *(("", word) for word in words)]
    made = [each for each in made_calls(calls) if each.call.role is Role.CALLED]
    results = (
        object_in(f'{{"": {result_of(calls, each.call).output}}}') for each in made if each.call.name in recorded
    )
    named += [
        (str(place[-1]), leaf)
        for value in (*(each.arguments for each in made), *results)
        for place, leaf in leaves(value)
    ]
    texts = [(name, value) for name, value in named if isinstance(value, str) and not re.search(rf"\s|{MASK}", value)]
    return {value: name for name, value in texts if secrecy(name, value) and secrets.mask(value) == value}


def _expected_again(made: MadeCall, secrets: Secrets, places: Places) -> ExpectedCall:
    """A call without the arguments that are secret, name a folder of this machine, or are too long to come again."""

    def is_kept(text: str) -> bool:
        is_small = len(text) <= _LONGEST_ARGUMENT and text.count("[") + text.count("{") <= _MOST_BRACKETS
        return is_small and MASK not in text and places.hidden(secrets.mask(text)) == text

    kept = {name: value for name, value in made.arguments.items() if is_kept(shown(value))}
    return ExpectedCall(made.call.name, kept, made.has_failed)


def _texts(run: SavedRun) -> Iterator[tuple[str, str, str]]:
    """Each text of a saved run, with what it is, and how to rid it of a secret."""
    yield "the input", run.input, "give the secret a parameter of its own"
    for name, value in (*run.arguments.items(), *run.variables.items()):
        if isinstance(value, str):
            yield f"the value of {name}", value, "run the tool with another"
    for message in run.messages or ():
        yield "a message", message, "hold the chat again without it"
    for call in run.expect.calls:
        yield f"a call of {call.tool}", shown(call.arguments), "take its tick away"
    for mock in run.mocks:
        yield f"a mock of {mock.tool}", f"{shown(mock.arguments)} {mock.output or mock.error}", "let the tool run"
    yield "the name", run.name, "choose another"
    for text in (run.expect.output or "", *run.expect.contains, *run.expect.matches, *run.expect.judge):
        yield "the expected text", text, "expect a part without it"


def _relative(folder: Path, start: Path) -> str:
    return Path(os.path.relpath(folder, start) if folder.anchor == start.anchor else folder).as_posix()
