"""Remote references that are really here. Nobody agrees to a fetch in these tests, so one that is tried fails them."""

from pathlib import Path

import pytest

from gptstudio.checks.runner import check_files
from gptstudio.guidance.links import Links
from gptstudio.history.requests import PastRequest
from gptstudio.library.local_copies import LocalCopies, repository_name
from gptstudio.library.remotes import STAND_INS
from gptstudio.library.tool_ref import ToolRef
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.masking import Secrets

SHELF = "github.com/acme/shelf"


def using(source):
    return f'Context: {source}\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"'


def git_config(origin):
    return f'[remote "fork"]\n\turl = git@github.com:acme/fork\n[remote "origin"]\n\turl = {origin}\n[user]\n'


@pytest.fixture(autouse=True)
def shelves(bench, write):
    bench.user.agrees = False
    for folder in (".", "saved", "given"):
        write(f"{folder}/facts/tool.gpt", f"Name: facts\n#!sys.echo\nfrom {folder}")


@pytest.mark.parametrize(
    "address",
    [
        "github.com/acme/shelf",
        "https://github.com/acme/shelf.git",
        "https://user:word@github.com/acme/shelf/",
        "git@github.com:acme/shelf.git",
        "ssh://git@ssh.github.com:443/acme/shelf",
    ],
)
def test_each_address_of_a_repository_gives_its_name(address):
    assert repository_name(address) == SHELF


@pytest.mark.parametrize("text", ["", "acme/shelf", f"{SHELF}/facts", f"https://not{SHELF}", f"https://a.b/{SHELF}"])
def test_what_is_no_repository_is_refused(text):
    with pytest.raises(ValueError, match="is not a repository"):
        repository_name(text)


def test_a_checkout_stands_for_its_origin_unless_a_revision_is_named(bench, write):
    write(".git/config", git_config("git@github.com:Acme/Shelf.git"))
    assert bench.result(using(f"{SHELF}/facts"), source="deep/tool.gpt") == "from ."
    assert bench.error(using(f"{SHELF}/facts@v1")) == f"not permitted: Fetch {SHELF}@v1?"
    assert bench.error(using("github.com/acme/fork/facts")) == "not permitted: Fetch github.com/acme/fork?"
    assert bench.error(using(f"{SHELF}/gone")) == f"tool.gpt:1: '{SHELF}/gone' stands for gone, where there is no tool"
    assert "there is no tool or file named" in bench.error(using(f"{SHELF}/../work/facts"))


def test_a_worktree_has_the_origin_of_its_main_checkout(bench, write):
    write(".git/config", git_config(f"https://{SHELF}"))
    write(".git/worktrees/saved/commondir", "../..\n")
    write("saved/.git", "gitdir: ../.git/worktrees/saved\n")
    assert bench.result(using(f"{SHELF}/facts"), source="saved/tool.gpt") == "from saved"


def test_a_given_map_beats_the_registrys_which_beats_the_origin(bench, write, work):
    write(".git/config", git_config(f"https://{SHELF}"))
    write("far/tool.gpt", using(f"{SHELF}/facts"))
    bench.engine.config.registry(work).set_repositories({SHELF: work / "saved", "github.com/acme/far": work / "far"})
    assert bench.result(using("github.com/acme/far")) == "from saved"
    assert bench.result(repositories={SHELF: work / "given"}) == "from given"


def test_checks_links_and_the_mcp_server_follow_the_map(bench, write, work):
    bench.engine.config.registry(work).set_repositories({SHELF: work / "saved"})
    copies = LocalCopies(bench.engine.config.settings)
    path = write("tool.gpt", f"Share Tools: {SHELF}/facts, {SHELF}/gone")
    assert check_files([path]) == []
    assert [finding.code for finding in check_files([path], {}, copies)] == ["unknown-reference"]
    links = Links({}, (), copies)
    [target] = links.targets(links.resolver.load(path)[0])
    assert target.file.path == work / "saved/facts/tool.gpt"
    assert [tool.file.path for tool in Selection(Scope([path]), copies).tools] == [target.file.path]


@pytest.mark.parametrize("ending", ["", "/", "/tool.gpt", "@main"])
def test_the_model_providers_credential_has_a_stand_in(bench, ending):
    tool = f"Credential: github.com/gptscript-ai/credentials/model-provider{ending}\n#!/bin/sh\necho $OPENAI_BASE_URL"
    assert bench.result(tool, variables={"OPENAI_BASE_URL": "127.0.0.1:9"}) == "http://127.0.0.1:9/v1"


@pytest.mark.parametrize("key", STAND_INS)
def test_a_stand_in_has_no_faults(key, work):
    assert check_files([path := Path(work, "stand-in.gpt")], {path: STAND_INS[key]}, for_gptscript=False) == []


def test_a_past_run_keeps_its_map(work):
    request = RunRequest(ToolRef("tool.gpt"), work, repositories={SHELF: work / "given"})
    assert PastRequest.from_json(PastRequest.of(request, Secrets(), 2**20).to_json()).request == request
