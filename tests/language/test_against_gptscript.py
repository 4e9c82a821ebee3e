import json
import subprocess

from hypothesis import given, settings

from gptstudio.formats.encoding import decode
from gptstudio.language.directives import Directive, ValueKind
from gptstudio.language.document import FaultScope
from gptstudio.language.gptscript_json import nodes_of
from gptstudio.language.parser import parse
from tests.support.processes import GPTSCRIPT
from tests.support.texts import gpt_texts


def without_sources(document):
    for node in document.get("nodes", []):
        node.get("toolNode", {}).get("tool", {}).pop("source", None)
    return document


def assert_same_meaning(path):
    theirs = subprocess.run([GPTSCRIPT, "parse", path], capture_output=True)
    document = parse(decode(path.read_bytes()).text)
    assert any(fault.scope is FaultScope.SYNTAX for fault in document.diagnostics) == bool(theirs.returncode)
    if not theirs.returncode:
        ours = {"nodes": list(nodes_of(document, ""))} if document.blocks else {}
        assert without_sources(ours) == without_sources(json.loads(theirs.stdout))
    return document


@settings(max_examples=80)
@given(text=gpt_texts())
def test_generated_files_mean_what_gptscript_says(write, text):
    assert_same_meaning(write("tool.gpt", text))


def test_every_spelling_of_every_directive(write):
    values = {ValueKind.BOOLEAN: "true", ValueKind.INTEGER: "3", ValueKind.NUMBER: "0.7"}
    blocks = [
        f"{spelling}: {values.get(directive.takes, 'A: b, c')}\n  goes on\nbody"
        for directive in Directive
        for spelling in directive.spellings
    ]
    assert len(assert_same_meaning(write("tool.gpt", "\n---\n".join(blocks))).tools) == len(blocks)
