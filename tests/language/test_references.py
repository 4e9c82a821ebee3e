import pytest

from gptstudio.language.directives import Directive
from gptstudio.language.parser import parse


def references(value, directive=Directive.TOOLS):
    return parse(f"{directive.label}: {value}").tools[0].references(directive)


def test_every_clause():
    text = """Get It from ../a b.gpt as key checked with $v with ${x} as p and "a, \\"b\\"" as q and 'c d'"""
    (reference,) = references(text)
    assert (reference.tool, reference.source, reference.alias, reference.check) == ("Get It", "../a b.gpt", "key", "$v")
    assert reference.bindings == (("${x}", "p"), ('a, "b"', "q"), ("c d", None))
    assert [binding.argument for binding in reference.bindings] == ["x", None, None]
    keywords = [span.of(f"Tools: {text}") for span in reference.keywords]
    assert keywords == ["from", "as", "checked", "with", "with", "as", "and", "as", "and"]


def test_commas_part_references_across_lines_and_an_apostrophe_is_no_quote():
    assert [item.source for item in references("Bob's tool,\n  Ann's tool, ,last,")] == [
        "Bob's tool",
        "Ann's tool",
        "last",
    ]


def test_a_shared_credential_is_not_split():
    (reference,) = references("ask with a,b as names", Directive.SHARE_CREDENTIAL)
    assert reference.bindings == (("a,b", "names"),)


def test_with_a_star_passes_the_input():
    assert references("a with *")[0].passes_input


@pytest.mark.parametrize(
    ("text", "fault"),
    [("a with", "must follow 'with'"), ("a with b as", "must follow 'as'"), ("a with b c", "'c' is not expected")],
)
def test_a_malformed_reference_is_a_diagnostic(text, fault):
    assert fault in parse(f"Tools: {text}").diagnostics[0].message
