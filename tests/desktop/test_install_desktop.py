import os
import sys
from pathlib import Path

import pytest

from gptstudio.desktop import linux
from tests.support.processes import GPTSTUDIO, eventually, gptstudio
from tests.support.screen import LAUNCHER, needs, output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's files")
needs_desktop = needs("desktop-file-validate", "update-desktop-database", "update-mime-database", "gio")


@pytest.fixture
def share(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_DIRS", str(home / "system"))  # The machine's own may have GPT Studio installed.
    return home / ".local/share"


def type_of(path):
    return output_of("gio", "info", "-a", "standard::content-type", path).split()[-1]


@needs_desktop
def test_installing_and_removing(share, write):
    tool = write("a.gpt", "#!/bin/sh\necho")
    others = share / "applications/other.desktop"
    others.parent.mkdir(parents=True)
    others.write_text("[Desktop Entry]\nType=Application\nName=Other\nExec=true\n")
    for _ in range(2):
        done = gptstudio("install-desktop")
        assert (done.returncode, done.stderr) == (0, "")
    entry = share / "applications/gptstudio.desktop"
    assert output_of("desktop-file-validate", entry) == ""
    assert f"TryExec={LAUNCHER.parent.resolve() / LAUNCHER.name}\n" in entry.read_text()
    assert (share / "icons/hicolor/scalable/apps/gptstudio.svg").read_text().startswith("<svg")
    assert type_of(tool) == "text/x-gptscript"
    for _ in range(2):
        assert gptstudio("install-desktop", "--remove").returncode == 0
    assert type_of(tool) != "text/x-gptscript"
    assert [path for path in share.rglob("*") if path.is_file() and b"gpts" in path.read_bytes()] == []
    assert (list(share.rglob("gptstudio*")), others.exists()) == ([], True)


@needs_desktop
@pytest.mark.parametrize("folder", ["my apps é", "a'b\"c", "$HOME `id`", "back\\slash", "100%f"])
def test_the_launcher_may_lie_anywhere(share, write, work, folder):
    launcher = write(f"{folder}/launcher", f'#!/bin/sh\nprintf %s "$1" >{work}/new; mv {work}/new {work}/opened')
    launcher.chmod(0o755)
    assert linux.install(launcher) == []
    assert output_of("desktop-file-validate", share / "applications/gptstudio.desktop") == ""
    output_of("gio", "open", tool := write("a b.gpt", "Name: a"))
    assert eventually((work / "opened").exists)
    assert (work / "opened").read_text() == str(tool)


@needs_desktop
@pytest.mark.parametrize("opener", [("gio", "open"), pytest.param(("xdg-open",), marks=needs("xdg-open"))])
def test_the_desktop_opens_files_in_one_window(screen, write, monkeypatch, opener):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "GNOME")
    gptstudio("install-desktop")
    screen.start(*opener, write("mes outils/café noir.gpt", "Name: a"))
    screen.adopt(window := screen.window("^caf.+ noir.gpt"))
    assert screen.do("getwindowname", window) == "café noir.gpt — GPT Studio\n"
    screen.start(*opener, write("second.gpt", "Name: b"))
    assert screen.window("^second.gpt") == screen.window("GPT Studio$") == window
    screen.quit(window)


def test_a_missing_indexer_is_named(share):
    done = gptstudio("install-desktop", env=os.environ | {"PATH": str(Path(GPTSTUDIO[0]).parent)})
    assert "update-mime-database is not installed" in done.stderr
    assert (share / "applications/gptstudio.desktop").exists()


def test_a_folder_that_cannot_be_made_is_named(share):
    share.mkdir(parents=True)
    (share / "applications").touch()
    done = gptstudio("install-desktop")
    assert (done.returncode, done.stderr) == (1, f"gptstudio: {share / 'applications'}: file exists\n")
