"""What is kept of a run's requests to models, so that their replies can be given again."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.json_values import dumps
from gptstudio.runtime.events import Call
from gptstudio.runtime.input_secrets import with_secrets_hidden
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.models import Asked, Asker, ModelRequest, Offer, Reply, Stop, UserTurn
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.places import Places


class RecordedTool(NamedTuple):
    name: str
    description: str = ""
    parameters: str = ""
    """The tool's JSON Schema, as text."""


class RecordedCall(NamedTuple):
    name: str
    arguments: str = ""


class RecordedReply(NamedTuple):
    message: str = ""
    """The input or the user's message that this answers. A reply to the results of calls has none."""
    text: str = ""
    calls: tuple[RecordedCall, ...] = ()
    stop: Stop = Stop.COMPLETE


class Conversation(NamedTuple):
    """One call of a prompt. Its context and its tools' results are not kept, since they may differ in each run."""

    prompt: str
    model: str = ""
    text: str = ""
    tools: tuple[RecordedTool, ...] = ()
    replies: tuple[RecordedReply, ...] = ()


Recording = tuple[Conversation, ...]


def is_whole(run: Run) -> bool:
    """Whether each request has had its reply, if need be after older turns were dropped to make it fit."""
    return all(
        asked[-1].reply
        and all(one.reply or len(then.request.turns) < len(one.request.turns) for one, then in pairwise(asked))
        for asked in _by_conversation(run)
    )


def recording_of(run: Run, tool_file: Path) -> Recording:
    """The replies that a finished run has had, with none of its secrets and none of this machine's folders."""
    secrets, places = run.unfit_to_store(), places_of(run, tool_file)

    def cleaned(text: str) -> str:
        return places.hidden(secrets.mask(text))

    def kept(request: ModelRequest, reply: Reply) -> RecordedReply:
        calls = (RecordedCall(cleaned(each.name), cleaned(_plain(each.arguments))) for each in reply.calls)
        return RecordedReply(cleaned(message_of(request)), cleaned(reply.text), tuple(calls), reply.stop)

    return tuple(
        opening_of(asked[0].request, cleaned)._replace(replies=tuple(kept(sent, got) for sent, got in asked if got))
        for asked in _by_conversation(run)
    )


def places_of(run: Run, tool_file: Path) -> Places:
    return Places(tool_file, run.request.folder, Path(run.scope.variables.inherited["GPTSCRIPT_WORKSPACE_DIR"]))


def opening_of(request: ModelRequest, cleaned: Callable[[str], str]) -> Conversation:
    """The conversation that a request belongs to, with no reply yet."""

    def tool(offer: Offer) -> RecordedTool:
        schema = json.dumps(offer.schema, ensure_ascii=False)
        return RecordedTool(*map(cleaned, (offer.name, offer.description, schema)))

    _, title, text = asker_of(request)
    return Conversation(cleaned(title), cleaned(request.model), cleaned(text), tuple(map(tool, request.offers)))


def asker_of(request: ModelRequest) -> Asker:
    assert request.asker, "only a prompt asks a run's model client"
    return request.asker


def message_of(request: ModelRequest) -> str:
    last = request.turns[-1] if request.turns else None
    return _plain(last.text) if isinstance(last, UserTurn) else ""


def _plain(text: str) -> str:
    """A JSON object without its spacing, and without the values that are secret by their names."""
    with suppress(CallError):
        if (arguments := json_object(text)) is not None:
            return with_secrets_hidden(dumps(arguments), set())
    return text


def _by_conversation(run: Run) -> Iterable[list[Asked]]:
    conversations: defaultdict[Call, list[Asked]] = defaultdict(list)
    for asked in run.requests.values():
        conversations[asker_of(asked.request).call].append(asked)
    return conversations.values()
