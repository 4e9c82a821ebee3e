import os
import shutil

import pytest

from gptstudio.runtime.request import Grant
from gptstudio.secrets.masking import MASK
from gptstudio.storage.folders import cache_folder
from tests.support.git import git
from tests.support.keyrings import files_holding

SHOW_CONTEXT = '#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"'


class Repository:
    def __init__(self, folder):
        self.folder = folder
        (folder / "kit").mkdir(parents=True)
        git(folder, "init", "--quiet")

    def publish(self, words):
        (self.folder / "words.txt").write_text(words)
        (self.folder / "kit/tool.gpt").write_text(f"Context: ../words.txt\n{SHOW_CONTEXT}")
        git(self.folder, "add", ".")
        git(self.folder, "commit", "--quiet", "-m", words)
        return git(self.folder, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path, home):
    """github.com/acme/tools, which git's own configuration leads to a local folder."""
    (home / ".gitconfig").write_text(f'[url "{tmp_path.as_uri()}/github/"]\ninsteadOf = https://github.com/\n')
    return Repository(tmp_path / "github/acme/tools")


def test_a_repository_is_fetched_once_permitted_then_works_offline_and_can_be_refreshed(bench, repository):
    tool = f"Context: github.com/acme/tools/kit\n{SHOW_CONTEXT}"
    repository.publish("first")
    bench.user.agrees = False
    assert bench.error(tool) == "not permitted: Fetch github.com/acme/tools?"
    assert not cache_folder().exists()
    bench.user.agrees = True
    assert bench.result(tool) == "first"
    repository.publish("second")
    assert bench.result(tool) == "first"
    assert bench.result(tool, refresh=True) == "second"
    shutil.rmtree(repository.folder)
    assert "Fetching github.com/acme/tools exited with code 128" in bench.error(tool, refresh=True)
    assert bench.result(tool) == "second"
    assert len(bench.user.permissions) == 2
    assert [path.suffix for path in sorted((cache_folder() / "remotes-1").iterdir())] == ["", ".source"]


def test_a_tag_a_hash_or_a_short_hash_picks_the_revision(bench, repository):
    commit = repository.publish("old")
    git(repository.folder, "tag", "v1")
    repository.publish("new")
    for revision in ("v1", commit, commit[:8]):
        assert bench.result(source=f"github.com/acme/tools/kit@{revision}", grants=Grant.ALL) == "old"
    assert bench.user.permissions == []
    assert "there is no tool at" in bench.error(source="github.com/acme/tools/gone")


def test_github_alone_is_given_the_token_which_is_kept_nowhere(bench, repository, write, home, work, caplog):
    repository.publish("private")
    with (home / ".gitconfig").open("a") as config:
        config.write("[credential]\nhelper = store\n")
    # This git first asks for passwords, and reports them as good, as the real one does when a server answers 401.
    git = shutil.which("git")
    asking = f"echo url=https://$host/acme | {git} credential fill | tee /dev/stderr | {git} credential approve"
    script = f'#!/bin/sh\nfor host in github.com example.invalid; do {asking}; done\necho "$@" >>{work}/lines\n'
    write("bin/git", f'{script}exec {git} "$@"').chmod(0o755)
    variables = {"GITHUB_AUTH_TOKEN": "a-private-token", "PATH": f"{work}/bin:{os.environ['PATH']}"}
    with caplog.at_level("DEBUG"):
        run = bench.run(source="github.com/acme/tools/kit", variables=variables)
    assert run.result == "private\n"
    assert f"host=github.com\nusername=x-access-token\npassword={MASK}" in run.shown
    assert "host=example.invalid" not in run.shown
    assert "a-private-token" not in run.shown + caplog.text
    assert files_holding("a-private-token", home) + files_holding("a-private-token", work) == []


@pytest.mark.parametrize("source", ["github.com/acme/tools/../..", "github.com/../x", "github.com/acme/tools@--force"])
def test_a_source_that_is_no_plain_repository_is_not_fetched(bench, repository, source):
    assert "no such file" in bench.error(source=source)
    assert bench.user.permissions == []


def test_an_address_is_fetched_with_its_relative_references(bench, server):
    server.pages["/kit/tool.gpt"] = f"Context: second from ../more.gpt\n{SHOW_CONTEXT}"
    server.pages["/more.gpt"] = "Name: first\n---\nName: second\n#!sys.echo\nfrom afar"
    tool = f"Context: {server.url}/kit\n{SHOW_CONTEXT}"
    assert bench.result(tool) == "from afar"
    assert [request.path for request in server.received] == ["/kit", "/kit/agent.gpt", "/kit/tool.gpt", "/more.gpt"]
    server.pages.clear()
    assert bench.result(tool) == "from afar"
    assert "answered 404" in bench.error(tool, refresh=True)
    assert len(bench.user.permissions) == 1


def test_a_fault_in_a_downloaded_file_names_its_address(bench, server):
    server.pages["/a.gpt"] = "\nChat: x"
    assert bench.error(source=f"{server.url}/a.gpt").startswith(f"{server.url}/a.gpt:2: ")
