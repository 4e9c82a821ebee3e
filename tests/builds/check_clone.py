"""The manual's `make` commands, typed in this checkout. Run by `make check-clone`."""

import re
import shutil

import pytest

from gptstudio.storage.folders import resource
from tests.builds.copies import CHECKOUT
from tests.support.screen import output_of


@pytest.fixture(autouse=True)
def _no_make_around(monkeypatch):
    """Or the `ARGS` of the `make` that runs these tests would reach the one that they run."""
    for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS"):
        monkeypatch.delenv(name, raising=False)


def test_make_run_opens_the_window(screen):
    make = screen.start("make", "run", cwd=CHECKOUT)
    screen.quit(screen.window("^GPT Studio$"))
    assert make.wait() == 0


@pytest.mark.usefixtures("screen")
def test_the_page_on_performance_opens_with_an_example_that_works(home):
    """What it measures is not judged."""
    shutil.copytree(resource("examples"), home / "gpt-files")
    command = re.findall(r"(?m)^```sh\n(.*)", (CHECKOUT / "docs/performance.md").read_text("utf-8"))[0]
    printed = output_of("sh", "-c", command, cwd=CHECKOUT)
    assert len(re.findall(r"\d ms +\d", printed)) >= 2, printed
