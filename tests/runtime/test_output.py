import json
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import itemgetter
from urllib.parse import quote, quote_plus

from hypothesis import given
from hypothesis import strategies as st

from gptstudio.runtime.spool import Spool, Stream
from gptstudio.secrets.masking import MASK, Masker, Secrets


@given(st.lists(st.tuples(st.sampled_from(Stream), st.binary(min_size=1, max_size=40))), st.integers(0, 200))
def test_a_spool_gives_back_the_newest_bytes_with_their_streams(chunks, start):
    with closing(Spool(limit=128)) as spool:
        for stream, data in chunks:
            spool.append(stream, data)
        written = [(stream, byte) for stream, data in chunks for byte in data]
        read = [(stream, byte) for stream, data in spool.read(start, spool.end) for byte in data]
        assert read == written[max(start, spool.start) :]
        assert min(len(written), 112) <= spool.end - spool.start <= 128


@given(st.lists(st.binary(min_size=1, max_size=20), min_size=20))
def test_output_that_alternates_keeps_only_its_newest_turns(chunks):
    turns = [(Stream(place % 2), data) for place, data in enumerate(chunks)]
    with closing(Spool(limit=512, turn_limit=16)) as spool:
        for turn in turns:
            spool.append(*turn)
        pieces = groupby(spool.read(0, spool.end), itemgetter(0))
        kept = [(stream, b"".join(data for _, data in turn)) for stream, turn in pieces]
        assert 14 <= len(kept) <= 16
        assert kept == turns[-len(kept) :]


@given(st.lists(st.text("ab", min_size=6, max_size=8), max_size=3), st.lists(st.text("ab", max_size=9)))
def test_masking_does_not_depend_on_where_chunks_end(values, chunks):
    secrets = Secrets(values)
    masker = Masker(secrets)
    shown = b"".join(masker.feed(chunk.encode()) for chunk in chunks) + masker.feed(b"", final=True)
    assert shown.decode() == secrets.mask("".join(chunks))
    assert not any(value in shown.decode() for value in values)


def test_only_a_possible_beginning_of_a_secret_is_held_back():
    masker = Masker(Secrets(["s3cret-value"]))
    assert masker.feed(b"key: s3c") == b"key: "
    assert masker.feed(b"ond s3cret-value!") == f"s3cond {MASK}!".encode()


def test_overlapping_and_json_escaped_secrets_are_masked_and_short_ones_are_not():
    secrets = Secrets(["abcdef", "defghi", 'pa"ss é1', "short"])
    assert secrets.mask('abcdefghi "pa\\"ss \\u00e91" short') == f'{MASK} "{MASK}" short'


def test_a_short_secret_argument_is_hidden_in_the_input_of_every_call(bench):
    blocks = ["Param: password: x\nInput Filter: pass\n#!/bin/sh\necho ${#PASSWORD}", "Name: pass\n#!printenv INPUT"]
    watched = bench.run(*blocks, input='{"password": "zq1", "size": 1.50}')
    assert watched.result == "3\n"
    assert [call.input.count(MASK) for call in watched.calls] == [1, 2]
    assert all("zq1" not in call.input and "1.50" in call.input for call in watched.calls)


ENCODERS = [
    partial(quote, safe=""),
    quote,
    quote_plus,
    partial(quote, safe="!*'()"),
    lambda value: json.dumps(value)[1:-1],
    lambda value: json.dumps(json.dumps(value)[1:-1])[1:-1],
    lambda value: json.dumps(json.dumps(value, ensure_ascii=False)[1:-1])[1:-1],
]


@given(st.text(':/("\\ é+&~😀a', min_size=4, max_size=8), st.sampled_from(ENCODERS), st.integers(1, 9))
def test_an_encoded_secret_is_masked_wherever_its_chunks_end(middle, encode, size):
    masker, data = Masker(Secrets([secret := f"Z{middle}X"])), f"<{encode(secret)}>".encode()
    chunks = [masker.feed(data[start : start + size]) for start in range(0, len(data), size)]
    assert b"".join([*chunks, masker.feed(b"", final=True)]).decode() == f"<{MASK}>"


def test_an_inherited_variable_is_secret_by_its_name(bench, monkeypatch):
    for name in ("ACME_TOKEN", "ACME_API_KEY", "ACME_TOKEN_FILE"):
        monkeypatch.setenv(name, f"value-of-{name.lower()[::-1]}")
    watched = bench.run("#!/bin/sh\necho $ACME_TOKEN $ACME_API_KEY $ACME_TOKEN_FILE")
    assert watched.shown.split() == [MASK, MASK, "value-of-elif_nekot_emca"]


def test_inherited_secrets_under_everyday_names_are_masked(bench, monkeypatch):
    names = ["DB_PASS", "MYSQL_PWD", "STRIPE_KEY", "GH_PAT", "API_KEY_PROD", "SECRET_KEY_BASE"]
    for number, name in enumerate(names):
        monkeypatch.setenv(name, f"sunshine-{number}")
    monkeypatch.setenv("DATABASE_URL", "postgres://app:open%2Fsesame@db/shop")
    watched = bench.run(f"#!/bin/sh\necho ${' $'.join(names)} $DATABASE_URL open/sesame")
    assert watched.shown.split() == [MASK] * len(names) + [f"postgres://app:{MASK}@db/shop", MASK]
