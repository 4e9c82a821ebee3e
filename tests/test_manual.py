"""The example that opens each page of the manual, run as a reader would run it.

Before a page's first heading, a `gpt` or `yaml` block is the file that the text above it names last. A `console` block
has commands, each with all that it prints if that is shown, and `…` stands for any text. A `python` block is a program,
which prints the `text` block after it. A `json` block is an MCP client's configuration.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from gptstudio.storage.folders import resource
from tests.mcp_server.clients import with_sdk_client
from tests.support.models import Says, calls
from tests.support.sdks import NOT_INSTALLED, PYTHON_SDK, is_installed

DOCS = resource().with_name("docs")
# The window's tests follow the first three, and `make check-clone` the last.
ELSEWHERE = ("tutorial", "window", "editing", "performance")
PAGES = {page.stem: page for page in (DOCS.with_name("README.md"), *DOCS.glob("*.md")) if page.stem not in ELSEWHERE}

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are a Unix shell's")


def opening_blocks(page):
    """Each as the text above it, its language and its contents."""
    opening = PAGES[page].read_text("utf-8").partition("\n## ")[0]
    return re.findall(r"(?ms)(.*?)^```(\w*)\n(.*?)^```\n", opening)


def assert_prints(command, shown):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    pattern = ".*".join(map(re.escape, (shown.strip() or "…").split("…")))
    assert done.returncode == 0, done.stdout
    assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), done.stdout


async def call_the_first_tool(client):
    return await client.call_tool((await client.list_tools()).tools[0].name, {})


@pytest.fixture
def prerequisites(page, request, monkeypatch):
    """What a page tells its reader to have."""
    if page == "sandbox" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    if page == "desktop":
        indexers = ("update-desktop-database", "update-mime-database")
        if sys.platform != "linux" or not all(map(shutil.which, indexers)):
            pytest.skip(f"the launcher needs a Linux desktop, with {' and '.join(indexers)}")
    if page == "sdk":
        if not is_installed(PYTHON_SDK):
            pytest.skip(NOT_INSTALLED)
        monkeypatch.setenv("PATH", os.pathsep.join([str(PYTHON_SDK / "bin"), os.environ["PATH"]]))
    if page == "prompts":
        model = request.getfixturevalue("model_server")
        model.script = [calls(("ls", {"dir": "."})), Says("The folder resources, and librarian.gpt.")]
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("GPTSCRIPT_DEFAULT_MODEL", "tiny")


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_page_opens_with_an_example_that_works(page, prerequisites, work, write):
    shutil.copytree(resource("examples"), work / "resources/examples")
    blocks = opening_blocks(page)
    assert {"console", "python", "json"} & {language for _, language, _ in blocks}, "it has nothing to run"
    for number, (above, language, text) in enumerate(blocks):
        if language in ("gpt", "yaml"):
            write(re.findall(r"`([\w./-]+\.(?:gpt|yaml))`", above)[-1], text)
        elif language == "console":
            for command, shown in re.findall(r"(?m)^\$ ((?:.*\\\n)*.+)\n((?:(?!\$ ).*\n)*)", text):
                assert_prints(["sh", "-c", command], shown)
        elif language == "python":
            assert_prints([sys.executable, "-c", text], blocks[number + 1][2])
        elif language == "json":
            (server,) = json.loads(text)["mcpServers"].values()
            result = with_sdk_client(server, call_the_first_tool)
            assert (result.is_error, result.structured_content) == (False, {"count": 3})
        else:
            assert language == "text" or page == "README"  # Its `make` commands are what has started this test.
