"""One operation, the same for every version of OpenAPI: all that it takes to make its request."""

import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from gptstudio.formats.schema_size import Sharer
from gptstudio.formats.shapes import OfferedAsText
from gptstudio.kinds.openapi.bodies import (
    CONTENT_TYPE,
    FILE_FORMAT,
    Format,
    RequestBody,
    Style,
    schema_for,
    worth_offering,
)
from gptstudio.kinds.openapi.parts import DocumentError, Members, as_text
from gptstudio.kinds.openapi.refs import Refs
from gptstudio.kinds.openapi.schemas import Inliner
from gptstudio.language.schema import REQUEST_BODY, Schema

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
SIGN_IN_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")
_SAYING_NO_TYPE = {"title", "description", "examples", "deprecated", "format", "pattern"}
_PLACES = ("path", "query", "header", "cookie")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


class Parameter(NamedTuple):
    name: str
    place: str
    style: Style
    is_required: bool
    description: str = ""
    schema: Any = None
    is_json: bool = False

    @property
    def is_content_type(self) -> bool:
        return self.place == "header" and self.name.title() == CONTENT_TYPE


class ServerVariable(NamedTuple):
    default: str | None
    choices: tuple[str, ...]


class Server(NamedTuple):
    url: str
    """As written, with each `{variable}`."""
    variables: Mapping[str, ServerVariable] = {}


class Flows(NamedTuple):
    """The addresses of an OAuth or OpenID scheme. Those of a flow that it lacks are blank."""

    authorization_url: str = ""
    token_url: str = ""
    client_token_url: str = ""
    discovery_url: str = ""


class Scheme(NamedTuple):
    """A way to prove who is asking."""

    key: str
    kind: str
    """`basic`, `bearer`, or the place of an API key."""
    name: str = ""
    """The header, query parameter or cookie that holds an API key."""
    description: str = ""
    flows: Flows | None = None
    """How to get its bearer token, if it is OAuth."""
    scopes: tuple[str, ...] = ()


class Api(NamedTuple):
    """What the operations of a document share."""

    root: Members
    refs: Refs
    address: str
    """Where the document was fetched from, if it was."""
    made: dict[Hashable, Any]
    sharer: Sharer

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.root


class _Inlined(NamedTuple):
    schema: Schema
    bodies: list[RequestBody]
    fault: DocumentError | None


class Operation:
    """A fault spoils only its own operation. It is kept, and what could be read is still there to be shown."""

    def __init__(self, api: Api, path: str, method: str, item: Members) -> None:
        self.path = path
        self.method = method.upper()
        self.written = item.mapping(method)
        self.parameters: list[Parameter] = []
        self.security: list[list[Scheme]] = []
        """The choices of schemes. An empty choice means that the operation answers anyone."""
        self.early_fault: DocumentError | None = None
        """A fault that shows without making the schema."""
        self._body: Parameter | None = None
        self._bodies: list[RequestBody] = []
        self.api = api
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
        return self.early_fault or self._inlined.fault

    def schema(self) -> Schema:
        return self._inlined.schema

    @cached_property
    def servers(self) -> list[Server]:
        """The nearest that the document lists. The first is relative if it names no usable one."""
        return next(filter(None, map(self._servers_of, (self.written, self._item, self.api.root))), [Server("/")])

    @property
    def all_servers(self) -> list[Server]:
        return list({each.url: each for each in (*self.servers, *self._servers_of(self.api.root))}.values())

    @property
    def has_several_servers(self) -> bool:
        """One that answers by both http and https counts once."""
        lists = (self.servers, self._servers_of(self.api.root))
        return any(len({re.sub(r"^\w+://", "", each.url).rstrip("/") for each in listed}) > 1 for listed in lists)

    @cached_property
    def default_server(self) -> str:
        return self.address_at(self.servers[0], {})

    def address_at(self, server: Server, variables: Mapping[str, str]) -> str:
        """The address that the path is added to. A variable with no value stays, and a malformed address is empty."""
        values = {name: each.default for name, each in server.variables.items() if each.default is not None}
        url = PLACEHOLDER.sub(lambda found: variables.get(found[1], values.get(found[1], found[0])), server.url)
        return _joined(self.api.address, url)

    def _servers_of(self, holder: Members) -> list[Server]:
        if not self.api.is_swagger:
            return list(map(_server, holder.mappings("servers")))
        root = self.api.root
        host, base = root.text("host"), "/" + root.text("basePath").lstrip("/")
        schemes = holder.sequence("schemes") or (["https"] if holder is root else [])
        return [Server(f"{as_text(scheme)}://{host}{base}" if host else base) for scheme in schemes]

    @cached_property
    def inputs(self) -> dict[str, Parameter]:
        """What each argument is for. Of parameters of one name, the path's keeps it, and others add their place."""
        taken = {each.name for each in self.parameters} | {REQUEST_BODY}
        owners = {each.name: each for each in reversed(self.parameters)}
        owners |= {each.name: each for each in self.parameters if each.place == "path"}
        owners |= {REQUEST_BODY: self._body} if self._body else {}
        inputs = {}
        for each in (*self.parameters, *filter(None, [self._body])):
            name = each.name
            while owners[each.name] is not each and name in taken:
                name += f"_{each.place}"
            inputs[name] = each
        return inputs

    @property
    def bodies(self) -> list[RequestBody]:
        """Each with the schema of what a caller gives for it."""
        return self._inlined.bodies

    @property
    def produces(self) -> list[str]:
        """The media types of all its replies, in 2.0."""
        return list(map(as_text, self.written.sequence("produces") or self.api.root.sequence("produces")))

    @cached_property
    def accepts(self) -> str:
        """The value of `Accept`. JSON is what tests, tables and models read best."""
        if self.api.is_swagger:
            listed = self.produces
        else:
            statuses = [each for each in self.replies if each.startswith("2")] or self.replies.keys() & {"default"}
            listed = [each for status in statuses for each in self.replies[status].mapping("content")]
        usable = [each for each in dict.fromkeys(listed) if "/" in each and each.isascii() and each.isprintable()]
        preferred = [each for each in usable if "*" not in each and Format.JSON.takes(each)]
        others = (f"{each};q=0.9" if preferred else each for each in usable if each not in preferred)
        return ", ".join([*preferred, *others])

    @cached_property
    def replies(self) -> dict[str, Members]:
        """By status, which may be a range such as `2XX`, or `default`. A bad `$ref` here keeps nothing from running."""
        written = self.written.mapping("responses")
        return {status: self._resolved(written.mapping(status)) for status in written if not status.startswith("x-")}

    @cached_property
    def _inlined(self) -> _Inlined:
        inliner, fault = Inliner(self.api.refs, self.api.made, self.written or self._item), None
        properties: Schema = {name: {} for name in self.inputs}
        bodies = []
        try:
            for name, each in self.inputs.items():
                if each is not self._body:
                    properties[name] = _completed(inliner.schema(each.schema), each)
                    continue
                is_alone = len(self._bodies) == 1
                bodies = [body.offered(inliner.schema(body.schema), is_alone=is_alone) for body in self._bodies]
                properties[name] = _described(schema_for(bodies), each)
        except DocumentError as error:
            fault = error.with_traceback(None)
        required = [name for name, each in self.inputs.items() if each.is_required]
        schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
        return _Inlined(self.api.sharer.with_definitions(schema) if bodies else schema, bodies, fault)

    def _read(self) -> None:
        declared = {(each.text("in"), each.text("name")): each for each in self._declared()}
        self.parameters = [self._parameter(each) for (place, _), each in declared.items() if place in _PLACES]
        for name in dict.fromkeys(PLACEHOLDER.findall(self.path)):
            if ("path", name) not in declared:
                self.parameters.append(Parameter(name, "path", Style("simple", False), True))
        self._read_bodies(*(self._swagger_bodies(list(declared.values())) if self.api.is_swagger else self._content()))
        holder = self.written if isinstance(self.written.get("security"), list) else self.api.root
        choices = (
            [self._scheme(key, choice.sequence(key)) for key in choice] for choice in holder.mappings("security")
        )
        self.security = [list(filter(None, choice)) for choice in choices if all(choice)]

    def _declared(self) -> Iterator[Members]:
        for holder in (self._item, self.written):
            if holder.get("parameters") and len(holder.mappings("parameters")) != (
                len(holder.sequence("parameters")) or 1
            ):
                raise holder.fault("'parameters' must be a list, with a 'name' and an 'in' for each", "parameters")
            for each in map(self.api.refs.followed, holder.mappings("parameters")):
                if not each.text("name") or each.text("in") not in (*_PLACES, "body", "formData"):
                    raise each.fault(f"a parameter needs a 'name', and an 'in' that is one of: {', '.join(_PLACES)}")
                yield each

    def _parameter(self, written: Members) -> Parameter:
        name, place, content = written.text("name"), written.text("in"), written.mapping("content")
        schema = content.mapping(next(iter(content))).get("schema") if content else written.get("schema", written)
        is_required = place == "path" or written.get("required") is True
        style = _swagger_style(written) if self.api.is_swagger else _style(written, place)
        is_json = any(map(Format.JSON.takes, content))
        return Parameter(name, place, style, is_required, written.text("description").strip(), schema, is_json)

    def _read_bodies(self, written: Members, bodies: list[RequestBody]) -> None:
        """Where there is a choice of media types, `Content-Type` is an argument like any other header."""
        if not bodies:
            return
        description, is_required = written.text("description").strip(), written.get("required") is True
        self._body = Parameter(REQUEST_BODY, "body", Style(), is_required, description)
        self._bodies = bodies = worth_offering(bodies, is_patch=self.method == "PATCH")
        has_range = any("*" in each.media_type and each.format is not Format.JSON for each in bodies)
        if (bodies[1:] or has_range) and not any(each.is_content_type for each in self.parameters):
            schema = self._written(type="string", **{} if has_range else {"enum": [each.media_type for each in bodies]})
            description = "The body's media type. If it is left out, the body decides."
            self.parameters.append(Parameter(CONTENT_TYPE, "header", Style("simple"), False, description, schema))

    def _content(self) -> tuple[Members, list[RequestBody]]:
        written = self.api.refs.followed(self.written.mapping("requestBody"))
        bodies = []
        for media_type in (content := written.mapping("content")):
            encoding = content.mapping(media_type).mapping("encoding")
            fields = {name: encoding.mapping(name) for name in encoding}
            styled = (name for name, each in fields.items() if "style" in each or "explode" in each)
            styles = {name: _style(fields[name], "query") for name in styled}
            part_types = {name: each.text("contentType") for name, each in fields.items()}
            body = self._request_body(media_type, content.mapping(media_type))
            bodies.append(body._replace(styles=styles, part_types=part_types))
        return written, bodies

    def _swagger_bodies(self, parameters: list[Members]) -> tuple[Members, list[RequestBody]]:
        consumes = list(map(as_text, self.written.sequence("consumes") or self.api.root.sequence("consumes")))
        if whole := next((each for each in parameters if each["in"] == "body"), None):
            return whole, [self._request_body(each, whole) for each in dict.fromkeys(consumes or [Format.JSON.usual])]
        fields = {each.text("name"): each for each in parameters if each["in"] == "formData"}
        has_files = any("file" in (each.get("type"), each.mapping("items").get("type")) for each in fields.values())
        is_multipart = any(map(Format.MULTIPART.takes, consumes)) and not any(map(Format.FORM.takes, consumes))
        format_ = Format.MULTIPART if has_files or is_multipart else Format.FORM
        required = [name for name, each in fields.items() if each.get("required") is True]
        properties = self._written()
        properties.update(fields)
        schema = self._written(type="object", properties=properties, required=required)
        styles = {name: _swagger_style(each) for name, each in fields.items()}
        bodies = [RequestBody(format_, format_.usual, schema, styles)] if fields else []
        return self._written(required=bool(required)), bodies

    def _request_body(self, media_type: str, holder: Members) -> RequestBody:
        schema = holder.mapping("schema")
        resolved = schema if media_type == Format.JSON.usual else self._resolved(schema)
        return RequestBody(Format.of(media_type, resolved), media_type, holder.get("schema"))

    def _resolved(self, written: Members) -> Members:
        with suppress(DocumentError):
            return self.api.refs.followed(written)
        return written

    def _scheme(self, key: str, scopes: list[Any]) -> Scheme | None:
        """The scheme of that key, or None for one that is passed over, such as a client's certificate."""
        root = self.api.root
        known = root.mapping("securityDefinitions") or root.mapping("components").mapping("securitySchemes")
        written = self.api.refs.followed(known.mapping(key))
        kind = written.text("scheme" if written.get("type") == "http" else "type").lower()
        description = written.text("description")
        if kind == "apikey" and written.text("in") in _PLACES[1:] and written.text("name"):
            return Scheme(key, written.text("in"), written.text("name"), description)
        if kind in ("oauth2", "openidconnect"):
            return Scheme(key, "bearer", "", description, _flows(written), tuple(map(as_text, scopes)))
        return Scheme(key, kind, "", description) if kind in ("basic", "bearer") else None

    def _written(self, **values: Any) -> Members:
        """A mapping that the document implies, but does not hold."""
        members = Members(self._item.part)
        members.update(values)
        return members


@lru_cache(64)
def _joined(address: str, server: str) -> str:
    try:
        urlsplit(joined := urljoin(address, server or "/"))
    except ValueError:
        return ""
    return joined.rstrip("/")


def _completed(schema: Schema, parameter: Parameter) -> Schema:
    """A parameter of no type is text, where a form would ask for JSON. One that signs in is a password."""
    if parameter.place == "header" and parameter.name.lower() in SIGN_IN_HEADERS:
        schema = schema | {"format": "password"}
    is_text = schema.keys() <= _SAYING_NO_TYPE and not parameter.is_json and parameter.style.name != "deepObject"
    schema = _described(schema, parameter)
    return OfferedAsText({"type": "string"} | schema) if is_text else schema


def _described(schema: Schema, parameter: Parameter) -> Schema:
    """The schema of a file says that it takes a path, which a model must still be told."""
    own = schema.get("description") if schema.get("format") == FILE_FORMAT else ""
    return schema | {"description": f"{own} {parameter.description}".lstrip()} if parameter.description else schema


def _style(written: Members, place: str) -> Style:
    name = written.text("style") or ("form" if place == "query" else "simple")
    return Style(name, written.get("explode", name == "form" and place == "query") is True)


def _swagger_style(written: Members) -> Style:
    collection = written.text("collectionFormat")
    return Style(_COLLECTION_STYLES.get(collection, "form"), collection == "multi")


def _flows(written: Members) -> Flows:
    """In 2.0 a scheme has one flow, whose addresses are its own members."""
    flows = written.mapping("flows")
    code = written if written.get("flow") == "accessCode" else flows.mapping("authorizationCode")
    client = written if written.get("flow") == "application" else flows.mapping("clientCredentials")
    discovery = written.text("openIdConnectUrl")
    return Flows(code.text("authorizationUrl"), code.text("tokenUrl"), client.text("tokenUrl"), discovery)


def _server(written: Members) -> Server:
    def variable(each: Members) -> ServerVariable:
        choices = tuple(map(as_text, each.sequence("enum")))
        return ServerVariable(each.text("default") if "default" in each else next(iter(choices), None), choices)

    variables = written.mapping("variables")
    return Server(written.text("url").strip(), {name: variable(variables.mapping(name)) for name in variables})
