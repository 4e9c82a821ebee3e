import os
import select
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PATIENCE_SECONDS = int(os.environ.get("GPTSTUDIO_TEST_PATIENCE", "100"))
"""How long a test waits for what must happen. Only a failing test waits that long, however busy the machine."""
# qasync calls what Python 3.14 deprecates.
GPTSTUDIO = [sys.executable, "-W", "error", "-W", "ignore:'asyncio.iscoroutinefunction'", "-m", "gptstudio"]
SCRIPTS = Path(sysconfig.get_path("scripts"))
"""Where pip puts programs. On Windows, without a virtual environment, that is not beside Python."""
EXE = sysconfig.get_config_var("EXE")
GPTSCRIPT = str(SCRIPTS / f"gptscript{EXE}")


def gptstudio(*arguments, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    options.setdefault("timeout", 120)
    done = subprocess.run([*GPTSTUDIO, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    assert "Warning" not in done.stderr
    return done


def started(*arguments, command="run", **options):
    return subprocess.Popen([*GPTSTUDIO, command, *arguments], stdout=subprocess.PIPE, text=True, **options)


def _adopt_terminal():
    import fcntl
    import termios

    os.setsid()
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)


@contextmanager
def on_terminal(*arguments, **options):
    ours, theirs = os.openpty()
    screen = bytearray()

    def type_after(prompt, text):
        while prompt.encode() not in screen:
            assert select.select([ours], [], [], PATIENCE_SECONDS)[0], screen
            screen.extend(os.read(ours, 4096))
        os.write(ours, text.encode())
        return screen.decode()

    try:
        with started(*arguments, stdin=theirs, stderr=theirs, preexec_fn=_adopt_terminal, **options) as process:
            yield process, type_after
    finally:
        os.close(ours)
        os.close(theirs)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result
