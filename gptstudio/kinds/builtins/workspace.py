"""The three file tools for agents. They cannot reach outside the workspace, or else the working folder."""

import json
import os
from pathlib import Path, PureWindowsPath

from gptstudio.formats.problems import limit_in_words
from gptstudio.kinds.builtins.definition import Arguments, Field, builtin
from gptstudio.kinds.builtins.file_text import bytes_for, diff, readable_text, text_in
from gptstudio.kinds.builtins.files import review_reading
from gptstudio.library.files import is_file, is_folder, read_bytes, readable
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.sandbox import writable
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.workspaces import is_in_git

TRUNCATED = "-- truncated; use offset/limit to fetch more --"
_PAGE = 200
_LONGEST_LINE = 2000
_LONGEST_RESULT = 12_000
_LARGEST_FILE = 20_000_000


class ReadFile(Arguments):
    path: str = Field(description="The file, relative to the workspace")
    offset: int = Field(0, description="The first line to give, counted from 0")
    limit: int = Field(_PAGE, description="How many lines to give")


@builtin(
    "sys.read_file",
    ReadFile,
    "Gives some lines of a text file in the workspace",
    review=lambda given, context: review_reading(_root(context) / given.path),
    uses_files=True,
)
def read_file(given: ReadFile, context: CallContext) -> str:
    text = readable_text(read_bytes(_existing_file(given.path, context)), given.path)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")[max(given.offset, 0) :]
    shown: list[str] = []
    room = _LONGEST_RESULT + 1
    for line in lines[: given.limit if given.limit > 0 else _PAGE]:
        if (room := room - len(line[:_LONGEST_LINE]) - 1) < 0:
            break
        # The start of a secret would not be known for one once it is cut.
        shown.append(line if len(line) <= _LONGEST_LINE else context.secrets.mask(line)[:_LONGEST_LINE])
    return "\n".join(shown if shown == lines else [*shown, TRUNCATED])


class ListFiles(Arguments):
    path: str = Field(".", description="The folder, relative to the workspace")
    page: int = Field(1, description="Which page of names, counted from 1")
    page_size: int = Field(_PAGE, description="How many names a page has")


@builtin(
    "sys.list_files", ListFiles, "Lists one folder of the workspace as JSON; folders end in a slash", uses_files=True
)
def list_files(given: ListFiles, context: CallContext) -> str:
    if not is_folder(folder := _confined(given.path, context)):
        raise CallError(f"{given.path} is not a folder")
    names = sorted(path.name + ("/" if is_folder(path) else "") for path in folder.iterdir() if path.name != ".git")
    size = given.page_size if given.page_size > 0 else _PAGE
    return json.dumps(names[(max(given.page, 1) - 1) * size :][:size], ensure_ascii=False)


class EditFile(Arguments):
    path: str = Field(description="The file, relative to the workspace")
    old_str: str = Field("", description="The text to replace, wherever it occurs; empty to create the file")
    new_str: str = Field(description="The text to put in its place")


def _edited(given: EditFile, context: CallContext) -> tuple[Path, str]:
    path = _confined(given.path, context)
    if not given.old_str and not os.path.lexists(path):
        return path, given.new_str
    text, old, new = text_in(_existing_file(given.path, context)), given.old_str, given.new_str
    if not old:
        raise CallError(f"{given.path} exists, so old_str must say what to replace")
    if old == new:
        raise CallError("old_str and new_str are the same")
    # read_file shows every line ending as LF, so that is what a model writes.
    if "\r\n" in text and "\r" not in old + new and (old not in text or text.count("\r\n") == text.count("\n")):
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    if old not in text:
        raise CallError(f"old_str does not occur in {given.path}")
    return path, text.replace(old, new)


def _review_edit(given: EditFile, context: CallContext) -> str:
    try:
        return diff(*_edited(given, context))
    except CallError:  # That a text does not occur in a file tells of what it holds.
        if reading := review_reading(_confined(given.path, context)):
            return reading
        raise


@builtin(
    "sys.edit_file",
    EditFile,
    "Replaces text in a file of the workspace, or creates the file",
    review=_review_edit,
    uses_files=True,
)
def edit_file(given: EditFile, context: CallContext) -> str:
    path, text = _edited(given, context)
    writable(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, bytes_for(path, text))
    return f"{'Edited' if given.old_str else 'Created'} {given.path}"


def _root(context: CallContext) -> Path:
    return Path(os.path.realpath(context.folder / (context.request.workspace or "")))


def _confined(name: str, context: CallContext) -> Path:
    root = _root(context)
    path = Path(os.path.realpath(root / name))
    if PureWindowsPath(name).root or Path(name).anchor or not path.is_relative_to(root):
        raise CallError(f"{name} is not a relative path within the workspace")
    if is_in_git(Path(name)) or is_in_git(path.relative_to(root)):
        raise CallError(f"{name} is under .git, which is out of bounds")
    return readable(path)


def _existing_file(name: str, context: CallContext) -> Path:
    if not is_file(path := _confined(name, context)):
        raise CallError(f"{name} {'is not a regular file' if os.path.lexists(path) else 'does not exist'}")
    if path.stat().st_size > _LARGEST_FILE:
        raise CallError(f"{name} is larger than {limit_in_words(_LARGEST_FILE)}")
    return path
