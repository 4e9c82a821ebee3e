"""Built-ins for files. Their paths start from the working folder."""

import os
import stat
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path

from gptstudio.formats.problems import cause_of
from gptstudio.kinds.builtins.definition import Arguments, Field, Values, builtin
from gptstudio.kinds.builtins.file_text import bytes_for, diff, readable_text, text_in
from gptstudio.language.body import BodyKind
from gptstudio.library.files import is_file, is_folder, read_bytes, readable
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.sandbox import writable
from gptstudio.runtime.variables import to_bytes
from gptstudio.secrets.files import is_secret_file
from gptstudio.storage.atomic import write_atomically


class Read(Arguments):
    filename: str = Field(description="The file to read")


def review_reading(path: Path) -> str | None:
    """A link counts by both its names."""
    real = Path(os.path.realpath(path))
    return f"Read {real}, which may hold secrets" if is_secret_file(path) or is_secret_file(real) else None


def _if_outside(verb: str, name: str, context: CallContext) -> str | None:
    path = Path(os.path.realpath(context.folder / name))
    is_inside = any(
        path.is_relative_to(os.path.realpath(each)) for each in (context.folder, context.variables.workspace)
    )
    return None if is_inside else f"{verb} {path}"


@builtin(
    "sys.read",
    Read,
    "Gives the contents of a file",
    review=lambda given, context: (
        review_reading(context.folder / given.filename) or _if_outside("Read", given.filename, context)
    ),
    uses_files=True,
)
def read(given: Read, context: CallContext) -> str:
    """A model gets text or nothing. Any other caller gets every byte as it is."""
    data = read_bytes(context.folder / given.filename)
    if any(each.tool.tool.body.kind is BodyKind.PROMPT for each in context.tool_calls()):
        return readable_text(data, given.filename)
    return data.decode(errors="surrogateescape")


class Write(Arguments):
    filename: str = Field(description="The file to write")
    content: str = Field("", description="The text to put in it")

    def __init__(self, accepted: Values) -> None:
        super().__init__(accepted)
        self.has_content = "content" in accepted


def _written(given: Write, context: CallContext) -> Path:
    path = context.folder / given.filename
    if not given.has_content and is_file(readable(path)) and path.stat().st_size:
        raise CallError(f"no content was given, and {given.filename} is not empty; to empty it, give an empty content")
    return path


@builtin(
    "sys.write",
    Write,
    "Writes a file, and makes its folders if they are missing",
    review=lambda given, context: diff(_written(given, context), given.content),
    uses_files=True,
)
def write(given: Write, context: CallContext) -> str:
    path, data = writable(_written(given, context)), to_bytes(given.content)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
    return f"Wrote {len(data)} bytes to {given.filename}"


@builtin(
    "sys.append",
    Write,
    "Adds text to the end of a file",
    review=lambda given, context: diff(path := context.folder / given.filename, text_in(path) + given.content),
    uses_files=True,
)
def append(given: Write, context: CallContext) -> str:
    path = context.folder / given.filename
    with writable(path).open("ab") as file:
        return f"Appended {file.write(bytes_for(path, given.content))} bytes to {given.filename}"


class List(Arguments):
    dir: str = Field("", description="The folder to list; the working folder if left out")


@builtin(
    "sys.ls",
    List,
    "Lists a folder, one name a line, with a slash after each folder",
    review=lambda given, context: _if_outside("List", given.dir, context),
    uses_files=True,
)
def ls(given: List, context: CallContext) -> str:
    paths = sorted(readable(context.folder / given.dir).iterdir(), key=lambda path: path.name)
    return "\n".join(path.name + ("/" if is_folder(path) else "") for path in paths)


class Find(Arguments):
    pattern: str = Field(description="A pattern for the name, such as *.txt")
    directory: str = Field("", description="The folder to search; the working folder if left out")


@builtin(
    "sys.find",
    Find,
    "Finds files by name, in a folder and all below it",
    review=lambda given, context: _if_outside(f"Look for {given.pattern} in", given.directory, context),
    uses_files=True,
)
def find(given: Find, context: CallContext) -> str:
    root = readable(context.folder / given.directory)
    if not is_folder(root):
        raise CallError(f"{given.directory} is not a folder")
    unread: list[OSError] = []
    found = (
        Path(given.directory, Path(folder, name).relative_to(root)).as_posix() + ending
        for folder, folders, files in os.walk(root, onerror=unread.append)
        for names, ending in ((folders, "/"), (files, ""))
        for name in names
        if fnmatchcase(name, given.pattern)
    )
    return "\n".join([*sorted(found), *(f"-- not searched: {each.filename}: {cause_of(each)} --" for each in unread)])


class Stat(Arguments):
    filepath: str = Field(description="The file or folder to look at")


@builtin(
    "sys.stat",
    Stat,
    "Gives a file's mode, size and time of last change",
    review=lambda given, context: _if_outside("Look at", given.filepath, context),
    uses_files=True,
)
def status(given: Stat, context: CallContext) -> str:
    found = readable(context.folder / given.filepath).stat()
    kind = "Directory" if stat.S_ISDIR(found.st_mode) else "File"
    changed = datetime.fromtimestamp(found.st_mtime).astimezone().isoformat(timespec="seconds")
    return (
        f"{kind} {given.filepath} mode: {stat.filemode(found.st_mode)}, size: {found.st_size} bytes, modtime: {changed}"
    )


class Remove(Arguments):
    location: str = Field(min_length=1, description="The file or empty folder to remove")


@builtin(
    "sys.remove",
    Remove,
    "Removes a file or an empty folder",
    review=lambda given, context: f"Remove {context.folder / given.location}",
    uses_files=True,
)
def remove(given: Remove, context: CallContext) -> str:
    path = context.folder / given.location
    writable(path.parent)
    if is_folder(path) and not path.is_symlink():
        path.rmdir()
    else:
        path.unlink()
    return f"Removed {given.location}"
