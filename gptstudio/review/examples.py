"""A saved run as an example for people: the command that makes it, and what it gives, with no secret."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from gptstudio.formats.json_values import dumps
from gptstudio.formats.shapes import Shape
from gptstudio.language.schema import input_schema
from gptstudio.library.program import LoadedTool
from gptstudio.review import markdown
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.saved_runs.model import SavedRun, Secret
from gptstudio.secrets.masking import MASK, Secrets
from gptstudio.secrets.policy import secrecy, secret_values, secrets_in


def example(run: SavedRun, tool: LoadedTool, file: str, public: Callable[[str], str]) -> Iterator[str]:
    """`file` is the tool's path as a reader would give it, and `public` takes out what else must not be published."""
    secrets = Secrets()
    secrets.add(_secrets_of(run, tool), shortest=1)

    def shown(text: str) -> str:
        return public(secrets.mask(text))

    words = ["gptstudio run", *([f"--sub-tool {shlex.quote(tool.tool.name)}"] if run.tool else [])]
    for name, value in run.arguments.items():
        is_secret = isinstance(value, Secret)
        words.append(f"--arg {shlex.quote(f'{name}={MASK if is_secret else shown(str(value))}')}")
    words += [f"--env {shlex.quote(name)}" for name in run.variables]
    words += [shlex.quote(file), *([shlex.quote(shown(run.input))] if run.input else [])]
    yield f"Example: {markdown.text(shown(run.name))}"
    yield markdown.block(" ".join(words), "sh")
    expected = run.expect
    if expected.output:
        yield markdown.block(shown(expected.output), "text")
    facts = [f"The user writes “{each}”." for each in run.messages or ()]
    facts += [f"The result has “{each}”." for each in expected.contains]
    facts += [f"In the result, {query} is {dumps(value)}." for query, value in expected.json.items()]
    facts += [f"It exits with {expected.exit}."] * bool(expected.exit)
    if facts:
        yield " ".join(markdown.text(shown(each)) for each in facts)


def _secrets_of(run: SavedRun, tool: LoadedTool) -> Iterator[str]:
    """A file of tests may be written by hand. Nobody is there to ask, so what is in doubt is left out too."""
    written = {name: value for name, value in run.arguments.items() if isinstance(value, str)}
    shape = Shape(input_schema(tool.tool))
    members: dict[str, Any] = {}
    with suppress(NotStartedError):  # It is nested too deep to be any tool's input.
        members = json_object(run.input) or {}
    yield from secrets_in(shape, members)
    yield from secrets_in(shape, {name: shape.member(name).converted(value) for name, value in written.items()})
    named = [*written.items(), *run.variables.items(), *members.items(), *run.expect.json.items()]
    pairs = [(name, value) for name, value in named if isinstance(value, str)]
    yield from secret_values(pairs)
    yield from (value for name, value in pairs if secrecy(name, value))
