"""What every later feature builds on: each call passes one door, and a kind of tool is an addition."""

import json
import logging
import time

import pytest

from gptstudio.composition import new_engine
from gptstudio.kinds import SOURCES
from gptstudio.language.body import Body
from gptstudio.language.directives import Directive
from gptstudio.language.document import Parameter, Tool
from gptstudio.library.collection import scan
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.library.sources import SourceDocument
from gptstudio.library.tool_ref import ToolRef
from gptstudio.mcp_server.names import named
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.kind import BodyIcon, Kind
from gptstudio.runtime.models import Reply
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import Consent, Nobody
from gptstudio.runtime.request import Grant, RunRequest
from gptstudio.secrets.masking import MASK
from tests.support.models import Says, calls

KEY = 'Name: key\n#!sys.echo\n{"env": {"TOKEN": "s3cret-value"}}'


def test_every_kind_of_call_passes_the_door_and_its_events_have_ids_and_times(bench, model, server, monkeypatch):
    seen, door = [], CallContext.call

    async def watched_door(self, *arguments, **options):
        seen.append((result := await door(self, *arguments, **options)).call)
        return result

    monkeypatch.setattr(CallContext, "call", watched_door)
    server.pages["/day.gpt"] = "#!sys.echo\nMonday"
    model.script = [calls(("borrow", {}), ("nonesuch", {})), Says("Done.")]
    header = f"Input Filter: text\nCredential: key\nContext: {server.url}/day.gpt\nOutput Filter: text\nTools: borrow"
    began = time.time()
    run = bench.run(f"{header}\nGo.", KEY, "Name: text\n#!sys.echo\nhi", "Name: borrow\nTools: text\n#!sys.call text")
    assert run.outcome.is_success
    assert {call.role for call in run.calls} == set(Role)
    assert sorted(call.id for call in seen) == [call.id for call in run.calls] == sorted({each.id for each in seen})
    assert all(began <= event.time <= time.time() for event in run.events)


def test_two_runs_of_one_engine_have_their_own_users_and_model_clients(bench, write, work):
    class Parrot:
        async def prepare(self, service):
            pass

        async def complete(self, service, request, listener):
            listener.text(request.system)
            return Reply(request.system)

        async def close(self):
            pass

    write("tool.gpt", "Model: tiny from http://model.invalid\nContext: sys.prompt with city as fields\nGo.")
    bench.user.answers = [{"city": "Oslo"}]
    request, collector = RunRequest(ToolRef("tool.gpt"), work), Collector()
    runs = [bench.engine.start(request, user, Parrot(), sink=collector.add) for user in (bench.user, Nobody(""))]
    answered, unanswered = (bench.wait(run.finished) for run in runs)
    assert (answered.is_success, collector.text.endswith('{"city": "Oslo"}\nGo.')) == (True, True)
    assert "nobody to ask" in unanswered.message
    for run in runs:
        run.discard()


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


class Times(Kind):
    """Lines such as `double 2`. A large factor needs approval."""

    patterns = ("*.times",)
    bodies = (BodyIcon("times", "call", "green"),)

    def __init__(self):
        self.products = []

    def read(self, path, text):
        def tool(name, factor):
            body, parameters = Body("times", factor), (Parameter("n", ""),)
            return Tool(values={Directive.NAME: name}, parameters=parameters, body=body, schema=lambda: SCHEMA)

        return SourceDocument(text, [tool(*line.split()) for line in text.splitlines()])

    async def review(self, context):
        return f"Multiply {context.input}" if int(context.tool.tool.body.text) > 100 else None

    async def run(self, context):
        self.products.append(int(context.tool.tool.body.text) * json.loads(context.input)["n"])
        context.output.give(str(self.products[-1]))


@pytest.fixture
def times(bench, write, monkeypatch):
    write("sums.times", "double 2\nkilo 1000")
    monkeypatch.setattr(SOURCES, "all", [kind := Times(), *SOURCES.all])
    bench.engine = new_engine(bench.engine.config, kind)
    return kind


def test_the_files_of_a_new_kind_are_found_in_a_folder_and_served(times, work):
    assert [tool.title for tool in scan(SOURCES, work).files[work / "sums.times"].tools] == ["double", "kilo"]
    assert [each.offer for each in named(Selection(Scope([work]), NO_SETTINGS).tools, {})] == [
        ("double", "", SCHEMA),
        ("kilo", "", SCHEMA),
    ]


def test_the_tools_of_a_new_kind_run_alone_and_for_a_model(times, bench, model):
    assert bench.result(source="sums.times", tool="kilo", input='{"n": 5}') == "5000"
    model.script = [calls(("double", {"n": 21})), Says("Done.")]
    bench.result("Tools: * from sums.times\nGo.")
    assert (model.offered(), model.results()) == (["double", "kilo"], ["42"])
    assert json.dumps(SCHEMA) in json.dumps(model.requests[0]["tools"])


@pytest.mark.parametrize(("consent", "products"), [(Consent.DENIED, []), (Consent.ONCE, [7000])])
def test_a_kind_that_declares_approval_is_asked_about_before_it_runs(times, bench, model, consent, products):
    model.script = [calls(("kilo", {"n": 7})), Says("Done.")]
    bench.user.consents = [consent]
    bench.result("Tools: * from sums.times\nGo.")
    assert ([each.detail for each in bench.user.approvals], times.products) == (['Multiply {"n":7}'], products)


def test_the_log_has_each_call_process_and_request_and_no_secret(bench, model, server, caplog):
    caplog.set_level(logging.DEBUG, "gptstudio")
    server.pages["/s3cret-value"] = "fine"
    model.script = [calls(("exec", {"command": "true s3cret-value"}), ("fetch", {"password": "pw-1"})), Says("Done.")]
    address = server.url.replace("//", "//user:hunter2@")
    fetch = f"Name: fetch\nParam: password: 1\n#!{address}/${{TOKEN}}?key=unknown-secret"
    bench.result("Credential: key\nTools: sys.exec, fetch\nGo.", KEY, fetch, grants=Grant.ALL)
    log = "\n".join(record.getMessage() for record in caplog.records if record.name.startswith("gptstudio"))
    for line in ("run 'tool.gpt'", "credential 'key'", "called tool 'fetch'", f"/bin/sh -c true {MASK}", "ends with 0"):
        assert line in log
    assert f"request POST {server.url}/{MASK} is answered with 200" in log
    assert log.count(f"request POST {model.url}/") == 4
    assert not any(secret in log for secret in ("s3cret-value", "hunter2", "unknown-secret", "pw-1", "test-key"))
