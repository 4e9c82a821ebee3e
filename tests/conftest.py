import asyncio
import compileall
import gc
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = os.environ.get("GPTSTUDIO_TEST_PLATFORM", "offscreen")
if sys.platform == "win32":  # Off screen, Qt does not look for the system's fonts.
    os.environ["QT_QPA_FONTDIR"] = str(Path(os.environ["WINDIR"], "Fonts"))

import hypothesis
import keyring
import pytest

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.settings import Settings
from tests.support.apis import WebApi
from tests.support.folders import odd_folder
from tests.support.inside import collect_garbage_on_this_thread, install_loop
from tests.support.keyrings import MemoryKeyring
from tests.support.leaks import LeakWatch
from tests.support.models import Model, check_pairing, messages_of
from tests.support.platforms import ON_WINDOWS, skip_at_posix_calls, skip_listed, skip_without_its_programs
from tests.support.processes import PATIENCE_SECONDS, SCRIPTS
from tests.support.runs import Bench
from tests.support.servers import Server

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("seeded")


def pytest_sessionstart(session):
    """With PYTHONDONTWRITEBYTECODE set, every program that a test starts would compile each changed module again."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(Path(__file__).parents[1] / "gptstudio", quiet=2)


def pytest_collection_modifyitems(items):
    if ON_WINDOWS:
        skip_listed(items)


def pytest_collection_finish():
    """What has been imported stays to the end, so the garbage collector need not walk it again and again."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def tmp_path(tmp_path_factory):
    """The test's own folder. Its name is short, since the path of a socket below it may have only about 100 bytes."""
    return tmp_path_factory.mktemp("t")


@pytest.fixture
def qtbot(qtbot):
    """pytest-qt's own, but with more patience than its five seconds, which a busy machine can use up."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=PATIENCE_SECONDS * 1000)
    return qtbot


@pytest.fixture(scope="session")
def loop(qapp):
    """One event loop serves all the tests of a worker: a second qasync loop on the same application does not work."""
    loop = install_loop(qapp, already_running=True)
    collect_garbage_on_this_thread()
    yield loop
    loop.stop()
    asyncio._set_running_loop(None)
    loop.close()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home, a temporary folder and a working folder of its own, and leaves nothing open."""
    home = tmp_path / "home"
    for folder in (home, tmp_path / "tmp", tmp_path / "work"):
        folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GPTSCRIPT_", "GPTSTUDIO_OPENAI_", "XDG_", "DBUS_", "GIT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    if ON_WINDOWS:
        skip_at_posix_calls(monkeypatch)
        monkeypatch.setenv("USERPROFILE", str(home))
        for name in ("APPDATA", "LOCAL_APPDATA", "PERSONAL", "DOWNLOADS"):
            monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", str(home / name.lower()))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), str(SCRIPTS), os.environ["PATH"]]))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.chdir(tmp_path / "work")
    watch = LeakWatch(tmp_path)
    yield home
    assert (watch.end_processes(), watch.open_sockets()) == ([], [])


@pytest.fixture(autouse=True)
def secrets_store():
    """The keyring of this process. Programs that a test starts have none."""
    keyring.set_keyring(store := MemoryKeyring())
    return store


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"


@pytest.fixture
def write(work, request):
    """Write a file below the working folder, from bytes or from text."""

    def write(name, content=""):
        data = content if isinstance(content, bytes) else content.encode()
        skip_without_its_programs(request.node, data)
        path = work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return write


@pytest.fixture
def oddities(work):
    with odd_folder(work) as causes:
        yield causes


@pytest.fixture
def wait(qtbot, loop):
    """Turn the event loop until an awaitable is done, and give its result."""
    faults = []
    loop.set_exception_handler(lambda _, context: faults.append(context))

    def wait(awaitable, timeout=PATIENCE_SECONDS):
        future = asyncio.ensure_future(awaitable)
        try:
            qtbot.waitUntil(future.done, timeout=timeout * 1000)
        except BaseException:
            # Work that this test gave up on must not run on into later ones.
            future.cancel()
            qtbot.waitUntil(future.done)
            raise
        return future.result()

    yield wait
    assert faults == []


@pytest.fixture
def bench(wait, work, write):
    bench = Bench(wait, work, write)
    yield bench
    bench.close()


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def api():
    with WebApi() as api:
        yield api


@pytest.fixture
def model_server():
    """Every conversation that it is sent must keep each call with its result."""
    with Model() as model:
        yield model
    for request in model.requests:
        check_pairing(messages_of(request))


@pytest.fixture(params=["tiny", "claude-tiny"])
def model(request, model_server, monkeypatch):
    """The default model, once at each standard service."""
    for service in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{service}_BASE_URL", model_server.url)
        monkeypatch.setenv(f"{service}_API_KEY", f"{service.lower()}-test-key")
    Settings(pytest.fail).set(DEFAULT_MODEL, request.param)
    return model_server
