import pytest

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.settings import Settings
from gptstudio.history.store import History
from gptstudio.runtime.request import Grant
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.reports import ReportWriter
from gptstudio.saved_runs.running import Plan, Suite
from gptstudio.saved_runs.verdicts import Replies


class Evaluation:
    """Writes a tool with its tests, and runs them in this process."""

    def __init__(self, bench, wait, write, work):
        self._bench, self._wait, self._write, self._work = bench, wait, write, work
        self.history = History(bench.engine.config.settings, pytest.fail)

    def save(self, tool, *members):
        self._write("tool.gpt", tool)
        tests = "".join(f"- {{name: t{number}, {each}}}\n" for number, each in enumerate(members))
        self._write("tool.gpt.tests.yaml", f"version: 1\ntests:\n{tests}")

    def run(self, replies=Replies.REPLAYED, **options):
        plan, tests = Plan(replies, **options), find_tests([self._work])
        verdicts = plan.verdicts_for(tests)
        report = ReportWriter(self.history, [self._work], plan.models, plan.repeat, len(verdicts))
        self._wait(Suite(self._bench.engine, self._bench.user, plan, tests, report).run(verdicts, verdicts.__setitem__))
        return verdicts

    def faults(self, **options):
        return [verdict.fault for verdict in self.run(**options)]

    def record(self):
        """It must pass. Gives the file's text."""
        assert set(self.faults(replies=Replies.RECORDED, grants=Grant.ALL)) == {""}
        return (self._work / "tool.gpt.recordings.yaml").read_text("utf-8")


@pytest.fixture
def model(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    Settings(pytest.fail).set(DEFAULT_MODEL, "tiny")
    return model_server


@pytest.fixture
def tests(model, bench, wait, write, work):
    yield (evaluation := Evaluation(bench, wait, write, work))
    wait(evaluation.history.flush())
