"""The bodies that an operation takes: their one schema, and which of them a value is sent as."""

import mimetypes
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from gptstudio.formats.shapes import Overlapping, Schema, Shape

CONTENT_TYPE = "Content-Type"
JSON_PATCH = "application/json-patch+json"
FILE_FORMAT = "file-path"
_BRANCHES = ("anyOf", "oneOf", "allOf")
_PATCHES = {"type": "array", "items": {"type": "object"}, "description": "A JSON Patch"}
_BINARY = r"(image|audio|video|font)/.*|.*/(.*[+.-])?(octet-stream|pdf|zip|gzip|tar|protobuf|cbor|binary)"


class Format(Enum):
    """The kinds of body, in order of choice: the media types of each, and its usual one."""

    JSON = r"(application|text)/json|[^/]+/[^/]+\+json|(\*|application)/\*", "application/json"
    YAML = r".+[/+-]yaml", "application/yaml"
    FORM = "application/x-www-form-urlencoded", "application/x-www-form-urlencoded"
    MULTIPART = "multipart/.+", "multipart/form-data"
    TEXT = r"text/.+|.+[/+-](xml|ndjson|jsonl)", "text/plain"
    BYTES = ".*", "application/octet-stream"

    def __init__(self, pattern: str, usual: str) -> None:
        self.pattern = pattern
        self.usual = usual

    def takes(self, media_type: str) -> bool:
        return bool(re.fullmatch(self.pattern, essence(media_type)))

    @property
    def has_fields(self) -> bool:
        return self in (Format.FORM, Format.MULTIPART)

    @classmethod
    def of(cls, media_type: str, schema: Mapping[str, Any] = {}) -> "Format":
        """A schema that says more than its media type decides between text and a file."""
        format_ = next((each for each in cls if each.takes(media_type)), cls.BYTES)
        if _means_a_file(schema):
            return cls.BYTES
        is_text = format_ is cls.BYTES and schema.get("type") == "string" and not is_binary(media_type)
        return cls.TEXT if is_text else format_


class Style(NamedTuple):
    """How a list or an object is written in a parameter or a form."""

    name: str = "form"
    explodes: bool = True


class RequestBody(NamedTuple):
    format: Format
    media_type: str
    """As the document has it, which may be a range such as `image/*`."""
    schema: Any = None
    styles: Mapping[str, Style] = {}
    """Those of a form's fields that name one."""
    part_types: Mapping[str, str] = {}

    def offered(self, inlined: Schema, *, is_alone: bool) -> "RequestBody":
        """The body with the schema of what a caller gives for it: a path for a file, and XML as text."""
        schema = inlined
        if self.format is Format.BYTES:
            schema = _as_path(inlined)
        elif self.format is Format.TEXT and Shape(inlined).type in ("object", "array"):
            schema = {"type": "string", "description": f"The body's text, in {self.media_type}"}
        elif self.format is Format.MULTIPART:
            schema = _with_paths(inlined, self.part_types)
        elif essence(self.media_type) == JSON_PATCH and Shape(inlined).type != "array":
            # Its schema often describes the resource, which a server with no other type to offer may well take.
            schema = {"anyOf": [_PATCHES, inlined]} if is_alone and inlined else _PATCHES
        return self._replace(schema=schema)

    def sent_as(self, file_name: str = "") -> str:
        if "*" not in self.media_type:
            return self.media_type
        return type_of_file(file_name, self.media_type) if self.format is Format.BYTES else self.format.usual


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_binary(media_type: str) -> bool:
    return bool(re.fullmatch(_BINARY, essence(media_type)))


def is_within(media_type: str, range_: str) -> bool:
    return fnmatchcase(essence(media_type), essence(range_))


def type_of_file(name: str, allowed: str) -> str:
    """The type that a file's name tells, unless the document lists only others."""
    guessed, packing = mimetypes.guess_type(name)
    listed = [each.strip() for each in allowed.split(",") if each.strip()] or ["*/*"]
    if guessed and not packing and any(is_within(guessed, each) for each in listed):
        return guessed
    return next((each for each in listed if "*" not in each), Format.BYTES.usual)


def worth_offering(bodies: list[RequestBody], *, is_patch: bool) -> list[RequestBody]:
    """In order of choice, and without the mere synonyms and other notations that generators list beside JSON."""

    def rank(body: RequestBody) -> tuple[int, bool, bool]:
        return list(Format).index(body.format), body.media_type != body.format.usual, body.media_type == JSON_PATCH

    bodies = sorted(bodies, key=rank)

    def adds_nothing(body: RequestBody) -> bool:
        first, media_type = bodies[0], essence(body.media_type)
        if first.format is not Format.JSON or body.schema != first.schema:
            return False
        if body.format is Format.JSON:
            return "*" in media_type or media_type == "text/json" or (media_type == JSON_PATCH and not is_patch)
        is_text = isinstance(body.schema, dict) and body.schema.get("type") == "string"
        return body.format in (Format.TEXT, Format.BYTES) and bool(body.schema) and not is_text

    return [*bodies[:1], *(each for each in bodies[1:] if not adds_nothing(each))]


def schema_for(bodies: Sequence[RequestBody]) -> Schema:
    """One schema for all the bodies. One that only repeats a part of another needs no alternative of its own."""
    if len(bodies) == 1:
        return dict(bodies[0].schema)
    kept: list[RequestBody] = []
    for body in sorted(bodies, key=lambda each: not any(file_fields(Shape(each.schema)))):
        if not any(_covers(other.schema, body.schema) for other in kept):
            kept.append(body)
    if len(kept) == 1:
        return dict(kept[0].schema)
    return {"anyOf": [each.schema | {"title": essence(each.media_type)} for each in bodies if each in kept]}


def chosen_body(bodies: Sequence[RequestBody], value: Any, wanted: str, exists: Callable[[str], bool]) -> RequestBody:
    """The body of the media type that the caller has `wanted`, or else the first that the value fits."""
    if wanted:
        named = [each for each in bodies if is_within(wanted, each.media_type)]
        if not (named := named or [each for each in bodies if each.format is Format.of(wanted)]):
            raise ValueError(f"its body cannot be {wanted}, only {', '.join(each.media_type for each in bodies)}")
        bodies = [each._replace(media_type=wanted) for each in named]
    takes_text = any(each.format is Format.TEXT for each in bodies)

    def likeness(body: RequestBody) -> tuple[bool, ...]:
        shape, members = Shape(body.schema), value if isinstance(value, dict) else {}
        if body.format is Format.BYTES:
            is_path = isinstance(value, str) and (exists(value) or not takes_text)
            return is_path, is_path, is_path and is_within(type_of_file(value, ""), body.media_type)
        fits = shape.fits(value) and (isinstance(value, dict) or not body.format.has_fields)
        return fits, any(takes_a_file(shape.member(name)) for name in members), shape.required <= members.keys()

    return max(bodies, key=likeness) if value is not None and bodies[1:] else bodies[0]


def file_fields(shape: Shape) -> Iterator[str]:
    return (name for name in shape.names if takes_a_file(shape.member(name)))


def takes_a_file(shape: Shape) -> bool:
    return any(each.get("format", "") == FILE_FORMAT for each in _leaves(shape))


def takes_text(shape: Shape) -> bool:
    """As does a field for a file or else its address."""
    return any(each.type == "string" and each.get("format", "") != FILE_FORMAT for each in _leaves(shape))


def _leaves(shape: Shape) -> Iterator[Shape]:
    inner = shape.variants or ([shape.item] if shape.type == "array" else [])
    yield from (leaf for each in inner for leaf in _leaves(each)) if inner else [shape]


def _covers(whole: Schema, part: Schema) -> bool:
    """Whether `whole` has all of `part`, though it may take a file where that has only the mark of one."""
    if whole == part or _with_paths(part, {}) == whole:
        return True
    one, other = Shape(whole), Shape(part)
    is_subset = all(one.properties.get(name) == each for name, each in other.properties.items())
    return bool(other.properties) and is_subset and one.required <= other.required and not other.variants


def _means_a_file(schema: Mapping[str, Any]) -> bool:
    is_raw = "contentMediaType" in schema and "contentEncoding" not in schema
    is_raw = is_raw and not Format.JSON.takes(str(schema["contentMediaType"]).replace("*", ""))
    return is_raw or schema.get("type") == "file" or "binary" in (schema.get("format"), schema.get("contentEncoding"))


def _as_path(schema: Schema) -> Schema:
    described = {key: schema[key] for key in ("title", "contentMediaType") if key in schema}
    description = f"The path of the file to send. {schema.get('description', '')}".strip()
    types = ["string", "null"] if Shape(schema).is_nullable else "string"
    return described | {"type": types, "format": FILE_FORMAT, "description": description}


def _with_paths(form: Any, part_types: Mapping[str, str]) -> Any:
    if not isinstance(form, dict):
        return form
    marked = _in_branches(form, lambda each: _with_paths(each, part_types))
    if fields := form.get("properties"):
        marked["properties"] = {name: _field(each, part_types.get(name, "")) for name, each in fields.items()}
    if "additionalProperties" in form:
        marked["additionalProperties"] = _field(form["additionalProperties"], "")
    return marked


def _field(schema: Any, part_type: str) -> Any:
    if not isinstance(schema, dict):
        return schema
    is_bare = is_binary(part_type.partition(",")[0]) and Shape(schema).takes_any_type
    if is_bare or (_means_a_file(schema) and "items" not in schema):
        return _as_path(schema)
    marked = _in_branches(schema, lambda each: _field(each, part_type))
    marked |= {"items": _field(schema["items"], part_type)} if "items" in schema else {}
    if marked == schema:
        return schema
    # A path is text like any other, so it may now fit several alternatives.
    return marked | {"oneOf": Overlapping(marked["oneOf"])} if "oneOf" in marked else marked


def _in_branches(schema: Schema, change: Callable[[Any], Any]) -> Schema:
    return schema | {key: type(schema[key])(map(change, schema[key])) for key in _BRANCHES if key in schema}
