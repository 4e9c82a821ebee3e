"""A request as a value. Its secrets are kept apart, so that it can be sent, shown, or written as a curl command."""

import shlex
from base64 import b64encode
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from gptstudio.runtime.variables import to_bytes
from gptstudio.secrets.masking import MASK

Pairs = tuple[tuple[str, str], ...]
BASIC = "Basic "


class Secret(NamedTuple):
    place: str
    name: str
    """The header, query parameter or cookie."""
    values: Mapping[str, str]
    """The value under the name of its variable; for `BASIC`, the user's name and then the password."""
    prefix: str = ""
    aliases: tuple[str, ...] = ()
    """The stored credentials that it comes from, if it does."""

    @property
    def text(self) -> str:
        joined = ":".join(self.values.values())
        return b64encode(to_bytes(joined)).decode() if self.prefix == BASIC else joined

    @property
    def in_shell(self) -> str:
        return '"' + ":".join(f"${variable}" for variable in self.values) + '"'


class FormPart(NamedTuple):
    name: str
    content: str | Path
    media_type: str = ""


class Request(NamedTuple):
    method: str
    url: str
    headers: Pairs = ()
    cookies: Pairs = ()
    body: str | Path | tuple[FormPart, ...] | None = None
    """Text, a file, or the parts of a multipart body."""
    secrets: tuple[Secret, ...] = ()

    @property
    def parts(self) -> tuple[FormPart, ...]:
        return self.body if isinstance(self.body, tuple) else ()

    @property
    def files(self) -> list[Path]:
        return [each for each in (self.body, *(part.content for part in self.parts)) if isinstance(each, Path)]

    @property
    def shown_body(self) -> str:
        """A file is named, not read."""
        if not isinstance(self.body, tuple):
            return _shown(self.body or "")
        return "\n".join(f"{name}{kind and f' ({kind})'}: {_shown(content)}" for name, content, kind in self.body)

    def at(self, origin: str) -> "Request":
        return self._replace(url=origin + urlsplit(self.url)._replace(scheme="", netloc="").geturl())

    def has_header(self, name: str) -> bool:
        return any(each.lower() == name.lower() for each, _ in self.whole().headers)

    def whole(self, *, masked: bool = False) -> "Request":
        """The request with its cookies and secrets in their places. A mask hides even the shortest secret."""
        url, headers, cookies = self.url, list(self.headers), list(self.cookies)
        for secret in self.secrets:
            if secret.place == "query":
                url += f"{'&' if '?' in url else '?'}{escaped(secret.name)}={MASK if masked else escaped(secret.text)}"
            else:
                shown = secret.prefix + (MASK if masked else secret.text)
                (cookies if secret.place == "cookie" else headers).append((secret.name, shown))
        if cookies:
            headers.append(("Cookie", "; ".join(f"{name}={value}" for name, value in cookies)))
        return self._replace(url=url, headers=tuple(headers), cookies=(), secrets=())

    def described(self) -> str:
        """The request for the user to approve."""
        whole = self.whole(masked=True)
        lines = [f"{whole.method} {whole.url}", *(f"{name}: {value}" for name, value in whole.headers)]
        return "\n".join([*lines, "", self.shown_body.replace("\r\n", "\n")]).rstrip()

    def as_curl(self) -> str:
        """A command for a POSIX shell, which takes each secret from its variable."""
        method = {"GET": "" if self.body is None else "--request GET ", "HEAD": "--head "}
        start = f"curl {method.get(self.method, f'--request {self.method} ')}{shlex.quote(self.url)}"
        return " \\\n  ".join([start, *self._curl_headers(), *self._curl_body()])

    def _curl_headers(self) -> Iterator[str]:
        for name, value in self.headers:
            if not (self.parts and name == "Content-Type"):  # curl chooses a boundary of its own.
                yield "--header " + shlex.quote(f"{name}: {value}" if value else f"{name};")
        cookies = [shlex.quote(f"{name}={value}") for name, value in self.cookies]
        for secret in self.secrets:
            if secret.prefix == BASIC:
                yield f"--user {secret.in_shell}"
            elif secret.place == "header":
                yield f"--header {shlex.quote(f'{secret.name}: {secret.prefix}')}{secret.in_shell}"
            elif secret.place == "query":
                yield f"--url-query {escaped(secret.name)}={secret.in_shell}"
            else:
                cookies.append(shlex.quote(f"{secret.name}=") + secret.in_shell)
        if cookies:
            yield "--cookie " + "'; '".join(cookies)

    def _curl_body(self) -> Iterator[str]:
        if isinstance(self.body, str):
            yield f"--data-raw {shlex.quote(self.body)}"
        elif isinstance(self.body, Path):
            yield "--data-binary " + shlex.quote(f"@{self.body}")
        for name, content, media_type in self.parts:
            if media_type:
                given = f"{'@' if isinstance(content, Path) else ''}{_in_quotes(str(content))}"
                yield "--form " + shlex.quote(f"{name}={given};type={media_type}")
            else:
                yield "--form-string " + shlex.quote(f"{name}={content}")


def escaped(text: str, safe: str = "") -> str:
    return quote(to_bytes(text), safe)


def _shown(content: str | Path) -> str:
    return f"the file {content}" if isinstance(content, Path) else content


def _in_quotes(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
