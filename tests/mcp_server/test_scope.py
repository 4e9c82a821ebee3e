import sys
from pathlib import Path

import pytest

from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.mcp_server.catalogue import Catalogue
from gptstudio.mcp_server.instructions import INSTRUCTIONS_LIMIT, instructions_for, loss_in
from gptstudio.mcp_server.scope import Scope
from gptstudio.storage import scan_cache
from tests.mcp_server.clients import serving, with_sdk_client
from tests.support.processes import GPTSTUDIO, gptstudio
from tests.support.runs import gpt

INDEX = """\
tools:
  web-mail: {reference: ./mail}
  chat: {reference: ./chat}
  broken: {reference: ./broken.gpt}
system:
  login: {reference: ./login.gpt}
"""


def echo(name, text="hi", header=""):
    return f"Name: {name}\n{header}\n#!sys.echo\n{text}"


@pytest.fixture
def registry(write, work):
    write("index.yaml", INDEX)
    write("broken.gpt", "Name: broken\nChat: perhaps\nHi.")
    write("login.gpt", echo("login"))
    write("clock.gpt", gpt("Name: clock\nShare Tools: Now\nShare Context: zone", echo("Now"), echo("zone", "Use UTC.")))
    write(
        "mail/tool.gpt",
        gpt(
            "Name: Mail\nShare Tools: Search, Send, ../clock.gpt\nShare Context: manners, inbox, missing",
            echo("Search", "found mail"),
            echo("Send", header="Credential: ../login.gpt\nContext: private"),
            echo("manners", "Be polite."),
            echo("private", "Only for Send."),
            "Name: inbox\n#!/bin/sh\ntouch ran",
        ),
    )
    write(
        "chat/tool.gpt",
        gpt(
            "Name: Chat\nExport: Search, brevity, ../clock.gpt",
            echo("Search", "found chat"),
            echo("brevity", "Be brief.", "Type: context"),
        ),
    )
    return work


@pytest.mark.parametrize(
    ("only", "by_entry", "names"),
    [
        ([], False, ["mail_Search", "Send", "chat_Search", "Now"]),
        ([], True, ["web-mail_Search", "web-mail_Send", "chat_Search", "web-mail_Now"]),
        (["chat"], False, ["Search", "Now"]),
        (["chat/tool.gpt"], True, ["chat_Search", "chat_Now"]),
        (["./chat", "web-mail"], False, ["mail_Search", "Send", "chat_Search", "Now"]),
        (["login"], False, []),  # It is still the credential of an entry that is not served.
    ],
)
def test_the_choice_of_entries_and_of_names(registry, wait, only, by_entry, names):
    warnings = []
    catalogue = Catalogue(Scope([registry], only, by_entry), NO_SETTINGS, DocumentCache(), warnings.append)
    assert [each.offer.name for each in wait(catalogue.tools())] == names
    assert any("broken.gpt" in each for each in warnings) == (not only)


def test_a_folders_entries_are_its_files_and_long_names_stay_apart(write, work, wait):
    write("a/Zoë & co.gpt", gpt(echo("x" * 60 + "a"), echo("x" * 60 + "b"), echo("short")))
    write("b.gpt", echo("other"))
    catalogue = Catalogue(Scope([work], ["a/Zoë & co.gpt"], by_entry=True), NO_SETTINGS, DocumentCache(), print)
    *long, short = [each.offer.name for each in wait(catalogue.tools())]
    assert (short, len(set(long)), set(map(len, long))) == ("Zo-co_short", 2, {64})


def test_a_client_gets_the_chosen_entries_and_their_instructions(registry):
    with serving("--only", "chat", "--only", "nonesuch", "--by-entry", ".") as client:
        assert client.greeting["instructions"] == "Use UTC.\n\nBe brief."
        assert client.result("chat_Search") == "found chat"
        assert client.refusal("web-mail_Search")[0] == -32602
        assert "--only nonesuch: there is no such entry or file to serve" in client.hang_up()


def test_with_none_of_the_entries_it_does_not_start(registry):
    done = gptstudio("mcp", "--only", "mial", ".")
    assert (done.returncode, done.stdout) == (2, "")
    assert "the choice is: web-mail, chat, broken, login" in done.stderr


def test_instructions_are_shared_fixed_text_and_each_comes_once(registry):
    async def use(client):
        return client.instructions

    program, *options = GPTSTUDIO
    server = {"command": str(program), "args": [*options, "mcp", str(registry)]}
    assert with_sdk_client(server, use).split("\n\n") == ["Use UTC.", "Be polite.", "Be brief."]
    assert not list(registry.rglob("ran"))


def test_instructions_name_a_text_that_is_past_their_limit(write):
    path = write(
        "tool.gpt",
        gpt("Name: all\nShare Context: a, b", echo("a", "x" * (INSTRUCTIONS_LIMIT + 1)), echo("b", "Short.")),
    )
    instructions = instructions_for(Scope([path]), NO_SETTINGS)
    assert instructions == "Short.\n\nLeft out, since instructions may have only 65,536 characters: a"
    assert (loss_in(instructions), loss_in("Short.")) == (instructions.split("\n")[-1], "")


def test_instructions_are_not_gathered_again_until_a_file_changes(registry, write, monkeypatch):
    monkeypatch.setattr(scan_cache, "SETTLING_SECONDS", -3600)
    whole, chat = Scope([registry]), Scope([registry], ["chat"])
    gathered = [instructions_for(scope, NO_SETTINGS) for scope in (whole, chat)]
    with monkeypatch.context() as patch:
        patch.delattr(Path, "read_bytes")
        assert [instructions_for(scope, NO_SETTINGS) for scope in (whole, chat)] == gathered
    write("clock.gpt", gpt("Name: clock\nShare Context: zone", echo("zone", "Use local time.")))
    assert instructions_for(chat, NO_SETTINGS) == "Use local time.\n\nBe brief."


def test_the_handshake_does_not_wait_for_a_disk_that_is_slow(write, work):
    write("tool.gpt", gpt("Share Tools: late", echo("late")))
    slow_disk = """
import os, sys, time
def wait_for_the_disk(event, arguments):
    while event == "open" and str(arguments[0]).endswith("tool.gpt") and not os.path.exists("go"):
        time.sleep(0.02)
sys.addaudithook(wait_for_the_disk)
from gptstudio.__main__ import main
sys.exit(main())
"""
    with serving(".", program=[sys.executable, "-c", slow_disk]) as client:
        assert "instructions" not in client.greeting
        (work / "go").touch()
        assert client.names() == ["late"]
        assert "the client gets no instructions" in client.hang_up()
