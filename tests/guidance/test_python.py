import py_compile
import shutil
import sys
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from threading import Event

import pytest

from gptstudio.checks.python import check_python
from gptstudio.guidance.python.analyser import Analyser, Cursor
from gptstudio.language.document import Document
from gptstudio.language.parser import parse
from gptstudio.language.python_scripts import script_at
from gptstudio.library.program import LoadedTool, ToolFile
from gptstudio.runtime.preparation import packages_of
from gptstudio.runtime.variables import inherited_variables

PYTHON = "#!/usr/bin/env python3\n"


def faults(path, text):
    document = parse(text) if path.suffix == ".gpt" else Document(text)
    return [(each.code, each.line, each.span.of(text)) for each in check_python(path, document, Event())]


def cursor_in(path, marked):
    """The cursor is at the ‸."""
    offset, document = marked.index("‸"), parse(marked.replace("‸", ""))
    tool = LoadedTool(document.tools[-1], ToolFile(path, document))
    return Cursor(path, document, script_at(path, document, offset), offset, tool)


@pytest.fixture
def analyser(wait):
    yield (analyser := Analyser())
    wait(analyser.close())


def test_faults_in_a_body_are_placed_in_its_file(work):
    text = f"Name: a\n{PYTHON}print('😀', nme)\n\n---\nName: b\n\n{PYTHON}import os\nif os\n    pass\n"
    assert faults(work / "tool.gpt", text) == [("python-undefined-name", 3, "nme"), ("python-syntax", 10, "s")]


@pytest.mark.parametrize("line", ["#!python3 ${GPTSCRIPT_TOOL_DIR}/main.py", "#!python3 -m json.tool", "#!/bin/sh"])
def test_lines_that_python_does_not_run_are_not_checked(work, line):
    assert faults(work / "tool.gpt", f"{line}\nnot python at all") == []


def test_a_projects_settings_hide_no_fault(work, write):
    write("ruff.toml", 'lint.ignore = ["F821"]\nexclude = ["*.py"]\nforce-exclude = true')
    assert faults(work / "main.py", "import os\nprint(nme)\n") == [("python-undefined-name", 2, "nme")]


def test_names_are_completed_and_found_in_the_tools_own_packages(analyser, wait, work):
    start = f"Name: a\nMetadata: requirements.txt: acme\n\n{PYTHON}import acme.shop\ndef own(): pass\n"
    cursor = cursor_in(work / "tool.gpt", f"{start}acme.shop.or‸")
    folder = packages_of(cursor.tool, inherited_variables() | {"GPTSTUDIO_SANDBOX": "1"}).place
    (module := folder / "lib/python3.12/site-packages/acme/shop.py").parent.mkdir(parents=True)
    module.write_text("import json\n\ndef order(): pass\n")
    assert wait(analyser.complete(cursor))[:2] == ("or", ("order",))
    assert wait(analyser.definition(cursor_in(cursor.path, f"{start}acme.shop.or‸der"))) == (module, 3)
    assert wait(analyser.definition(cursor_in(cursor.path, f"{start}ow‸n()"))) == (cursor.path, 6)
    assert wait(analyser.complete(cursor_in(cursor.path, f"{start}import os\nos.environ.setd‸"))).choices == (
        "setdefault",
    )


def test_nothing_in_the_tools_folder_is_run(analyser, wait, work, write, monkeypatch):
    trace = work / "ran"
    code = f"open({str(trace)!r}, 'w').close()\nvalue = 1\n"
    for name in ("helper", "gi", "sitecustomize", "jedi", "setuptools", "zlib", "conftest"):
        write(f"{name}.py", code)
    py_compile.compile(work / "helper.py", work / "sourceless.pyc")
    shutil.copy(sys.executable, work / f"compiled{EXTENSION_SUFFIXES[0]}")
    with zipfile.ZipFile(work / "more.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zipped.py", code)
    (python := write(".venv/bin/python3", f"#!/bin/sh\ntouch {trace}\n")).chmod(0o755)
    write(".venv/pyvenv.cfg")
    write(".venv/lib/python3.12/site-packages/hook.pth", f"import os; {code.splitlines()[0]}")
    write(".venv/lib/python3.12/site-packages/local.py", code)
    write(".jedi/project.json", f'[1, {{"path": ".", "environment_path": "{python}", "load_unsafe_extensions": true}}]')
    monkeypatch.setenv("VIRTUAL_ENV", str(work / ".venv"))
    monkeypatch.setenv("PYTHONPATH", ".")
    start = f"#!${{GPTSCRIPT_TOOL_DIR}}/.venv/bin/python3\nimport sys\nsys.path.append({str(work / 'more.zip')!r})\n"
    found = {
        name: wait(analyser.complete(cursor_in(work / "tool.gpt", f"{start}import {name}\n{name}.val‸"))).choices
        for name in ("helper", "local", "gi", "sourceless", "compiled", "zipped", "distutils")
    }
    assert ([name for name in found if found[name]], trace.exists()) == (["helper", "local"], False)
