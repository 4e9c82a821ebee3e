"""What goes to a service and comes back from it."""

import json
import threading

import pytest

from gptstudio.agent.protocols import PROTOCOLS, protocol_for
from gptstudio.config.models import Api, ModelProtocol, Service
from gptstudio.runtime.events import Role
from gptstudio.runtime.models import ModelRequest
from gptstudio.runtime.spool import Stream
from tests.support.models import Refuses, Says, Streams, calls, chunk, messages_of, steps_of

MARK = "Name: mark\n#!/bin/sh\nprintf x >>marks; cat marks"
SHOW = 'Name: show\nParam: n: 1\n#!/bin/sh\nprintf %s "$N"'
OVERLOAD = {"type": "overloaded_error", "message": "Overloaded"}


def only(*protocols):
    return pytest.mark.parametrize("protocol", protocols)


def test_reasoning_is_kept_apart_and_goes_back_over_the_same_connection(bench, model, protocol):
    model.script = [calls(("mark", {}), text="So.", thinking="Mark it."), Says("Done.")]
    run = bench.run("Tools: mark\nGo.", MARK)
    first = next(call for call in run.calls if call.role is Role.MODEL)
    assert (run.result, first.spool.tail(99, [Stream.REASONING])) == ("Done.", "Mark it.")
    assert "Mark it." not in run.calls[0].spool.tail(99)
    sent = json.dumps(messages_of(model.requests[1]))
    assert sent.index("Mark it.") < sent.index("So.") < sent.index('"mark"')
    assert ("sealed" in sent, len(model.connections)) == (protocol != "chat", 1)
    assert steps_of(messages_of(model.requests[0])) == [("user", "Begin.")]


@only("chat")
def test_the_end_of_one_run_leaves_anothers_reply_alone(bench, model, qtbot):
    model.script = [Says("a", gate=(gate := threading.Event()))]
    watched = bench.start("Go.")
    qtbot.waitUntil(lambda: watched.result == "a", timeout=60_000)
    bench.wait(watched.run.model_client.close())
    gate.set()
    assert bench.wait(watched.run.finished).is_success


def test_no_call_runs_from_a_refused_reply_or_one_that_is_cut_short(bench, model, work):
    model.script = [calls(("mark", {}), stop="refused")]
    assert "refused or withheld the reply" in bench.error("Tools: mark\nGo.", MARK)
    model.script = [calls(("mark", {}), stop="cut short")] * 2
    assert "twice in a row" in bench.error("Tools: mark\nGo.", MARK)
    assert ("was not made" in model.results()[0], (work / "marks").exists()) == (True, False)


def test_an_error_within_a_stream_is_retried_twice(bench, model):
    model.script = [Says("Wrong", fails=OVERLOAD), Says(fails=OVERLOAD), Says("Done.")]
    assert bench.result("Tools: mark\nGo.", MARK) == "Done."
    model.script = [Says(fails=OVERLOAD)] * 3 + [Says(fails={"type": "invalid_request_error", "message": "No."})]
    assert [bench.error("Go.").partition(" gave up on its reply: ")[2] for _ in range(2)] == ["Overloaded", "No."]


@only("chat")
def test_a_result_that_has_begun_is_neither_repeated_nor_spliced(bench, model):
    model.script = [Says("Do", fails=OVERLOAD), Says("Done."), Says("Do", fails=OVERLOAD), Says("Did.")]
    assert bench.result("Go.") == "Done."
    assert "a second try began otherwise" in bench.error("Go.")


def test_a_refused_temperature_is_dropped_with_one_note_and_remembered(bench, model):
    model.script = [Refuses(400, "`temperature` is deprecated for this model"), Says("a"), Says("b")]
    notes = [bench.run("Temperature: 0.2\nGo.").shown.count("refuses this temperature") for _ in range(2)]
    assert (notes, ["temperature" in request for request in model.requests]) == ([1, 0], [True, False, False])


@pytest.mark.parametrize(
    ("protocol", "refusals", "limits"),
    [
        (
            "chat",
            ["Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", "max_completion_tokens: unknown"],
            [{"max_tokens": 9000}, {"max_completion_tokens": 9000}, {}],
        ),
        ("responses", ["Unsupported parameter: max_output_tokens"], [{"max_output_tokens": 9000}, {}]),
        (
            "messages",
            ["max_tokens: 9000 > 8192, the most for claude-2048"],
            [{"max_tokens": 9000}, {"max_tokens": 8192}],
        ),
    ],
)
def test_a_refused_limit_is_renamed_lowered_or_dropped(bench, model, refusals, limits):
    model.script = [*(Refuses(400, words) for words in refusals), Says("a")]
    bench.result("Max Tokens: 9000\nGo.")
    assert [{name: value for name, value in each.items() if "_tokens" in name} for each in model.requests] == limits


@pytest.mark.parametrize(
    ("protocol", "name"), [("chat", "stream_options"), ("responses", "reasoning"), ("messages", "cache_control")]
)
def test_an_option_of_our_own_goes_when_it_is_refused_but_only_once(bench, model, name):
    model.script = [Refuses(400, f"'{name}.x' is not supported")] * 2
    assert f"answered 400: '{name}.x'" in bench.error("Go.")
    assert [f'"{name}"' in json.dumps(request) for request in model.requests] == [True, False]


@only("chat")
def test_a_service_that_names_responses_is_followed_unless_the_user_has_decided(bench, model):
    model.script = [refusal := Refuses(404, "Use /v1/responses."), Says("a"), Says("b"), refusal]
    assert (bench.result("Go."), bench.result("Go.")) == ("a", "b")
    error = bench.error("Go.", variables={"GPTSTUDIO_OPENAI_PROTOCOL": "chat"})
    assert error == f"{model.url}/v1/chat/completions answered 404: Use /v1/responses."
    assert [path.rpartition("/")[2] for path in model.paths] == ["completions", "responses", "responses", "completions"]
    assert "not 'other'" in bench.error("Go.", variables={"GPTSTUDIO_OPENAI_PROTOCOL": "other"})


def test_openais_own_address_gets_responses_and_the_new_name_of_the_limit():
    request, own = ModelRequest("m", "", (), max_tokens=5), Service(Api.OPENAI)
    assert (protocol_for(own, request), protocol_for(own._replace(address="notapi.openai.com"), request)) == (
        "responses",
        "chat",
    )
    body = PROTOCOLS[ModelProtocol.RESPONSES].body(own, request)
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert PROTOCOLS[ModelProtocol.CHAT].body(own, request)["max_completion_tokens"] == 5


@only("messages")
@pytest.mark.parametrize(("context", "kept"), [("echo same", [0, 1, 2]), ("head -c1 marks", [0, 0, 1])])
def test_signed_thinking_goes_back_only_after_what_it_was_signed_with(bench, model, write, context, kept):
    write("marks")
    model.script = [*[calls(("mark", {}), thinking="Hm.")] * 2, Says("Done.")]
    bench.result("Tools: mark\nContext: c\nGo.", MARK, f"Name: c\n#!/bin/sh\n{context}")
    assert [json.dumps(request).count("sealed") for request in model.requests] == kept
    last = model.requests[-1]
    ends = (last["tools"][-1], last["system"][-1], last["messages"][-1]["content"][-1])
    assert (["cache_control" in each for each in ends], json.dumps(last).count("cache_control")) == ([True] * 3, 3)


@only("messages")
def test_signed_thinking_is_left_out_once_older_turns_are_dropped(bench, model):
    model.script = [*[calls(("mark", {}), thinking="Hm.")] * 2, Refuses(400, "prompt is too long"), Says("Done.")]
    bench.result("Tools: mark\nGo.", MARK)
    assert (model.results(), "sealed" in json.dumps(model.requests[-1])) == (["xx"], False)


def piece(arguments="", name=None, **members):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **members}])


@only("chat")
@pytest.mark.parametrize(
    "pieces",
    [
        [piece('{"n":', "show", id="a"), piece('{"n":', "show", id="b"), piece("1}", id="a"), piece("2}", id="b")],
        [piece('{"n":', "show"), piece("1}"), piece('{"n":', "show"), piece("2}")],
        [piece('{"n":', "show", index=0), piece('{"n":', "show", index=1), piece("1}", index=0), piece("2}", index=1)],
        [piece('{"n":1}', "show", index=0, id="a"), piece({"n": 2}, "show", index=0, id="a")],
        [piece('{"n":', "show", id="a"), piece("1}", "show", id="a"), piece(id="b"), piece('{"n":2}', "show")],
        [piece('{"n":', "show", index=0, id="a"), piece("1}", index=1, id="a"), piece('{"n":2}', "show", index=0)],
    ],
    ids=["no index", "neither", "no id", "all alike", "name again or late", "index astray"],
)
def test_pieces_of_calls_are_joined(bench, model, pieces):
    model.script = [Streams([*pieces, "[DONE]"], "application/x-ndjson"), Says("Done.")]
    bench.result("Tools: show\nGo.", SHOW)
    assert model.results() == ["1", "2"]


@only("chat")
def test_unknown_members_go_back_whole(bench, model):
    details = [{"type": "reasoning.text", "index": 0, "text": text, "signature": end} for text, end in ("a ", "bs")]
    extra = {"google": {"thought_signature": "sig"}}
    events = [*(chunk(reasoning_details=[each]) for each in details), piece("{}", "mark", id="a", extra_content=extra)]
    model.script = [Streams([*events, chunk("tool_calls")]), Says("Done.")]
    bench.result("Tools: mark\nGo.", MARK)
    message = model.requests[1]["messages"][2]
    assert message["reasoning_details"] == [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}]
    assert message["tool_calls"][0]["extra_content"] == extra


@only("chat")
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Streams([chunk(refusal="I will not."), chunk("stop")]), "refused or withheld the reply: I will not."),
        (Streams([], "text/html"), "could not be read: it is not a stream"),
        (Streams([{"choices": 7}]), "could not be read"),
    ],
)
def test_what_is_no_answer_fails(bench, model, reply, words):
    model.script = [reply]
    assert words in bench.error("Go.")


def test_names_are_made_fit_both_ways(bench, model):
    show = 'Name: show\nParam: city name: 1\nParam: city_name: 2\n#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT"'
    model.script = [
        calls(("functions.show", {"city_name0": "a", "city_name": "b"}), ("look it up!", {})),
        Says("Done."),
    ]
    bench.result("Tools: show\nGo.", show)
    assert json.loads(model.results()[0]) == {"city name": "a", "city_name": "b"}
    sent = json.dumps([model.requests[1]["tools"], messages_of(model.requests[1])])
    assert [f'"{name}"' in sent for name in ("city name", "functions.show", "look it up!")] == [False] * 3
