"""What make.cmd does: sets up .venv as the Makefile would, and then opens the app, runs the tests or builds."""

import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(".venv/Scripts")
PYTHON = PROGRAMS / "python.exe"
READY = Path(".venv/ready")
PINS = Path("packaging/requirements.txt")
PARALLEL = ["--numprocesses", "logical", "--maxprocesses", "8", "--dist", "worksteal"]


def run(*command):
    if status := subprocess.call(list(map(str, command))):
        sys.exit(status)


def set_up():
    if READY.exists() and all(READY.stat().st_mtime >= file.stat().st_mtime for file in (PINS, Path("pyproject.toml"))):
        return
    run(sys.executable, "packaging/supported.py")
    run(sys.executable, "-m", "venv", ".venv")
    print("Installing Python packages into .venv", flush=True)
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    run(*install, "--requirement", PINS)
    run(*install, "--no-build-isolation", "--editable", ".")
    READY.touch()


def main(target="", *arguments):
    if target not in ("run", "test", "app"):
        sys.exit(r"Usage: .\make run|test|app [ARGUMENT...]")
    set_up()
    if target == "run":
        run(PROGRAMS / "gptstudio.exe", *arguments)
    elif target == "test":
        run(PYTHON, "-m", "pytest", *PARALLEL, *arguments)
    else:
        run(PYTHON, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "WARN", "packaging/gptstudio.spec")
        run(PYTHON, "packaging/archives.py")


if __name__ == "__main__":
    main(*sys.argv[1:])
