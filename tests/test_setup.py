"""What a fresh clone installs, and where it says that it cannot."""

import platform
import re
import runpy
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
obstacle = runpy.run_path(CHECKOUT / "packaging/supported.py")["obstacle"]


def test_the_pins_for_the_oldest_promised_python_accept_it():
    promised = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["requires-python"]
    oldest = promised.removeprefix(">=")
    python = {"python_version": oldest, "python_full_version": f"{oldest}.0"}
    lines = (CHECKOUT / "packaging/requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    wanted = {
        canonicalize_name(pin.name): pin.specifier for pin in pins if not pin.marker or pin.marker.evaluate(python)
    }
    needs = {
        each.name: SpecifierSet(each.metadata.get("Requires-Python", ""))
        for each in distributions()
        if each.version in wanted.get(canonicalize_name(each.name), ())
    }
    assert len(needs) > 50
    assert {name: str(need) for name, need in needs.items() if f"{oldest}.0" not in need} == {}


@pytest.mark.parametrize(
    "machine",
    [
        ((3, 11, 2), "glibc", "2.36", "x86_64"),
        ((3, 15, 1), "glibc", "2.41", "aarch64"),
        ((3, 12), "macOS", "14.0", "x86_64"),
        ((3, 12), "Windows", "10.0.19045", "win-amd64"),
    ],
)
def test_a_platform_with_wheels_is_let_through(machine):
    assert obstacle(*machine) is None


@pytest.mark.parametrize(
    ("machine", "advice"),
    [
        (((3, 10, 9), "glibc", "2.36", "x86_64"), "make PYTHON=python3.11"),
        (((3, 16, 0), "glibc", "2.36", "x86_64"), "Python 3.11 to 3.15"),
        (((3, 11, 2), "glibc", "2.36", "aarch64"), "needs glibc 2.39 or newer, and this is 2.36"),
        (((3, 11, 2), "glibc", "2.4", "x86_64"), "needs glibc 2.34"),
        (((3, 11, 2), "macOS", "13.7.1", "arm64"), "needs macOS 14"),
        (((3, 11, 2), "Windows", "10.0.19045", "win32"), "Python for x86-64"),
        (((3, 11, 2), "", "", "x86_64"), "a Linux with glibc"),
    ],
)
def test_a_platform_without_wheels_is_told_so_before_pip_runs(machine, advice):
    assert advice in obstacle(*machine)


@pytest.fixture
def python_licence(monkeypatch, work):
    """The build's search for Python's licence, in a Python that lies in the working folder."""
    monkeypatch.syspath_prepend(CHECKOUT / "packaging")
    find = runpy.run_path(CHECKOUT / "packaging/notices.py")["python_licence"]
    monkeypatch.setattr(sys, "base_prefix", str(work))
    monkeypatch.setattr(platform, "__file__", str(work / "Lib/platform.py"))
    return find


@pytest.mark.parametrize("name", ["Lib/LICENSE.txt", "LICENSE.txt", "LICENSE_PYTHON.txt"])
def test_the_build_finds_the_licence_of_each_kind_of_python(python_licence, write, name):
    licence = write(name)
    assert python_licence() == licence


def test_the_build_says_where_a_missing_licence_belongs(python_licence):
    with pytest.raises(SystemExit, match=r"Put it at .*LICENSE\.txt"):
        python_licence()


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, Python matches `(?:…)*+` wrongly. An atomic group, `(?>(?:…)*)`, means the same and is right."""
    repeat = re.compile(r"(?<![\\(])\)(?:[*+?]|\{[\d,]+\})\+")
    sources = list(CHECKOUT.glob("gptstudio/**/*.py"))
    assert sources
    assert [path.name for path in sources if repeat.search(path.read_text("utf-8"))] == []
