import os
import pty
import select
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

GPTSTUDIO = [sys.executable, "-W", "error", "-m", "gptstudio"]
GPTSCRIPT = str(Path(sys.executable).with_name("gptscript"))


def gptstudio(*arguments, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    options.setdefault("timeout", 120)
    done = subprocess.run([*GPTSTUDIO, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    assert "Warning" not in done.stderr
    return done


def started(*arguments, **options):
    return subprocess.Popen([*GPTSTUDIO, "run", *arguments], stdout=subprocess.PIPE, text=True, **options)


@contextmanager
def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    screen = bytearray()

    def type_after(prompt, text):
        while prompt.encode() not in screen:
            assert select.select([ours], [], [], 20)[0], screen
            screen.extend(os.read(ours, 4096))
        os.write(ours, text.encode())
        return screen.decode()

    try:
        with started(*arguments, stdin=theirs, stderr=theirs) as process:
            yield process, type_after
    finally:
        os.close(ours)
        os.close(theirs)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def end_leftovers(folder):
    """Kill and name the test's children, and the orphans that work in its own folder."""

    def leftovers():
        found = set(psutil.Process().children(recursive=True))
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and Path(process.cwd()).is_relative_to(folder):
                    found.add(process)
        return [process for process in found if is_alive(process.pid)]

    if eventually(lambda: not leftovers(), seconds=1):
        return []
    names = []
    for process in leftovers():
        with suppress(psutil.Error):
            names.append(process.cmdline())
            process.kill()
    return names
