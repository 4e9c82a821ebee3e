import json

import pytest

from gptstudio.config.sandbox import IS_ON
from gptstudio.config.settings import Settings
from gptstudio.storage.folders import cache_folder
from tests.support.git import commit
from tests.support.processes import gptstudio

SPY = '#!/bin/sh\ntouch "$HOME/ran"\n'
NOTHING = 'colorama; python_version < "3"\n'


@pytest.fixture(autouse=True)
def offline(tmp_path, home, monkeypatch):
    (home / ".gitconfig").write_text(f'[url "file://{tmp_path}/github/"]\ninsteadOf = https://github.com/\n')
    monkeypatch.setenv("PIP_NO_INDEX", "1")


def test_what_a_fetched_tool_needs_is_prepared_too_and_nothing_is_run(write, home):
    write("../github/acme/kit/requirements.txt", NOTHING)
    commit(write("../github/acme/kit/tool.gpt", "Name: Kit\n\n#!python3\nprint('ready')").parent)
    server = json.dumps({"command": "touch", "args": [str(home / "ran")]})
    write("server.gpt", f"Name: Server\n\n#!mcp\n{server}")
    write("a.gpt", f"Context: github.com/acme/kit\nCredential: key\nTools: server.gpt\n\n{SPY}---\nName: key\n\n{SPY}")
    write("b.gpt", "Context: github.com/acme/kit\n\n#!sys.echo\nHi")
    done = gptstudio("prepare", ".")
    assert (done.returncode, done.stdout, (home / "ran").exists()) == (0, "", False)
    assert "[1/1] Python packages" in done.stderr
    assert gptstudio("run", "b.gpt").returncode == 0  # With nobody to ask, it could fetch or install nothing.


def test_what_fails_is_named_and_the_rest_is_still_prepared(write):
    write("a.gpt", "Tools: github.com/acme/gone, ./lost\n\nHi")
    write("b/requirements.txt", NOTHING)
    write("b/tool.gpt", "#!python3\nprint(1)")
    done = gptstudio("prepare", ".")
    summary = done.stderr.partition("not all could be prepared:")[2]
    assert (done.returncode, "github.com/acme/gone" in summary, "a.gpt:1: there is no" in summary) == (1, True, True)
    assert len(list(cache_folder().glob("python*/*/.gptstudio-ready"))) == 1


def test_a_file_with_a_sandbox_of_its_own_is_not_prepared_outside_it(write):
    write("requirements.txt", NOTHING)
    Settings(print).set(IS_ON, True, write("a.gpt", "#!python3\nprint(1)"))
    done = gptstudio("prepare", ".")
    assert (done.returncode, "a.gpt runs in a sandbox of its own" in done.stderr) == (1, True)
    assert not list(cache_folder().glob("python*"))


def test_a_servers_packages_are_prepared_without_starting_it(write):
    write("requirements.txt", NOTHING)
    write("server.gpt", '#!mcp\n{"command": "python3", "args": ["missing.py"]}')
    done = gptstudio("prepare", "server.gpt")
    assert (done.returncode, len(list(cache_folder().glob("python*/*/.gptstudio-ready")))) == (0, 1)


def test_another_clients_file_has_nothing_to_prepare(write):
    write(".mcp.json", '{"mcpServers": {"kb": {"command": "python3"}}}')
    done = gptstudio("prepare", ".mcp.json")
    assert (done.returncode, "There is nothing to" in done.stderr) == (0, True)
