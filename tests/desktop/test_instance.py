import json
import os
import pickle
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Client
from pathlib import Path

import pytest

from gptstudio.desktop import instance
from gptstudio.desktop.instance import SingleInstance
from tests.support.processes import eventually

LISTENS = "from gptstudio.desktop import instance as i; import pathlib, sys\n" + (
    "i.state_folder = lambda: pathlib.Path(sys.argv[1]); first = i.SingleInstance()\n"
    "print(first.hand_over([]), flush=True); input()"
)


@pytest.fixture
def state(home, monkeypatch):
    """Windows does not take its folders from HOME."""
    monkeypatch.setattr(instance, "state_folder", lambda: home / "state")
    return home / "state"


@pytest.fixture
def launch(state):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(SingleInstance()))


@pytest.fixture
def heard(launch):
    """What a running window is asked to open."""
    first, heard = launch(), []
    assert not first.hand_over([])
    first.receive(heard.append)
    return heard


def address(state):
    return (state / "window-1/address").read_text()


def test_later_launches_hand_over_their_paths(launch, heard, work):
    paths = [work / "café noir.gpt", work / "new\nline", work / "not utf-8 \udcff"]
    assert launch().hand_over(paths)
    assert launch().hand_over([])
    assert heard == [paths, []]


def test_of_many_launches_at_once_one_gets_the_window_and_all_the_paths(launch, work):
    launches = {work / f"{number}.gpt": launch() for number in range(8)}
    with ThreadPoolExecutor(8) as pool:
        handed = list(pool.map(lambda path: launches[path].hand_over([path], patience=30), launches))
    [first] = [path for path, was_handed in zip(launches, handed, strict=True) if not was_handed]
    heard = [first]
    launches[first].receive(heard.extend)
    assert sorted(heard) == list(launches)


def test_only_absolute_paths_are_taken(launch, heard, state, work):
    path = str(work / "a.gpt")
    refused = [
        {"version": 2, "paths": [path]},
        {"version": 1, "paths": ["relative.gpt"]},
        {"version": 1, "paths": [path + "\0"]},
        {"version": 1, "paths": [1]},
        {"version": 1, "paths": path},
        {"version": 1, "paths": [path], "run": True},
        {"version": 1, "paths": [path + "a" * instance.SIZE_LIMIT]},
    ]
    for data in [*(json.dumps(each).encode() for each in refused), b"\xff", b"[" * 10**5, pickle.dumps([path])]:
        with Client(address(state)) as caller:
            with suppress(OSError):
                caller.send_bytes(data)
            with pytest.raises((EOFError, OSError)):
                caller.recv_bytes()
    with Client(address(state)):  # One that says nothing.
        assert launch().hand_over([work])
    assert heard == [[work]]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has a pipe, not a file")
def test_the_socket_is_the_users_alone_and_goes_with_the_window(launch, state):
    mask = os.umask(0)
    try:
        (first := launch()).hand_over([])
    finally:
        os.umask(mask)
    socket = Path(address(state))
    assert socket.is_socket()
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in (socket.parent, state / "window-1")} == {0o700}
    first.close()
    assert not socket.parent.exists()


def test_a_closed_window_leaves_no_thread_waiting_for_callers(launch):
    before = set(threading.enumerate())
    first = launch()
    assert not first.hand_over([])
    assert launch().hand_over([])
    first.close()
    assert eventually(lambda: before.issuperset(threading.enumerate()))


def test_the_launch_after_a_crash_takes_over(launch, state, work):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", LISTENS, state], **pipes) as crashing:
        assert crashing.stdout.readline() == "False\n"
        assert launch().hand_over([work])
        crashing.kill()
    left, heard = address(state), []
    second = launch()
    assert not second.hand_over([])
    second.receive(heard.append)
    assert launch().hand_over([work])
    assert (heard, os.path.lexists(left)) == ([[work]], False)


def test_a_window_that_cannot_be_reached_does_not_prevent_another(launch, heard, state, work):
    (state / "window-1/address").unlink()
    assert not launch().hand_over([work], patience=0.2)
    assert heard == []


def test_nor_does_a_folder_that_cannot_be_made(launch, state):
    state.touch()
    assert not launch().hand_over([])
