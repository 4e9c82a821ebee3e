"""From an operation's arguments to its request. What cannot be sent raises `ValueError`, in words for the user."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2
import uritemplate

from gptstudio.formats.json_values import as_text, dumps
from gptstudio.formats.shapes import Shape
from gptstudio.kinds.openapi.keys import variable_for
from gptstudio.kinds.openapi.operation import PLACEHOLDER, Format, Operation, Parameter, RequestBody, Style
from gptstudio.kinds.openapi.request import FormPart, Request, Secret, escaped
from gptstudio.language.schema import REQUEST_BODY
from gptstudio.runtime.variables import sendable, to_bytes
from gptstudio.secrets.policy import is_secret

_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}
_OPERATORS = {"label": ".", "matrix": ";"}
_LEFT_IN_A_PATH = "/%:@!$&'()*+,;=?"
_LEFT_IN_A_COOKIE = "!#$&'()*+,/:<=>?@[]^`{|}"


def request_for(operation: Operation, server: str, arguments: Mapping[str, Any]) -> Request:
    """Even an input that has not been validated must fill the request, and fit into it."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if unknown := [name for name in given if name not in operation.inputs]:
        raise ValueError(f"a request has no place for {', '.join(unknown)}")
    if missing := [name for name, each in operation.inputs.items() if each.is_required and name not in given]:
        raise ValueError(f"it needs a value for {', '.join(missing)}")
    placed: dict[str, list[tuple[Parameter, Any]]] = {"path": [], "query": [], "header": [], "cookie": []}
    schemas, secrets = operation.schema()["properties"], []
    for each in (each for each in operation.parameters if each.name in given):
        value = dumps(given[each.name]) if each.is_json else given[each.name]
        if (
            each.place in ("query", "header")
            and isinstance(value, str)
            and is_secret(each.name, Shape(schemas[each.name]))
        ):
            secrets.append(Secret(each.place, each.name, {variable_for(each.name): value}))
        else:
            placed[each.place].append((each, value))
    url = _with_query(server + _path(operation.path, placed["path"]), placed["query"])
    headers = tuple((each.name, _joined(value, each.style)) for each, value in placed["header"])
    cookies = ((each.name, escaped(_joined(value, each.style), _LEFT_IN_A_COOKIE)) for each, value in placed["cookie"])
    request = Request(operation.method, url, headers, tuple(cookies), secrets=tuple(secrets))
    if not operation.body or (REQUEST_BODY not in given and operation.method in ("GET", "HEAD")):
        return request
    return _with_body(request, operation.body, given.get(REQUEST_BODY), schemas[REQUEST_BODY])


def address_so_far(operation: Operation, server: str, arguments: Mapping[str, Any]) -> str:
    """The address of a form that is half filled. A path keeps the placeholder of what has no value yet."""
    given = [(each, arguments[each.name]) for each in operation.parameters if arguments.get(each.name) is not None]
    values = {each.name: _path_value(each, value) for each, value in given if each.place == "path"}
    path = PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), operation.path.partition("#")[0])
    query = [(each, dumps(value) if each.is_json else value) for each, value in given if each.place == "query"]
    return _with_query(server + path, query)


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


def _with_body(request: Request, body: RequestBody, value: Any, schema: Mapping[str, Any]) -> Request:
    media_type, parts = body.media_type, tuple[FormPart, ...]()
    if body.format is Format.JSON:
        text = dumps({} if value is None else value)
    elif value is None:
        return request
    elif body.format is Format.TEXT:
        text = as_text(value)
    elif not isinstance(value, dict):
        raise ValueError(f"{REQUEST_BODY} must be a JSON object, with a member for each field of the form")
    elif body.format is Format.FORM:
        text = "&".join(
            pair for name, item in value.items() for pair in _pairs(name, item, body.styles.get(name, Style()))
        )
    else:
        parts = tuple(_parts(value, schema.get("properties", {})))
        media_type, text = _multipart(parts)
    headers = [(name, each) for name, each in request.headers if name.lower() not in ("content-type", "content-length")]
    return request._replace(headers=(*headers, ("Content-Type", media_type)), body=text, parts=parts)


def _parts(fields: dict[str, Any], schemas: Mapping[str, Any]) -> Iterator[FormPart]:
    """The text of a field that is meant for a file is sent as a file's content."""
    for name, value in fields.items():
        is_file = isinstance(schema := schemas.get(name), dict) and schema.get("format") == "binary"
        yield from (FormPart(name, text, is_file) for text in _texts([value] if isinstance(value, dict) else value))


def _multipart(parts: tuple[FormPart, ...]) -> tuple[str, str]:
    files = [(name, (name if is_file else None, to_bytes(text))) for name, text, is_file in parts]
    encoded = httpx2.Request("POST", "/", files=files)
    return encoded.headers.get("Content-Type", Format.MULTIPART.usual), encoded.read().decode(errors="surrogateescape")
