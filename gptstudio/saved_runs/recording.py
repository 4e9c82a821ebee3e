"""What is kept of a run's requests to models, so that their replies can be given again."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.json_values import dumps
from gptstudio.runtime.events import Call
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.models import Asked, Asker, ModelRequest, Offer, Stop, UserTurn
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.model import SavedRun
from gptstudio.saved_runs.placeholders import OWN_MASK, Origin, Placeholders
from gptstudio.saved_runs.places import Places
from gptstudio.secrets.masking import MASK, Secrets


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
    secrets: tuple[Origin, ...] = ()
    """The secrets that the model has just been told, and uses in this reply or a later one."""


class Conversation(NamedTuple):
    """One call of a prompt. What its tools and contexts compute is not kept, since it may differ in each run."""

    prompt: str
    model: str = ""
    text: str = ""
    context: str | None = None
    """Its fixed context. None is for a conversation that was recorded before those were kept."""
    tools: tuple[RecordedTool, ...] = ()
    replies: tuple[RecordedReply, ...] = ()
    given: str = ""
    """A digest of what the test writes out, if a message has a secret, behind which a change could hide."""


Recording = tuple[Conversation, ...]


def is_whole(run: Run) -> bool:
    """Whether each request has had its reply, if need be after older turns were dropped to make it fit."""
    return all(
        asked[-1].reply
        and all(one.reply or len(then.request.turns) < len(one.request.turns) for one, then in pairwise(asked))
        for asked in _by_conversation(run)
    )


def recording_of(run: Run, tool_file: Path, test: SavedRun) -> Recording:
    """The replies that a finished run has had, with none of its secrets and none of this machine's folders."""
    places, conversations = places_of(run, tool_file), list(_by_conversation(run))
    placeholders = _placeholders(run, conversations, repr(test.expect))

    def cleaned(text: str) -> str:
        return placeholders.hidden(places.hidden(text))

    def call(name: str, arguments: str) -> RecordedCall:
        return RecordedCall(cleaned(name), re.sub(rf"{MASK}(?!\[\d+\])", OWN_MASK, cleaned(_plain(arguments))))

    def replies(asked: list[Asked]) -> Iterator[RecordedReply]:
        origins = _origins(asked, placeholders).values()
        for at, (request, reply) in enumerate(asked):
            if reply:
                calls = tuple(call(each.name, each.arguments) for each in reply.calls)
                told = tuple(origin for when, origin in origins if when == at)
                yield RecordedReply(cleaned(message_of(request)), cleaned(reply.text), calls, reply.stop, told)

    recording = [opening_of(asked[0].request, cleaned)._replace(replies=(*replies(asked),)) for asked in conversations]
    if any(MASK in reply.message for each in recording for reply in each.replies):
        recording[0] = recording[0]._replace(given=digest_of(test))
    return tuple(recording)


def digest_of(test: SavedRun) -> str:
    """It gives nothing away, since it is made only of what the file of tests holds."""
    written = {name: value for name, value in test.arguments.items() if isinstance(value, str)}
    return sha256(json.dumps([test.input, written, test.messages], sort_keys=True).encode()).hexdigest()[:12]


def places_of(run: Run, tool_file: Path) -> Places:
    return Places(tool_file, run.request.folder, Path(run.scope.variables.inherited["GPTSCRIPT_WORKSPACE_DIR"]))


def opening_of(request: ModelRequest, cleaned: Callable[[str], str]) -> Conversation:
    """The conversation that a request belongs to, with no reply yet."""

    def tool(offer: Offer) -> RecordedTool:
        schema = json.dumps(offer.schema, ensure_ascii=False)
        return RecordedTool(*map(cleaned, (offer.name, offer.description, schema)))

    _, title, text, context = asker_of(request)
    tools = tuple(map(tool, request.offers))
    return Conversation(cleaned(title), cleaned(request.model), cleaned(text), cleaned(context), tools)


def asker_of(request: ModelRequest) -> Asker:
    assert request.asker, "only a prompt asks a run's model client"
    return request.asker


def message_of(request: ModelRequest) -> str:
    last = request.turns[-1] if request.turns else None
    return _plain(last.text) if isinstance(last, UserTurn) else ""


def _plain(text: str) -> str:
    """A JSON object without its spacing."""
    with suppress(CallError):
        if (arguments := json_object(text)) is not None:
            return dumps(arguments)
    return text


def _placeholders(run: Run, conversations: list[list[Asked]], expected: str) -> Placeholders:
    """Whatever looks like a secret gets one, unless the model made it up and it is plainly none."""
    secrets = run.unfit_to_store()
    run.secrets.suspect(*(text for asked in conversations for each in asked for text in _texts(each)))
    lines = {line.strip() for value in run.secrets.suspected | secrets.values for line in value.splitlines()}
    values = {line for line in lines if line and MASK not in line}
    every = Placeholders(values, secrets)
    told = {value for asked in conversations for value in _origins(asked, every)}
    # A `token` may be a coin, and a test that expects a password has written it out already.
    calls = [call for asked in conversations for _, reply in asked if reply for call in reply.calls]
    coins = {each for call in calls for each in re.findall(r'"token": ?"([A-Za-z]{1,12})"', call.arguments)}
    public = {value for value in values - told if value in coins or repr(value) in expected}
    unfit = Secrets(run.secrets.values)
    unfit.suspected = run.secrets.suspected - public
    return Placeholders(values - public - (run.secrets.values - told), unfit.with_suspects())


def _origins(asked: list[Asked], placeholders: Placeholders) -> dict[str, tuple[int, Origin]]:
    """For each secret that the model passes on: the request in which it was last told before, and where in that."""
    origins, used = {}, set()
    for at, (_, reply) in enumerate(asked):
        texts = [reply.text, *(_plain(each.arguments) for each in reply.calls)] if reply else []
        for value in (value for text in texts for value in placeholders.values_in(text) if value not in used):
            used.add(value)
            for when in range(at, -1, -1):
                if asked[when].reply and (origin := placeholders.origin_of(value, asked[when].request)):
                    origins[value] = when, origin
                    break
    return origins


def _texts(asked: Asked) -> list[str]:
    request, reply = asked
    return [request.system, *([reply.text, *(each.arguments for each in reply.calls)] if reply else [])]


def _by_conversation(run: Run) -> Iterable[list[Asked]]:
    conversations: defaultdict[Call, list[Asked]] = defaultdict(list)
    for asked in run.requests.values():
        conversations[asker_of(asked.request).call].append(asked)
    return conversations.values()
