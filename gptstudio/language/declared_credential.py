"""The JSON below the `#!sys.call` of a declared credential, which says what to ask the user for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gptstudio.formats.json_text import JsonError, JsonValue, read_json
from gptstudio.formats.json_values import KIND_NAMES
from gptstudio.formats.spans import Span
from gptstudio.language.body import Body
from gptstudio.language.references import Reference, parse_reference
from gptstudio.language.variables import is_variable_name
from gptstudio.secrets.policy import names_a_secret

VALIDATION_TOOL = "validationTool"
_SCOPE_PARAMETERS = {"scope": "scope", "userScope": "user_scope", "optionalScope": "optional_scope"}


class DeclaredField(NamedTuple):
    variable: str
    name: str
    description: str = ""
    is_sensitive: bool = False
    is_optional: bool = False
    options: tuple[str, ...] = ()


class OAuthInfo(NamedTuple):
    integration: str
    """The service's short name, such as `google`."""
    variable: str
    """The variable that gets the access token."""
    scopes: Mapping[str, str]
    """The parameters that ask for access, such as `scope`, each with spaces between its names."""
    check_param: str


class Declaration(NamedTuple):
    message: str
    fields: tuple[DeclaredField, ...]
    """The fields of the form: those of `promptInfo`, or else one for a pasted token."""
    oauth: OAuthInfo | None

    @property
    def required(self) -> list[str]:
        return [field.variable for field in self.fields if not field.is_optional]

    def values_in(self, variables: Mapping[str, str]) -> dict[str, str]:
        """The credential's values, if those variables hold all that it needs. Otherwise nothing."""
        found = {field.variable: value for field in self.fields if (value := variables.get(field.variable))}
        if found and found.keys() >= set(self.required):
            return found
        if self.oauth and (token := variables.get(self.oauth.variable)):
            return {self.oauth.variable: token}
        return {}


def read_declaration(body: Body) -> Declaration:
    """A fault in the body raises a `JsonError`, whose offset is in the body's file."""
    try:
        return _declaration(_json_of(body))
    except JsonError as error:
        raise JsonError(f"the declared credential is faulty: {error}", body.span.start + error.offset) from None


def _json_of(body: Body) -> JsonValue:
    return read_json(body.text, Span(len(body.first_line), len(body.text)))


def _declaration(root: JsonValue) -> Declaration:
    info, prompt = _member(root, "oauthInfo", dict), _member(root, "promptInfo", dict)
    oauth = _oauth_info(info) if info else None
    if fields := _fields(prompt) if prompt else ():
        message = _text(prompt, "message")
    elif oauth:
        scopes = ", ".join(dict.fromkeys(" ".join(oauth.scopes.values()).split()))
        description = f"It must have these scopes: {scopes}" if scopes else ""
        fields = (DeclaredField(oauth.variable, "Access token", description, is_sensitive=True),)
        message = "Sign in, or paste a token that you have."
    else:
        raise JsonError('it needs a "promptInfo" with "fields", or an "oauthInfo"', (prompt or root).start)
    _member(root, VALIDATION_TOOL, str)
    return Declaration(message, fields, oauth)


def validation_tool_of(body: Body) -> Reference | None:
    """The tool that validates a declared credential, if the body is one whose JSON can be read."""
    try:
        member = _member(_json_of(body), VALIDATION_TOOL, str) if body.declares_credential else None
    except JsonError:
        return None
    if not (member and (reference := parse_reference(member.data))):
        return None
    return reference.placed(lambda part: Span(*(body.span.start + at for at in member.spelled_at(body.text, part))))


def _oauth_info(info: JsonValue) -> OAuthInfo:
    if not (integration := _text(info, "integration")):
        raise JsonError('"integration" must name the service', info.start)
    scopes = {name: " ".join(names) for key, name in _SCOPE_PARAMETERS.items() if (names := _texts(info, key))}
    return OAuthInfo(integration, _variable(info, "token"), scopes, _text(info, "checkParam"))


def _fields(prompt: JsonValue) -> tuple[DeclaredField, ...]:
    fields: dict[str, DeclaredField] = {}
    listed = _member(prompt, "fields", list)
    for item in listed.children if listed else ():
        variable = _variable(item, "env")
        if (name := _text(item, "name") or variable) in fields:
            raise JsonError(f"two fields are named '{name}'", item.start)
        is_sensitive = item.data.get("sensitive", _is_true(prompt.data.get("sensitive")) or names_a_secret(variable))
        flags = _is_true(is_sensitive), _is_true(item.data.get("optional"))
        fields[name] = DeclaredField(variable, name, _text(item, "description"), *flags, _texts(item, "options"))
    return tuple(fields.values())


def _variable(parent: JsonValue, key: str) -> str:
    if not is_variable_name(name := _text(parent, key)):
        raise JsonError(f'"{key}" must name a variable', (parent.member(key) or parent).start)
    return name


def _member(parent: JsonValue | None, key: str, kind: type) -> JsonValue | None:
    if not (member := parent and parent.member(key)) or member.data is None:
        return None
    if not isinstance(member.data, kind):
        raise JsonError(f'"{key}" must be {KIND_NAMES[kind]}', member.start)
    return member


def _text(parent: JsonValue | None, key: str) -> str:
    return str(member.data) if (member := _member(parent, key, str)) else ""


def _texts(parent: JsonValue, key: str) -> tuple[str, ...]:
    return tuple(map(str, member.data)) if (member := _member(parent, key, list)) else ()


def _is_true(value: Any) -> bool:
    return value in (True, "true")
