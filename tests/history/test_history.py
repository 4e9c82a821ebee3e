import json
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import pytest

from gptstudio.config.general import HISTORY_MEGABYTES
from gptstudio.config.settings import Settings
from gptstudio.history import store
from gptstudio.history.requests import ARGUMENT, INPUT, JSON_ARGUMENT, VARIABLE, Gap
from gptstudio.history.store import History
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.events import Role
from gptstudio.runtime.input_secrets import request_secrets
from gptstudio.runtime.outcome import SUCCESS, Ending, Outcome
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Stream
from gptstudio.secrets.masking import MASK, Secrets
from tests.support.keyrings import files_holding
from tests.support.models import Says, calls
from tests.support.processes import gptstudio, started
from tests.support.runs import spooled

ECHO = 'Name: Echo\nParam: text: what to say\n#!/bin/sh\necho "$TEXT"'


class Kept:
    """A history, and the runs that go into it."""

    def __init__(self, bench):
        self._bench = bench
        self.warnings = []
        self.history = History(bench.engine.config.settings, self.warnings.append)
        self.path = self.history.path

    def run(self, *blocks, **options):
        self.finish(self.start(*blocks, **options))

    def start(self, *blocks, origin="window", is_from_form=False, **request):
        watched = self._bench.start(*blocks, **request)
        self.history.follow(watched.run, origin, is_from_form=is_from_form)
        return watched

    def finish(self, watched):
        self._bench.wait(watched.run.finished)
        self._bench.wait(self.history.flush())

    def find(self, text=""):
        return self._bench.wait(self.history.find(text, 1000))

    def last(self):
        return self._bench.wait(self.history.read(self.find()[0].number))


@pytest.fixture
def kept(bench):
    return Kept(bench)


def output_of(call, stream=Stream.STDOUT):
    return b"".join(data for each, data in call.output if each is stream).decode()


def test_a_run_comes_back_with_its_calls_streams_and_outcome(kept, qtbot, write):
    watched = kept.start(
        "Name: main\nParam: n: x\nContext: day\n#!/bin/sh\n"
        "echo out; until [ -e heard ]; do sleep 0.01; done; "
        "echo err >&2; exit 7",
        "Name: day\n#!/bin/sh\nprintf '\\377Monday'",
        tool="main",
        input='{"n": 1.50}',
        timeout=300,
    )
    qtbot.waitUntil(lambda: bool(watched.result))
    write("heard")
    kept.finish(watched)
    past = kept.last()
    main, day = past.calls
    assert (main.name, main.input, str(main.outcome)) == ("main", '{"n": 1.50}', "exit 7")
    assert main.output == ((Stream.STDOUT, b"out\n"), (Stream.STDERR, b"err\n"))
    assert main.seconds > day.seconds > 0
    assert (day.parent, day.role, day.output) == (0, Role.CONTEXT, ((Stream.STDOUT, b"\xffMonday"),))
    assert (past.request.request.input, past.request.request.timeout) == ('{"n": 1.50}', 300)
    first, second = past.replayed()
    assert (spooled(first.call.spool), second.call.parent) == ("out\nerr\n", first.call)
    first.call.spool.close()
    second.call.spool.close()
    assert stat.S_IMODE(kept.path.stat().st_mode) == 0o600


def test_no_secret_reaches_the_file_and_each_can_be_given_again(kept, tmp_path):
    kept.run(
        "Param: password: x\nParam: note: x\nParam: plain: x\nCredential: key\n"
        '#!/bin/sh\necho "$TOKEN $HIDDEN $OVERRIDDEN $NOTE"',
        'Name: key\n#!/bin/sh\necho "{\\"env\\": {\\"TOKEN\\": \\"$(echo learnt-late | rev)\\"}}"',
        arguments={"password": "zq1", "note": "see etal-tnrael", "plain": "yes"},
        variables={"HIDDEN": "hidden-value", "OPEN": "1"},
        secret_variables=frozenset({"HIDDEN"}),
        credential_overrides={"other": {"OVERRIDDEN": "overridden-value"}},
        is_from_form=True,
    )
    for secret in ("zq1", "etal-tnrael", "hidden-value", "overridden-value"):
        assert files_holding(secret, tmp_path) == []
    past = kept.last()
    assert output_of(past.calls[0]) == f"{MASK} {MASK}  see {MASK}\n"
    gaps = past.request.gaps
    assert gaps == (Gap(ARGUMENT, "password"), Gap(ARGUMENT, "note"), Gap(VARIABLE, "HIDDEN"))
    again = past.request.completed(dict(zip(gaps, ["new", "", "other-value"], strict=True)))
    assert json.loads(again.input) == {"plain": "yes", "password": "new"}
    assert (again.variables, request_secrets(again)) == ({"OPEN": "1", "HIDDEN": "other-value"}, ["other-value", "new"])


def test_a_variable_that_is_secret_by_its_name_or_value_is_not_kept(kept, tmp_path):
    variables = {"DATABASE_URL": "postgres://u:hunter22@db/x", "STRIPE_KEY": "sunshine", "CITY": "Bergen"}
    kept.run("#!/bin/sh\necho $DATABASE_URL $STRIPE_KEY", variables=variables)
    assert kept.last().request.request.variables == {"CITY": "Bergen"}
    assert files_holding("hunter22", tmp_path) == files_holding("sunshine", tmp_path) == []


def test_a_secret_that_a_tool_prints_is_not_kept(kept, tmp_path):
    printed = '{"access_token": "s3cret-value", "db": "postgres://app:hunter22@db/x", "next_token": "page-two"}'
    kept.run(f"#!/bin/sh\necho '{printed[::-1]}' | rev")
    shown = {"access_token": MASK, "db": f"postgres://app:{MASK}@db/x", "next_token": "page-two"}
    assert json.loads(output_of(kept.last().calls[0])) == shown
    assert files_holding("hunter22", tmp_path) == files_holding("s3cret-value", tmp_path) == []


def test_what_only_looks_like_a_secret_is_not_stored_either(kept, tmp_path, model):
    model.script = [calls(("login", {"password": "from-the-model"})), Says("Done.")]
    kept.run("Tools: login\nGo.", "Name: login\nParam: password: x\n#!printenv PASSWORD")
    assert model.results() == ["from-the-model\n"]
    kept.run("#!printenv GPTSCRIPT_INPUT", input='{"auth": [{"password": "zq12"}], "n": 1}')
    assert (kept.last().request.request.input, kept.last().request.gaps) == ('{"n":1}', (Gap(JSON_ARGUMENT, "auth"),))
    kept.run("#!/bin/sh\n" + r'''echo "{\"env\": {\"TOKEN\": \"$(echo depytnu | rev)\"}}"''')
    assert output_of(kept.last().calls[0]) == f'{{"env": {{"TOKEN": "{MASK}"}}}}\n'
    assert [files_holding(secret, tmp_path) for secret in ("from-the-model", "zq12", "untyped")] == [[], [], []]


def test_a_long_run_keeps_the_end_of_its_output_and_all_of_its_short_calls(kept):
    kept.run("Context: day\nStdin: true\n#!/bin/sh\nseq 1000000", "Name: day\n#!sys.echo\nMonday", input="x" * 300_000)
    past = kept.last()
    main, day = past.calls
    first, *_, last = map(int, output_of(main).split())
    lost = len("".join(f"{number}\n" for number in range(1, first)))
    assert (last, output_of(main, Stream.NOTE)) == (1_000_000, f"History has not kept the first {lost:,} bytes.\n")
    assert (output_of(day), past.request.gaps) == ("Monday", (Gap(INPUT),))
    assert (main.is_cut, day.is_cut) == (True, False)
    assert kept.path.stat().st_size < 1.1 * 2**20


def test_search_finds_each_word_anywhere_in_a_run(kept):
    kept.run(ECHO, tool="Echo", arguments={"text": "Grüße 100%"})
    kept.run("Name: Other\nContext: c\n#!/bin/sh\nexit 3", "Name: c\n#!/bin/sh\nprintf 'a\\0deep' >&2", tool="Other")
    for text, names in {
        "": ["Other", "Echo"],
        "GRÜSSE echo": ["Echo"],
        "%": ["Echo"],
        "deep": ["Other"],
        "exit 3": ["Other"],
        "deep echo": [],
    }.items():
        assert [run.name for run in kept.find(text)] == names


def test_the_cap_drops_the_oldest_and_clearing_leaves_no_trace(kept, bench, tmp_path):
    bench.engine.config.settings.set(HISTORY_MEGABYTES, 1)
    kept.run(ECHO, arguments={"text": "first-words"}, is_from_form=True)
    for number in range(8):
        kept.run(f"Name: n{number}\n#!/bin/sh\nseq 30000", tool=f"n{number}", source="other.gpt")
        assert kept.path.stat().st_size <= 2**20
    assert [run.name for run in kept.find()] == ["n7", "n6", "n5", "n4", "n3", "n2"][: len(kept.find())]
    assert len(kept.find()) >= 4
    assert [form.request.input for form in bench.wait(kept.history.forms())] == ['{"text":"first-words"}']
    bench.wait(kept.history.clear())
    assert (kept.find(), files_holding("first-words", tmp_path)) == ([], [])
    assert kept.path.stat().st_size < 50_000


@pytest.mark.parametrize(("few", "many"), [("window", "MCP"), ("command line", "MCP"), ("MCP", "window")])
def test_a_busy_origin_pushes_out_its_own_runs_and_not_anothers(kept, bench, few, many):
    bench.engine.config.settings.set(HISTORY_MEGABYTES, 1)
    for number, origin in enumerate([few] * 2 + [many] * 10):
        kept.run(f"Name: n{number}\n#!/bin/sh\nseq 30000", tool=f"n{number}", origin=origin)
    assert [run.name for run in kept.find()] == ["n11", "n10", "n9", "n1", "n0"]
    assert kept.path.stat().st_size <= 2**20


def test_with_a_cap_of_nothing_no_file_is_made(kept, bench):
    bench.wait(kept.history.set_megabytes(0))
    kept.run(ECHO)
    assert (kept.find(), kept.path.exists()) == ([], False)


def test_processes_share_the_store_from_its_first_moment(kept, write):
    write("tool.gpt", ECHO)
    processes = [started("--arg", f"text={number}", "tool.gpt", stderr=-1) for number in range(8)]
    kept.run(arguments={"text": "8"})
    assert [process.communicate()[1] for process in processes] == [""] * 8
    assert sorted(json.loads(run.input)["text"] for run in kept.find()) == list("012345678")
    assert (len(kept.find("command line")), kept.warnings) == (8, [])


def in_sql(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(statement)

    return change


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database, by any stretch" * 9),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff")),
        in_sql("DROP TABLE calls"),
        in_sql("PRAGMA user_version = 0"),
        in_sql("UPDATE calls SET ending = 'gone'"),
    ],
)
def test_a_damaged_store_is_set_aside_whole_and_a_new_one_begins(kept, damage):
    kept.run(ECHO)
    damage(kept.path)
    damaged = kept.path.read_bytes()
    assert kept.find() == []
    kept.run(ECHO)
    (aside,) = kept.path.parent.glob("history.damaged-*")
    (warning,) = kept.warnings
    assert (aside.read_bytes(), len(kept.find())) == (damaged, 1)
    assert f"set aside as {aside.name}" in warning


def test_a_newer_store_is_left_untouched(kept, bench):
    kept.run(ECHO)
    in_sql("PRAGMA user_version = 99; DROP TABLE forms")(kept.path)
    before = kept.path.read_bytes()
    kept.run(ECHO)
    bench.wait(kept.history.clear())
    done = gptstudio("run", "--arg", "text=hi", "tool.gpt")
    assert (done.returncode, done.stdout, "newer GPT Studio" in done.stderr) == (0, "hi\n", True)
    assert (kept.find(), len(kept.warnings)) == ([], 1)
    assert [(path, path.read_bytes()) for path in kept.path.parent.glob("history*")] == [(kept.path, before)]


def test_a_store_that_cannot_be_made_does_not_fail_the_run(write, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(write("a-file")))
    done = gptstudio("run", write("tool.gpt", "#!sys.echo\nhi"), "\udcff")
    assert (done.returncode, done.stdout) == (0, "hi")
    assert "cannot be used: not a directory" in done.stderr


def test_a_store_of_version_1_opens_whole(kept, bench):
    kept.path.parent.mkdir(parents=True)
    in_sql(Path(__file__).with_name("version-1.sql").read_text())(kept.path)
    input_ = '{"who":"Ada"}'
    options = {"variables": {"A": "1"}, "workspace": Path("/w"), "timeout": 9, "default_model": "tiny"}
    request = (
        RunRequest(ToolRef("/tools/tool.gpt", "Greet"), Path("/tools"), input_, **options),
        (Gap(ARGUMENT, "token"),),
    )
    output = ((Stream.STDOUT, b"Hi"), (Stream.STDERR, b"!"))
    calls = (
        (None, "Greet", Role.RUN, input_, output, Outcome(Ending.TIMED_OUT, 0, "too slow"), 9, None, None, {}, False),
        (0, "tiny", Role.MODEL, "[user] Ada", (), SUCCESS, 0.25, (12, 3), None, {}, False),
    )
    assert kept.last() == (1798200000.5, "window", request, calls)
    assert bench.wait(kept.history.forms()) == [request]
    kept.run(ECHO)
    assert ([run.number for run in kept.find()], kept.warnings) == ([8, 7], [])


def test_a_store_of_version_2_opens_whole_and_knows_which_output_was_cut(kept, bench):
    kept.path.parent.mkdir(parents=True)
    in_sql(Path(__file__).with_name("version-2.sql").read_text())(kept.path)
    long, short = (bench.wait(kept.history.read(number)) for number in (1, 2))
    assert [call.is_cut for call in long.calls + short.calls] == [True, False, False, False]
    assert output_of(long.calls[0]).split() == list(map(str, range(230, 401)))
    request = long.request.request
    assert (request.environment, request.repositories) == ("staging", {"github.com/acme/kit": Path("/tools")})
    assert (output_of(short.calls[0]), kept.warnings) == ("1\n2\n", [])


@pytest.mark.parametrize("lost", ["{damaged", '{"version": 99}'])
def test_losing_the_settings_never_shrinks_history(kept, bench, monkeypatch, lost):
    monkeypatch.setattr(store, "HISTORY_MEGABYTES", cap := HISTORY_MEGABYTES._replace(default=1))
    (settings := Settings(kept.warnings.append)).set(cap, 50)
    kept.history = History(settings, kept.warnings.append)
    for _ in range(2):
        kept.run("#!/bin/sh\nhead -c 900000 /dev/zero")
    settings.path.write_text(lost)
    kept.history = History(Settings(kept.warnings.append), kept.warnings.append)
    assert kept.history.megabytes == 1
    settings.path.unlink(missing_ok=True)  # Or the engine, which must hear no warning, would read it too.
    for _ in range(2):
        kept.run(ECHO)
    assert len(kept.find()) == 4
    bench.wait(kept.history.set_megabytes(1))
    assert len(kept.find()) == 3


def test_a_huge_request_takes_no_other_run_with_it(kept, bench):
    bench.engine.config.settings.set(HISTORY_MEGABYTES, 2)
    kept.run(ECHO)
    huge = json.dumps({f"part{number}": "é" * 20_000 for number in range(30)}, ensure_ascii=False)
    kept.run("#!sys.echo\nfine", input=huge, variables={"REGION": "north"})
    request, gaps = kept.last().request
    assert (len(kept.find()), request.input, request.variables, gaps) == (2, "", {"REGION": "north"}, (Gap(INPUT),))
    assert kept.history.file_size < 1.2 * 2**20


def test_output_is_searched_for_secrets_off_the_event_loop(kept, home, monkeypatch):
    def suspect(secrets, *texts, real=Secrets.suspect):
        threads.add(threading.current_thread())
        real(secrets, *texts)

    threads = set()
    monkeypatch.setattr(Secrets, "suspect", suspect)
    kept.run("#!/bin/sh\necho password=Zq81Xw47$((1 + 1))")
    assert threads
    assert (threading.current_thread() in threads, files_holding("Zq81Xw472", home)) == (False, [])


def test_writes_that_wait_share_a_transaction_and_keep_their_order(bench):
    history, seen = Kept(bench).history, []

    async def add_all():
        for number in range(3):
            history.add(
                lambda connection, number=number: seen.append(number) or connection.set_trace_callback(seen.append)
            )
        await history.flush()

    bench.wait(add_all())
    assert [each for each in seen if each in (0, 1, 2, "COMMIT")] == [0, 1, 2, "COMMIT"]
