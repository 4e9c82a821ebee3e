import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.planted import planted
from tests.support.processes import gptstudio

SEND = """Name: Send
Description: Sends a mail
Param: to: Who gets it
Param: pin: The code

#!/usr/bin/env jq ${GPTSCRIPT_TOOL_DIR}/send.jq
---
!metadata:Send:inputSchema
{"required": ["to"], "properties": {"to": {"enum": ["ada", "bob"]}, "pin": {"writeOnly": true, "default": "7431"}}}
"""
INDEX = "tools:\n  mail:\n    reference: ./mail\nsystem:\n  index:\n    reference: ./mail\n"


@pytest.fixture
def registry(write):
    write("kit/mail/tool.gpt", SEND)
    return write("kit/index.yaml", INDEX).parent


def save_runs(write, *runs):
    write("kit/mail/tool.gpt.tests.yaml", json.dumps({"version": 1, "tests": runs}))


def test_a_page_has_the_parameters_needs_and_examples_with_relative_paths(registry, write):
    save_runs(write, {"name": "to Ada", "arguments": {"to": "ada"}, "expect": {"output": f"Kept in {registry}/out"}})
    page = gptstudio("docs", registry).stdout
    assert "| to | string | yes | Who gets it<br>One of: ada, bob. |" in page
    assert "- Needs: jq (program)" in page
    assert "```sh\ngptstudio run --arg to=ada mail/tool.gpt\n```\n\n```text\nKept in ./out\n```" in page
    assert str(registry.parent) not in page


def test_a_description_or_a_result_stays_text(write):
    words = "1. <script>x</script> [a](javascript:b) ![c](d) **e** _f_ | `g` {{ h }} &amp; ~~i~~ \\"
    write("kit/mail/tool.gpt", f"Name: {words}\nDescription: {words}\nParam: a: {words}\n\nHi")
    save_runs(write, {"name": words, "expect": {"output": "```\n<script>"}})
    html = MarkdownIt().enable(["table", "strikethrough"]).render(gptstudio("docs", "kit").stdout)
    assert html.count(words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")) == 4
    assert not re.search(r"<(script|a|img|em|strong|s|ol)\b", html)


def test_no_secret_is_published(registry, write, monkeypatch):
    secrets = planted(1)
    for name, value in secrets.variables.items():
        monkeypatch.setenv(name, value)
    write("kit/mail/tool.gpt", SEND.replace("jq $", "${GH_PAT} $"))
    output = "\n".join(secrets.variables.values())
    save_runs(
        write,
        {"name": "a", "arguments": {**secrets.variables, "pin": "9182"}, "expect": {"output": f"{output} 9182"}},
        {"name": "b", "input": json.dumps(secrets.variables), "variables": secrets.variables},
    )
    page = gptstudio("docs", registry).stdout
    assert (page.count("Example"), secrets.found_in(page), "9182" in page, "7431" in page) == (4, [], False, False)


def test_a_folder_gets_a_page_for_each_entry_and_loses_only_its_own_old_ones(registry, write, work):
    write("site/notes.md", "Mine")
    assert gptstudio("docs", registry, "--output", "site").returncode == 0
    assert re.findall(r"\]\((.*)\)", (work / "site/index.md").read_text()) == ["mail.md", "index-2.md"]
    write("kit/index.yaml", INDEX.partition("system")[0])
    gptstudio("docs", registry, "--output", "site")
    assert sorted(each.name for each in (work / "site").iterdir()) == ["index.md", "mail.md", "notes.md"]


def test_a_page_of_the_users_own_is_not_overwritten(registry, write):
    own = write("site/mail.md", "Mine")
    done = gptstudio("docs", registry, "--output", "site")
    assert (done.returncode, own.read_text(), len(list(own.parent.iterdir()))) == (2, "Mine", 1)


def test_a_table_of_cases_gives_one_example(registry, write):
    write("kit/mail/cases.csv", "to\nada\nbob\n")
    save_runs(write, {"name": "each", "table": "cases.csv", "arguments": {"to": "{{to}}"}})
    page = gptstudio("docs", registry / "mail").stdout
    assert (page.count("Example"), "--arg to=ada" in page, "Its table has 1 more." in page) == (1, True, True)
