"""A real X server, and the real program on it, used from outside as a person does."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import PySide6
import pytest
from PIL import ImageColor, ImageGrab

from tests.support.display import virtual_display
from tests.support.processes import EXE, SCRIPTS, eventually, is_alive

LAUNCHER = SCRIPTS / f"gptstudio-window{EXE}"


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def break_library(name, folder):
    """The system's own cannot be taken away, so this makes one, for LD_LIBRARY_PATH, that needs libq.so.9."""
    any_library = (Path(PySide6.__file__).parent / "Qt/lib/libQt6Svg.so.6").read_bytes()
    (folder / name).write_bytes(any_library.replace(b"libz.so.1\0", b"libq.so.9\0"))


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def screen(monkeypatch):
    """A screen of the test's own, on a free display."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb or xdotool is not installed")
    with ExitStack() as stack:
        monkeypatch.setenv("DISPLAY", stack.enter_context(virtual_display()))
        monkeypatch.setenv("LC_ALL", "C.UTF-8")
        monkeypatch.setenv("SHELL", "/bin/sh")
        for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name, raising=False)
        yield Screen(stack)


class Screen:
    def __init__(self, stack):
        self._stack = stack

    def start(self, *command, **options):
        return self._stack.enter_context(started(*command, **options))

    def windows(self, title):
        found = subprocess.run(["xdotool", "search", "--onlyvisible", "--name", title], capture_output=True, text=True)
        return found.stdout.split()

    def window(self, title):
        """Wait for the one window whose title matches."""
        found = eventually(lambda: self.windows(title))
        assert len(found) == 1, f"{len(found)} windows are called {title!r}"
        return found[0]

    def owner(self, window):
        return psutil.Process(int(self.do("getwindowpid", window)))

    def quit(self, window):
        owner = self.owner(window)
        self.press(window, "ctrl+q")
        assert eventually(lambda: not is_alive(owner.pid))

    def adopt(self, window):
        """See that a program which the desktop started for us ends with the test."""
        owner = self.owner(window)

        def end():
            with suppress(psutil.NoSuchProcess):
                owner.terminate()
            eventually(lambda: not is_alive(owner.pid))

        self._stack.callback(end)

    def do(self, *words):
        return output_of("xdotool", *map(str, words))

    def press(self, window, keys):
        self.do("windowfocus", "--sync", window)
        self.do("key", keys)

    def pixels_of(self, colour, box=None):
        picture = ImageGrab.grab(box, xdisplay=os.environ["DISPLAY"])
        counts = {value: count for count, value in picture.getcolors(picture.width * picture.height)}
        return counts.get(ImageColor.getrgb(colour), 0)
