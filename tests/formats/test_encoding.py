import codecs
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.formats.encoding import Encoding, EncodingError, decode
from gptstudio.language.parser import parse
from tests.support.texts import gpt_texts

TEXT = "Name: café €\n\n#!/bin/sh\necho “hi”\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_every_form_reads_alike_and_an_edit_keeps_its_form(mark, codec, newline):
    saved = decode(mark + TEXT.replace("\n", newline).encode(codec))
    assert saved.text == TEXT
    assert saved.encode(TEXT + "more\n") == mark + (TEXT + "more\n").replace("\n", newline).encode(codec)


@given(st.lists(st.sampled_from([b"a", b"\n", b"\r", b"\r\n", b"\xc3\xa9", b" "])).map(b"".join))
def test_any_text_is_written_back_as_it_came(data):
    saved = decode(data)
    assert saved.encode(saved.text) == data


@given(st.sampled_from([encoding.mark for encoding in Encoding]), st.binary())
def test_any_bytes_are_refused_or_parse_and_come_back(mark, data):
    with suppress(EncodingError):
        saved = decode(mark + data)
        assert saved.encode(parse(saved.text).text) == mark + data


@given(gpt_texts() | st.text(), st.sampled_from([encoding for encoding in Encoding if encoding.mark]))
def test_any_text_reads_alike_in_any_encoding_and_an_edit_leaves_its_other_bytes(text, encoding):
    saved = decode(encoding.encode(f"first\r\n{text}"))
    assert saved.text == decode(f"first\n{text}".encode()).text
    assert saved.encode(f"edited {saved.text}") == encoding.encode(f"edited first\r\n{text}")


def test_mixed_endings_stay_with_their_lines():
    saved = decode(b"one\r\ntwo\nthree\r\nfour\nfive\r\n")
    assert saved.encode("new\none\ntwo!\nthree\nfour\n") == b"new\r\none\r\ntwo!\nthree\r\nfour\n"


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (b"a\n\x89PNG\0", 2, "binary"),
        (codecs.BOM_UTF8 + b"a\nb\n\xff", 3, "0xFF is not valid in UTF-8"),
        (b"\xff\xfea", 1, "UTF-16"),
    ],
)
def test_what_is_not_text_is_refused_with_its_line(data, line, cause):
    with pytest.raises(EncodingError, match=cause) as refusal:
        decode(data)
    assert refusal.value.line == line


@pytest.mark.parametrize(
    "data",
    ["Zürich".encode() + b"\x92", "señor".encode("cp1252"), "Привет".encode("cp1251"), "日本".encode("shift_jis")],
)
def test_no_encoding_is_guessed(data):
    with pytest.raises(EncodingError, match="is not valid in UTF-8; save the text as UTF-8") as refusal:
        decode(b"first\n" + data)
    assert refusal.value.line == 2


def test_half_a_surrogate_pair_is_not_written():
    with pytest.raises(EncodingError, match="UTF-8 has no character") as refusal:
        Encoding.UTF_8.encode("é\n\ud800")
    assert refusal.value.line == 2
