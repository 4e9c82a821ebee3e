"""What a credential tool prints."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gptstudio.language.variables import is_variable_name
from gptstudio.secrets.policy import is_plain_setting, looks_random, names_a_secret, secret_values

EXISTING_CREDENTIAL = "GPTSCRIPT_EXISTING_CREDENTIAL"
"""The variable in which a credential tool gets the credential that has expired."""
CREDENTIAL_EXPIRATION = "GPTSCRIPT_CREDENTIAL_EXPIRATION"
"""The variable in which a tool gets the time when the first of its credentials expires."""
CREDENTIAL_CONTEXT = "GPTSCRIPT_CREDENTIAL_CONTEXT"
"""The variable by which gptscript keeps stored credentials apart. We have environments for that."""
MODEL_CREDENTIAL = "sys.model.provider.credential"
"""The built-in that gives the default model's key. The fetched tools that may use it are stored under its name."""
_LONGEST_REASON = 4000
# Each line of a secret is searched for in all output, so a tool that prints without end would hang its run.
_LONGEST_SECRET = 2**14
_MOST_SECRET_LINES = 100


class Credential(NamedTuple):
    env: Mapping[str, str] = {}
    expires_at: datetime | None = None
    refresh_token: str = ""
    check_param: str = ""
    is_ephemeral: bool = False
    users: tuple[str, ...] | None = None
    """Who may use a stored one: registries, fetched tools, or an API key's origin. None until it has an owner."""

    @classmethod
    def from_output(cls, output: str) -> "Credential":
        """The credential that a tool has printed. Other text raises a `ValueError` that quotes none of it."""
        try:
            data = json.loads(output.strip() or "{}")
        except (ValueError, RecursionError):
            data = None
        return cls.from_json(data)

    @classmethod
    def from_json(cls, data: Any) -> "Credential":
        """Keys count in any letter case, as in gptscript."""
        data = {key.lower(): value for key, value in data.items()} if isinstance(data, dict) else None
        env = None if data is None else data.get("env") or {}
        if not isinstance(env, dict):
            raise ValueError('it must print a JSON object such as {"env": {"NAME": "value"}}')
        if not all(is_variable_name(name) and isinstance(value, str) for name, value in env.items()):
            raise ValueError('its "env" must map variable names to strings')
        try:
            expiry = datetime.fromisoformat(data["expiresat"]) if data.get("expiresat") else None
        except (ValueError, TypeError):
            raise ValueError('its "expiresAt" must be a time such as 2030-01-31T12:00:00Z') from None
        expiry = expiry and (expiry if expiry.tzinfo else expiry.replace(tzinfo=UTC))
        refresh_token, check_param = (str(data.get(key) or "") for key in ("refreshtoken", "checkparam"))
        return cls(env, expiry, refresh_token, check_param, data.get("ephemeral") is True)

    def to_json(self) -> dict[str, Any]:
        expiry = self.expires_at and rfc3339(self.expires_at)
        return {
            "env": dict(self.env),
            "expiresAt": expiry,
            "refreshToken": self.refresh_token,
            "checkParam": self.check_param,
        }

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    @property
    def state(self) -> str:
        """What a list says of the credential's expiry."""
        if not self.expires_at:
            return ""
        if self.refresh_token:
            return "renews itself"
        return "expired" if self.has_expired else f"expires {self.expires_at.astimezone():%Y-%m-%d %H:%M}"

    @property
    def secrets(self) -> list[str]:
        """The values to mask: all but plain settings, without which a result is useless."""
        others = [(name, value) for name, value in self.env.items() if not is_plain_setting(name, value)]
        named = [(name if names_a_secret(name) else "secret", value) for name, value in others]
        return [*secret_values(named), self.refresh_token]


def credential_title(name: str, users: Iterable[str] | None) -> str:
    """What to call a stored one. An API's key has its host and its scheme in one word, as gptscript names it."""
    for user in users or ():
        host = urlsplit(user).hostname if user.startswith(("http://", "https://")) else None
        if host and (parts := re.fullmatch(rf"{re.escape(host)}(.+?)(?: for (\S+))?( in .+ of .+)?", name)):
            return f"{parts[1]} for {parts[2] or host}{parts[3] or ''}"
    return name


def secrets_in(output: str) -> list[str]:
    """The values of the credential that a tool has printed. If it is no credential, the start of the text is secret."""
    try:
        return Credential.from_output(output).secrets
    except ValueError:
        return ["\n".join(output[:_LONGEST_SECRET].split("\n")[:_MOST_SECRET_LINES])]


def split_failure(output: str) -> tuple[str, str]:
    """The output of a credential tool that has failed: its reason, and the rest from where a credential may begin."""
    lines = output.splitlines(keepends=True)
    size = 0
    for count, line in enumerate(lines):
        size += len(line)
        if size > _LONGEST_REASON or _may_hold_a_credential(line):
            start = "".join(lines[:count])
            # JSON that is printed over several lines has opened above the line that gives it away.
            reason = re.split(r"(?m)^[ \t]*\{", start)[0]
            return reason.strip(), output[len(reason) :]
    return output.strip(), ""


def _may_hold_a_credential(line: str) -> bool:
    names = [quoted or bare for quoted, bare in re.findall(r"""["']([\w-]+)["']\s*:|\b([\w-]+)=""", line)]
    if any(name.lower() == "env" or names_a_secret(name) for name in names):
        return True
    return len(line.split()) == 1 and not line.strip().startswith(("{", '"')) and looks_random(line)


def rfc3339(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
