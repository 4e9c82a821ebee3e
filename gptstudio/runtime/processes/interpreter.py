"""From an interpreter line to the arguments of a process."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from gptstudio.language.body import program_words
from gptstudio.library.files import is_file
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.processes import windows

_VARIABLE = re.compile(r"\$\{!?(\w+)\}|\$([A-Za-z_]\w*)")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"']|["'])+""")
_PIECE = re.compile(r"""'([^']*)'|"([^"]*)"|([^"']+|.)""")
_SHELL = "/bin/sh"
_SHELL_SYNTAX = re.compile(r"[`\\~<>(){}*]|\$(?!\{?\w)")


def expand(text: str, variables: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    return _VARIABLE.sub(lambda match: escape(variables.get(match[1] or match[2], "")), text)


def split_line(line: str, variables: Mapping[str, str]) -> list[str]:
    """The line's words, with no shell: a value stays one argument, and an empty unquoted one vanishes."""
    words = []
    for word in _WORD.findall(line):
        pieces = _PIECE.findall(word)
        text = "".join(literal + expand(quoted + bare, variables) for literal, quoted, bare in pieces)
        if text or any(not bare for _, _, bare in pieces):
            words.append(text)
    return words


def command_for(line: str, script: Path | None, variables: Mapping[str, str], folder: Path) -> list[str]:
    last = [str(script)] if script else []
    if sys.platform == "win32":
        program, *rest = program_words(split_line(line, variables)) or [""]
        options = windows.script_options(program, rest) if script else rest
        return [find_program(program, variables, folder), *options, *last]
    if script and line.strip() == _SHELL:  # One shell need not start another.
        return [_SHELL, *last]
    # A missing program is named in our words, unless only the shell can tell which one is meant.
    if (name := program_name(line, variables)) is not None:
        found = find_program(name, variables, folder)
        if name == "python" and Path(found).name == "python3":
            start, end = _program_word(line)[0].span()
            line = f"{line[:start]}python3{line[end:]}"
    # With no IFS and no globbing, the shell expands variables but never splits or matches their values.
    line = re.sub(r"\$\{!(?=\w+\})", "${", line)
    return [_SHELL, "-c", f'IFS=; set -f; exec {line} "$@"', "sh", *last]


def installed_program(name: str, variables: Mapping[str, str], folder: Path) -> str | None:
    """The file that a program's name leads to. Many systems have no `python`, and then `python3` stands for it."""
    path = variables.get("PATH", os.defpath)
    if sys.platform == "win32":
        return windows.installed(name, path, folder)
    names = [name, "python3"] if name == "python" else [str(folder / name) if _is_path(name) else name]
    return next(filter(None, (shutil.which(each, path=path) for each in names)), None)


def find_program(name: str, variables: Mapping[str, str], folder: Path) -> str:
    if not name:
        raise NotStartedError("the '#!' line names no program")
    if found := installed_program(name, variables, folder):
        return found
    if needs_git_for_windows(name):
        raise NotStartedError(f"Windows has no '{name}'. Install Git for Windows, which brings one")
    if not _is_path(name):
        raise NotStartedError(f"the program '{name}' is not installed, or is not on PATH")
    raise NotStartedError(f"the program {name} {'is not executable' if is_file(folder / name) else 'does not exist'}")


def needs_git_for_windows(name: str) -> bool:
    return sys.platform == "win32" and windows.is_unix_shell(name)


def program_name(line: str, variables: Mapping[str, str]) -> str | None:
    """The program that an interpreter line starts, or None if only the shell can tell."""
    leading = "".join(line[: word.end()] for word in _program_word(line))
    if _SHELL_SYNTAX.search(_VARIABLE.sub("", leading)) or re.search(r"PATH=|\s-", leading):
        return None
    return next(iter(program_words(split_line(line, variables))), "")


def program_variables(line: str) -> list[str]:
    """The variables that the program's name is made from."""
    return [name for word in _program_word(line) for name in variables_in(word[0])]


def variables_in(text: str) -> list[str]:
    return [match[1] or match[2] for match in _VARIABLE.finditer(text)]


def _program_word(line: str) -> list[re.Match[str]]:
    """The word that names the program, if the line has any."""
    words = list(_WORD.finditer(line))
    return words[len(words) - len(program_words([word[0] for word in words])) :][:1]


def _is_path(name: str) -> bool:
    return "/" in name or os.sep in name
