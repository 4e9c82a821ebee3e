from pathlib import Path

import pytest

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.library.index_edits import move_entry, register

INDEX = Path("index.yaml")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "tools:\n  new:\n    reference: ./new\n"),
        ("# only this", "# only this\ntools:\n  new:\n    reference: ./new\n"),
        (
            "tools:\n    a:\n        reference: './a'  # why\n        all:\n\n# next\nsystem:\n",
            "tools:\n    a:\n        reference: './a'  # why\n        all:\n"
            "    new:\n        reference: ./new\n\n# next\nsystem:\n",
        ),
        ("tools:  # none\nsystem:", "tools:  # none\n  new:\n    reference: ./new\nsystem:"),
        ("tools: ~\n", "tools:\n  new:\n    reference: ./new\n"),
        ("tools: {}\n", "tools:\n  new:\n    reference: ./new\n"),
        ("{tools: {}}", "{tools: {new: {reference: ./new}}}"),
        ("{}", "{tools: {new: {reference: ./new}}}"),
        ("tools: {a: {reference: a}}", "tools: {a: {reference: a}, new: {reference: ./new}}"),
        (
            "x:\n  a:\n    note: |\n      text\n# end\n",
            "x:\n  a:\n    note: |\n      text\n\ntools:\n  new:\n    reference: ./new\n# end\n",
        ),
    ],
)
def test_registering_adds_only_its_own_lines(before, after):
    assert apply_edits(before, register(before, INDEX, "tools", "new", "./new")) == after


def test_registering_does_not_look_for_the_other_entries_on_the_disk(monkeypatch):
    looked_at = []
    monkeypatch.setattr("gptstudio.library.files.looking_at", looked_at.append)
    assert register("tools:\n  old:\n    reference: ./old\n", INDEX, "tools", "new", "./new")
    assert not looked_at


def test_awkward_words_are_quoted():
    assert apply_edits("", register("", INDEX, "tools", "no", "./a #b")) == "tools:\n  'no':\n    reference: './a #b'\n"


@pytest.mark.parametrize("text", ["tools:\n  new: {reference: x}", "tools: [a]", "tools: &t {}\nsystem: *t"])
def test_what_would_repeat_or_spoil_an_entry_is_refused(text):
    with pytest.raises(EditError):
        register(text, INDEX, "tools", "new", "./new")


def test_an_entrys_own_comments_and_aliases_stay_with_it():
    entry = "  # about a\n  a:\n    reference: ./a\n    d:\n      - 1\n      - *x\n    # all: true\n"
    text = f"x: &x 1\ntools:\n{entry}system:\n"
    assert apply_edits(text, register(text, INDEX, "tools", "b", "./b")) == text.replace(
        "system", "  b:\n    reference: ./b\nsystem"
    )
    assert apply_edits(text, move_entry(text, INDEX, "tools", "a", "system")) == f"x: &x 1\ntools:\nsystem:\n{entry}"
