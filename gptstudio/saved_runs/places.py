"""The folders of this machine, for which a recording has placeholders."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from gptstudio.library.files import registry_of
from gptstudio.storage.folders import cache_folder

_NAMES = ("tool", "folder", "workspace", "registry", "cache", "home", "temp")
# Text that only looks like a placeholder is written with one more backslash after its braces.
_PLACEHOLDER = r"\{\{(?P<escape>\\*)(?P<name>" + "|".join(_NAMES) + r")\}\}"
_JSON_STRING = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"')
_ON_EVERY_MACHINE = ("/", "/tmp")


class Places:
    def __init__(self, tool_file: Path, folder: Path, workspace: Path) -> None:
        folders = (tool_file.parent, folder, workspace, registry_of(tool_file), cache_folder(), Path.home())
        self._paths = dict(zip(_NAMES, map(str, (*folders, tempfile.gettempdir())), strict=True))

    @cached_property
    def _names(self) -> dict[str, str]:
        return {form: name for name, path in reversed(self._paths.items()) for form in _forms(path)}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Each test has its own workspace and so its own pattern, which takes longer to compile than a replay."""
        paths = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return re.compile(rf"{_PLACEHOLDER}|(?<![\w.])(?P<path>{paths})(?![\w-]|\.\w)")

    def hidden(self, text: str) -> str:
        """The text with a placeholder, such as `{{workspace}}`, for each folder."""

        def within(part: str) -> str:
            may_hold_one = "{{" in part or any(form in part for form in self._names)
            return self._pattern.sub(hide, part) if may_hold_one else part

        def hide(found: re.Match[str]) -> str:
            name = self._names[found["path"]] if found["path"] else f"\\{found['escape']}{found['name']}"
            return "{{" + name + "}}"

        return _changed(text, within)

    def restored(self, text: str) -> str:
        """A hidden text as it reads on this machine."""

        def restore(found: re.Match[str]) -> str:
            return "{{" + found["escape"][1:] + found["name"] + "}}" if found["escape"] else self._paths[found["name"]]

        return _changed(text, lambda part: re.sub(_PLACEHOLDER, restore, part)) if "{{" in text else text


def _forms(path: str) -> Iterator[str]:
    for whole in () if path in _ON_EVERY_MACHINE else (path, os.path.realpath(path)):
        yield from (whole, Path(whole).as_posix(), quote(os.fsencode(whole)), json.dumps(whole)[1:-1])


def _changed(text: str, change: Callable[[str], str]) -> str:
    """In JSON the change is made within each string, since a path may need escapes there."""

    def within(literal: re.Match[str]) -> str:
        old = json.loads(literal[0])
        return literal[0] if (new := change(old)) == old else json.dumps(new, ensure_ascii=False)

    with suppress(ValueError, RecursionError):
        json.loads(text)
        return _JSON_STRING.sub(within, text)
    return change(text)
