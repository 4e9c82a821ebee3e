import base64
import json
import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.formats.json_values import dumps
from gptstudio.results.json_reading import containers_in
from gptstudio.results.reading import Form, read
from gptstudio.results.tables import COLUMN_LIMIT, Table, table_of_dataset
from tests.support.pictures import png

PNG = png(3, 2)
BASE64 = base64.b64encode(PNG).decode()
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4">{}</svg>'


@pytest.mark.parametrize(
    ("text", "best", "others"),
    [
        ('[{"a": 1}, {"b": 2}]', Form.TABLE, {Form.TREE}),
        ('{"a": 1}\r\n{"a": 2}\r\n', Form.TABLE, {Form.TREE}),
        ('{"total": 1, "items": [{"a": 1}]}', Form.TREE, {Form.TABLE}),
        ("[1, 2]", Form.TREE, set()),
        (json.dumps([{str(n): n for n in range(COLUMN_LIMIT + 1)}]), Form.TREE, set()),
        ('name,note\nAda,"one,\ntwo"\n', Form.TABLE, set()),
        ("name\tage\nAda\t36\n", Form.TABLE, set()),
        ("name;age\nAda;36\n", Form.TABLE, set()),
        ("sep=|\r\nname|age\r\nAda|36\r\n", Form.TABLE, set()),
        ("name,2024-01,% up,1st,\nAda,1,2,3,\n", Form.TABLE, set()),
        ("Dear,\nLove,\n", None, set()),
        ("# Title\n\n**bold**", Form.MARKDOWN, set()),
        ("# a comment\nx = 1", None, {Form.MARKDOWN}),
        (BASE64 + "\n", Form.IMAGE, set()),
        (f"Here: data:image/png;base64,{BASE64} done", Form.IMAGE, set()),
        (json.dumps({"png": BASE64}), Form.IMAGE, {Form.TREE}),
        (SVG.format(""), Form.IMAGE, set()),
        (SVG.format('<image href="other.png"/>'), None, set()),
        ("Hello, Ada.\nGoodbye, Ada.", None, set()),
        ("[INFO] started\n[INFO] done", None, set()),
        ('{"cut": [1, 2', None, set()),
        ("[" * 100_000, None, set()),
        ("[]", None, set()),
        ("", None, set()),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_the_result_decides_its_forms(wait, text, best, others):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        reading = wait(read(text.encode(encoding)))
        assert (reading.best, set(filter(reading.has, Form)) - {best}) == (best, others)


def test_base64_may_be_wrapped_unpadded_or_escaped(wait):
    data = PNG + bytes(range(256)) * 2000 + b"\xff" * (1 + (-len(PNG) - 512_000) % 3)
    text = base64.b64encode(data).decode()
    for each in (base64.encodebytes(data).decode(), text.rstrip("="), f"data:image/png;base64,{quote(text)}"):
        assert wait(read(each.encode())).images[0].data == data


def test_a_models_reply_is_markdown_unless_it_is_json(wait):
    assert wait(read(b"one,two\nthree,four", Form.MARKDOWN)).best is Form.MARKDOWN
    assert wait(read(b'{"a": 1}', Form.MARKDOWN)).best is Form.TREE


def test_an_image_that_a_line_names_is_read_only_from_the_workspace(wait, write, work):
    inside, outside = write("space/shot-1.png", PNG), write("private.png", PNG)
    (link := work / "space/link.png").symlink_to(outside)
    paths = (outside, link, work / "space/../private.png", work / "space/gone.png", inside)
    reading = wait(read("".join(f"image/png: {path}\n" for path in paths).encode(), workspace=work / "space"))
    assert (reading.best, [image.name for image in reading.images]) == (Form.IMAGE, ["shot-1.png"])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
)


def test_json_is_read_alike_in_pieces_of_any_size(wait):
    @settings(max_examples=60)
    @given(st.lists(JSON, max_size=4), st.sampled_from([None, 1]), st.sampled_from([1, 7, 40]))
    def check(value, indent, window):
        text = json.dumps(value, indent=indent)
        assert wait(containers_in(text, window)) == [value]
        assert wait(containers_in(text[:-1], window)) == []

    check()


def test_numbers_keep_their_spelling(wait):
    text = "[19.90, 1e3, 0.1234567890123456789, 12345678901234567890]"
    assert dumps(wait(read(text.encode())).tree, spaced=True) == text


def test_sorting_knows_numbers_and_puts_blanks_last(wait):
    table = wait(read(b"n,word\n10,b\n,C\n9,a\nx,\n")).table

    def order(name, **how):
        return [row[name] for row in wait(table.sorted_by(name, **how))]

    assert (order("n"), order("n", descending=True)) == (["9", "10", "x", ""], ["x", "10", "9", ""])
    assert order("word") == ["a", "b", "C", ""]
    assert wait(table.rows_with(re.compile("C"))) == [{"n": "", "word": "C"}]


@pytest.mark.parametrize(
    ("delimiter", "cells"),
    [
        (";", ["-5,5", "9,5", "80", "100,25", "1200,50"]),
        (";", ["2,125", "9,5", "80", "1.200", "1\xa0300,5", "1.200.000,50"]),
        (";", ["1.125", "9.5", "80"]),
        (";", ["\u22125,5", "1,200", "80"]),
        (";", ["1,200", "80"]),
        ("\t", ["1,125", "9,5", "80"]),
        (",", ["9.5", "80", "1,200", "1,200.50"]),
    ],
)
def test_a_column_sorts_by_its_own_decimal_mark(wait, delimiter, cells):
    text = f"item{delimiter}sum\n" + "".join(f'x{delimiter}"{cell}"\n' for cell in sorted(cells, reverse=True))
    assert [row["sum"] for row in wait(wait(read(text.encode())).table.sorted_by("sum"))] == cells


def test_a_number_with_a_decimal_comma_is_saved_and_copied_as_a_number(wait):
    table = wait(read(b"sum;note\n-5,5;-5,5,5\n")).table
    assert list(table.csv_lines())[1] == '"-5,5","\'-5,5,5"\r\n'
    assert list(table.tabbed_lines()) == ["-5,5\t'-5,5,5\n"]


@pytest.mark.parametrize(
    "text",
    [
        'name,age\rAda,36\r"Lee, Jo",7\r',
        'name,age\nAda,36\n   \n"Lee, Jo",7\n \t\n',
        '  \nname,age\nAda,36\n"Lee, Jo",7',
        'name, age\nAda, 36\n"Lee, Jo", 7\n',
        "name; age\r\nAda; 36\r\nLee, Jo; 7\r\n",
    ],
)
def test_csv_gets_its_table_however_it_is_spaced_and_ended(wait, text):
    assert wait(read(text.encode())).table.rows == [{"name": "Ada", "age": "36"}, {"name": "Lee, Jo", "age": "7"}]


@pytest.mark.parametrize(
    "text",
    [
        "Hello, Ada\nGoodbye, Ada",
        "Well, it rained all day\nSo, we stayed\nThen, we left",
        "Yes, sir.\nNo, sir.\nOh, no.",
    ],
)
def test_prose_with_commas_is_no_table(wait, text):
    assert wait(read(text.encode())).table is None


def test_csv_keeps_text_as_text():
    cells = [-5, "-5", "007", "=1+1", " @x", 'a "b"\nc', None, True, {"k": [1]}]
    lines = Table(["=name"], [{"=name": cell} for cell in cells]).csv_lines()
    assert [line.removesuffix("\r\n") for line in lines] == [
        *('"\'=name"', "-5", '"\'-5"', '"007"', '"\'=1+1"', '"\' @x"', '"a ""b""\nc"', "", "true", '"{""k"": [1]}"'),
    ]


def test_repeated_names_of_columns_lose_no_cell(wait):
    assert wait(read(b"a,a\n1,2\n")).table.rows == [{"a": "1", "a (2)": "2"}]


def test_a_datasets_elements_are_in_their_order(wait):
    elements = {"b": {"name": "b", "description": "", "index": 1}, "a": {"name": "a", "description": ""}}
    table = wait(table_of_dataset({"elements": elements}))
    assert (table.columns, [row["name"] for row in table.rows]) == (["name"], ["a", "b"])
