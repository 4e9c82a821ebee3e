from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.runtime.spool import Spool, Stream
from gptstudio.ui.calls.transcript import PAGE_LINES, Position, Transcript
from gptstudio.ui.calls.typesetter import LINE_LIMIT, Carry, Pen, Typesetter

OUT, ERR = Stream.STDOUT, Stream.STDERR


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"10%\r100%\r\n", "100%"),
        (b"long line\rab\n", "abng line"),
        (b"long line\r\x1b[Kab\n", "ab"),
        (b"long\x1b[2K\x1b[1Gab\n", "ab"),
        (b"a|\b/\x1b[3Cb\n", "a/   b"),
        (b"\x1b]8;;http://x\x1b\\link\x1b]0;title\x07\x1b[?25l\x1b(B\x07\n", "link"),
        (b"caf\xe9 \xff" + "日本😀\n".encode(), "caf\ufffd \ufffd日本😀"),
    ],
)
def test_controls_act_as_on_a_terminal(data, text):
    assert [line.text for line in Typesetter(Carry()).feed(OUT, data)] == [text]


def test_colours_last_across_lines_and_belong_to_their_stream():
    typesetter = Typesetter(Carry())
    typesetter.feed(OUT, b"\x1b[1;31m\n")
    typesetter.feed(ERR, b"e")
    error, line = typesetter.feed(OUT, b"a\x1b[22;38;5;208;48;2;1;2;3mbb\x1b[mc\n")
    assert error.pens == ((1, Pen(ERR)),)
    assert line.pens == ((1, Pen(OUT, 1, bold=True)), (2, Pen(OUT, 208, (1, 2, 3))), (1, Pen(OUT)))


PIECES = [
    b"ab",
    b"\n",
    b"\n",
    b"\r",
    b"\x1b[31m",
    b"\x1b[0m",
    b"\x1b[1",
    b"m",
    b"\x1b[K",
    b"\x1b[2040C",
    b"\x1b]0;t",
    b"\x07",
]
PIECES += ["日".encode(), b"\xe6\x97", b"x" * (LINE_LIMIT - 3)]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.sampled_from([OUT, OUT, ERR]), st.lists(st.sampled_from(PIECES), min_size=1).map(b"".join))),
    st.sampled_from([7, 50, 3000]),
    st.booleans(),
)
def test_paging_and_skimming_change_nothing(chunks, page_size, watched):
    whole = Typesetter(Carry())
    expected = [line for chunk in chunks for line in whole.feed(*chunk)]
    expected += [whole.open_line] if whole.open_line.text else []
    with closing(Spool()) as spool:
        transcript = Transcript(spool, page_size)
        for chunk in chunks:
            spool.append(*chunk)
            if watched:
                transcript.catch_up(60)
        transcript.catch_up(60)
        assert [transcript.line(number) for number in range(transcript.end)] == expected


def test_a_selection_spans_pages_and_joins_broken_lines():
    with closing(Spool()) as spool:
        spool.append(OUT, b"one\n" + b"x" * 5000 + b"\nthree")
        transcript = Transcript(spool, 100)
        transcript.catch_up(60)
        assert "".join(transcript.text(Position(0, 1), Position(4, 2))) == "ne\n" + "x" * 5000 + "\nth"


@pytest.mark.parametrize("page_size", [100, 3000, 100_000])
def test_a_line_that_is_broken_into_pieces_counts_as_one(page_size):
    with closing(Spool()) as spool:
        spool.append(OUT, b"one\n" + b"x" * (3 * LINE_LIMIT) + b"\n" + b"short\n" * 2000 + b"y" * (LINE_LIMIT + 1))
        transcript = Transcript(spool, page_size)
        transcript.catch_up(60)
        assert (transcript.line_count, transcript.end) == (2003, 2006)
        assert [transcript.number_of(line) for line in (0, 1, 3, 4, 2005)] == [1, 2, 2, 3, 2003]


def test_a_page_of_short_lines_is_short_and_one_of_long_lines_is_not():
    with closing(Spool()) as spool:
        spool.append(OUT, b"y\n" * 100_000 + (b"x" * 79 + b"\n") * 10_000)
        transcript = Transcript(spool)
        transcript.catch_up(60)
        pages = [len(lines) for _, lines in transcript.batches(0, transcript.end)]
        assert (sum(pages), max(pages)) == (110_000, PAGE_LINES)
        assert pages[-2] > 800


def test_past_the_limit_the_oldest_lines_go():
    with closing(Spool(limit=800)) as spool:
        transcript = Transcript(spool, 50)
        for number in range(1000):
            spool.append(OUT, b"%04d\n" % number)
            transcript.catch_up(60)
        assert (transcript.first, transcript.end) == (840, 1000)
        assert "".join(transcript.text(Position(0), Position(1000))).split() == [
            f"{number:04}" for number in range(840, 1000)
        ]


def test_a_progress_bar_does_not_erase_the_other_stream():
    typesetter = Typesetter(Carry())
    typesetter.feed(OUT, b"the result")
    assert [line.text for line in typesetter.feed(ERR, b"\r1%\r100%\n")] == ["the result", "100%"]
