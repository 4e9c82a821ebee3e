"""Runs the benchmarks that are named, or all. Each is a process of its own, in an empty folder that is its home too."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support.display import NoDisplayError, virtual_display

HERE = Path(__file__).resolve().parent
SCRIPTS = {script.stem.removeprefix("bench_"): script for script in sorted(HERE.glob("bench_*.py"))}
WITHOUT_A_WINDOW = {"mcp", "parse", "prompts", "run", "sdk", "tests"}


def main():
    parser = argparse.ArgumentParser(prog="make bench", usage="make bench [ARGS='NAME ...']", description=__doc__)
    parser.add_argument("names", metavar="NAME", nargs="*", help=" ".join(SCRIPTS))
    names = parser.parse_args().names or list(SCRIPTS)
    if unknown := [name for name in names if name not in SCRIPTS]:
        parser.error(f"there is no benchmark '{unknown[0]}'; choose from: {' '.join(SCRIPTS)}")
    with ExitStack() as stack:
        if not WITHOUT_A_WINDOW.issuperset(names) and not has_display():
            try:
                os.environ["DISPLAY"] = stack.enter_context(virtual_display())
            except NoDisplayError as error:
                return f"The benchmarks need a display: set DISPLAY, or install Xvfb (Debian's xvfb). {error}"
            os.environ.pop("WAYLAND_DISPLAY", None)
            os.environ["QT_QPA_PLATFORM"] = "xcb"
            print("There is no display, so the window opens on Xvfb.", flush=True)
        # As installing does. With PYTHONDONTWRITEBYTECODE set, a checkout would be compiled at every start.
        compileall.compile_dir(HERE.parents[1] / "gptstudio", quiet=1)
        print(f"{'Work':<54}{'GPT Studio':>12}{'Baseline':>13}{'Ratio':>9}  Target", flush=True)
        failed = [name for name in names if run(SCRIPTS[name])]
    return f"These did not finish: {' '.join(failed)}" if failed else 0


def has_display():
    """Whether Qt can open a window. DISPLAY may name a server that is gone, and then Qt aborts its process."""
    probe = "import os; from PySide6.QtGui import QGuiApplication; from PySide6.QtCore import qInstallMessageHandler\n"
    probe += "qInstallMessageHandler(lambda kind, *_: kind.name == 'QtFatalMsg' and os._exit(1)); QGuiApplication([])"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0


def run(script):
    with tempfile.TemporaryDirectory() as scratch:
        own = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "ANTHROPIC_"))}
        homes = ["HOME", *(f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "CACHE", "STATE"))]
        own |= dict.fromkeys(homes, scratch)
        own |= {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring", "PYTHONPATH": str(HERE.parents[1])}
        return subprocess.run([sys.executable, script], cwd=scratch, env=own).returncode


if __name__ == "__main__":
    sys.exit(main())
