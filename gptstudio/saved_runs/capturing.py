"""From a run that has finished to a saved run, which holds none of its secrets."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.formats.edits import EditError
from gptstudio.formats.json_values import as_text, leaves, loads
from gptstudio.formats.shapes import Shape
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Tool
from gptstudio.language.schema import input_schema
from gptstudio.language.variables import shell_variable
from gptstudio.library.files import is_file
from gptstudio.library.remotes import address_of
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.runtime.events import PAUSE, Role
from gptstudio.runtime.input_secrets import is_secret_argument, is_secret_variable, request_secrets
from gptstudio.runtime.inputs import input_and_arguments
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.calls import MadeCall, made_calls
from gptstudio.saved_runs.model import Expectation, ExpectedCall, SavedRun, Secret
from gptstudio.saved_runs.places import Places
from gptstudio.saved_runs.recording import Recording, is_whole, places_of, recording_of
from gptstudio.saved_runs.values import shown
from gptstudio.secrets.masking import MASK, Secrets
from gptstudio.secrets.policy import find_secrets, secrecy

JUDGED_ENDINGS = (Ending.EXITED, Ending.FAILED)
"""A run with any other ending has no exit code of the tool's own, and fails whatever test."""
OFFERED_CALLS = 50
_LONGEST_ARGUMENT = 200
_MOST_BRACKETS = 16


class Capture(NamedTuple):
    tool_file: Path
    run: SavedRun
    """The saved run, with no name yet, and expecting only the exit code."""
    secrets: frozenset[str]
    calls: tuple[ExpectedCall, ...]
    """The run's first calls, as a test could expect them."""
    failed_calls: int
    asked_a_model: bool
    recording: Recording
    """The replies of the models. It is empty if there are none, or one is missing."""
    in_doubt: Mapping[str, str]
    """The values that may be secrets, with their names."""

    @classmethod
    def of(cls, run: Run, chosen: Collection[str] = ()) -> "Capture":
        """Capture a finished run, with the `chosen` values as secrets.

        One that cannot be a test raises `EditError` or `FileError`.
        """
        request, outcome = run.request, run.finished.result()
        if outcome.ending not in JUDGED_ENDINGS:
            raise EditError(f"only a run that came to its end can be a test, and this one {outcome.predicate}")
        for call in run.calls:
            if call.details.get(PAUSE, {}).keys() - {"seconds"}:
                raise EditError(f"the call of '{call.name}' was changed at a pause, which a test would not do again")
        try:
            resolver = Resolver(SOURCES, request.unsaved, is_usable=lambda _: False, listings=run.listings)
            tool = resolver.find(request.tool, request.folder)
        except NotFetchedError:
            tool = None
        if tool and address_of(tool.file.path):
            raise EditError("its tool is in a fetched copy; make that your own with Save As, and run it again")
        if not (tool and is_file(tool.file.path) and SOURCES.holds_tools(tool.file.path)):
            raise EditError("a test is kept beside its tool, so that must be in a saved file of your own")

        run.secrets.suspected.update(chosen)
        secrets = run.unfit_to_store(RESULT_LIMIT)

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
            Expectation(outcome.exit_code),
            tuple(filter(None, run.messages)) if run.messages else None,
        )
        made = [each for each in made_calls(run) if each.call.role is Role.CALLED]
        offered = [each for each in made if each.found_its_tool][:OFFERED_CALLS]
        places = places_of(run, tool.file.path)
        return cls(
            tool.file.path,
            saved,
            frozenset(filter(None, [*request_secrets(request), *secrets.values])),
            tuple(_expected_again(each, secrets, places) for each in offered),
            sum(each.has_failed for each in made),
            bool(run.requests),
            recording_of(run, tool.file.path, saved) if is_whole(run) else (),
            _in_doubt(saved, made, secrets),
        )

    def named(self, name: str, expect: Expectation) -> SavedRun:
        """The run to save. Any secret in it, even one too short to have been masked, raises `EditError`."""
        if not name.strip():
            raise EditError("a test needs a name")
        run = self.run._replace(name=name.strip(), expect=expect)
        for part, text, remedy in _texts(run):
            if any(secret in text for secret in self.secrets) or find_secrets(text):
                raise EditError(f"{part} holds a secret, and none may go into a test; {remedy}")
        return run


def _as_arguments(tool: Tool, input_: str) -> dict[str, Any]:
    """An input as arguments, if it would come back whole from them."""
    with suppress(ValueError):
        if isinstance(values := loads(input_), dict):
            rest, arguments = input_and_arguments(Shape(input_schema(tool)), values)
            return {} if rest else arguments
    return {}


def _in_doubt(saved: SavedRun, made: list[MadeCall], secrets: Secrets) -> dict[str, str]:
    """The output is not among them, since the dialog shows all of that."""
    words = re.findall(r"[^\s\"',;]+", " ".join([saved.input, *(saved.messages or ())]))
    named = [*saved.arguments.items(), *saved.variables.items(), *(("", word) for word in words)]
    named += [(str(place[-1]), leaf) for each in made for place, leaf in leaves(each.arguments)]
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
    yield "the name", run.name, "choose another"
    for text in (run.expect.output or "", *run.expect.contains, *run.expect.matches):
        yield "the expected text", text, "expect a part without it"


def _relative(folder: Path, start: Path) -> str:
    return Path(os.path.relpath(folder, start) if folder.anchor == start.anchor else folder).as_posix()
