"""What is kept of a run, so that its models' replies and its results from outside can be given again."""

import json
import re
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.formats.json_values import dumps
from gptstudio.runtime.events import Call
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.models import Asked, Asker, ModelRequest, ModelTurn, Offer, Stop, ToolCall, UserTurn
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
    failed: bool = False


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


class RecordedFile(NamedTuple):
    path: str
    text: str = ""
    base64: str = ""


class RecordedResult(NamedTuple):
    tool: str
    input: str = ""
    output: str = ""
    exit: int = 0
    error: str = ""
    stderr: str = ""
    route: str = ""
    """Where the request went, if the tool's own definition says."""
    files: tuple[RecordedFile, ...] = ()


class ListedDefinition(NamedTuple):
    name: str
    description: str
    parameters: str
    more: str
    """All else that its server has said of it, as JSON."""


class RecordedListing(NamedTuple):
    """What the server of a block has offered."""

    file: str
    block: str
    instructions: str = ""
    tools: tuple[ListedDefinition, ...] = ()
    digest: str = ""
    """That of the block's body, which says what server it is."""


class RecordedVerdict(NamedTuple):
    judge: str
    """The statement."""
    result: str
    passes: bool
    reason: str = ""
    given: str = ""
    """A digest of the test's input."""


class Recording(NamedTuple):
    conversations: tuple[Conversation, ...] = ()
    results: tuple[RecordedResult, ...] | None = None
    """None is for a recording that has only the models' replies, as in version 1. All its tools really run."""
    servers: tuple[RecordedListing, ...] = ()
    verdicts: tuple[RecordedVerdict, ...] = ()

    def __bool__(self) -> bool:
        return any(self)


def is_whole(run: Run) -> bool:
    """Whether each request has had its reply, if need be after older turns were dropped to make it fit."""
    return all(
        asked[-1].reply
        and all(one.reply or len(then.request.turns) < len(one.request.turns) for one, then in pairwise(asked))
        for asked in _by_conversation(run)
    )


def recording_of(run: Run, tool_file: Path, test: SavedRun, others: Recording) -> Recording:
    """The replies that a finished run has had, beside all `others`, with no secret and no folder of this machine."""
    places, conversations, results = places_of(run, tool_file), list(_by_conversation(run)), others.results or ()
    run.secrets.suspect(*(text for each in results for text in (each.output, *(file.text for file in each.files))))
    placeholders = _placeholders(run, conversations, repr(test.expect))

    def cleaned(text: str) -> str:
        return placeholders.hidden(places.hidden(text))

    def call(made: ToolCall, *, failed: bool) -> RecordedCall:
        arguments = re.sub(rf"{MASK}(?!\[\d+\])", OWN_MASK, cleaned(compact(made.arguments)))
        return RecordedCall(cleaned(made.name), arguments, failed)

    def replies(asked: list[Asked]) -> Iterator[RecordedReply]:
        origins = _origins(asked, placeholders).values()
        for at, (request, reply) in enumerate(asked):
            if reply:
                failed = failed_places(asked[at + 1].request) if at + 1 < len(asked) else ()
                calls = tuple(call(each, failed=place in failed) for place, each in enumerate(reply.calls))
                told = tuple(origin for when, origin in origins if when == at)
                yield RecordedReply(cleaned(message_of(request)), cleaned(reply.text), calls, reply.stop, told)

    def all_cleaned(value: Any) -> Any:
        match value:
            case str():
                return cleaned(value)
            case RecordedFile():
                data = run.secrets.mask_bytes(b64decode(value.base64))
                return RecordedFile(cleaned(value.path), cleaned(value.text), b64encode(data).decode())
            case tuple():
                return getattr(value, "_make", tuple)(map(all_cleaned, value))
        return value

    own = [opening_of(asked[0].request, cleaned)._replace(replies=(*replies(asked),)) for asked in conversations]
    if any(MASK in reply.message for each in own for reply in each.replies):
        own[0] = own[0]._replace(given=digest_of(test))
    verdicts = tuple(all_cleaned(each)._replace(given=digest_of(test)) for each in others.verdicts)
    return Recording(tuple(own), all_cleaned(results), all_cleaned(others.servers), verdicts)


def failed_places(request: ModelRequest) -> list[int]:
    """Which calls of the last reply have failed, as a request tells the model."""
    last = request.turns[-1] if request.turns else None
    exchanges = last.exchanges if isinstance(last, ModelTurn) else ()
    return [place for place, (_, result) in enumerate(exchanges) if result.is_error]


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
    return compact(last.text) if isinstance(last, UserTurn) else ""


def compact(text: str) -> str:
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
        texts = [reply.text, *(compact(each.arguments) for each in reply.calls)] if reply else []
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
