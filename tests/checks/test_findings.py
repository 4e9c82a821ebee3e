"""Each case is a file with `»` where its one finding starts."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.checks.runner import all_codes, check_files
from gptstudio.formats.edits import apply_edits

SH = "\n#!/bin/sh\n"
OTHER = "\n---\nName: other\nParam: city: Where\n#!sys.echo\nok\n"
DAEMON = "\n---\nName: service\n#!sys.daemon ./serve\n"
TYPED = "Name: a\nParam: count: How many\n\nHi\n---\n!metadata:a:inputSchema\n"
COUNTED = '{"properties": {"count": {"type": "integer", "minimum": 1}}}'


def provider(names, meta):
    credential = f"Credential: other as p with {names} as env_vars\n" if names else "Credential: other as p\n"
    return f"Name: P\nModel Provider: true\n{credential}#!sys.daemon x{OTHER}---\n!metadata:P:providerMeta\n{meta}\n"


# The code, the file, and what the file holds once it is fixed.
FAULTY = [
    ("unreadable", "Name: a\nSay »\0", None),
    ("missing-script", "Name: a\n#!/usr/bin/env python3 ${GPTSCRIPT_TOOL_DIR}/»main.py", None),
    ("missing-script", 'Name: a\n#!sys.daemon (path=/) "$GPTSCRIPT_TOOL_DIR/»bin/serve" --log x', None),
    ("bad-value", "Name: a\n»Chat: yes\nHi", "Chat: true"),
    ("bad-value", "Name: a\n»Stdin: flase\nHi", "Stdin: false"),
    ("bad-value", "Name: a\n»Temperature: warm\nHi", None),
    ("unreplaced-variable", "Param: question: x\n\nAnswer `»${Question}`, all of ${question}.", None),
    ("unreplaced-variable", "Name: a\n\nUse `${HOME}` or \\${A}:\n```\n${B}\n```\nfor »${question}", None),
    ("bad-parameter", "Name: a\n»Param: who The name\nHi", "who: The name"),
    ("bad-declared-credential", f'Tools: other\n#!sys.call other\n{{"oauthInfo": »}}{OTHER}', None),
    ("unknown-mcp-key", 'Name: a\n#!mcp\n{"command": "serve", »"envFile": ".env"}', None),
    ("bad-mcp-block", 'Name: a\n#!mcp\n{"command": "serve", "args": [»1]}', None),
    ("nameless-tool", f"Name: a{SH}true\n---\n»Description: b{SH}true", None),
    ("repeated-tool", "Name: a\nHi\n---\n»Name: A\nHo", None),
    ("bad-openapi", "openapi: 3.0.3\npaths:\n  /a:\n    get:\n      parameters: [{»$ref: '#/gone'}]", None),
    (
        "unusable-rule",
        "openapi: 3.0.3\npaths:\n  /a:\n    get: {parameters: [{name: n, in: query, »maximum: ten}]}",
        None,
    ),
    (
        "unusable-rule",
        "openapi: 3.0.3\npaths:\n  /a:\n    get: {parameters: [{name: n, in: query, »pattern: '\\Aa'}]}",
        None,
    ),
    ("unresolved-ref", "openapi: 3.0.3\npaths:\n  /a:\n    get: {responses: {200: {»$ref: '#/gone'}}}", None),
    ("misplaced-global", "Name: a\nHi\n---\nName: b\n»Global Model: m\nHo", None),
    ("divider-in-script", f"Name: a{SH}cat <<'END'\n»---\nname: pod\nkind: Pod\n---\ntools: x\nEND\n{OTHER}", None),
    ("divider-in-script", 'Name: a\n#!python3\nprint("""\n»---\nText\n""")', None),
    ("divider-in-script", "Name: a\n#!node\nf(\n  »-----\n  1)", None),
    ("misspelt-directive", f"Name: a\n»Descripton: b\n{SH}true", "Description: b"),
    ("misspelt-directive", f"»Nmae: a\n{SH}true", "Name: a"),
    ("misspelt-directive", "Name: a\n»Share Tols: sys.read\n", "Share Tools:"),
    ("swallowed-directive", "Name: a\nDescription: b\nand c\n»Param: d: e\n\nHi", "\n  and c\n"),
    ("swallowed-directive", f"Name: a\nAuthor: me\n»Param: d: e\n{SH}true", "# Author: me"),
    ("swallowed-script", "Name: a\nDescription: b\nand c\nand d\n\n»#!/bin/sh\ntrue", "\n  and c\n  and d\n"),
    ("dropped-line", "Name: a\n»note: be brief\nHi", "===\nnote:"),
    ("dropped-line", f"Name: a\n»version: 2\n{SH}true", "# version"),
    ("dropped-line", "Name: a\n»descripton: b\nHi", "Description: b"),
    ("dropped-block", "Name: a\nHi\n---\n»Description: b\n", None),
    ("bad-reference", f"Tools: »other with\nHi{OTHER}", None),
    ("bad-reference", f"Tools: »other checked with x\nHi{OTHER}", None),
    ("unknown-reference", f"Tools: sys.read, »ohter as o\nHi{OTHER}", "other as o"),
    ("unknown-reference", "Tools: »sys.raed\nHi", "sys.read"),
    ("unknown-reference", "Tools: »./lbi\nHi", "./lib"),
    ("unknown-reference", "Tools: »secnd from ./lib\nHi", "second from ./lib"),
    ("unknown-reference", f"Global Tools: »nowhere\nHi{OTHER}", None),
    ("broken-target", "Tools: »broken.gpt\nHi", None),
    ("broken-target", "Tools: »empty.gpt\nHi", None),
    ("unknown-parameter", f"Context: other with Rome as »ctiy\nHi{OTHER}", "as city"),
    ("unknown-parameter", "Context: sys.write with »x\nHi", None),
    ("ignored-argument", "Context: ./lib with »x as y\nHi", None),
    ("unreferenced-daemon", f"Name: a\n»#!http://service.daemon.gptscript.local/x{DAEMON}", "Tools: service"),
    ("unreferenced-call", f"Name: a\n»#!sys.call other now{OTHER}", "Tools: other"),
    ("unshared-tool", f"Share Tools: other{OTHER}\n---\n»Name: Last one\nHi", "Tools: other, Last one\n"),
    ("unshared-tool", f"Share Tools: other{OTHER}\n---\n»Name: this, that\nHi", None),
    (
        "unshared-tool",
        f"Name: kit\nShare Context: c\n---\nName: c\nShare Tools: other\n#!sys.echo\nx{OTHER}\n---\n»Name: z\nHi",
        "Share Context: c\nShare Tools: z\n",
    ),
    ("unknown-reference", f"Share Tools: »ohter{OTHER}", "Tools: other"),
    ("cycle", f"Name: a\nContext: »a{SH}true", None),
    ("cycle", "Name: a\nTools: »a\n#!sys.call a", None),
    ("repeated-parameter", "Param: a: one\nParam: »a: two\nHi", "Param: a: two\nHi"),
    ("colliding-parameter", f"Param: a-b: one\nParam: »A_b: two{SH}true", None),
    ("protected-parameter", f"Param: »path: Where{SH}true", None),
    ("unknown-variable", f"Param: file: f{SH}cat ${{»ARG_FIEL}}", "${ARG_FILE}"),
    ("unknown-variable", f'Param: file: f{SH}cat "$»FIEL"', "$FILE"),
    ("unknown-variable", "#!python3\nos.environ['»ARG_WHO']", None),
    ("bad-input-schema", TYPED + '{"properties": {»count: {}}}', None),
    ("bad-input-schema", TYPED + '{"properties": {"count": {"type": »"int"}}}', None),
    ("bad-input-schema", TYPED + '{"properties": {"count": {"$ref": »"#/gone"}}}', None),
    ("bad-argument", f"Context: a with »0 as count\nHo\n---\n{TYPED}{COUNTED}", None),
    ("misspelt-metadata", TYPED + '{"»count": {"type": "integer"}}', None),
    ("bad-input-schema", TYPED + '{"properties": {"count": {"default": »1e999}}}', None),
    ("bad-output-schema", TYPED.replace("input", "output") + '{"type": "array", "items": {"type": »"int"}}', None),
    ("bad-output-schema", TYPED.replace("input", "output") + "{»type: 1}", None),
    ("bad-hint", "Metadata: readOnlyHint: »yes\n\nHi", None),
    ("bad-hint", "Metadata: readonly: »true\n\nHi", None),
    ("bad-default", TYPED + '{"properties": {"count": {"minimum": 1, "default": »0}}}', None),
    ("undeclared-property", TYPED + '{"properties": {"»cuont": {}}, "required": ["cuont"]}', '["count"]'),
    ("undeclared-property", TYPED + '{"required": ["»order"]}', "How many\nParam: order:"),
    ("misspelt-metadata", TYPED + '{"properties": {"count": {"»minimun": 1}}}', '"minimum"'),
    ("misspelt-metadata", TYPED.replace("inputSchema", "»inputschema") + "{}", ":inputSchema"),
    ("orphan-metadata", "Name: Acme\nHi\n---\n!metadata:»acme:icon\nx", ":Acme:"),
    ("orphan-metadata", "Name: Acme\nHi\n---\n!metadata:»B*:icon\nx", None),
    ("bad-provider-meta", provider("", '{"envVars": »{}}'), None),
    ("bad-provider-meta", provider("", "{\n  »link: 1}"), None),
    ("bad-provider-variable", provider("", '{"envVars": [{"name": »"A B"}]}'), None),
    ("credential-mismatch", provider("»MY_KYE", '{"envVars": [{"name": "MY_KEY"}]}'), "with MY_KEY as"),
    ("credential-mismatch", provider("A", '{"envVars": [{"name": "A"}, {"name": »"B"}]}'), "with A;B as"),
    ("gptscript-variable", f"Param: my-file: f{SH}echo 😀 ${{»ARG_MY_FILE}}", "${MY_FILE}"),
    ("gptscript-variable", "Param: who: w\n#!node\nf(process.env.»who)", "env.WHO"),
    ("gptscript-variable", f"Param: who: w{SH}WHO=me; echo $»who", None),
    ("gptscript-variable", f"Param: path: p{SH}ls $»ARG_PATH", None),
    ("gptscript-comma", f'Context: »other with "a, b"\nHi{OTHER}', None),
    ("gptscript-credential", "Credential: »My Key as key\nHi\n---\nName: My Key\nHo", None),
    ("gptscript-credential", f"Share Credential: »other as my key{OTHER}", None),
    ("unknown-provider", "Model: m from »old\nHi\n---\nName: new\nModel Provider: true\n#!sys.daemon x", "m from new"),
    ("too-many-tools", "»Tools: t* from a.gpt\nHi" + "".join(f"\n---\nName: t{each}\nHi" for each in range(129)), None),
    ("gptscript-builtin", "Tools: »sys.read_file\nHi", None),
    ("gptscript-model", "Model: »claude-tiny\nHi", None),
]

SOUND = [
    "Tools: t* from a.gpt\nHi" + "".join(f"\n---\nName: t{each}\nHi" for each in range(128)),
    f"Share Tools: a\n---\nName: a\nTools: other\nHi{OTHER}\n---\nName: rules\nType: context\n#!sys.echo\nx",
    "",
    "Name: a\n\nContent: write a poem",
    "Name: a\nTask: write a poem\nKeep it short.",
    "Name: a\nDescription: b\nAnswer in this form:\nContext: what happened",
    "Name: a\n\nExplain this script.\n\n#!/bin/sh\nls",
    "Name: a\n===\nDescripton: b\nParam: c: d",
    f"Name: a{SH}cat <<END\nx\nEND\necho $((1 << END))\n---\nName: b{SH}cat <<END\ny\nEND",
    "Tools: github.com/some/one, https://tools.example/a.gpt, * from ./lib, sys.read?\nHi",
    "Tools: github.com/some/one\n#!http://theirs.daemon.gptscript.local",
    f"Tools: service\n#!http://service.daemon.gptscript.local/x{DAEMON}",
    "Name: a\nShare Tools: b\n---\nName: b\nShare Tools: a",
    "Name: a\nTools: b\nHi\n---\nName: b\nTools: a\nHo",
    f"Credential: key with x as undeclared\nHi\n---\nName: key{SH}echo $ARG_UNDECLARED",
    f'Name: a\nShare Credential: other with "a, b" as city{OTHER}',
    "Param: path: p\nParam: a-b: c\nParam: a_b: d\nHi $ARG_X",
    f"Param: file: f{SH}# $ARG_NOTE\nARG_OWN=1; echo $ARG_OWN $ARG_MAX '$ARG_TEXT' \\$ARG_TOO $FILE $FILES",
    f"Param: users: u\nParam: file: f{SH}echo $USER; for file in *; do echo $file; done",
    f"Param: file: f{SH}cat ${{ARG_FILE:-$FILE}}",
    "Param: who: w\n#!node\nconst who = 1; f(`${who}`)",
    "Model: claude-tiny from github.com/some/provider\nHi",
    "Name: a\nHi\n---\n!metadata:*:icon\nx",
    TYPED + '{"properties": {"count": {"type": "integer", "default": 1, "x-unit": "boxes"}}, "required": ["count"]}',
    f"Param: n: N\nContext: a with 2 as count, a with ${{n}} as count\nHo\n---\n{TYPED}{COUNTED}",
    TYPED.replace(":a:", ":*:") + '{"properties": {"others": {}}}',
    provider("", '{"envVars": [{"name": "A"}], "theirs": 1}'),
    provider("A;B", '{"envVars": [{"name": "A"}], "optionalEnvVars": [{"name": "B"}, {"name": "C"}]}'),
]


@pytest.fixture(autouse=True)
def neighbours(write):
    write("lib/tool.gpt", "Name: first\nHi\n---\nName: second\nHo")
    write("broken.gpt", "Chat: maybe\nHi")
    write("empty.gpt")


@pytest.mark.parametrize(("code", "marked", "mended"), FAULTY)
def test_a_mistake_is_found_once_and_its_fix_removes_it(write, code, marked, mended):
    before, _, after = marked.partition("»")
    path = write("a.gpt", before + after)
    (finding,) = check_files([path])
    assert (finding.path, finding.code, finding.span.start) == (path, code, len(before))
    assert (finding.line, finding.column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)
    assert check_files([path], for_gptscript=False) == ([] if code.startswith("gptscript-") else [finding])
    assert (finding.fix is None) == (mended is None)
    if finding.fix:
        fixed = apply_edits(before + after, finding.fix.edits)
        assert mended in fixed
        assert check_files([path], {finding.fix.path: fixed}, for_gptscript=code.startswith("gptscript-")) == []


@pytest.mark.parametrize("text", SOUND)
def test_no_false_alarm(write, text):
    assert check_files([write("a.gpt", text)]) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_encoding_that_gptscript_misreads(write, encoding):
    path = write("a.gpt", "Name: a\r\nCafé".encode(encoding))
    for texts in ({}, {path: "Name: b\nCafé"}):
        assert [(found.code, found.line) for found in check_files([path], texts)] == [("gptscript-encoding", 1)]


def test_the_docs_have_a_line_for_every_code():
    page = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
    rows = [
        (code, severity.lower())
        for severity, section in re.findall(r"(?ms)^## (Error|Warning)s$(.*?)(?=^## |\Z)", page)
        for cell in re.findall(r"(?m)^\| (`.+?) \|", section)
        for code in re.findall("`(.+?)`", cell)
    ]
    assert sorted(rows) == sorted((code.name, code.severity.value) for code in all_codes())


TEXTS = [*SOUND, *(case[1] for case in FAULTY)]
LINES = sorted({line.replace("»", "") for text in TEXTS for line in text.split("\n")[:30]})
KEYS = st.sampled_from(["", " ", "Tools: ", "Tools: https://", "Param:", "Name:", "#!", "#!http://", "!metadata:"])
ODD_LINES = st.builds(str.__add__, KEYS, st.text(st.sampled_from("a:/.*[$ '\"\0\r\x1c\x85\ud800İ😀"), max_size=6))


@settings(max_examples=600)
@given(lines=st.lists(st.sampled_from(LINES) | ODD_LINES | st.just("---"), max_size=12))
def test_any_text_gives_findings_that_lie_within_it(work, lines):
    text, path = "\n".join(lines), work / "new.gpt"
    for finding in check_files([path], {path: text}):
        assert finding.message.isprintable()
        assert finding.line == text.count("\n", 0, finding.span.start) + 1
        for start, end in (finding.span, *(edit.span for edit in (finding.fix.edits if finding.fix else ()))):
            assert 0 <= start <= end <= len(text)
