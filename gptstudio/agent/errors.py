"""The failures of model services, in their own words, with a cause only where that is certain."""

import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from gptstudio.config.models import Service
from gptstudio.formats.problems import cut
from gptstudio.runtime.outcome import CallError, Ending, Outcome
from gptstudio.secrets.masking import Secrets

_TOO_LONG = (
    r"context.(length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens|request.too.large"
    r"|input token count.*exceeds|maximum (prompt|input) length|range of input length|model token limit"
    r"|reduce the length of the messages"
)
_BAD_CALL = r"tool_use_failed|malformed_function_call|unexpected_tool_call|tool call validation failed"
_TOO_MANY_TOOLS = r"(?<![\w.\[])tools(?![\w.\[]).*(array too long|maximum (length|number))|too many (tools|functions)"
_LASTING = re.compile(r"invalid|authentication|permission|not_found|quota|billing|policy|filter")
_LONGEST = 600
_LONGEST_WAIT = 120


class ServiceError(CallError):
    def __init__(self, message: str, service: Service, *, is_about_settings: bool = False) -> None:
        # A provider's settings are in its own pane.
        super().__init__(Outcome(Ending.FAILED, 0, message, is_about_settings and not service.is_provider))


class TooLongError(ServiceError):
    pass


class UnreachableError(ServiceError):
    """A request has had no answer, and another may."""


class RefusalError(Exception):
    """A service has answered with an error: as a status, or else within a stream."""

    def __init__(
        self, body: object, status: int | None = None, address: str = "", headers: Mapping[str, str] = {}
    ) -> None:
        self.body = body
        self.status = status
        self.address = address
        self.retry_after = _seconds_to_wait(headers)
        self._should_retry = headers.get("x-should-retry")
        details: dict[str, Any] = {}
        while isinstance(body, dict | list) and body:
            if isinstance(body, list):
                body = body[0]
            elif inner := body.get("error") or body.get("message") or body.get("detail"):
                details, body = details | body, inner
            else:
                break
        metadata = details.get("metadata")
        # OpenRouter has only a heading for a message, with the words of the model's host beside it.
        beneath = metadata.get("raw", "") if isinstance(metadata, dict) else ""
        self.words = " ".join(f"{body or ''} {beneath}".split())
        self._codes = " ".join(str(details.get(name) or "") for name in ("type", "code", "param"))
        super().__init__(self.words)

    def names(self, word: str) -> bool:
        return self.says(rf"(?<!\w){re.escape(word)}\b")

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.words} {self._codes}", re.IGNORECASE))

    @property
    def is_bad_call(self) -> bool:
        return self.says(_BAD_CALL)

    @property
    def has_too_many_tools(self) -> bool:
        return self.status in (400, 422) and self.says(_TOO_MANY_TOOLS)

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or (self.status != 429 and self.says(_TOO_LONG))

    @property
    def may_pass(self) -> bool:
        """Whether the same request is worth another try."""
        if self.retry_after > _LONGEST_WAIT or self.is_too_long or self.is_bad_call:
            return False
        if self._should_retry in ("true", "false"):
            return self._should_retry == "true"
        if self.status:
            return self.status in (408, 409, 429) or self.status >= 500
        return not (_LASTING.search(self._codes) or re.search(r"\b4(?!08|09|29)\d\d\b", self._codes))

    def explained(self, service: Service, tools: int = 0) -> ServiceError:
        """`tools` is the number that the request has offered."""
        said = f": {words}" if (words := masked(self.words, service)) else ""
        if self.is_too_long:
            return TooLongError(f"the conversation is too long for the model's context window{said}", service)
        if tools and self.has_too_many_tools:
            remedy = "List only those that it needs, as in 'Tools: NAME from FILE', or share them out among agents"
            return ServiceError(
                f"{service.name} refuses a prompt with {tools:,} tools. {remedy}. It said{said}", service
            )
        match self.status:
            case None:
                message = f"{service.name} gave up on its reply"
            case 401 if service.key or service.is_provider:
                message = f"{service.name} refused the key (401)"
            case 404 | 405:
                message = f"{self.address} answered {self.status}"
            case _ if self.retry_after > _LONGEST_WAIT:
                message = f"{service.name} answered {self.status}, and asks to wait {self.retry_after:,.0f} s"
            case _:
                message = f"{service.name} answered {self.status}"
        return ServiceError(message + said, service, is_about_settings=self.status in (401, 403, 404, 405))


def _seconds_to_wait(headers: Mapping[str, str]) -> float:
    """What `Retry-After` asks for, as a number or as a date, or OpenAI's finer header. It is 0 if they do not say."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", number := headers.get(name, "")):
            return float(number) * unit
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(mktime_tz(date) - time.time(), 0)
    return 0


def unreachable(error: BaseException, service: Service) -> ServiceError:
    """The error for a request that has had no answer, from the innermost cause that says anything."""
    causes = [error]
    while (cause := _cause_of(causes[-1])) and cause not in causes:
        causes.append(cause)
    if certificate := next((each for each in causes if isinstance(each, ssl.SSLCertVerificationError)), None):
        why = f"its certificate is not trusted: {getattr(certificate, 'verify_message', '') or certificate}"
    elif any(isinstance(each, ConnectionRefusedError) for each in causes):
        why = "the connection was refused"
    elif any(isinstance(each, TimeoutError) for each in causes):
        why = "it did not answer in time"
    else:
        why = next(filter(None, map(str, reversed(causes))), type(error).__name__)
    host = urlsplit(service.base).netloc.rpartition("@")[2]
    place = "" if service.name == host else f" at {host}"
    message = f"{service.name} cannot be reached{place}: {masked(why, service)}"
    return (ServiceError if certificate else UnreachableError)(message, service, is_about_settings=True)


def masked(words: str, service: Service) -> str:
    """A service's words on one line of a fair length, without the secrets that it was reached with."""
    text = " ".join(secrets_of(service).mask(words).split())
    return cut(text, _LONGEST)


def secrets_of(service: Service) -> Secrets:
    return Secrets([service.key, unquote(urlsplit(service.base).password or "")])


def _cause_of(error: BaseException) -> BaseException | None:
    return error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
