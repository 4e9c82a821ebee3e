"""Copies that pip installs, each in a new environment outside the checkout. Run by `make check-wheel`."""

import sys
from pathlib import Path

import pytest

from tests.builds.copies import CHECKOUT, check_commands, check_python_help, check_window
from tests.support.screen import output_of


@pytest.fixture(scope="module", params=["wheel", "git"])
def copy(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        output_of(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
        [source] = folder.glob("*.whl")
    else:
        source = f"git+{CHECKOUT.as_uri()}"
    output_of(sys.executable, "-m", "venv", folder / "my env")
    programs = folder / "my env" / ("Scripts" if sys.platform == "win32" else "bin")
    pins = CHECKOUT / "packaging/requirements.txt"
    output_of(programs / "python", "-m", "pip", "install", "--no-compile", "-c", pins, source)
    package = output_of(programs / "python", "-c", "import gptstudio; print(*gptstudio.__path__)", cwd=folder).strip()
    assert Path(package).is_relative_to(folder)
    return programs / "gptstudio", Path(package, "resources")


def test_commands(copy):
    check_commands(*copy)


@pytest.mark.skipif(sys.platform != "linux", reason="the window is driven through X11")
def test_window(screen, copy, home):
    check_window(screen, *copy, home)


@pytest.mark.skipif(sys.platform != "linux", reason="the window is driven through X11")
def test_python_is_checked_and_followed(screen, copy):
    check_python_help(screen, copy[0])
