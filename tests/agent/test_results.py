"""A tool's result on its way to a model."""

import base64
import json
import random
from functools import partial

import pytest

from gptstudio.agent.actions import resume
from gptstudio.agent.inspection import REQUEST, turns_of
from gptstudio.agent.results import LONGEST_RESULT, fitted
from gptstudio.agent.state import turns_from_json, turns_to_json
from gptstudio.runtime.models import ToolResult
from tests.support.models import Refuses, Says, calls

PHOTO = b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(60_000)
ENCODED = base64.b64encode(PHOTO).decode()
LINE = "[Image 1: a PNG image of 60,008 bytes]"
SHOW = ("Tools: show\nGo.", "Name: show\n#!/bin/sh\ncat shown")


def fit(text):
    losses = []
    return fitted(ToolResult(text), losses.append), losses


def test_the_model_and_the_user_are_both_told_of_a_cut_result(bench, model, write):
    write("shown", "x" * (LONGEST_RESULT + 7))
    model.script = [calls(("show", {})), Says("Done.")]
    assert (
        "The result of show has 40,007 characters, and the model gets only the first 40,000." in bench.run(*SHOW).shown
    )
    assert model.results() == ["x" * LONGEST_RESULT + "\n[Cut here: 7 more characters were left out.]"]


@pytest.mark.parametrize("protocol", ["chat"])
def test_the_model_and_the_user_are_both_told_that_a_failed_calls_output_is_cut(bench, model, write):
    write("shown", "x" * 20_007)
    model.script = [calls(("show", {})), Says("Done.")]
    assert "gets only the last 20,000 bytes of the output of show" in bench.run(SHOW[0], f"{SHOW[1]}; exit 1").shown
    assert model.results()[0].endswith("[Cut here: the first 7 bytes of its output were left out.]\n" + "x" * 20_000)


@pytest.mark.parametrize("printed", [f"data:image/png;base64,{ENCODED}".encode(), PHOTO], ids=["address", "bytes"])
def test_an_image_goes_to_the_model_as_an_image(bench, model, work, printed):
    (work / "shown").write_bytes(printed)
    model.script = [calls(("show", {}), ("missing", {})), Says("Done.")]
    bench.result(*SHOW)
    assert (model.results()[0], json.dumps(model.requests[1]).count(ENCODED)) == (LINE, 1)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (ENCODED, LINE),
        (base64.encodebytes(PHOTO).decode(), f"{LINE}\n"),
        (f"Here:\n{base64.encodebytes(PHOTO).decode()}Nice, is it not?", f"Here:\n{LINE}\nNice, is it not?"),
        (f"![a](data:image/png;base64,{ENCODED}) b", f"![a]({LINE}) b"),
        (json.dumps({"a": ENCODED, "b": 1}).replace("/", "\\/"), f'{{"a": "{LINE}", "b": 1}}'),
        (json.dumps([base64.encodebytes(PHOTO).decode()]), f'["{LINE}\\n"]'),
    ],
    ids=["bare", "wrapped", "between lines", "in Markdown", "in JSON", "wrapped in JSON"],
)
def test_an_image_is_taken_out_of_its_text(text, left):
    assert fit(text) == ((left, False, (("image/png", ENCODED),)), [])


@pytest.mark.parametrize(
    "text",
    [
        f"a {{ background: url(data:image/png;base64,{ENCODED[:400]}) }}",
        base64.b64encode(b"RIFF....WAVE" + bytes(9000)).decode(),
        "data:image/svg+xml;base64," + base64.b64encode(b'<svg xmlns="x"/>').decode(),
    ],
    ids=["a small icon in a file", "sound", "SVG"],
)
def test_what_is_no_picture_to_look_at_stays_text(text):
    assert fit(text) == ((text, False, ()), [])


def test_an_image_beyond_the_cut_is_cut_like_text():
    result, losses = fit(f"{ENCODED} {'x' * LONGEST_RESULT} {ENCODED}")
    assert (result.text.startswith(f"{LINE} xx"), len(result.images), len(losses)) == (True, 1, 1)


def test_an_image_that_no_service_takes_is_named_to_both():
    result, losses = fit(base64.b64encode(PHOTO + bytes(4_000_000)).decode())
    assert result == ("[Left out: a PNG image of 4,060,008 bytes]", False, ())
    assert losses == ["has a PNG image of 4,060,008 bytes that cannot be sent, so the model is only told of it"]


@pytest.mark.parametrize(
    "refusal",
    [
        Refuses(400, "content must be a string"),
        Refuses(404, "No endpoints found that support image input"),
        Refuses(500, "image input is not supported"),
        Refuses(413, "request too large"),
    ],
    ids=lambda refusal: refusal.status,
)
def test_a_model_that_refuses_an_image_is_told_what_it_is(bench, model, write, refusal):
    write("shown", ENCODED)
    model.script = [calls(("show", {})), refusal, calls(("missing", {})), Says("Done.")]
    assert bench.run(*SHOW).shown.count("refuses the request with images") == 1
    assert [ENCODED in json.dumps(request) for request in model.requests] == [False, True, False, False]
    assert model.results()[0] == f"{LINE}\n[The service has refused this result's images, so you cannot see them.]"


@pytest.mark.parametrize("protocol", ["chat"])
def test_a_conversation_that_is_taken_up_again_keeps_its_images_and_its_gap(bench, model, write):
    write("shown", ENCODED)
    model.script = [*[calls(("show", {}))] * 2, Refuses(400, "prompt is too long"), Says("Old."), Says("New.")]
    turns = turns_of(json.loads(json.dumps(bench.run(*SHOW).calls[-1].details[REQUEST])))
    assert turns_from_json(turns_to_json(turns)) == turns
    assert bench.result(*SHOW, action=partial(resume, turns)) == "New."
    assert model.requests[-1] == model.requests[-2]


@pytest.mark.parametrize("protocol", ["chat"])
def test_each_cut_is_told_of_even_if_it_is_like_the_last(bench, model, write):
    write("shown", "x" * (LONGEST_RESULT + 7))
    model.script = [calls(("show", {})), calls(("show", {})), Says("Done.")]
    assert bench.run(*SHOW).shown.count("the model gets only the first") == 2
