"""Tools that behave badly."""

import gc
import json
import threading
import tracemalloc
from collections import Counter
from http.server import BaseHTTPRequestHandler

import psutil
import pytest

from gptstudio.agent import LiveModels
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import LIMIT
from tests.support.coverage_marks import not_under_coverage
from tests.support.processes import eventually, is_alive, started
from tests.support.runs import gpt, spooled
from tests.support.servers import Loopback

DETACHES = """#!python3
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
has_detached, detaching = os.pipe()
if not os.fork():
    os.setsid()
    parent = os.getpid()
    if not os.fork():
        while os.getppid() == parent:
            time.sleep(0.01)
        print(os.getpid())
        {detached}
        os.write(detaching, b"!")
        time.sleep(60)
    os._exit(0)
os.wait()
os.read(has_detached, 1)
{tool}"""
LETS_GO = "os.close(1); os.close(2)"


def test_stop_finds_a_process_that_forked_twice_and_left_the_session(bench, qtbot):
    run, other = (bench.start(DETACHES.format(detached=LETS_GO, tool="time.sleep(60)")) for _ in range(2))
    qtbot.waitUntil(lambda: "\n" in run.result and "\n" in other.result)
    run.run.stop()
    assert bench.wait(run.run.finished).ending is Ending.STOPPED
    assert (is_alive(run.result), is_alive(other.result)) == (False, True)


def test_a_detached_process_does_not_outlive_a_sigkill(write):
    write("tool.gpt", DETACHES.format(detached=LETS_GO, tool="time.sleep(60)"))
    with started("tool.gpt") as process:
        pid = process.stdout.readline()
        process.kill()
    assert eventually(lambda: not is_alive(pid))


def test_only_a_process_that_lets_go_of_the_pipes_outlives_a_normal_end(bench):
    assert not is_alive(bench.result(DETACHES.format(detached="", tool="")))
    leaves_a_child = "os.system('sleep 60 >&- 2>&- &')"
    server = psutil.Process(int(bench.result(DETACHES.format(detached=LETS_GO, tool=leaves_a_child))))
    assert is_alive(server.pid)
    server.kill()


def test_a_process_that_has_suspended_itself_is_ended(bench, qtbot):
    run = bench.start("#!/bin/sh\necho $$; kill -STOP $$")
    qtbot.waitUntil(lambda: "\n" in run.result and psutil.Process(int(run.result)).status() == psutil.STATUS_STOPPED)
    run.run.stop()
    bench.wait(run.run.finished)
    assert not is_alive(run.result)


def test_every_byte_comes_through_and_binary_context_is_refused_by_name(bench, write, work):
    binary = "Name: binary\n#!python3\nimport os\nos.write(1, bytes(range(256)))\nos.write(2, bytes(range(256)))"
    write("tool.gpt", binary)
    result = bytearray()
    run = bench.engine.start(RunRequest(ToolRef("tool.gpt"), work), bench.user, LiveModels(), sink=result.extend)
    assert (bench.wait(run.finished).is_success, result, run.call.spool.end) == (True, bytes(range(256)), 512)
    run.discard()
    assert "GPTSCRIPT_CONTEXT holds a NUL" in bench.error("Context: binary\n#!/bin/true", binary)


def test_endless_output_keeps_its_newest_part_and_can_be_stopped(bench, qtbot, write, work):
    write("tool.gpt", "#!/bin/sh\ncat /dev/zero >&2 & exec cat /dev/zero")
    run = bench.engine.start(RunRequest(ToolRef("tool.gpt"), work), bench.user, LiveModels())
    qtbot.waitUntil(lambda: run.call.spool.start > 0)
    run.stop()
    assert bench.wait(run.finished).ending is Ending.STOPPED
    assert LIMIT * 7 // 8 <= run.call.spool.size <= LIMIT
    run.discard()


def test_a_run_of_many_talkative_calls_keeps_the_newest_and_few_files(bench):
    names = [f"c{number}" for number in range(100)]
    before = psutil.Process().num_fds()
    contexts = [f"Name: {name}\n#!sys.echo\n{'x' * 70_000}" for name in names]
    run = bench.run(f"Context: {', '.join(names)}\n#!sys.echo\ndone", *contexts)
    assert [len(spooled(call.spool)) for call in run.calls] == [4] + [0] * 36 + [70_000] * 64
    assert psutil.Process().num_fds() - before <= 64


class _Endless(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        with pytest.raises(ConnectionError):  # noqa: PT012
            while True:
                self.wfile.write(b" " * 2**20)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


def test_an_endless_answer_is_refused(bench):
    with Loopback(_Endless) as server:
        assert "larger than the limit of 64 MiB" in bench.error(f"#!{server.url}")
        assert "larger than the limit of 64 MiB" in bench.error(source="sys.http.get", arguments={"url": server.url})


@not_under_coverage
def test_500_runs_leak_nothing(bench, qtbot, write, work, tmp_path):
    tools = {
        "plain": "#!/bin/sh\necho hello; echo there >&2",
        "long": "#!/bin/sh\nhead -c 100000 /dev/zero; exit 3",
        "layered": "Context: plain\nOutput Filter: plain\nCredential: key\nStdin: true\n#!cat",
        "missing": "#!nonesuch",
        "stopped": "#!/bin/sh\nsleep 60 & echo ready; wait",
    }
    key = f"Name: key\n#!sys.echo\n{json.dumps({'env': {'TOKEN': 's3cret-value'}})}"
    write("tool.gpt", gpt(*(f"Name: {name}\n{text}" for name, text in tools.items()), key))

    async def run_one(name):
        request = RunRequest(ToolRef("tool.gpt", name), work, "{}", timeout=600)
        run = bench.engine.start(request, bench.user, LiveModels(), sink=lambda _: name == "stopped" and run.stop())
        outcome = await run.finished
        run.discard()
        return outcome.exit_code

    async def run_round():
        return [await run_one(name) for name in tools]

    def run_rounds(count):
        for _ in range(count):
            assert bench.wait(run_round()) == [0, 3, 0, 2, 130]

    def holdings():
        gc.collect()
        me = psutil.Process()
        ours = Counter(type(each) for each in gc.get_objects() if str(type(each).__module__).startswith("gptstudio"))
        return ours, me.num_fds(), me.children(), threading.active_count(), set((tmp_path / "tmp").rglob("*"))

    def has_not_grown():
        objects, *rest = holdings()
        assert (objects - objects_before, rest) == (Counter(), rest_before)

    def bytes_kept_by(rounds):
        before, _ = tracemalloc.get_traced_memory()
        run_rounds(rounds)
        qtbot.waitUntil(has_not_grown)  # A timer that is not due yet holds a little of the run that set it.
        return tracemalloc.get_traced_memory()[0] - before

    run_rounds(2)
    objects_before, *rest_before = holdings()
    tracemalloc.start()
    try:
        # A leak shows in every quarter. Python's own tables are remade only now and then, and may take megabytes.
        kept = [bytes_kept_by(25) for _ in range(4)]
    finally:
        tracemalloc.stop()
    assert min(kept) < 125_000  # Python's own caches fill, and qasync keeps a cancelled timer until it is due.


def test_many_trees_that_are_stopped_at_once_share_their_looks_at_the_machine(bench, qtbot, monkeypatch):
    looks, pids = [], psutil.pids
    runs = [bench.start("#!/bin/sh\ntrap '' TERM; sleep 600 & echo $!; wait") for _ in range(20)]
    qtbot.waitUntil(lambda: all(run.result for run in runs))
    monkeypatch.setattr(psutil, "pids", lambda: looks.append(1) or pids())
    bench.wait(bench.engine.close())
    assert not any(is_alive(run.result) for run in runs)
    assert len(looks) < len(runs)
