"""What becomes of a request that a service refuses, or of a reply that it gives up on."""

import json
import time
from email.utils import formatdate

import pytest
import stamina

from gptstudio.runtime.outcome import Ending
from tests.support.models import Refuses, Says, calls, messages_of

TIDE = "Name: tide\n#!sys.echo\n06:40"
AGENT = ("Tools: tide\nGo.", TIDE)
MALFORMED = "function_call_filter: MALFORMED_FUNCTION_CALL"


def only(*protocols):
    return pytest.mark.parametrize("protocol", protocols)


def limits_sent(model):
    return [request.get("max_tokens") or request["max_output_tokens"] for request in model.requests]


@only("chat")
@pytest.mark.parametrize(
    "slip",
    [
        Says(stop=MALFORMED),
        Says("Let me", stop="malformed_function_call"),
        Refuses(400, "Failed to call a function.", "tool_use_failed"),
        Says(fails={"type": "invalid_request_error", "code": "tool_use_failed", "message": "No tool 'tides'."}),
    ],
    ids=range(4),
)
def test_a_call_that_the_service_rejects_goes_back_to_the_model(bench, model, slip):
    model.script = [slip, calls(("tide", {})), Says("At dawn.")]
    run = bench.run(*AGENT)
    assert (run.result, "is asked again, since its call was not valid" in run.shown) == ("At dawn.", True)
    assert ["was not made" in json.dumps(request) for request in model.requests] == [False, True, False]


@pytest.mark.parametrize("reason", [MALFORMED, "abort", "OTHER"])
def test_a_reply_that_stops_for_an_unknown_reason_is_no_success_and_runs_no_call(bench, model, reason):
    model.script = [calls(("tide", {}), text="Half", stop=reason)] * 4
    run = bench.run(*AGENT)
    assert run.outcome.message.endswith(f"gave up on its reply: it stopped for the reason '{reason}'")
    assert (run.result, len(model.requests), "06:40" in run.shown) == ("", 3, False)


@only("chat", "responses")
def test_json_is_asked_for_by_a_schema_where_the_service_wants_one(bench, model):
    model.script = [Refuses(400, "'response_format.type' must be 'json_schema' or 'text'"), Says("{}")]
    assert bench.result("JSON Response: true\nGo.") == "{}"
    formats = [request.get("response_format") or request["text"]["format"] for request in model.requests]
    assert [each["type"] for each in formats] == ["json_object", "json_schema"]


@only("chat")
@pytest.mark.parametrize(
    "words",
    [
        "`response_format` json_object cannot be combined with tool/function calling",
        "Function calling with a response mime type: 'application/json' is unsupported",
    ],
)
def test_json_mode_that_is_refused_beside_tools_is_dropped_only_there(bench, model, words):
    model.script = [Refuses(400, words), calls(("tide", {})), Says('```json\n{"a": 1}\n```'), Says("{}")]
    run = bench.run("JSON Response: true\nTools: tide\nGo.", TIDE)
    assert (run.result, run.shown.count("refuses JSON mode beside tools")) == ('{"a": 1}', 1)
    bench.result("JSON Response: true\nGo.")
    assert ["response_format" in request for request in model.requests] == [True, False, False, True]


@only("chat")
@pytest.mark.parametrize(
    "words",
    [
        "The input token count (140210) exceeds the maximum number of tokens allowed (131072).",
        "Input is too long for requested model.",
        "This model's maximum prompt length is 131072 but the request contains 140210 tokens.",
        "input length and `max_tokens` exceed context limit: 199759 + 8192 > 200000, decrease input length",
        "maximum context length is 4096 tokens. However, you requested 13192 tokens (5000 in the messages)",
    ],
)
def test_older_turns_are_dropped_whichever_way_a_service_says_that_the_input_is_too_long(bench, model, words):
    model.script = [*[calls(("tide", {}))] * 2, Refuses(400, words), Says("Done.")]
    assert bench.result("Tools: tide\nMax Tokens: 8192\nGo.", TIDE) == "Done."
    assert (model.results(), limits_sent(model)[-1]) == (["06:40"], 8192)


def test_the_model_and_the_user_are_both_told_of_dropped_turns_from_then_on(bench, model):
    step = calls(("tide", {}))
    model.script = [step, step, Refuses(400, "prompt is too long"), step, Says("Done.")]
    assert "older turns were dropped: 1." in bench.run(*AGENT).shown
    assert ["have been dropped" in model.system(number) for number in range(5)] == [False] * 3 + [True] * 2


@pytest.mark.parametrize(
    ("words", "lowered", "later"),
    [
        ("`max_tokens` must be less than or equal to `8192`, which is less than the `context_window`", 8192, 8192),
        (
            "'max_tokens' is too large: 9000. The maximum context length is 4096 and you have 41 input tokens",
            4055,
            9000,
        ),
        ("input length and `max_tokens` exceed context limit: 195000 + 9000 > 200000", 5000, 9000),
        (
            "The maximum context length is 1,024 tokens. However, you requested 9,030 tokens (30 in the messages)",
            994,
            9000,
        ),
    ],
    ids=["of the model", "less the input", "as a sum", "as a total"],
)
def test_a_limit_that_does_not_fit_the_window_is_lowered_but_only_a_ceiling_is_kept(
    bench, model, words, lowered, later
):
    model.script = [Refuses(400, words), Says("a"), Says("b")]
    assert f"{lowered:,}" in bench.run("Max Tokens: 9000\nGo.").shown
    assert (bench.result("Max Tokens: 9000\nGo."), limits_sent(model)) == ("b", [9000, lowered, later])


@only("chat")
@pytest.mark.parametrize(
    "words",
    [
        "Invalid 'tools': array too long. Expected an array with maximum length 128, but got one with length 130.",
        "'tools' : maximum number of items is 128",
    ],
)
def test_a_prompt_with_too_many_tools_is_told_what_to_do(bench, model, words):
    names = [f"t{number}" for number in range(130)]
    model.script = [Refuses(400, words)]
    error = bench.error(f"Tools: {', '.join(names)}\nGo.", *(f"Name: {name}\n#!sys.echo\nhi" for name in names))
    assert "refuses a prompt with 130 tools. List only those that it needs" in error
    assert error.endswith(words)


@only("chat")
@pytest.mark.parametrize("status", [408, 409, 429, 500, 529])
def test_a_passing_status_is_retried_twice_with_a_note_each_time(bench, model, status, capfd, caplog):
    model.script = [Refuses(status, "Not now.")] * 4
    run = bench.run("Go.")
    assert (len(model.requests), run.shown.count("Trying again, since 127.0.0.1")) == (3, 2)
    assert (run.outcome.message.endswith(f"{status}: Not now."), capfd.readouterr().err, caplog.text) == (True, "", "")


@only("chat")
@pytest.mark.parametrize("form", [str, lambda seconds: formatdate(time.time() + seconds, usegmt=True)])
def test_the_user_is_told_of_the_wait_that_a_service_asks_for_and_can_stop_it(bench, model, qtbot, form):
    model.script = [lambda _: Refuses(429, "Slow down.", retry_after=form(115)), Says("Too soon.")]
    with stamina.set_testing(False):
        watched = bench.start("Go.")
        qtbot.waitUntil(lambda: "s, since 127.0.0.1" in watched.shown, timeout=60_000)
        assert 15 < int(watched.shown.partition("Trying again in ")[2].split()[0]) <= 115
        watched.run.interrupt()
        assert (bench.wait(watched.run.finished).ending, len(model.requests)) == (Ending.STOPPED, 1)


@only("chat")
def test_a_wait_of_more_than_two_minutes_fails_at_once(bench, model):
    model.script = [Refuses(429, "Daily limit.", retry_after="3600")]
    assert bench.error("Go.").endswith("answered 429, and asks to wait 3,600 s: Daily limit.")


@only("chat")
def test_a_name_that_starts_with_a_digit_is_offered_with_an_underscore(bench, model):
    names = ["3D Print", "1" * 64, "1" * 65]
    model.script = [lambda request: calls(*((name, {}) for name in model.offered())), Says("Done.")]
    run = bench.run(f"Tools: {', '.join(names)}\nGo.", *(f"Name: {name}\n#!sys.echo\n{name}" for name in names))
    sent = [call["function"]["name"] for call in messages_of(model.requests[1])[2]["tool_calls"]]
    assert (sent, model.results()) == (model.offered(), names)
    assert sent == ["_3dPrint", "_" + "1" * 63, "_" + "1" * 62 + "0"]
    request, reply = next(iter(run.run.requests.values()))
    assert (request.offers[0].name, reply.calls[0].name) == ("3dPrint", "3dPrint")  # As recordings have it.
