import json
import shutil
import threading

import pytest

from gptstudio.agent.prompt import TURN_LIMIT
from gptstudio.config.models import Api
from gptstudio.config.registries import Variable
from gptstudio.library.examples import EXAMPLES
from gptstudio.runtime.events import CallFinished, Role
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.questions.user import Consent
from gptstudio.runtime.request import Grant
from tests.support.models import Refuses, Says, calls, messages_of, steps_of
from tests.support.processes import is_alive
from tests.support.runs import spooled

ECHO = 'Name: echo\nParam: text: 1\n#!/bin/sh\nprintf %s "$TEXT$MADE_UP"'


def test_context_is_fresh_for_each_request_and_the_tree_has_each_turn(bench, model):
    model.script = [calls(("ECHO", {"Text": "hi"}), text="Looking."), Says("Done.")]
    run = bench.run(
        "Context: count\nTools: echo\n\n!!Go.", "Name: count\n#!/bin/sh\nprintf x >>n; cat n", ECHO, input="now"
    )
    assert (run.result, model.results()) == ("Done.", ["hi"])
    assert [model.system(number).split("\n")[1:] for number in (0, 1)] == [["x", "Go."], ["xx", "Go."]]
    assert [call.role for call in run.calls[1:]] == [Role.CONTEXT, Role.MODEL, Role.CALLED, Role.CONTEXT, Role.MODEL]
    assert [event.tokens for event in run.events if isinstance(event, CallFinished) and event.tokens] == [(10, 3)] * 2
    assert spooled(run.calls[0].spool).split("\n")[::2] == ["Looking.", "Done."]
    assert "temperature" not in model.requests[0]


def test_settings_reach_the_service(bench, model):
    model.script = [Says("{}")]
    bench.result("Temperature: 0\nMax Tokens: 7\nInternal Prompt: false\nGo.")
    (request,) = model.requests
    assert (request["temperature"], request.get("max_tokens") or request["max_output_tokens"], model.system()) == (
        0,
        7,
        "Go.",
    )


def test_every_kind_of_failed_call_goes_back_to_the_model(bench, model):
    bench.user.consents = [Consent.DENIED]
    wanted = [("bad", {}), ("invented", {}), ("echo", '{"text": '), ("exec", {"command": "touch ran"}), ("echo", "")]
    model.script = [calls(*wanted), Says("Done.")]
    assert (
        bench.result("Tools: bad, echo, sys.exec\nGo.", ECHO, "Name: bad\n#!/bin/sh\necho disk full >&2; exit 3")
        == "Done."
    )
    expected = [
        "code 3\ndisk full",
        "no such tool, only: bad, echo, exec",
        "not a JSON object",
        "denied this call",
        "(no output)",
    ]
    assert [result[-len(ending) :] for result, ending in zip(model.results(), expected, strict=True)] == expected


def test_abort_fails_the_run_from_any_depth(bench, model):
    model.script = [calls(("inner", {"defaultPromptParameter": "try"})), calls(("abort", {"message": "no way"}))]
    assert bench.error("Tools: inner\nGo.", "Name: inner\nTools: sys.abort\nTry.") == "aborted: no way"
    assert steps_of(messages_of(model.requests[1])) == [("user", "try")]


def test_calls_run_at_once_but_changes_of_files_in_their_order(bench, model, work):
    meets = (
        'Name: meet\nParam: me: 1\n#!/bin/sh\ntouch "$ME"; until [ -e a -a -e b ]; do sleep 0.02; done; printf "$ME"'
    )
    edits = [
        ("exec", {"command": "sleep 0.3; printf 1 >f"}),
        ("append", {"filename": "f", "content": "2"}),
        ("read", {"filename": "f"}),
    ]
    model.script = [calls(("meet", {"me": "a"}), *edits, ("meet", {"me": "b"})), Says("Done.")]
    bench.result("Tools: meet, sys.exec, sys.append, sys.read\nGo.", meets, grants=Grant.ALL)
    assert [model.results()[place] for place in (0, 3, 4)] == ["a", "12", "b"]


def test_the_user_sees_each_command_or_diff_and_can_allow_for_the_run(bench, model, write, tmp_path):
    path = write("a.txt", "one\ntwo\n")
    (outside := tmp_path / "outside").write_text("private")
    edit = [
        ("edit_file", {"path": "a.txt", "old_str": old, "new_str": new}) for old, new in (("two", "2"), ("one", "1"))
    ]
    reads = [("read", {"filename": name}) for name in ("a.txt", "../outside")]
    model.script = [calls(*edit, *reads, ("exec", {"command": "true\r\x1b[2K"})), Says("Done.")]
    bench.user.consents = [Consent.FOR_THIS_RUN, Consent.DENIED, Consent.ONCE]
    bench.result("Tools: sys.edit_file, sys.read, sys.exec\nGo.")
    diff, reading, command = (approval.detail for approval in bench.user.approvals)
    assert ("\n one\n-two\n+2" in diff, reading, command.split("\n")[-1]) == (
        True,
        f"Read {outside}",
        "true\\r\\x1b[2K",
    )
    assert (path.read_text(), "private" in str(model.results())) == ("1\n2\n", False)


def test_no_secret_is_sent_to_the_model(bench, model):
    model.script = [calls(("leak", {})), Says("Done.")]
    leak = 'Name: leak\n#!/bin/sh\necho "$TOKEN"'
    bench.result(
        "Tools: leak\nContext: leak\nGo.",
        leak,
        input="is s3cret-value ok?",
        variables={"TOKEN": "s3cret-value"},
        secret_variables=frozenset(["TOKEN"]),
    )
    assert ("s3cret-value" in json.dumps(model.requests), model.results()) == (False, ["••••••\n"])


@pytest.mark.parametrize(
    ("script", "sentence", "is_about_models"),
    [
        ([Refuses(401, "bad key openai-test-key")], "refused the key (401): bad key ••••••", True),
        ([Refuses(403, "not in your region")], "answered 403: not in your region", True),
        ([Refuses(404, "nope")], "answered 404: nope", True),
        ([Refuses(429, "slow down")] * 3, "answered 429: slow down", False),
        (
            [Refuses(400, "prompt is too long")],
            "the conversation is too long for the model's context window: prompt is too long",
            False,
        ),
        ([Says("half", breaks_off=True)], "broke off before its end", False),
        (None, "cannot be reached: the connection was refused", True),
    ],
    ids=range(7),
)
def test_a_failure_is_one_plain_sentence(bench, model, script, sentence, is_about_models):
    model.script = list(script or ())
    if script is None:
        model.server_close()
    outcome = bench.run("Go.").outcome
    assert (sentence in outcome.message, "\n" in outcome.message, outcome.is_about_models) == (
        True,
        False,
        is_about_models,
    )


def test_old_turns_are_dropped_to_fit(bench, model):
    model.script = [
        *(calls(("echo", {"text": word})) for word in "abc"),
        Refuses(400, "maximum context length"),
        Says("Done."),
    ]
    assert bench.result("Tools: echo\nGo.", ECHO, input="the task") == "Done."
    assert (steps_of(messages_of(model.requests[-1]))[0], model.results()) == (("user", "the task"), ["b", "c"])


def test_a_model_that_only_calls_is_stopped(bench, model):
    model.script = [calls(("again", {}))] * (TURN_LIMIT + 1)
    assert "50 turns in a row" in bench.error("Tools: again\nGo.", "Name: again\n#!sys.echo\nmore")
    assert len(model.requests) == TURN_LIMIT


def test_text_streams_and_stop_works_in_mid_reply_and_in_mid_call(bench, model, qtbot):
    model.script = [Says("so far", gate=(gate := threading.Event())), calls(("nap", {}))]
    run = bench.start("Go.")
    qtbot.waitUntil(lambda: run.result == "so far")
    run.run.interrupt()
    assert bench.wait(run.run.finished).ending is Ending.STOPPED
    gate.set()
    run = bench.start("Tools: nap\nGo.", "Name: nap\n#!/bin/sh\necho $$; sleep 60")
    qtbot.waitUntil(lambda: len(run.calls) == 3 and run.calls[2].spool.end > 0)
    run.run.interrupt()
    assert bench.wait(run.run.finished).ending is Ending.STOPPED
    assert not is_alive(spooled(run.calls[2].spool))


def test_with_no_service_the_run_says_where_to_set_one_up(bench):
    outcome = bench.run("Context: inner\n#!/bin/true", "Name: inner\nModel: claude-x\nGo.").outcome
    assert ("Anthropic is not set up" in outcome.message, outcome.is_about_models) == (True, True)


def test_a_key_goes_only_to_its_own_address(bench, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-openai-key")
    model_server.script = [Says("a")] * 3
    bench.result(f"Global Model: tiny from {model_server.url}\nGo.")
    bench.result(
        f"Model: tiny from {model_server.url}/v1\nGo.", variables={"GPTSCRIPT_PROVIDER_127_0_0_1_API_KEY": "own"}
    )
    bench.engine.config.models.store_address(Api.OPENAI, model_server.url.removeprefix("http://"))
    bench.result("Go.", default_model="other")
    assert [headers["Authorization"] for headers in model_server.headers] == [
        "Bearer none",
        "Bearer own",
        "Bearer none",
    ]
    assert [request["model"] for request in model_server.requests] == ["tiny", "tiny", "other"]


def test_a_model_from_a_provider(bench, work):
    shutil.copytree(EXAMPLES, work / "kit")
    tool = "Model: small from ./kit/parrot-model-provider\nRepeat."
    assert "is not configured" in bench.error(tool)
    assert (
        bench.result(tool, input="hello", variables={"PARROT_MODEL_PROVIDER_API_KEY": "long enough"})
        == "You said: hello"
    )


def test_the_model_credential_is_ephemeral_and_masked(bench, model_server, secrets_store):
    tool = 'Credential: sys.model.provider.credential as m\n#!/bin/sh\necho "$OPENAI_API_KEY $OPENAI_BASE_URL"'
    assert "No OpenAI-protocol service is set up" in bench.run(tool).shown
    bench.wait(bench.engine.config.models.store_key(Api.OPENAI, "stored-key"))
    run = bench.run(tool)
    assert (run.result, "stored-key" in run.shown) == ("stored-key https://api.openai.com/v1\n", False)
    assert list(secrets_store.entries) == [("gptstudio", "models/OpenAI")]


def test_a_wrapped_builtin_needs_approval_too_and_one_answer_covers_a_turn(bench, model, work):
    wrapper = "Name: sh\nParam: command: 1\nTools: sys.exec\n#!sys.call sys.exec"
    model.script = [calls(("sh", {"command": "touch ran"})), calls(*[("getenv", {"name": "A"})] * 3), Says("Done.")]
    bench.user.consents = [Consent.DENIED, Consent.FOR_THIS_RUN]
    bench.result("Tools: sh, sys.getenv\nGo.", wrapper)
    assert ([each.tool for each in bench.user.approvals], (work / "ran").exists()) == (
        ["sys.exec", "sys.getenv"],
        False,
    )


def test_nested_prompts_do_not_lose_each_others_edits(bench, model, write):
    path = write("a.txt", "A\nB\n" + "filler\n" * 300_000)
    edits = [calls(("edit_file", {"path": "a.txt", "old_str": old, "new_str": old * 2})) for old in "AB"]
    model.script = [calls(("inner", {}), ("inner", {})), *edits, *[Says("Done.")] * 3]
    bench.result("Tools: inner\nGo.", "Name: inner\nTools: sys.edit_file\nEdit.", grants=Grant.ALL)
    assert path.read_text().startswith("AA\nBB\n")


def test_no_service_gets_anothers_key_or_headers(bench, model_server, monkeypatch):
    for name, value in (("OPENAI_API_KEY", "openai-key"), ("ANTHROPIC_API_KEY", "anthropic-key")):
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: gateway-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-key")
    model_server.script = [calls(("keys", {})), Says("Done.")]
    bench.result(
        f"Model: x from {model_server.url}\nTools: keys\nGo.",
        "Name: keys\n#!/bin/sh\necho $OPENAI_API_KEY $ANTHROPIC_API_KEY",
    )
    assert model_server.results() == ["•••••• ••••••\n"]
    assert not any(value.endswith("-key") for value in model_server.headers[0].values())


def test_a_provider_in_another_registry_has_its_own_saved_variables_and_is_named(bench, work):
    registry = bench.engine.config.registry(shutil.copytree(EXAMPLES, work / "kit"))
    bench.wait(registry.set_variables([Variable("PARROT_MODEL_PROVIDER_API_KEY", "short")]))
    outcome = bench.run("Model: small from ./kit/parrot-model-provider\nRepeat.").outcome
    assert (outcome.message.partition(":")[0], outcome.is_about_models) == (
        "the provider 'Parrot' refused the key (401)",
        False,
    )


@pytest.mark.parametrize("protocol", ["chat"])
def test_a_run_says_that_a_line_above_its_prompt_is_dropped(bench, model):
    model.script = [Says("Done.")]
    shown = bench.run("important: never delete a file\nTidy up.", "Name: other\nnote: unused\nHi").shown
    assert ("tool.gpt:1: 'important' is no directive" in shown, "'note'" in shown) == (True, False)
