import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.runtime.request import Grant
from gptstudio.secrets.masking import MASK, Masker, Secrets
from tests.support.models import Says, calls

WRITER = "Tools: sys.read, sys.write\nChange the port."
values = st.recursive(
    st.sampled_from([100200, 100200300, 1.100200, -100200, "100200", "a\nnotice", 'x","y', "s3cret-value!", None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
)


@given(values)
def test_masked_json_stays_json(value):
    secrets = ["100200", "nnotice", '"x": "s3cret', "s3cret-value"]
    masked = Secrets(secrets).mask(json.dumps([value]))
    assert len(json.loads(masked)) == 1
    assert "s3cret" not in masked


@given(st.integers(1, 40))
def test_a_numeric_secret_is_masked_only_as_a_whole_number_wherever_chunks_end(size):
    masker, data = Masker(Secrets(["100200"])), b'{"total":100200300,"part":0.100200,"pin":100200,"say":"is 100200."}'
    chunks = [masker.feed(data[start : start + size]) for start in range(0, len(data), size)]
    shown = json.loads(b"".join([*chunks, masker.feed(b"", final=True)]))
    assert shown == {"total": 100200300, "part": 0.1002, "pin": MASK, "say": f"is {MASK}."}


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@given(st.binary(max_size=9), st.text(min_size=8, max_size=90).filter(str.isprintable), st.binary(max_size=9))
def test_a_secret_is_masked_wherever_it_starts_in_base64(encode, before, secret, after):
    masked = Secrets([secret]).mask(encode(before + secret.encode() + after).decode())
    assert len(masked.replace(MASK, "")) <= len(encode(before + after)) + 8


def test_a_long_secret_is_masked_in_each_line_that_base64_prints():
    secret = "sk-" + "".join(f"{number}x" for number in range(50))
    assert Secrets([secret]).mask(base64.encodebytes(f"{secret}\n".encode()).decode()).split() == [
        MASK,
        MASK,
        f"{MASK}gK",
    ]


def test_each_of_very_many_secrets_is_masked():
    tokens = [f"token-{number}-x" for number in range(1000)]
    assert Secrets(tokens).mask(" ".join(tokens)) == " ".join([MASK] * 1000)


def test_a_cursor_a_region_and_a_stock_password_reach_the_model_unspoilt(bench, model, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    model.script = [calls(("show", {})), Says("Done.")]
    bench.result(
        "Param: page_token: x\nTools: show\nGo.",
        'Name: show\nCredential: key\n#!/bin/sh\necho "c2Vjb25k postgres $AWS_REGION $AWS_KEY"',
        'Name: key\n#!sys.echo\n{"env": {"AWS_REGION": "eu-west-1", "AWS_KEY": "s3cret-value"}}',
        arguments={"page_token": "c2Vjb25k"},
    )
    assert model.results() == [f"c2Vjb25k postgres eu-west-1 {MASK}\n"]


def test_a_model_cannot_write_back_the_mask_that_it_has_read(bench, model, write, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "s3cret-value")
    file = write("app.ini", before := "password = s3cret-value\nport = 1\n")
    changed = {"filename": "app.ini", "content": f"password = {MASK}\nport = 2\n"}
    model.script = [calls(("read", {"filename": "app.ini"})), calls(("write", changed)), Says("Done.")]
    bench.result(WRITER, grants=Grant.ALL)
    assert file.read_text() == before
    assert "stands for a secret" in model.results()[-1]


def test_a_model_may_write_dots_where_nothing_was_masked(bench, model, work):
    model.script = [calls(("write", {"filename": "form.txt", "content": MASK})), Says("Done.")]
    bench.result(WRITER, grants=Grant.ALL)
    assert (work / "form.txt").read_text("utf-8") == MASK


def test_the_user_is_told_of_a_mask_in_a_prompts_result(bench, model, write, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "Zq81-Xw47-Lm20")
    write("app.ini", "Zq81-Xw47-Lm20")
    model.script = [calls(("read", {"filename": "app.ini"})), Says(f"password={MASK}")]
    assert "where the model was not shown a secret" in bench.run(WRITER).shown


def test_the_cut_of_a_long_line_leaves_no_start_of_a_secret(bench, write):
    write("long", "x" * 1990 + "Zq81-Xw47-Lm20")
    request = {"input": '{"path": "long"}', "variables": {"DB_PASSWORD": "Zq81-Xw47-Lm20"}}
    assert bench.result(source="sys.read_file", **request).startswith("x" * 1990 + MASK)
