"""From an operation's arguments to its request. What cannot be sent raises `ValueError`, in words for the user."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import uritemplate

from gptstudio.formats.json_values import as_text, dumps, is_container
from gptstudio.formats.problems import cut
from gptstudio.formats.shapes import Shape
from gptstudio.kinds.openapi.bodies import (
    CONTENT_TYPE,
    Format,
    RequestBody,
    Style,
    chosen_body,
    takes_a_file,
    takes_text,
    type_of_file,
)
from gptstudio.kinds.openapi.keys import variable_for
from gptstudio.kinds.openapi.operation import PLACEHOLDER, Operation, Parameter
from gptstudio.kinds.openapi.request import FormPart, Request, Secret, escaped
from gptstudio.language.schema import REQUEST_BODY
from gptstudio.library.files import absolute
from gptstudio.runtime.variables import sendable
from gptstudio.secrets.policy import is_secret

_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}
_OPERATORS = {"label": ".", "matrix": ";"}
_LEFT_IN_A_PATH = "/%:@!$&'()*+,;=?"
_LEFT_IN_A_COOKIE = "!#$&'()*+,/:<=>?@[]^`{|}"


def request_for(operation: Operation, server: str, arguments: Mapping[str, Any], folders: Sequence[Path]) -> Request:
    """Even an input that has not been validated must fill the request. A file is looked for in each of the folders."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if unknown := [name for name in given if name not in operation.inputs]:
        raise ValueError(f"a request has no place for {', '.join(unknown)}")
    if missing := [name for name, each in operation.inputs.items() if each.is_required and name not in given]:
        raise ValueError(f"it needs a value for {', '.join(missing)}")
    placed: dict[str, list[tuple[Parameter, Any]]] = defaultdict(list)
    shape, secrets, wanted = Shape(operation.schema()), [], ""
    for name, each, value in _given(operation, given):
        if each.place in ("query", "header") and isinstance(value, str) and is_secret(each.name, shape.member(name)):
            secrets.append(Secret(each.place, each.name, {variable_for(each.name): value}))
            continue
        # Without its filter, a request that changes something would change it all.
        if (
            each.place == "query"
            and operation.method not in ("GET", "HEAD")
            and not any(_pairs(name, value, each.style))
        ):
            raise ValueError(
                f"'{name}' is empty, which an address cannot say; to send the request without it, leave it out"
            )
        placed[each.place].append((each, value))
        # A default is nobody's choice, and a document may declare one for all its operations alike.
        if each.is_content_type and (value != shape.member(name).get("default", "") or _names(operation, value)):
            wanted = as_text(value)
    url = _with_query(server + _path(operation.path, placed["path"]), placed["query"])
    headers = tuple((each.name, _joined(value, each.style)) for each, value in placed["header"])
    cookies = ((each.name, escaped(_joined(value, each.style), _LEFT_IN_A_COOKIE)) for each, value in placed["cookie"])
    request = Request(operation.method, url, headers, tuple(cookies), secrets=tuple(secrets))
    if operation.accepts and not request.has_header("Accept"):
        request = request._replace(headers=(*headers, ("Accept", operation.accepts)))
    value = given.get(REQUEST_BODY)
    if not operation.bodies or (value is None and operation.method in ("GET", "HEAD")):
        return request
    body = chosen_body(operation.bodies, value, wanted, lambda name: bool(_found(name, folders)))
    return _with_body(request, body, value, folders)


def address_so_far(operation: Operation, server: str, arguments: Mapping[str, Any]) -> str:
    """The address of a form that is half filled. A path keeps the placeholder of what has no value yet."""
    given = [(each, value) for _, each, value in _given(operation, arguments)]
    values = {each.name: _path_value(each, value) for each, value in given if each.place == "path"}
    path = PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), operation.path.partition("#")[0])
    return _with_query(server + path, [(each, value) for each, value in given if each.place == "query"])


def _given(operation: Operation, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Parameter, Any]]:
    for name, each in operation.inputs.items():
        if (value := arguments.get(name)) is not None:
            yield name, each, dumps(value) if each.is_json else value


def _names(operation: Operation, media_type: str) -> bool:
    """Whether a media type is another name for the operation's only body, as one with a version is."""
    return [each.format for each in operation.bodies] == [Format.of(media_type)]


def _with_query(url: str, values: list[tuple[Parameter, Any]]) -> str:
    query = "&".join(pair for each, value in values for pair in _pairs(each.name, value, each.style))
    return url + ("&" if "?" in url else "?") + query if query else url


def _path(template: str, values: list[tuple[Parameter, Any]]) -> str:
    """Some documents tell the operations of one path apart by what follows a `#`, which is never sent."""
    written = {each.name: _path_value(each, value) for each, value in values}

    def filled(segment: str) -> str:
        pieces = PLACEHOLDER.split(segment)
        text = "".join(written[each] if at % 2 else escaped(each, _LEFT_IN_A_PATH) for at, each in enumerate(pieces))
        if pieces[1:] and text in ("", ".", ".."):
            raise ValueError(f"'{pieces[1]}' cannot be '{text}', since that would lead to another path")
        return text

    return "/" + "/".join(map(filled, re.split(r"/(?![^{}]*\})", template.partition("#")[0].removeprefix("/"))))


def _path_value(parameter: Parameter, value: Any) -> str:
    name, (style, explodes) = escaped(parameter.name).replace("~", "%7E"), parameter.style
    if style in _SEPARATORS:
        return _SEPARATORS[style].join(map(escaped, _texts(value)))
    if isinstance(value, dict):
        value = {sendable(key): sendable(text) for key, text in _members(value)}
    else:
        value = list(map(sendable, _texts(value))) if isinstance(value, list) else sendable(as_text(value))
    return uritemplate.expand(f"{{{_OPERATORS.get(style, '')}{name}{'*' if explodes else ''}}}", {name: value})


def _pairs(name: str, value: Any, style: Style) -> Iterator[str]:
    """Each `name=value` that a value gives in a query or a form."""
    if value is None:
        return
    if style.name == "deepObject" and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _pairs(f"{name}[{key}]", item, style)
    elif style.explodes and isinstance(value, dict):
        for key, item in value.items():
            yield from _pairs(key, dumps(item) if isinstance(item, dict) else item, style)
    elif style.explodes:
        yield from (f"{escaped(name)}={escaped(text)}" for text in _texts(value))
    elif texts := _texts(value):
        yield f"{escaped(name)}={_SEPARATORS.get(style.name, ',').join(map(escaped, texts))}"


def _joined(value: Any, style: Style) -> str:
    if isinstance(value, dict) and style.explodes:
        return ",".join(map("=".join, _members(value)))
    return {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}.get(style.name, ",").join(_texts(value))


def _members(value: dict[str, Any]) -> list[tuple[str, str]]:
    return [(key, as_text(item)) for key, item in value.items() if item is not None]


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [text for member in _members(value) for text in member]
    return [as_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _with_body(request: Request, body: RequestBody, value: Any, folders: Sequence[Path]) -> Request:
    content: str | Path | tuple[FormPart, ...]
    if body.format is Format.JSON:
        content = dumps({} if value is None else value)
    elif value is None:
        return request
    elif body.format is Format.BYTES:
        content = _file(REQUEST_BODY, value, folders)
    elif not body.format.has_fields:
        content = as_text(value)  # JSON is YAML too.
    elif not isinstance(value, dict):
        raise ValueError(f"{REQUEST_BODY} must be a JSON object, with a member for each field of the form")
    elif body.format is Format.FORM:
        content = "&".join(pair for name, item in value.items() for pair in _form_pairs(body, name, item))
    else:
        parts = (part for name, item in value.items() for part in _parts(body, name, item, folders))
        # A server that streams a file needs the other fields first.
        content = tuple(sorted(parts, key=lambda part: isinstance(part.content, Path)))
    media_type = body.sent_as(content.name if isinstance(content, Path) else "")
    headers = [(name, each) for name, each in request.headers if name.lower() not in ("content-type", "content-length")]
    return request._replace(headers=(*headers, (CONTENT_TYPE, media_type)), body=content)


def _form_pairs(body: RequestBody, name: str, value: Any) -> Iterator[str]:
    is_json = value is not None and name not in body.styles and Format.JSON.takes(body.part_types.get(name, ""))
    return _pairs(name, dumps(value) if is_json else value, body.styles.get(name, Style()))


def _parts(body: RequestBody, name: str, value: Any, folders: Sequence[Path]) -> Iterator[FormPart]:
    shape, media_type = Shape(body.schema).member(name), body.part_types.get(name, "")
    items = [each for each in (value if isinstance(value, list) else [value]) if each is not None]
    if name in body.styles and not takes_a_file(shape):
        for pair in _pairs(name, value, body.styles[name]):
            key, text = (unquote(each, errors="surrogateescape") for each in pair.split("="))
            yield FormPart(key, text)
        return
    plain = next((each.strip() for each in media_type.split(",") if each and "*" not in each), "")
    if isinstance(value, list) and Format.JSON.takes(plain) and not takes_a_file(shape):
        items = [value]
    for item in items:
        if is_container(item):
            yield FormPart(name, dumps(item), plain or Format.JSON.usual)
        elif takes_a_file(shape) and (_found(item, folders) or not takes_text(shape)):
            path = _file(name, item, folders)
            yield FormPart(name, path, type_of_file(path.name, media_type or shape.get("contentMediaType", "")))
        else:
            yield FormPart(name, as_text(item), plain)


def _file(argument: str, value: Any, folders: Sequence[Path]) -> Path:
    if not (path := _found(value, folders)):
        raise ValueError(f"{argument} takes the path of a file, and there is none at '{cut(as_text(value), 200)}'")
    return path


def _found(value: Any, folders: Sequence[Path]) -> Path | None:
    if not isinstance(value, str) or "\0" in value:
        return None
    paths = (absolute(folder / os.path.expanduser(value)) for folder in folders)  # noqa: PTH111
    return next(filter(os.path.isfile, paths), None)
