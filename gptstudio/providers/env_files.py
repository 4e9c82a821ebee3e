"""Variables from a .env file, and a provider's settings to one."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from gptstudio.formats.encoding import NUL_CAUSE
from gptstudio.formats.problems import FileError, Problem
from gptstudio.language.provider_meta import ProviderMeta
from gptstudio.library.files import read_text
from gptstudio.secrets.policy import secrecy

# The parser takes quadratic time over a run of spaces.
_SIZE_LIMIT = 2**16


def read_env(path: Path) -> dict[str, str]:
    """Values are taken as they are written: `$NAME` is not expanded. An error quotes none of them."""
    from dotenv.parser import parse_stream

    if "\0" in (text := read_text(path, _SIZE_LIMIT).text):
        raise FileError(Problem(path, NUL_CAUSE))
    values = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error:
            written = binding.original.string
            line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
            raise FileError(Problem(path, "this line is not NAME=value, or has a quote that is not closed", line))
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
    return values


def values_for(names: Iterable[str], values: Mapping[str, str]) -> dict[str, str]:
    """A name in another letter case counts too, where the exact one is missing."""
    wanted = list(names)
    others = {name.upper(): value for name, value in values.items() if name not in wanted}
    return {name: value for name in wanted if (value := values.get(name) or others.get(name.upper()))}


def env_template(meta: ProviderMeta, values: Mapping[str, str]) -> str:
    """Every variable with its help. Those that may be secret are left blank."""
    parts = []
    for variable in meta.variables:
        need = "required" if variable in meta.required else "optional"
        comments = f"{variable.title} ({need})\n{variable.description}".strip().splitlines()
        value = values.get(variable.name, "")
        value = "" if variable.is_secret or secrecy(variable.name, value) else value
        quoted = "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" if value else ""
        parts.append("".join(f"# {line}\n" for line in comments) + f"{variable.name}={quoted}\n")
    return "\n".join(parts)
