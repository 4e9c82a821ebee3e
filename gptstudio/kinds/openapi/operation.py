"""One operation, the same for every version of OpenAPI: all that it takes to make its request."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from gptstudio.formats.shapes import OfferedAsText
from gptstudio.kinds.openapi.parts import DocumentError, Members, as_text
from gptstudio.kinds.openapi.refs import Refs
from gptstudio.kinds.openapi.schemas import Inliner
from gptstudio.language.schema import REQUEST_BODY, Schema

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
SIGN_IN_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")
_SAYING_NO_TYPE = {"title", "description", "examples", "deprecated", "format", "pattern"}
_PLACES = ("path", "query", "header", "cookie")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


class Format(Enum):
    """The bodies that can be sent, in order of choice: the media types of each, and its usual one."""

    JSON = r"application/json|[^/]+/[^/]+\+json|(\*|application)/\*", "application/json"
    FORM = "application/x-www-form-urlencoded", "application/x-www-form-urlencoded"
    MULTIPART = "multipart/form-data", "multipart/form-data"
    TEXT = "text/.+", "text/plain"

    def __init__(self, pattern: str, usual: str) -> None:
        self.pattern = pattern
        self.usual = usual

    def takes(self, media_type: str) -> bool:
        return bool(re.fullmatch(self.pattern, media_type.partition(";")[0].strip().lower()))


class Style(NamedTuple):
    """How a list or an object is written in a parameter or a form."""

    name: str = "form"
    explodes: bool = True


class Parameter(NamedTuple):
    name: str
    place: str
    style: Style
    is_required: bool
    description: str = ""
    schema: Any = None
    is_json: bool = False


class RequestBody(NamedTuple):
    format: Format
    media_type: str
    is_required: bool
    description: str
    schema: Any
    styles: dict[str, Style]
    """Those of a form's fields that name one."""


class ServerVariable(NamedTuple):
    default: str | None
    choices: tuple[str, ...]


class Server(NamedTuple):
    url: str
    """As written, with each `{variable}`."""
    variables: Mapping[str, ServerVariable] = {}


class Scheme(NamedTuple):
    """A way to prove who is asking."""

    key: str
    kind: str
    """`basic`, `bearer`, or the place of an API key."""
    name: str = ""
    """The header, query parameter or cookie that holds an API key."""


class UnsendableError(DocumentError):
    """An operation takes no kind of body that can be sent."""


class Api(NamedTuple):
    """What the operations of a document share."""

    root: Members
    refs: Refs
    address: str
    """Where the document was fetched from, if it was."""
    made: dict[tuple[int, bool], Any]

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.root


class Operation:
    """A fault spoils only its own operation. It is kept, and what could be read is still there to be shown."""

    def __init__(self, api: Api, path: str, method: str, item: Members) -> None:
        self.path = path
        self.method = method.upper()
        self.written = item.mapping(method)
        self.parameters: list[Parameter] = []
        self.body: RequestBody | None = None
        self.security: list[list[Scheme]] = []
        """The choices of schemes. An empty choice means that the operation answers anyone."""
        self.early_fault: DocumentError | None = None
        """A fault that shows without making the schema."""
        self._api = api
        self._item = item
        try:
            if not isinstance(item[method], Members | None):
                raise item.fault("an operation must be a mapping", method)
            self.written = api.refs.followed(self.written)  # The standard allows no $ref here, but real ones have it.
            self._read()
        except DocumentError as error:
            self.early_fault = error.with_traceback(None)

    @property
    def fault(self) -> DocumentError | None:
        return self.early_fault or self._inlined[1]

    def schema(self) -> Schema:
        return self._inlined[0]

    @cached_property
    def servers(self) -> list[Server]:
        """The nearest that the document lists. The first is relative if it names no usable one."""
        return next(filter(None, map(self._servers_of, (self.written, self._item, self._api.root))), [Server("/")])

    @property
    def all_servers(self) -> list[Server]:
        return list({each.url: each for each in (*self.servers, *self._servers_of(self._api.root))}.values())

    @property
    def has_several_servers(self) -> bool:
        """One that answers by both http and https counts once."""
        lists = (self.servers, self._servers_of(self._api.root))
        return any(len({re.sub(r"^\w+://", "", each.url).rstrip("/") for each in listed}) > 1 for listed in lists)

    @cached_property
    def default_server(self) -> str:
        return self.address_at(self.servers[0], {})

    def address_at(self, server: Server, variables: Mapping[str, str]) -> str:
        """The address that the path is added to. A variable with no value stays, and a malformed address is empty."""
        values = {name: each.default for name, each in server.variables.items() if each.default is not None}
        url = PLACEHOLDER.sub(lambda found: variables.get(found[1], values.get(found[1], found[0])), server.url)
        try:
            urlsplit(joined := urljoin(self._api.address, url or "/"))
        except ValueError:
            return ""
        return joined.rstrip("/")

    def _servers_of(self, holder: Members) -> list[Server]:
        if not self._api.is_swagger:
            return list(map(_server, holder.mappings("servers")))
        root = self._api.root
        host, base = root.text("host"), "/" + root.text("basePath").lstrip("/")
        schemes = holder.sequence("schemes") or (["https"] if holder is root else [])
        return [Server(f"{as_text(scheme)}://{host}{base}" if host else base) for scheme in schemes]

    @cached_property
    def inputs(self) -> dict[str, Parameter | RequestBody]:
        """What each argument is for. Parameters of one name in two places share an argument."""
        ordered = sorted(self.parameters, key=lambda each: each.is_required)
        by_name = {each.name: each for each in ordered}
        body = {REQUEST_BODY: self.body} if self.body else {}
        return {each.name: by_name[each.name] for each in self.parameters} | body

    @cached_property
    def _inlined(self) -> tuple[Schema, DocumentError | None]:
        inliner, fault = Inliner(self._api.refs, self._api.made, self.written or self._item), None
        properties = {}
        for name, each in self.inputs.items():
            try:
                schema = {} if fault else inliner.schema(each.schema)
            except DocumentError as error:
                schema, fault = {}, error.with_traceback(None)
            described = {"description": each.description} if each.description else {}
            properties[name] = (
                _completed(schema, each, described) if isinstance(each, Parameter) else schema | described
            )
        required = [name for name, each in self.inputs.items() if each.is_required]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {}), fault

    def _read(self) -> None:
        declared = {(each.text("in"), each.text("name")): each for each in self._declared()}
        self.parameters = [self._parameter(each) for (place, _), each in declared.items() if place in _PLACES]
        for name in dict.fromkeys(PLACEHOLDER.findall(self.path)):
            if ("path", name) not in declared:
                self.parameters.append(Parameter(name, "path", Style("simple", False), True))
        self.body = self._swagger_body(list(declared.values())) if self._api.is_swagger else self._body()
        holder = self.written if isinstance(self.written.get("security"), list) else self._api.root
        choices = ([self._scheme(key) for key in choice] for choice in holder.mappings("security"))
        self.security = [list(filter(None, choice)) for choice in choices if all(choice)]

    def _declared(self) -> Iterator[Members]:
        for holder in (self._item, self.written):
            if holder.get("parameters") and len(holder.mappings("parameters")) != (
                len(holder.sequence("parameters")) or 1
            ):
                raise holder.fault("'parameters' must be a list, with a 'name' and an 'in' for each", "parameters")
            for each in map(self._api.refs.followed, holder.mappings("parameters")):
                if not each.text("name") or each.text("in") not in (*_PLACES, "body", "formData"):
                    raise each.fault(f"a parameter needs a 'name', and an 'in' that is one of: {', '.join(_PLACES)}")
                yield each

    def _parameter(self, written: Members) -> Parameter:
        name, place, content = written.text("name"), written.text("in"), written.mapping("content")
        schema = content.mapping(next(iter(content))).get("schema") if content else written.get("schema", written)
        is_required = place == "path" or written.get("required") is True
        style = _swagger_style(written) if self._api.is_swagger else _style(written, place)
        is_json = any(map(Format.JSON.takes, content))
        return Parameter(name, place, style, is_required, written.text("description").strip(), schema, is_json)

    def _body(self) -> RequestBody | None:
        written = self._api.refs.followed(self.written.mapping("requestBody"))
        if not (content := written.mapping("content")):
            return None
        format_, media_type = self._chosen(list(content))
        chosen = content.mapping(media_type)
        encoding = chosen.mapping("encoding")
        styles = {name: _style(encoding.mapping(name), "query") for name in encoding}
        return _request_body(format_, media_type, written, chosen.get("schema"), styles)

    def _swagger_body(self, parameters: list[Members]) -> RequestBody | None:
        consumes = list(map(as_text, self.written.sequence("consumes") or self._api.root.sequence("consumes")))
        if whole := next((each for each in parameters if each["in"] == "body"), None):
            return _request_body(*self._chosen(consumes or [Format.JSON.usual]), whole, whole.get("schema"), {})
        if not (fields := {each.text("name"): each for each in parameters if each["in"] == "formData"}):
            return None
        has_files = any(each.get("type") == "file" for each in fields.values())
        is_multipart = any(map(Format.MULTIPART.takes, consumes)) and not any(map(Format.FORM.takes, consumes))
        format_ = Format.MULTIPART if has_files or is_multipart else Format.FORM
        required = [name for name, each in fields.items() if each.get("required") is True]
        properties = self._written()
        properties.update(fields)
        schema = self._written(type="object", properties=properties, required=required)
        styles = {name: _swagger_style(each) for name, each in fields.items()}
        return RequestBody(format_, format_.usual, bool(required), "", schema, styles)

    def _chosen(self, media_types: list[str]) -> tuple[Format, str]:
        for format_ in Format:
            if fitting := list(filter(format_.takes, media_types)):
                return format_, format_.usual if format_.usual in fitting else fitting[0]
        cause = f"its body is {' or '.join(media_types)}, and only JSON, forms and text can be sent"
        raise UnsendableError(self._item.part, self._item.starts.get(self.method.lower(), 0), cause)

    def _scheme(self, key: str) -> Scheme | None:
        """The scheme of that key, or None for one that is passed over, such as OAuth."""
        root = self._api.root
        known = root.mapping("securityDefinitions") or root.mapping("components").mapping("securitySchemes")
        written = self._api.refs.followed(known.mapping(key))
        kind = written.text("scheme" if written.get("type") == "http" else "type").lower()
        if kind == "apikey" and written.text("in") in _PLACES[1:] and written.text("name"):
            return Scheme(key, written.text("in"), written.text("name"))
        return Scheme(key, kind) if kind in ("basic", "bearer") else None

    def _written(self, **values: Any) -> Members:
        """A mapping that the document implies, but does not hold."""
        members = Members(self._item.part)
        members.update(values)
        return members


def _completed(schema: Schema, parameter: Parameter, described: Schema) -> Schema:
    """A parameter of no type is text, where a form would ask for JSON. One that signs in is a password."""
    if parameter.place == "header" and parameter.name.lower() in SIGN_IN_HEADERS:
        schema = schema | {"format": "password"}
    is_text = schema.keys() <= _SAYING_NO_TYPE and not parameter.is_json and parameter.style.name != "deepObject"
    return OfferedAsText({"type": "string"} | schema | described) if is_text else schema | described


def _request_body(
    format_: Format, media_type: str, written: Members, schema: Any, styles: dict[str, Style]
) -> RequestBody:
    sent_as = format_.usual if "*" in media_type else media_type
    description = written.text("description").strip()
    return RequestBody(format_, sent_as, written.get("required") is True, description, schema, styles)


def _style(written: Members, place: str) -> Style:
    name = written.text("style") or ("form" if place == "query" else "simple")
    return Style(name, written.get("explode", name == "form" and place == "query") is True)


def _swagger_style(written: Members) -> Style:
    collection = written.text("collectionFormat")
    return Style(_COLLECTION_STYLES.get(collection, "form"), collection == "multi")


def _server(written: Members) -> Server:
    def variable(each: Members) -> ServerVariable:
        choices = tuple(map(as_text, each.sequence("enum")))
        return ServerVariable(each.text("default") if "default" in each else next(iter(choices), None), choices)

    variables = written.mapping("variables")
    return Server(written.text("url").strip(), {name: variable(variables.mapping(name)) for name in variables})
