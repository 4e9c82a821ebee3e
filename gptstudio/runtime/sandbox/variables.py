"""The variables that a sandbox lets in: a few basics, and the way to the user's package indexes without any key."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from gptstudio.runtime.variables import IN_SANDBOX, Variables

_BASIC = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|NO_COLOR|GPTSCRIPT_(WORKSPACE_\w+|BIN)")
_INDEX = re.compile(
    r"(?i)(PIP|UV)_\w*(INDEX(_URL)?|FIND_LINKS)|UV_PYTHON_DOWNLOADS|NPM_CONFIG_(\S*REGISTRY|OFFLINE)|GO(PROXY|SUMDB|FLAGS|TOOLCHAIN)"
)
_CERTIFICATES = re.compile(r"SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|PIP_CERT")


def confined(variables: Variables) -> Variables:
    """Hide the shell's variables. What the user has given stays."""
    basics = {name: value for name, value in variables.inherited.items() if _BASIC.fullmatch(name)}
    return variables._replace(inherited=basics | {IN_SANDBOX: "1"}, hidden=variables.inherited)


def about_hidden(text: str, variables: Variables) -> str:
    """What to tell the user if a text names variables that the shell has, and the sandbox hides."""
    words = set(re.findall(r"\b[A-Z]\w{2,}", text)) - variables.all().keys() - for_packages(variables.hidden).keys()
    # Inside, the proxy's are the sandbox's own.
    names = sorted(name for name in words if variables.hidden.get(name) and not name.endswith("_PROXY"))
    options = " ".join(f"--env {name}" for name in names)
    remedy = f"let that in with {options}, or as a saved variable"
    return f"The sandbox hides your shell's {', '.join(names)}; {remedy}." if names else ""


def for_packages(variables: Mapping[str, str]) -> dict[str, str]:
    """Those that say where packages come from and which certificates to trust."""
    wanted = (name for name in variables if _INDEX.fullmatch(name) or _CERTIFICATES.fullmatch(name))
    return without_logins({name: variables[name] for name in wanted})


def without_logins(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: re.sub(r"(?<=://)[^/\s]*@", "", value) for name, value in variables.items()}


def configured_indexes() -> dict[str, str]:
    """What the user's files tell npm and Go. Without it, a private package's name would be sought in public."""
    found: dict[str, str] = {}
    go = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "go/env")
    for prefix, file in (("npm_config_", Path.home() / ".npmrc"), ("", go)):
        with suppress(OSError):
            pairs = (line.partition("=") for line in file.read_text(errors="replace").splitlines())
            found |= {prefix + name.strip(): value.strip() for name, _, value in pairs}
    return for_packages(found)


def named_files(variables: Mapping[str, str]) -> Iterator[str]:
    return (word for word in _words(variables) if word.startswith("/"))


def named_hosts(variables: Mapping[str, str]) -> Iterator[str]:
    for word in _words(variables):
        with suppress(ValueError):
            if (url := urlsplit(word)).hostname:
                yield url.netloc.lower()


def _words(variables: Mapping[str, str]) -> Iterator[str]:
    for value in for_packages(variables).values():
        yield from (word.removeprefix("file://") for word in re.split(r"[\s,|]+", value))
