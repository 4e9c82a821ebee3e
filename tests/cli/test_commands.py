import json
import os
import subprocess
import sys

import pytest

from gptstudio import __version__
from tests.support.platforms import ON_WINDOWS
from tests.support.processes import gptstudio


def test_version_and_help():
    assert gptstudio("--version").stdout == f"gptstudio {__version__}\n"
    assert "list the tools" in gptstudio("--help").stdout
    assert "--sub-tool" in gptstudio("run", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu", "tool.gpt"], "'rnu' is not a command"),
        (["parse", "gone.gpt"], "gone.gpt: no such file"),
        (["parse", "broken.gpt"], "broken.gpt:2: Chat must be true or false"),
        (["list", "gone"], "gone: no such file"),
        (["run", "gone.gpt"], "gone.gpt: no such file"),
        (["run", "--arg", "x", "broken.gpt"], "'x' is not NAME=VALUE"),
        (["run", "--timeout", "nan", "broken.gpt"], "seconds above 0"),
        (["run", "--input", "gone.json", "broken.gpt"], "gone.json: no such file"),
        (["run", "--chdir", "gone", "broken.gpt"], "does not exist"),
        (["run", "--credential-override", "a:UNSET_KEY", "broken.gpt"], "not set in the environment"),
    ],
)
def test_what_cannot_start_exits_with_2(write, arguments, message):
    write("broken.gpt", "Name: a\nChat: x")
    done = gptstudio(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_parse_prints_json(write):
    tool = json.loads(gptstudio("parse", write("a.gpt", "Name: é".encode("utf-16"))).stdout)["nodes"][0]["toolNode"][
        "tool"
    ]
    assert tool["name"] == "é"


def test_list_goes_by_section_and_reports_broken_files(write):
    write("index.yaml", "tools:\n  greet:\n    reference: ./a")
    write("a/tool.gpt", "Name: Greet\nParam: who: A name\n#!/bin/sh")
    write("stray.gpt", "Name: Stray\nChat: x")
    done = gptstudio("list", "index.yaml")
    assert done.stdout.splitlines() == [
        "tools",
        f"  greet (a{os.sep}tool.gpt)",
        "    Greet(who)  [command]",
        "not registered",
        "  stray.gpt",
        "    Stray  [bundle]",
    ]
    assert (done.returncode, "stray.gpt:2:" in done.stderr) == (1, True)
    first = json.loads(gptstudio("list", ".", "--json").stdout)[0]
    assert (first["section"], first["name"], first["kind"], first["parameters"]) == (
        "tools",
        "Greet",
        "command",
        ["who"],
    )


def test_a_plain_command_imports_no_heavy_library(write):
    write("tool.gpt", "#!/bin/sh\necho hi")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gptstudio", "run", "tool.gpt"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert (done.stdout, "asyncio" in imported) == ("hi\n", True)
    assert imported.isdisjoint({"PySide6", "pydantic", "keyring", "httpx2", "pygments", "yaml"})
    assert ("psutil" in imported) == ON_WINDOWS  # There it resumes the tool, which starts suspended.
