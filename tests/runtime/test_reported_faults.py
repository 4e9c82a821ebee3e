"""Kinds of fault that people have met in other runners of tools."""

import pytest

from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.questions.user import Consent
from gptstudio.secrets.masking import MASK
from tests.support.models import Says, calls

SHOW_INPUT = '#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT"'


@pytest.mark.parametrize(
    ("input_", "cause"),
    [
        ('{"a": 1,\n}', "there is a comma after the last item"),
        ('{"a": [1, ]}', "there is a comma after the last item"),
        ('{\n  // why\n  "a": 1}', "there is a comment at line 2, column 3"),
        ('/* why */ {"a": 1}', "there is a comment at line 1, column 1"),
        ('```json\n{"a": 1}\n```', "take away the Markdown fence"),
        ('{"a": NaN}', "JSON has no NaN"),
        ("{'a': 1}", "expecting property name enclosed in double quotes at line 1, column 2"),
        ("{a: 1}", "expecting property name"),
        ('{"a": "b', "unterminated string starting at line 1, column 7"),
    ],
)
def test_a_malformed_object_runs_nothing_that_has_parameters(bench, input_, cause):
    for arguments in ({}, {"a": "2"}):
        outcome = bench.run(f"Param: a: 1\n{SHOW_INPUT}", input=input_, arguments=arguments).outcome
        assert outcome.ending is Ending.NOT_STARTED
        assert outcome.message.startswith(f"the input is not valid JSON: {cause}")
    assert bench.result(SHOW_INPUT, input=input_) == input_


@pytest.mark.parametrize("input_", ["three", "{name} is here", "{{a}}", "# A {b}", "[1,]", '{"a": 1}\n{"a": 2}'])
def test_plain_text_still_reaches_a_tool_with_parameters(bench, input_):
    assert bench.result(f"Param: a: 1\n{SHOW_INPUT}", input=input_) == input_


@pytest.mark.parametrize("directive", ["Context", "Input Filter", "Output Filter"])
def test_a_model_reads_what_a_failing_step_said_however_deep(bench, model, directive):
    model.script = [calls(("total", {})), Says("Done.")]
    blocks = [
        "Tools: total\nGo.",
        f"Name: total\n{directive}: middle\n#!sys.echo\n12",
        "Name: middle\nTools: ledger\n#!sys.call ledger",
        'Name: ledger\n#!/bin/sh\necho "locked by $PIN" >&2; exit 3',
    ]
    bench.result(*blocks, variables={"PIN": "s3cret-value"}, secret_variables=frozenset(["PIN"]))
    assert model.results()[0].endswith(f"exited with code 3\nlocked by {MASK}")


def test_a_model_reads_text_as_people_save_it_and_no_binary_file(bench, model, write):
    files = {"a.png": b"\x89PNG\0\xff", "b.bin": b"a\0b", "c.txt": "é".encode("utf-16"), "d.txt": b"\xe9"}
    for name, data in files.items():
        write(name, data)
    wanted = [each for name in files for each in (("read", {"filename": name}), ("read_file", {"path": name}))]
    model.script = [calls(*wanted), Says("Done.")]
    bench.result("Tools: sys.read, sys.read_file\nGo.")
    assert all("is a binary file of" in result for result in model.results()[:4])
    assert model.results()[4:6] == ["é"] * 2
    assert all("d.txt:1: the byte 0xE9 is not valid in UTF-8" in result for result in model.results()[6:])
    assert bench.result(source="sys.read", arguments={"filename": "b.bin"}) == "a\0b"


def test_found_folders_end_in_a_slash(bench, write):
    write("drafts/draft.txt")
    assert bench.result(source="sys.find", arguments={"pattern": "draft*"}) == "drafts/\ndrafts/draft.txt"


def test_a_download_into_a_folder_takes_the_name_of_its_address(bench, server, write, work):
    server.pages["/a/tides.txt"] = (200, "text/plain; charset=latin-1", b"h\xf6ch")
    write("inbox/other")
    for folder in ("inbox", "new/"):
        arguments = {"url": f"{server.url}/a/tides.txt?x=1", "location": folder}
        assert (work / bench.result(source="sys.download", arguments=arguments)) == work / folder / "tides.txt"
        assert (work / folder / "tides.txt").read_bytes() == b"h\xf6ch"
        assert "tides.txt exists" in bench.error(source="sys.download", arguments=arguments)


@pytest.mark.parametrize(("tag", "shown"), [("p", "{}"), ("li", "* {}"), ("font", "{}"), ("div", "{}")])
def test_a_page_may_leave_out_its_end_tags(bench, server, tag, shown):
    server.pages["/"] = (200, "text/html", "<ul>" + "".join(f"<{tag}>Verse {number}." for number in range(600)))
    lines = bench.result(source="sys.http.html2text", arguments={"url": server.url}).split("\n")
    assert list(filter(None, lines)) == [shown.format(f"Verse {number}.") for number in range(600)]


def test_a_reply_is_read_in_the_charset_that_it_declares(bench, server):
    server.pages["/text"] = (200, "text/plain; charset=Shift_JIS", "日本".encode("shift_jis"))
    server.pages["/json"] = (200, "application/json; charset=UTF-16", '"日本"'.encode("utf-16"))
    server.pages["/meta"] = (200, "text/html", '<meta charset="shift_jis"><p>日本'.encode("shift_jis"))
    server.pages["/both"] = (200, "text/html; charset=euc-jp", '<meta charset="latin-1"><p>日本'.encode("euc-jp"))
    server.pages["/unknown"] = (200, "text/plain; charset=nonesuch", "日本")
    results = [bench.result(f"#!{server.url}/{page}") for page in ("text", "json", "unknown")]
    for name, page in (("get", "text"), ("html2text", "meta"), ("html2text", "both")):
        results.append(bench.result(source=f"sys.http.{name}", arguments={"url": f"{server.url}/{page}"}))
    assert results == ["日本"] * 6


def test_a_command_gets_the_variables_of_the_workspace_and_its_approval_shows_them(bench, model, write, work):
    write("space/gptscript.env", "# a note\r\nCOLOUR=teal = blue\r\n")
    model.script = [calls(("exec", {"command": 'echo "$COLOUR"'})), Says("Done.")]
    bench.user.consents = [Consent.ONCE]
    bench.result("Tools: sys.exec\nGo.", workspace=work / "space")
    assert model.results() == ["teal = blue\n"]
    assert "COLOUR=teal = blue" in bench.user.approvals[0].detail


def test_the_keys_of_a_credential_count_in_any_letter_case(bench):
    key = 'Name: key\n#!sys.echo\n{"Env": {"Token": "s3cret-value"}, "ExpiresAt": "2099-01-01T00:00:00Z"}'
    shown = bench.result("Credential: key\n#!/bin/sh\necho $Token $GPTSCRIPT_CREDENTIAL_EXPIRATION", key)
    assert shown == "s3cret-value 2099-01-01T00:00:00Z"


def test_a_credential_tool_that_prints_without_end_leaves_few_secrets_to_search_for(bench):
    login = 'Name: login\n#!/bin/sh\necho token=x; seq -f "waiting %g" 200000 | tee /dev/stderr'
    watched = bench.run("Credential: login\n#!/bin/sh\ntrue", login)
    assert "larger than the limit of 1 MiB" in watched.outcome.message
    assert len(watched.run.secrets.forms) < 300


@pytest.mark.parametrize(
    "given",
    [
        {"input": '{"to": 1, "to": 2}'},
        {"input": '{"a": {"to": 1, "to": 2}}'},
        {"input": '{"to": 1, "to": 2}', "arguments": {"a": "{}"}},
        {"arguments": {"a": '{"to": 1, "to": 2}'}},
    ],
)
def test_a_name_with_two_values_in_an_input_is_refused(bench, given):
    schema = '!metadata:t:inputSchema\n{"properties": {"a": {"type": "object"}, "to": {}}}'
    assert "gives 'to' twice" in bench.error("Name: t\nParam: a: x\nParam: to: x\n#!sys.echo\nHi", schema, **given)
    assert bench.result(input='{"to": 1, "to": 1}') == "Hi"
