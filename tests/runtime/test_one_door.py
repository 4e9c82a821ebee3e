"""What every later feature builds on: each call passes one door, and a kind of tool is an addition."""

import json
import logging
import time

from gptstudio.composition import new_engine
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Parameter, Tool
from gptstudio.library import sources
from gptstudio.library.collection import scan
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.library.tool_ref import ToolRef
from gptstudio.mcp_server.names import named
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection
from gptstudio.runtime.bodies.table import BODIES
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.models import Reply
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import Nobody
from gptstudio.runtime.request import RunRequest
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


def test_a_source_and_a_body_make_a_kind_of_file_that_stands_for_many_tools(bench, model, write, work, monkeypatch):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}

    def read_factors(path, text):
        def tool(name, factor):
            body, parameters = Body(BodyKind.OPENAPI, factor), (Parameter("n", ""),)
            return Tool(values={Directive.NAME: name}, parameters=parameters, body=body, schema=lambda: schema)

        return Document("", [tool(*line.split()) for line in text.splitlines()]) if path.suffix == ".times" else None

    async def multiply(context):
        context.output.give(str(int(context.tool.tool.body.text) * json.loads(context.input)["n"]))

    monkeypatch.setattr(sources, "SOURCES", [*sources.SOURCES, read_factors])
    monkeypatch.setitem(BODIES, BodyKind.OPENAPI, multiply)
    bench.engine = new_engine(bench.engine.config)
    path = write("sums.times", "double 2\ntriple 3")
    assert [tool.title for tool in scan(path).files[path].tools] == ["double", "triple"]
    assert [each.offer for each in named(Selection(Scope([path]), NO_SETTINGS).tools, {})] == [
        ("double", "", schema),
        ("triple", "", schema),
    ]
    assert bench.result(source="sums.times", tool="triple", input='{"n": 5}') == "15"
    model.script = [calls(("double", {"n": 21})), Says("Done.")]
    bench.result("Tools: * from sums.times\nGo.")
    assert (model.offered(), model.results()) == (["double", "triple"], ["42"])
    assert json.dumps(schema) in json.dumps(model.requests[0]["tools"])


def test_the_log_has_each_call_process_and_request_and_no_secret(bench, model, server, caplog):
    caplog.set_level(logging.DEBUG, "gptstudio")
    server.pages["/s3cret-value"] = "fine"
    model.script = [calls(("exec", {"command": "true s3cret-value"}), ("fetch", {"password": "pw-1"})), Says("Done.")]
    address = server.url.replace("//", "//user:hunter2@")
    fetch = f"Name: fetch\nParam: password: 1\n#!{address}/${{TOKEN}}?key=unknown-secret"
    bench.result("Credential: key\nTools: sys.exec, fetch\nGo.", KEY, fetch, is_permitted=True)
    log = "\n".join(record.getMessage() for record in caplog.records if record.name.startswith("gptstudio"))
    for line in ("run 'tool.gpt'", "credential 'key'", "called tool 'fetch'", f"/bin/sh -c true {MASK}", "ends with 0"):
        assert line in log
    assert f"request POST {server.url}/{MASK} is answered with 200" in log
    assert log.count(f"request POST {model.url}/") == 4
    assert not any(secret in log for secret in ("s3cret-value", "hunter2", "unknown-secret", "pw-1", "test-key"))
