import json

import pytest
from markdown_it import MarkdownIt

from tests.support.git import commit
from tests.support.processes import gptstudio

SEND = "Name: Send\nDescription: Sends\nParam: to: Who gets it\n\n#!/bin/sh\ntouch ran\n"


def test_a_breaking_change_since_a_revision_exits_with_1(write, work):
    write("mail/tool.gpt", SEND)
    commit(work)
    write("mail/tool.gpt", SEND.replace("to:", "recipient:"))
    done = gptstudio("diff", "--base", "HEAD", ".")
    assert (done.returncode, done.stdout) == (
        1,
        "mail/tool.gpt\n  breaking  Send: parameter 'to' was renamed to 'recipient'\n",
    )
    assert not (work / "ran").exists()


def test_two_files_are_compared_whatever_their_names(write):
    write("a.gpt", SEND), write("b.gpt", SEND.replace("Sends", "Posts"))
    done = gptstudio("diff", "a.gpt", "b.gpt", "--json")
    change = {"file": "b.gpt", "tool": "Send", "change": "it is now described as 'Posts'", "breaking": False}
    assert (done.returncode, json.loads(done.stdout)) == (0, [change])


def test_a_description_stays_text_in_a_comment(write):
    write("a.gpt", SEND), write("b.gpt", SEND.replace("Sends", "<img src=x> ![a](b) | *c* `d` @all"))
    html = MarkdownIt().enable("table").render(gptstudio("diff", "a.gpt", "b.gpt", "--format", "markdown").stdout)
    assert "<td>it is now described as '&lt;img src=x&gt; ![a](b) | *c* `d` @\u200ball'</td>" in html


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--base", "HEAD"], "is in no git repository"), (["."], "give OLD and NEW"), ([".", "."], "there are no tools")],
)
def test_what_cannot_be_compared_exits_with_2(arguments, cause):
    done = gptstudio("diff", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True)
