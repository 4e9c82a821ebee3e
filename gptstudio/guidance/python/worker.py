"""The process in which jedi works, where it cannot hold up the window. It imports nothing of GPT Studio's.

Left to itself, jedi starts a project's interpreter, imports compiled modules, and puts the project on `sys.path` while
it looks for one. Any of these could run a tool's code, so here it only reads files.
"""

import faulthandler
import json
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from typing import Any

import jedi
from jedi.api.environment import InterpreterEnvironment
from jedi.file_io import FileIO
from jedi.inference.compiled.subprocess import InferenceStateSameProcess, functions

_SECONDS = 60
_MOST_CHOICES = 500
_OTHER_SYSTEMS_PATHS = "posixpath" if sys.platform == "win32" else "ntpath"


class _Reader(InferenceStateSameProcess):  # type: ignore[misc]
    def get_module_info(
        self, string: str, full_name: str, sys_path: list[str] | None = None, path: list[str] | None = None, **_: object
    ) -> tuple[object, bool | None]:
        """A module's file and whether it is a package, of which the second is None if there is no such module."""
        if path is None and string in sys.builtin_module_names:
            return None, False
        if not (spec := PathFinder.find_spec(string, list(path or sys_path or ()))):
            return None, None
        if isinstance(spec.loader, SourceFileLoader):
            return FileIO(spec.origin), spec.submodule_search_locations is not None
        if spec.origin is None:
            # The public list would be looked for anew, on this process's own path.
            return functions.ImplicitNSInfo(full_name, spec.submodule_search_locations._path), True  # type: ignore[union-attr]
        return None, None

    def load_module(self, dotted_name: str, **_: object) -> object:
        if dotted_name not in sys.builtin_module_names:
            return None
        return functions.load_module(self._inference_state_weakref(), dotted_name=dotted_name, sys_path=sys.path)


class _Environment(InterpreterEnvironment):  # type: ignore[misc]
    def get_inference_state_subprocess(self, inference_state: object) -> _Reader:
        return _Reader(inference_state)


def _answer(question: dict[str, Any], environment: _Environment) -> list[Any]:
    jedi.settings.cache_directory = question["cache"]
    project = jedi.Project(question["folders"][0], sys_path=question["folders"], smart_sys_path=False)
    script = jedi.Script(question["text"], path=question["path"], project=project, environment=environment)
    place = question["line"], question["column"]
    if question["wants"] == "completions":
        return [each.name for each in script.complete(*place) if each.type != "path"][:_MOST_CHOICES]
    names = script.goto(*place, follow_imports=True, follow_builtin_imports=True)
    # Of what is compiled, only the stub can be shown.
    names += script.goto(*place, follow_imports=True, follow_builtin_imports=True, prefer_stubs=True)
    names.sort(key=lambda each: each.module_name == _OTHER_SYSTEMS_PATHS)
    placed = (each for each in names if each.line and (each.module_path or each.module_name == "__main__"))
    return [[each.module_path and str(each.module_path), each.line] for each in placed]


def serve() -> None:
    """Answer each line of standard input. A question that takes too long ends the process."""
    environment = _Environment()
    with open(0, "rb") as questions, open(1, "wb") as answers, open(2, "wb") as log:
        sys.stdout = sys.stderr
        for line in questions:
            faulthandler.dump_traceback_later(_SECONDS, exit=True, file=log)
            try:
                answer: dict[str, object] = {"found": _answer(json.loads(line), environment)}
            except Exception as error:  # Half-written code can trip jedi up anywhere.
                answer = {"error": f"{type(error).__name__}: {error}"}
            faulthandler.cancel_dump_traceback_later()
            answers.write(json.dumps(answer).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    serve()
