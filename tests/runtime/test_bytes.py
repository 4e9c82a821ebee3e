"""Output that is not UTF-8, on its way from step to step."""

import json

import pytest

from tests.support.models import Says, calls

PRINTS = "#!/bin/sh\nprintf 'Z\\374rich'"
LATIN = f"Name: latin\n{PRINTS}"
WARNING = "is not UTF-8 from line 1 on"
with_a_model = pytest.mark.parametrize("model", ["tiny"], indirect=True)


@pytest.mark.parametrize(
    "blocks",
    [
        (f"Output Filter: same\n{PRINTS}", 'Name: same\n#!/bin/sh\nprintf %s "$OUTPUT"'),
        (f"Output Filter: sys.datasets.filter\n{PRINTS}",),
        (f"Output Filter: never\n{PRINTS}; exit 1", "Name: never\n#!/bin/false"),
        ('Context: latin\n#!/bin/sh\nprintf %s "$GPTSCRIPT_CONTEXT"', LATIN),
        ("Input Filter: latin\nStdin: true\n#!/bin/cat", LATIN),
        ("Name: bundle\nShare Context: latin", LATIN),
    ],
    ids=["output filter", "built-in filter", "failure", "context", "input filter", "bundle"],
)
def test_bytes_pass_through_every_step_as_they_came(bench, blocks):
    assert bench.run(*blocks).data == b"Z\xfcrich"


@with_a_model
@pytest.mark.parametrize("directive", ["Tools", "Context", "Input Filter"])
def test_a_model_gets_such_bytes_spelt_out_and_it_and_the_user_are_told(bench, model, directive):
    model.script = [*[calls(("latin", {}))] * (directive == "Tools"), Says("Done.")]
    shown = bench.run(f"{directive}: latin\nGo.", LATIN).shown
    sent = json.dumps(model.requests[-1])
    assert (r"Z\\xfcrich" in sent, WARNING in sent, WARNING in shown) == (True, True, True)


@with_a_model
def test_a_model_reads_utf_16_with_its_secrets_masked(bench, model, write):
    write("wide", "Zürich Zq81-Xw47-Lm20".encode("utf-16"))
    model.script = [calls(("wide", {})), Says("Done.")]
    bench.result("Tools: wide\nGo.", "Name: wide\n#!/bin/sh\ncat wide", variables={"DB_PASS": "Zq81-Xw47-Lm20"})
    assert model.results() == ["Zürich ••••••"]
