"""The secrets in a request, and in a call's input."""

from collections.abc import Container
from contextlib import suppress
from typing import Any

from gptstudio.config.credential import Credential
from gptstudio.formats.json_values import as_text, dumps, is_number, leaves, loads
from gptstudio.formats.shapes import Shape
from gptstudio.language.document import Tool
from gptstudio.language.schema import input_schema
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.masking import MASK, with_found_masked
from gptstudio.secrets.policy import Secrecy, is_all_secret, secrecy, secret_values, secrets_in, without_scheme


def request_secrets(request: RunRequest) -> list[str]:
    found = [value for name, value in request.variables.items() if name in request.secret_variables]
    found += [value for override in request.credential_overrides.values() for value in Credential(override).secrets]
    return [*found, *secret_values(request.variables.items()), *secret_arguments(request)]


def secret_arguments(request: RunRequest) -> list[str]:
    with suppress(CallError):
        arguments = {**arguments_of(request.input), **request.arguments}
        found = [*secret_values((name, as_text(value)) for name, value in arguments.items()), *request.secret_values]
        return list(dict.fromkeys(found))
    return []


def is_secret_variable(request: RunRequest, name: str) -> bool:
    return name in request.secret_variables or secrecy(name, request.variables[name]) is Secrecy.SECRET


def is_secret_argument(request: RunRequest, name: str, value: Any) -> bool:
    """Whether an argument is a secret, or has one inside."""
    is_marked = any(leaf in request.secret_values for _, leaf in leaves(value))
    return is_marked or secrecy(name, as_text(value)) is Secrecy.SECRET


def with_marked_secrets(request: RunRequest, tool: Tool) -> RunRequest:
    """The request, knowing which of its values the tool's schema marks as secret."""
    with suppress(CallError):
        return request._replace(secret_values=request.secret_values | secrets_by_schema(tool, request.whole_input()))
    return request


def secrets_by_schema(tool: Tool, input_: str) -> set[str]:
    """The strings in an input, at any depth, that the tool's form would mask."""
    with suppress(CallError, ValueError):
        return set(secrets_in(Shape(input_schema(tool)), loads(input_)) if tool.parameters or tool.schema else ())
    return set()


def with_secrets_hidden(input_: str, found: set[str], marked: Container[str] = ()) -> str:
    """Hide what is `marked`, or secret by its name or look, at any depth and of any length. Its values join `found`."""

    def shown(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: shown(name, item) for name, item in value.items()}
        if isinstance(value, list):
            return [shown(name, item) for item in value]
        text = as_text(value) if is_number(value) or isinstance(value, str) else ""
        if text and (value in marked or is_all_secret(name, text)):
            found.update(filter(None, [without_scheme(text), *secret_values([("", text)])]))
            return MASK
        # An input filter gets the whole input once more, under this name.
        if name == "input" and isinstance(value, str) and value.startswith("{"):
            return with_secrets_hidden(value, found)
        if isinstance(value, str) and (masked := with_found_masked(value)) != value:
            found.update(secret_values([("", value)]))
            return masked
        return value

    try:
        arguments = arguments_of(input_)
        hidden = shown("", arguments)
        return input_ if hidden == arguments else dumps(hidden)
    except (NotStartedError, RecursionError):
        return MASK
