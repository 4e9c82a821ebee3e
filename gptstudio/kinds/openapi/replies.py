"""Where a reply differs from what its document says."""

from collections.abc import Iterator
from typing import Any

from gptstudio.formats.json_values import ValueFault, leaves, loads, place_name
from gptstudio.formats.shapes import SchemaError
from gptstudio.formats.validation import faults_in
from gptstudio.kinds.openapi.bodies import Format, essence, is_within
from gptstudio.kinds.openapi.operation import Operation
from gptstudio.kinds.openapi.parts import DocumentError, Members
from gptstudio.kinds.openapi.schemas import ReplySchemas


class UncheckedError(Exception):
    """A body could not be held against its schema."""


def compared(operation: Operation, status: int, media_type: str, body: bytes | None) -> dict[str, Any]:
    """The details of a comparison. The body is None if it is too long to be checked."""
    differences: list[str] = []
    try:
        differences += _differences(operation, status, media_type, body)
    except (UncheckedError, DocumentError, SchemaError) as error:
        return {"differences": differences, "unchecked": str(error)}
    return {"differences": differences, "unchecked": ""}


def _differences(operation: Operation, status: int, media_type: str, body: bytes | None) -> Iterator[str]:
    replies = {key.upper(): reply for key, reply in operation.replies.items()}
    if not replies:
        raise UncheckedError("the document lists no reply for this operation")
    key = next((each for each in (str(status), f"{status // 100}XX", "DEFAULT") if each in replies), None)
    if not key:
        yield f"the status is {status}, and the document has only {', '.join(operation.replies)}"
        return
    content = content_of(operation, operation.api.refs.followed(replies[key]))
    if not content or operation.method == "HEAD" or status in (204, 304):
        return
    if body == b"":
        if any(each.get("schema") and Format.JSON.takes(name) for name, each in content.items()):
            yield "the body is empty, and the document describes one"
        return
    fitting = sorted((each for each in content if is_within(media_type, each)), key=lambda each: each.count("*"))
    if not fitting:
        yield f"the body is {media_type or 'of no type'}, and the document has only {', '.join(content)}"
    elif Format.JSON.takes(media_type) and (written := content[fitting[0]].get("schema")):
        yield from _faults(operation, written, body)


def content_of(operation: Operation, reply: Members) -> dict[str, Members]:
    """What holds the schema, by media type."""
    if not operation.api.is_swagger:
        return {essence(each): reply.mapping("content").mapping(each) for each in reply.mapping("content")}
    if not reply.get("schema"):
        return {}
    is_file = reply.mapping("schema").get("type") == "file"
    return dict.fromkeys(["*/*"] if is_file else map(essence, operation.produces or ["*/*"]), reply)


def _faults(operation: Operation, written: Any, body: bytes | None) -> list[str]:
    if body is None:
        raise UncheckedError("the body is too large")
    schema = ReplySchemas(operation.api.refs).of(written, operation.written)
    if schema.get("format") == "binary":
        return []
    try:
        value = loads(body.decode("utf-8-sig"))
    except ValueError as error:
        return [f"the body is not valid JSON: {error}"]
    faults = faults_in(schema, value)
    nulls = {place for place, leaf in leaves(value) if leaf is None} if faults else set()

    def in_words(fault: ValueFault) -> str:
        name = f"'{place_name(fault.place)}'" if fault.place else "the body"
        return f"{name} {'is null, but ' if fault.place in nulls else ''}{fault.predicate}"

    return list(map(in_words, faults))
