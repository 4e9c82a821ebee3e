"""What Windows does differently: where programs are found, and that cmd.exe parses some command lines."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from gptstudio.runtime.outcome import NotStartedError
from gptstudio.storage.folders import program_on_path, windows_program

CMD = ("cmd.exe", "/c")
"""The start of a command whose last word is a line for cmd.exe."""
_UNIX_SHELLS = ("sh", "bash")
_UNIX_FOLDERS = ("/bin/", "/usr/", "/opt/")
_LINE_VARIABLE = "GPTSTUDIO_BATCH_LINE"
_ONLY_ON_PATH = {"NoDefaultCurrentDirectoryInExePath": "1"}
"""Without this, a `node.bat` in the working folder would run in place of the `node` that a command or `npx` names."""
_LONGEST_LINE = 8191 - len(_LINE_VARIABLE) - 1
_VARIABLE = re.compile(r"%(?=([^%:]+)(?::[^%]*)?%)")
_PLAIN_WORD = re.compile(r"[\w#$*+\-./:?@\\]+")


def installed(name: str, path: str, folder: Path) -> str | None:
    """The file that a program's name leads to, also if it is written as on Unix."""
    name = _local_name(name)
    if "/" in name or "\\" in name:
        return windows_program(folder / name)
    if name not in _UNIX_SHELLS:
        return program_on_path(name, path)
    # Windows' own bash only starts WSL, which cannot open our paths. Git has one, but leaves it off PATH.
    folders = [each for each in path.split(os.pathsep) if Path(each).name.lower() not in ("system32", "windowsapps")]
    if git := program_on_path("git", path):
        folders.append(str(Path(git).parent.with_name("bin")))
    return program_on_path(name, os.pathsep.join(folders))


def is_unix_shell(name: str) -> bool:
    return _local_name(name) in _UNIX_SHELLS


def script_options(program: str, options: Sequence[str]) -> list[str]:
    """Those options, and what else the program needs in order to run the file that follows them."""
    if Path(program).stem.lower() == "cmd" and not any(option.lower().startswith(("/c", "/k")) for option in options):
        return [*options, "/q", "/c"]
    return list(options)


def line_for_cmd(argv: Sequence[str], variables: Mapping[str, str]) -> tuple[str, dict[str, str]] | None:
    """If cmd.exe will parse this command, the line to give it and all the variables that it then needs."""
    if tuple(argv[:-1]) == CMD:
        return _one_line(argv[-1].strip(), "Join the commands with &&"), {**variables, **_ONLY_ON_PATH}
    if Path(argv[0]).suffix.lower() not in (".bat", ".cmd"):
        return None
    advice = f"{argv[0]} is a batch file, so pass that value in a variable or a file"
    line = _one_line(" ".join(map(_quoted, argv)), advice)
    # A batch file that hands its arguments on with `call` expands them again.
    if named := {name.upper() for name in _VARIABLE.findall(line)} & {name.upper() for name in variables}:
        raise NotStartedError(f"cmd.exe could replace %{min(named)}% in an argument. {advice}")
    # Quotes do not protect a `%`, but cmd.exe does not expand what an expansion has brought in.
    return f"%{_LINE_VARIABLE}%", {**variables, **_ONLY_ON_PATH, _LINE_VARIABLE: line}


def _one_line(line: str, advice: str) -> str:
    if "\n" in line or "\r" in line:
        raise NotStartedError(f"cmd.exe would drop all after the first line break. {advice}")
    if len(line) > _LONGEST_LINE:
        raise NotStartedError(f"cmd.exe takes {_LONGEST_LINE:,} characters at most. Pass long text in a file")
    return line


def _quoted(word: str) -> str:
    """A doubled quote keeps cmd.exe inside the quotes, and is one quote to the program that gets the word next."""
    if _PLAIN_WORD.fullmatch(word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def _local_name(program: str) -> str:
    """Windows has no /bin, and its `python3` is usually only a link to the Store."""
    name = program.rpartition("/")[2] if program.startswith(_UNIX_FOLDERS) else program
    return "python" if name == "python3" else name
