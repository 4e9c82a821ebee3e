"""The failures of model services, in their own words, with a cause only where that is certain."""

import re
import ssl
from typing import Any
from urllib.parse import unquote, urlsplit

from gptstudio.config.models import Service
from gptstudio.formats.problems import cut
from gptstudio.runtime.outcome import CallError, Ending, Outcome
from gptstudio.secrets.masking import Secrets

_TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|prompt is too long|too many tokens|request.too.large", re.IGNORECASE
)
_LASTING = re.compile(r"invalid|authentication|permission|not_found|quota|billing|policy|filter")
_LONGEST = 600


class ServiceError(CallError):
    def __init__(self, message: str, service: Service, *, is_about_settings: bool = False) -> None:
        # A provider's settings are in its own pane.
        super().__init__(Outcome(Ending.FAILED, 0, message, is_about_settings and not service.is_provider))


class TooLongError(ServiceError):
    pass


class RefusalError(Exception):
    """A service has answered with an error: as a status, or else within a stream."""

    def __init__(self, body: object, status: int | None = None, address: str = "") -> None:
        self.body = body
        self.status = status
        self.address = address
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
        return bool(re.search(rf"(?<!\w){re.escape(word)}\b", f"{self.words} {self._codes}", re.IGNORECASE))

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(_TOO_LONG.search(f"{self.words} {self._codes}")))

    @property
    def may_pass(self) -> bool:
        """Whether this is an error within a stream that is worth another try. The SDKs retry a status themselves."""
        is_lasting = _LASTING.search(self._codes) or re.search(r"\b4(?!08|09|29)\d\d\b", self._codes)
        return not (self.status or is_lasting or self.is_too_long)

    def explained(self, service: Service) -> ServiceError:
        said = f": {words}" if (words := masked(self.words, service)) else ""
        if self.is_too_long:
            return TooLongError(f"the conversation is too long for the model's context window{said}", service)
        match self.status:
            case None:
                message = f"{service.name} gave up on its reply"
            case 401 if service.key or service.is_provider:
                message = f"{service.name} refused the key (401)"
            case 404 | 405:
                message = f"{self.address} answered {self.status}"
            case _:
                message = f"{service.name} answered {self.status}"
        return ServiceError(message + said, service, is_about_settings=self.status in (401, 403, 404, 405))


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
    return ServiceError(message, service, is_about_settings=True)


def masked(words: str, service: Service) -> str:
    """A service's words on one line of a fair length, without the secrets that it was reached with."""
    text = " ".join(secrets_of(service).mask(words).split())
    return cut(text, _LONGEST)


def secrets_of(service: Service) -> Secrets:
    return Secrets([service.key, unquote(urlsplit(service.base).password or "")])


def _cause_of(error: BaseException) -> BaseException | None:
    return error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
