import re

import pytest

from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.mcp_server.catalogue import Catalogue
from gptstudio.mcp_server.scope import Scope
from gptstudio.storage.scan_cache import noting_looks
from tests.support.runs import gpt

ECHO = "#!sys.echo\nhi"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def catalogue(work, warnings):
    return Catalogue(Scope([work]), NO_SETTINGS, DocumentCache(), warnings.append)


@pytest.fixture
def names(wait, catalogue):
    return lambda source=catalogue: [each.offer.name for each in wait(source.tools())]


def test_tools_that_work_behind_others_are_not_offered(write, names, warnings):
    write("login.gpt", ECHO)
    write(
        "tool.gpt",
        gpt(
            f"Name: front\nTools: both, key\nContext: facts, both\nCred: key, login.gpt\nInput Filter: tidy\n{ECHO}",
            *(f"Name: {name}\n{ECHO}" for name in ("both", "facts", "key", "tidy")),
            *(f"Name: {type_}\nType: {type_}\n{ECHO}" for type_ in ("context", "input", "output", "credential")),
            "Name: service\n#!sys.daemon serve",
            "Name: bundle\nShare Tools: front, sys.exec, github.com/a/b",
            "Name: Talk Agent\nType: agent\nChat: true\nTalk.",
        ),
    )
    write("provider.gpt", gpt("Name: p\nModel Provider: true\n#!sys.daemon serve", f"Name: validate\n{ECHO}"))
    write("validate.gpt", ECHO)
    assert (names(), warnings) == (["front", "both", "talk", "validate"], [])


def test_a_registry_offers_what_it_lists_and_what_that_shares(write, names):
    write("index.yaml", "tools:\n  a: {reference: a}\n  again: {reference: a}\nauthProviders:\n  p: {reference: p.gpt}")
    write("a/tool.gpt", "Share Tools: Shared from more.gpt")
    write("a/more.gpt", gpt(f"Name: Private\n{ECHO}", f"Name: Shared\n{ECHO}"))
    write("p.gpt", ECHO)
    write("draft.gpt", ECHO)
    assert names() == ["Shared"]


def test_a_listed_tool_that_only_a_provider_uses_as_its_credential_is_not_offered(write, names):
    write("index.yaml", "system:\n  a: {reference: a.gpt}\n  key: {reference: key.gpt}")
    write("provider.gpt", "Model Provider: true\nCredential: key.gpt\n#!sys.daemon serve")
    write("a.gpt", ECHO)
    write("key.gpt", ECHO)
    assert names() == ["a"]


def test_what_is_broken_is_named_once_and_the_rest_is_served(write, work, names, warnings):
    write("bad.gpt", f"Name: bad\nChat: perhaps\n{ECHO}")
    write("binary.gpt", b"\0\1\2")
    write("lost.gpt", f"\nContext: nowhere\n{ECHO}")
    write("server.gpt", "#!mcp\n{}")
    write("sound.gpt", ECHO)
    both = Catalogue(Scope([work, work / "gone.gpt"]), NO_SETTINGS, DocumentCache(), warnings.append)
    assert names(both) == names(both) == ["lost", "sound"]
    places = sorted(warning.partition(": ")[0] for warning in warnings)
    assert places == ["bad.gpt:2", "binary.gpt:1", "gone.gpt", "lost.gpt:2", "server.gpt:1"]


def test_a_new_file_never_takes_over_a_name(write, wait, catalogue, names):
    write("web/tool.gpt", gpt(f"Name: Search\n{ECHO}", f"Name: Fetch\n{ECHO}"))
    assert names() == ["Search", "Fetch"]
    write("my mail.gpt", f"Name: search\n{ECHO}")
    assert names() == ["myMail_search", "web_Search", "Fetch"]
    assert wait(catalogue.find("Search")).tool.folder.name == "web"


def test_names_stay_distinct_and_valid_however_alike_the_files(write, work, names):
    for folder in ("a", "b"):
        write(f"{folder}/same/tool.gpt", gpt(ECHO, f"Name: {'x' * 64}\n{ECHO}"))
    (work / "link.gpt").symlink_to("a/same/tool.gpt")
    assert len(set(names())) == 4
    assert all(re.fullmatch(r"\w{1,64}", name, re.ASCII) for name in names())


def test_edits_and_removals_are_followed(write, wait, catalogue, names, warnings):
    file = write("deep/down/a.gpt", ECHO)
    assert names() == names() == ["a"]
    file.write_text(f"Param: new: one\n{ECHO}")
    assert list(wait(catalogue.find("A")).offer.schema["properties"]) == ["new"]
    file.unlink()
    assert (wait(catalogue.find("a")), warnings) == (None, ["there is no tool to serve"])


def test_a_call_looks_at_no_other_tools_file(write, work, wait, catalogue, names):
    async def looks():
        with noting_looks() as stamps:
            assert await catalogue.find("t7")
        return set(stamps)

    files = [write(f"{number}.gpt", f"Name: t{number}\nHi") for number in range(20)]
    assert len(names()) == 20
    assert wait(looks()) == {str(files[7]), str(work / "index.yaml")}


def test_a_tool_that_has_just_become_a_credential_is_not_called(write, wait, catalogue, names):
    write("a.gpt", "Name: key\nHi")
    assert names() == ["key"]
    write("a.gpt", "Name: key\nType: credential\nHi")
    assert wait(catalogue.find("key")) is None
