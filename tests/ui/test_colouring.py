import math

from hypothesis import given
from hypothesis import strategies as st

from gptstudio.language.parser import parse
from gptstudio.ui.editor.colouring import Colouring
from tests.support.texts import gpt_texts


@given(gpt_texts() | st.text())
def test_the_colours_of_any_line_lie_within_it_whichever_is_asked_for_first(text):
    document, lines = parse(text), list(enumerate(text.split("\n")))
    downwards, upwards = Colouring(document), Colouring(document)
    strokes = {number: upwards.line(number, math.inf) for number, _ in reversed(lines)}
    for number, line in lines:
        assert downwards.line(number, math.inf) == strokes[number]
        assert all(0 <= start <= end <= len(line) for start, end, _ in strokes[number])
