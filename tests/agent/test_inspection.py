import json
import time
from functools import partial

import pytest

from gptstudio.agent.actions import preview_request, resume
from gptstudio.agent.connection import Connection
from gptstudio.agent.inspection import RECEIVED, REPLY, REQUEST, SENT, turns_of
from gptstudio.runtime.events import LOADING, Role
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.secrets.masking import MASK
from tests.history.test_history import Kept
from tests.support.keyrings import files_holding
from tests.support.models import Refuses, Says, calls

DAY = "Name: day\n#!sys.echo\nIt is Monday."
LOOK = "Name: look\nDescription: Looks up\nParam: word: a word\n#!/bin/sh\necho x >> looks; printf 'found %s' $WORD"


def requests_of(watched):
    return [call.details for call in watched.calls if call.role is Role.MODEL]


def test_a_request_tells_what_was_sent_and_what_came_back(bench, model):
    model.script = [calls(("look", {"word": "a"}), thinking="Hmm."), Says("Done.")]
    first, second = requests_of(bench.run("Context: day\nTools: look\nGo.", DAY, LOOK, input="Find a."))
    assert [each[SENT]["body"] for each in (first, second)] == model.requests
    system = first[REQUEST]["system"]
    assert "\n".join(part["text"] for part in system) == model.system(0)
    assert [(part["kind"], part["from"] and part["from"]["title"]) for part in system] == [
        ("built-in", None),
        ("context", "day"),
        ("prompt", "work"),
    ]
    assert (first[REPLY]["reasoning"], first[REPLY]["calls"][0]["arguments"]) == ("Hmm.", '{"word": "a"}')
    assert [turn.text for turn in turns_of(second[REQUEST])] == ["Find a.", ""]
    assert all(word in json.dumps(first[RECEIVED]) for word in ("Hmm.", "look", "word", "usage"))
    assert "Done." in json.dumps(second[RECEIVED])


def test_a_refused_request_keeps_the_error_without_its_secrets(bench, model):
    model.script = [Refuses(400, "no, very-secret")]
    secret = {"variables": {"S": "very-secret"}, "secret_variables": frozenset("S")}
    (details,) = requests_of(bench.run("Context: c\nGo.", "Name: c\n#!printenv S", **secret))
    assert ("very-secret" in json.dumps(details), REPLY in details) == (False, False)
    assert f"no, {MASK}" in json.dumps(details[RECEIVED], ensure_ascii=False)


def test_a_preview_is_the_first_request_and_asks_no_model(bench, model):
    blocks = "Context: day\nTools: look\nInput Filter: up\nGo.", DAY, LOOK, "Name: up\n#!sys.echo\nFIND"
    preview = bench.run(*blocks, input="find", action=preview_request)
    assert (preview.outcome.is_success, model.requests) == (True, [])
    model.script = [Says("Done.")]
    bench.result(*blocks, input="find")
    assert [preview.run.call.details[SENT]["body"]] == model.requests


def test_a_preview_needs_no_service_even_for_a_context_that_is_a_prompt(bench):
    details = bench.run("Context: c\nGo.", "Name: c\nModel: m\nThink.", action=preview_request).run.call.details
    assert details[REQUEST]["system"][1]["text"] == "[In a real run, m writes this part.]"
    assert "is not a prompt" in bench.error(DAY, action=preview_request)


def test_a_conversation_from_history_goes_on_with_the_prompt_of_now(bench, model, work):
    kept = Kept(bench)
    model.script = [calls(("look", {"word": "a"}), thinking="Hmm."), Says("Old."), Says("New.")]
    kept.run("Tools: look\nBe brief.", LOOK, input="Find a.")
    action = partial(resume, turns_of(kept.last().calls[-1].details[REQUEST]))
    assert bench.result("Tools: look\nBe kind.", LOOK, input="Find a.", action=action) == "New."
    assert (model.system().endswith("Be kind."), model.results()) == (True, ["found a"])
    assert (work / "looks").read_text() == "x\n"


def test_a_request_begins_once_its_library_is_loaded(bench, model, monkeypatch):
    def load_slowly(self, service, load=Connection.__init__):
        time.sleep(0.02)
        load(self, service)
        happened.append("loaded")

    def note(self, call, *arguments, announce=CallOutput.__init__, **options):
        happened.append(call.role)
        announce(self, call, *arguments, **options)

    happened = []
    monkeypatch.setattr(Connection, "__init__", load_slowly)
    monkeypatch.setattr(CallOutput, "__init__", note)
    model.script = [Says("Done.")]
    (details,) = requests_of(bench.run("Go."))
    assert (happened, details[LOADING]["seconds"] > 0) == ([Role.RUN, "loaded", Role.MODEL], True)


def test_requests_share_their_masked_turns_until_a_new_secret_is_learnt(bench, model):
    key = 'Name: key\n#!sys.echo\n{"env": {"CODE": "learnt-late"}}'
    model.script = [calls(("look", {"word": "learnt-late"})), calls(("look", {"word": "b"})), calls(("locked", {}))]
    model.script.append(Says("Done."))
    kept = Kept(bench)
    blocks = "Tools: look, locked\nGo.", LOOK, "Name: locked\nCredential: key\n#!sys.echo\nhi", key
    kept.finish(watched := kept.start(*blocks, input="Find."))
    _, second, third, last = requests_of(watched)
    assert second[REQUEST]["turns"][1] is third[REQUEST]["turns"][1]
    assert "learnt-late" not in json.dumps([last, *(call.details for call in kept.last().calls)])


@pytest.mark.parametrize("password", ["text", "user", "chat", "calls"])
def test_a_password_that_is_a_word_of_the_format_leaves_a_stored_request_readable(bench, model, password):
    kept = Kept(bench)
    model.script = [calls(("look", {"password": password})), Says("Done.")]
    kept.run("Tools: look\nGo.", LOOK, input="Find a.")
    message, reply = turns_of(kept.last().calls[-1].details[REQUEST])
    assert (message.text, json.loads(reply.exchanges[0].call.arguments)) == ("Find a.", {"password": MASK})


def test_history_stores_a_conversation_once(bench, model, tmp_path):
    kept = Kept(bench)
    model.script = [*(calls(("look", {"word": f"w{number}" * 20})) for number in range(12)), Says("Done.")]
    kept.finish(watched := kept.start("Tools: look\nA very particular prompt.", LOOK, input="A very particular input."))
    stored = kept.path.read_bytes()
    assert max(stored.count(text) for text in (b"particular prompt", b"particular input", b"found w0w0")) <= 4
    assert [call.details for call in kept.last().calls if call.details] == json.loads(json.dumps(requests_of(watched)))
    assert files_holding("Bearer", tmp_path) == []
