"""How the engine asks the user. The window and the terminal each implement `User`."""

import json
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from gptstudio.runtime.events import WAITS, Call
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.processes.process import Terminal
from gptstudio.runtime.questions.messages import Message
from gptstudio.secrets.masking import Secrets

T = TypeVar("T")


class Field(NamedTuple):
    name: str
    description: str = ""
    sensitive: bool = False
    options: tuple[str, ...] = ()
    value: str = ""
    """The answer unless the user changes it."""
    is_required: bool = False
    suggestions: tuple[str, ...] = ()
    """Likely answers, where any other will do too."""


class Question(NamedTuple):
    asker: str
    message: str
    fields: tuple[Field, ...]
    title: str = ""
    """The heading of a form of GPT Studio's own."""
    problem: str = ""
    """What was wrong with the last answer."""
    alternative: str = ""
    """What the user may do in place of answering, as on a button: "Sign In"."""
    link: str = ""
    """An address to open in the user's browser. A tool's own question never has one."""


ALTERNATIVE: Mapping[str, str] = MappingProxyType({})
"""The answer of a user who has chosen the question's alternative."""


class UnansweredError(CallError):
    """The user has declined to answer."""

    def __init__(self) -> None:
        super().__init__("the question was not answered")


class NobodyToAskError(CallError):
    """A run that has no user has met a question."""


class Permission(NamedTuple):
    """Something that GPT Studio would do for a registry, and asks about once."""

    action: str
    """The action's name, as on a button: "Fetch"."""
    question: str
    detail: str
    """Names the addresses or the packages."""
    run: Call | None = None
    """The run that asks, if it could be made again in the sandbox."""

    def in_sandbox(self) -> "Permission":
        return self._replace(action=f"{self.action} in the Sandbox", run=None)


class Approval(NamedTuple):
    """A call that a model wants to make."""

    asker: str
    tool: str
    detail: str
    """The command, or the diff."""
    can_remember: bool = False
    """Whether the user may allow this tool for good."""


class Consent(Enum):
    ONCE = "Allow once"
    FOR_THIS_RUN = "Allow for this run"
    ALWAYS = "Always allow"
    DENIED = "Deny"


class User(Protocol):
    @property
    def can_chat(self) -> bool: ...

    @property
    def terminal(self) -> Terminal | None:
        """The terminal at which the user sits, for tools that ask there by themselves."""

    async def chat(self, run: Call, name: str) -> Message | str | None:
        """The next message to the chat tool of that name, or None to end the chat."""

    async def approve(self, approval: Approval) -> Consent:
        """The user's decision. With nobody to ask, this raises `CallError`."""

    async def answer(self, question: Question) -> Mapping[str, str]:
        """The value of each field. Raises `NobodyToAskError`, or `UnansweredError` if the user declines."""

    async def permit(self, permission: Permission) -> bool:
        """The user's decision. With nobody to ask, this raises `CallError`."""


class Nobody:
    """The user of a run that has none. `remedy` says how its caller could have agreed to a `{grant}` beforehand."""

    can_chat = False

    def __init__(self, remedy: str, terminal: Terminal | None = None) -> None:
        self.terminal = terminal
        self._remedy = remedy

    async def chat(self, run: Call, name: str) -> str | None:
        return None

    async def approve(self, approval: Approval) -> Consent:
        remedy = self._remedy.format(grant="actions")
        raise CallError(f"{approval.tool} needs approval, and there is nobody to ask; {remedy}")

    async def answer(self, question: Question) -> Mapping[str, str]:
        raise NobodyToAskError(f"'{question.asker}' has a question, and there is nobody to ask: {question.message}")

    async def permit(self, permission: Permission) -> bool:
        raise NotStartedError(f"{permission.question} There is nobody to ask; {self._remedy.format(grant='install')}")


class TimedUser:
    """A user whose time to answer goes in a run's details, since it is no part of the run's own time."""

    def __init__(self, user: User, run: Call) -> None:
        self._user = user
        self._run = run
        self._began = time.monotonic()

    @property
    def can_chat(self) -> bool:
        return self._user.can_chat

    @property
    def terminal(self) -> Terminal | None:
        return self._user.terminal

    async def chat(self, run: Call, name: str) -> Message | str | None:
        return await self._timed(self._user.chat(run, name))

    async def approve(self, approval: Approval) -> Consent:
        return await self._timed(self._user.approve(approval))

    async def answer(self, question: Question) -> Mapping[str, str]:
        return await self._timed(self._user.answer(question))

    async def permit(self, permission: Permission) -> bool:
        return await self._timed(self._user.permit(permission))

    async def _timed(self, reply: Awaitable[T]) -> T:
        asked = time.monotonic()
        try:
            return await reply
        finally:
            span = [round(moment - self._began, 3) for moment in (asked, time.monotonic())]
            self._run.details[WAITS] = {"spans": [*self._run.details.get(WAITS, {}).get("spans", ()), span]}


def read_question(asker: str, request: Mapping[str, Any]) -> Question:
    """The question in the JSON that `sys.prompt` and the address for questions take. Raises `ValueError`."""
    sensitive = _is_true(request.get("sensitive"))
    fields = request.get("fields") or []
    if isinstance(fields, str):
        with suppress(ValueError, RecursionError):
            fields = json.loads(fields) if fields.lstrip().startswith("[") else fields.split(",")
    if not isinstance(fields, list):
        raise ValueError("'fields' must be a list, or names with commas between them")
    named = (field for item in fields if (field := _field(item, sensitive)).name)
    return Question(asker, str(request.get("message") or ""), tuple(named))


async def ask(user: User, question: Question, secrets: Secrets) -> str:
    """The answer as a JSON object. Its sensitive parts are secrets from here on."""
    answer = await user.answer(question._replace(message=secrets.mask(question.message)))
    secrets.add(answer[field.name] for field in question.fields if field.sensitive)
    return json.dumps(dict(answer), ensure_ascii=False)


def _field(item: object, sensitive: bool) -> Field:
    if isinstance(item, str):
        return Field(item.strip(), sensitive=sensitive)
    if not (isinstance(item, dict) and isinstance(item.get("name"), str)):
        raise ValueError("each field must be a name, or an object with a 'name'")
    options = item.get("options") or []
    if not isinstance(options, list):
        raise ValueError("a field's 'options' must be a list")
    if item.get("sensitive") is not None:
        sensitive = _is_true(item["sensitive"])
    return Field(item["name"], str(item.get("description") or ""), sensitive, tuple(map(str, options)))


def _is_true(value: object) -> bool:
    return str(value).lower() == "true"
