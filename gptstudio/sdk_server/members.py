"""The members of a request's JSON, and the failures that a route answers with."""

import asyncio
import binascii
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from gptstudio.formats.json_values import KIND_NAMES
from gptstudio.formats.problems import FileError
from gptstudio.runtime.outcome import CallError, outcome_of
from gptstudio.storage.workspaces import WorkspaceError

T = TypeVar("T")

_ONE_READ = 16 * 2**10


class Members:
    """The members of an object, as Go reads them: names match in any letter case, and a null counts as left out."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given
        self._by_name = {name.lower(): value for name, value in given.items() if value is not None}

    @classmethod
    def parse(cls, text: str | bytes, what: str) -> "Members":
        try:
            given = json.loads(text.strip() or "null")
        except (ValueError, RecursionError) as error:
            raise bad_request(f"{what} is not valid JSON: {error}") from None
        if not isinstance(given, dict | None):
            raise bad_request(f"{what} must be a JSON object")
        return cls(given or {})

    def get(self, name: str) -> Any:
        return self._by_name.get(name.lower())

    def text(self, name: str) -> str:
        return self._typed(name, str, "")

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise bad_request(f"'{name}' is required")
        return text

    def path(self, name: str, *, is_required: bool = False) -> str:
        text = self.required(name) if is_required else self.text(name)
        with suppress(UnicodeError):
            if b"\0" not in os.fsencode(text):
                return text
        raise bad_request(f"'{name}' holds a character that no path can")

    def flag(self, name: str, *, default: bool = False) -> bool:
        return self._typed(name, bool, default)

    def binary(self, name: str) -> bytes:
        try:
            return binascii.a2b_base64("".join(self.text(name).split()), strict_mode=True)
        except ValueError:
            raise bad_request(f"'{name}' must be in base64") from None

    def texts(self, name: str) -> list[str]:
        return self._items(name, str)

    def object(self, name: str) -> "Members":
        return Members(self._typed(name, dict, {}))

    def objects(self, name: str) -> "list[Members]":
        return [Members(each) for each in self._items(name, dict)]

    def env(self) -> dict[str, str]:
        """The variables that `env` lists as NAME=VALUE. Of several with one name, the last wins."""
        return {name: value for name, _, value in (each.partition("=") for each in self.texts("env")) if name}

    def _typed(self, name: str, kind: type[T], default: T) -> T:
        if not isinstance(value := self._by_name.get(name.lower(), default), kind):
            raise bad_request(f"'{name}' must be {KIND_NAMES[kind]}")
        return value

    def _items(self, name: str, kind: type[T]) -> list[T]:
        items = [each for each in self._typed(name, list, []) if each is not None]
        if not all(isinstance(each, kind) for each in items):
            raise bad_request(f"each item of '{name}' must be {KIND_NAMES[kind]}")
        return items


def bad_request(cause: str) -> HTTPException:
    return HTTPException(HTTPStatus.BAD_REQUEST, cause)


def unknown(cause: str) -> HTTPException:
    return HTTPException(HTTPStatus.NOT_FOUND, cause)


def encoded(value: object) -> str:
    """JSON on one line that survives being read in pieces.

    The Node SDK decodes each piece by itself, so all is ASCII. It and the Go SDK also trim each piece, so a text that
    is too long for one has no plain spaces.
    """
    text = json.dumps(value, separators=(",", ":"))
    return text.replace(" ", "\\u0020") if len(text) > _ONE_READ else text


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def failure_text(error: BaseException) -> str:
    """An error in words. One that is our own fault is also reported as such."""
    if isinstance(error, WorkspaceError):
        return str(error)
    if not isinstance(error, CallError | FileError | OSError | asyncio.CancelledError):
        report = {"message": "A request of an SDK failed unexpectedly", "exception": error}
        asyncio.get_running_loop().call_exception_handler(report)
    outcome = outcome_of(error)
    return outcome.message or str(outcome)
