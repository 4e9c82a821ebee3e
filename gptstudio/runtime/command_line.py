"""A request as the `gptstudio run` line that does the same."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from gptstudio.formats.json_values import as_text, dumps
from gptstudio.language.variables import shell_variable
from gptstudio.runtime.input_secrets import is_secret_argument, is_secret_variable, request_secrets
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.masking import Secrets
from gptstudio.secrets.policy import Secrecy, find_secrets, secrecy


def command_line(request: RunRequest, *, for_powershell: bool = sys.platform == "win32") -> str:
    """In place of a secret, the line names a variable of the user's shell."""
    quote = _powershell_quote if for_powershell else _posix_quote

    secrets = Secrets(request_secrets(request))

    def holds_a_secret(text: str) -> bool:
        return secrets.mask(text) != text or bool(find_secrets(text))

    def pair(name: str, value: str, is_secret: bool) -> str:
        if not (value and (is_secret or holds_a_secret(value))):
            return quote(f"{name}={value}")
        variable = shell_variable(name)
        return (
            f"({_powershell_string(name + '=')} + $env:{variable})"
            if for_powershell
            else f'{quote(name)}="${variable}"'
        )

    def option(flag: str, raw: str, quoted: str) -> str:
        return f"{flag}={quoted}" if raw.startswith("-") else f"{flag} {quoted}"

    plain = {
        "--chdir": request.folder,
        "--workspace": request.workspace,
        "--sub-tool": request.tool.name,
        "--environment": request.environment,
        "--model": request.model,
        "--default-model": request.default_model,
        "--timeout": request.timeout and str(request.timeout).removesuffix(".0"),
    }
    words = [option(flag, str(value), quote(str(value))) for flag, value in plain.items() if value]
    words += [] if request.validates else ["--no-validate"]
    if request.sandbox:
        words += [
            "--sandbox",
            *(f"--allow-{kind} {quote(target)}" for kind, target in sorted(request.sandbox.allowances)),
        ]
    words += [f"--map {quote(f'{name}={folder}')}" for name, folder in request.repositories.items()]
    words += [f"--server {quote(f'{name}={url}' if name else url)}" for name, url in request.servers.items()]
    for name, value in request.variables.items():
        is_secret = is_secret_variable(request, name)
        flag = "--secret-env" if is_secret and secrecy(name, value) < Secrecy.SECRET else "--env"
        words.append(option(flag, name, pair(name, value, is_secret)))
    input_, arguments = _input_and_arguments(request)
    for name, value in arguments.items():
        words.append(option("--arg", name, pair(name, as_text(value), is_secret_argument(request, name, value))))
    source = request.tool.source.removeprefix(f"{request.folder}{os.sep}")
    if source != request.tool.source and (source.startswith(("sys.", "github.com")) or " from " in source):
        source = request.tool.source
    source = "./-" if source == "-" else source  # Or it would stand for standard input.
    operands = [source, input_] if input_ else [source]
    words += ["--"] if any(operand.startswith("-") for operand in operands) else []
    for name, operand in zip(("SOURCE", "INPUT"), operands, strict=False):
        variable = f"$env:{name}" if for_powershell else f'"${name}"'
        words.append(variable if holds_a_secret(operand) else quote(operand))
    return " ".join(["gptstudio run", *words])


def _input_and_arguments(request: RunRequest) -> tuple[str, Mapping[str, Any]]:
    """Only `--arg` can take a secret from the shell. Only JSON can hold a NUL, or a name with `=` in it."""
    given = arguments_of(request.input)
    secret = {name: as_text(value) for name, value in given.items() if is_secret_argument(request, name, value)}
    awkward = {
        name: value
        for name, value in request.arguments.items()
        if ("=" in name or "\0" in as_text(value)) and not is_secret_argument(request, name, value)
    }
    if not (secret or awkward):
        return request.input, request.arguments
    in_json = {name: value for name, value in given.items() if name not in secret} | awkward
    return dumps(in_json), secret | {name: value for name, value in request.arguments.items() if name not in awkward}


def _posix_quote(text: str) -> str:
    """zsh takes a bare word that starts with `=` for the path of a command."""
    quoted = shlex.quote(text)
    return f"'{quoted}'" if quoted.startswith("=") else quoted


def _powershell_quote(text: str) -> str:
    return text if re.fullmatch(r"\w[\w=./\\:-]*", text) else _powershell_string(text)


def _powershell_string(text: str) -> str:
    """PowerShell takes typographic single quotes for plain ones."""
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", text) + "'"
