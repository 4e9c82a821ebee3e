import os
import shutil
import sys
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event

import pytest

from gptstudio.checks import runner
from gptstudio.config.registries import REPOSITORIES
from gptstudio.config.settings import Settings
from gptstudio.kinds import SOURCES
from gptstudio.library import collection
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.remotes import find_remote
from gptstudio.storage import scan_cache
from gptstudio.storage.folders import cache_folder
from tests.support.processes import eventually

FILES = {
    "registry/index.yaml": "tools:\n  a:\n    reference: ./a\n  b:\n    reference: ./b\n",
    "registry/a/tool.gpt": "Name: a\nTools: x from ../../beside/x.gpt, ../../beside/typo.gpt, github.com/o/r\n\nHi",
    "registry/b/tool.gpt": "Name: b\n\n#!${GPTSCRIPT_TOOL_DIR}/node_modules/run.js",
    "registry/b/node_modules/run.js": "",
    "beside/x.gpt": "Name: x\nTools: y from github.com/o/other\n\nHi",
    "copy/tool.gpt": "Name: r\nTools: nothing\n\nHi",
}


class Launches:
    """Scans and checks of one registry, each as a launch begins with them."""

    def __init__(self, root, monkeypatch):
        self.root, self.settings = root, Settings(pytest.fail)
        self.reads = 0
        monkeypatch.setattr(SOURCES, "read_text", self._counted(SOURCES.read_text))

    def _counted(self, read_text):
        def read(path):
            self.reads += 1
            return read_text(path)

        return read

    def launch(self, stop=None):
        self.reads = 0
        found = runner.cached_check(self.root, LocalCopies(self.settings), for_gptscript=True, stop=stop or Event())
        return collection.cached_scan(SOURCES, self.root, None), found

    def afresh(self):
        return collection.scan(SOURCES, self.root), runner.check_path(self.root, {}, LocalCopies(self.settings))

    def settle(self):
        assert eventually(lambda: self.launch() and not self.reads)
        return self.launch()


@pytest.fixture
def launches(write, work, monkeypatch):
    monkeypatch.setattr(scan_cache, "SETTLING_SECONDS", 0.05)
    for name, text in FILES.items():
        write(name, text)
    return Launches(work / "registry", monkeypatch)


def same_size_and_time(path):
    before = path.stat()
    path.write_text(path.read_text().replace("Name: x", "Name: z"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def fetched_with_no_tool(_):
    find_remote("github.com/o/r")[0].folder.mkdir(parents=True)


def made_a_checkout(work):
    (work / ".git").mkdir()
    (work / ".git/config").write_text('[remote "origin"]\n  url = https://github.com/o/r\n')


CHANGES = {
    "a file": lambda work: (work / "registry/b/tool.gpt").write_text("Name: b\nTools: gone\n\nHi"),
    "a new file": lambda work: (work / "registry/b/more.gpt").write_text("Tools: gone\n\nHi"),
    "a folder goes": lambda work: shutil.rmtree(work / "registry/b"),
    "the index": lambda work: (work / "registry/index.yaml").write_text("tools:\n"),
    "a script in a folder that is passed over": lambda work: (work / "registry/b/node_modules/run.js").unlink(),
    "a file outside, with its size and time kept": lambda work: same_size_and_time(work / "beside/x.gpt"),
    "a missing file comes": lambda work: (work / "beside/typo.gpt").write_text("Hi"),
    "a file that might have been meant": lambda work: (work / "beside/typos.gpt").write_text("Hi"),
    "a fetch": fetched_with_no_tool,
    "a checkout": made_a_checkout,
    "a mapped repository": lambda work: Settings(pytest.fail).set(
        REPOSITORIES, {"github.com/o/r": work / "beside"}, work / "registry"
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_no_change_is_missed(launches, work, change):
    assert (before := launches.settle()) == launches.afresh()
    change(work)
    assert launches.launch() == launches.afresh() != before


def test_every_look_at_the_disk_is_noted(launches, work, monkeypatch):
    """A new check that goes to the disk by itself would leave stale findings. The examples give each its work."""
    shutil.copytree(Path(__file__).parents[2] / "resources" / "examples", work / "registry/examples")
    looked, stat = set(), os.stat

    def watched(path, **options):
        if sys._getframe(1).f_code.co_name != "_stamp":
            looked.add(str(path))
        return stat(path, **options)

    def work_and_stamps():
        with monkeypatch.context() as patch:
            patch.setattr(os, "stat", watched)
            launches.afresh()
        return set(scan_cache._stamps.get())

    noted = scan_cache.cached("looks", None, work_and_stamps)
    assert len(looked) > 50
    assert {path for path in looked if path.startswith(str(work))} <= noted


def test_what_has_only_just_changed_is_not_kept(launches, monkeypatch):
    monkeypatch.setattr(scan_cache, "SETTLING_SECONDS", 3600)
    launches.launch()
    assert not (cache_folder() / "scans-1").exists()


def test_a_check_that_is_cut_short_is_not_kept(launches):
    whole = launches.settle()
    shutil.rmtree(cache_folder() / "scans-1")
    (stop := Event()).set()
    with pytest.raises(CancelledError):
        launches.launch(stop)
    assert launches.launch() == whole


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-20], lambda data: b"not a pickle"])
def test_a_damaged_cache_is_made_again(launches, damage):
    whole = launches.settle()
    for file in (cache_folder() / "scans-1").iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert launches.launch() == whole
    assert launches.settle() == whole


def test_another_program_keeps_nothing_of_this_one(launches, monkeypatch):
    launches.settle()
    monkeypatch.setattr(scan_cache, "_program", lambda: "an upgrade")
    launches.launch()
    assert launches.reads
