import pytest

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.guidance.completion import complete
from gptstudio.guidance.hover import help_at
from gptstudio.guidance.links import Links
from gptstudio.guidance.rename import plan_rename
from gptstudio.language.directives import HELP, Directive
from gptstudio.language.parser import parse
from tests.support.apis import Reply
from tests.support.processes import gptstudio


def at_bar(text):
    return parse(text.replace("|", "")), text.index("|")


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Name: a\nshare c|\nbody", ["Share Context: ", "Share Credential: "]),
        ("Name: a\nbody\nshare c|", []),
        ("Name: a\nTools: x, he|\n---\nName: Helper", ["Helper"]),
        ("Name: a\nTools: x,\n  sys.ht|", ["sys.http.get", "sys.http.html2text", "sys.http.post"]),
        ("Name: a\nTools: x from ./|", ["./kit"]),
        ("Name: a\nTools: ./kit/|", ["./kit/more.gpt"]),
        ("Name: a\nType: c|", ["context", "credential"]),
        ("Name: a\nType: context|", []),
        ("Name: a\nDescription: sys|", []),
        ("Param: my-file: 1\n#!/bin/sh\necho ${m|", ["MY_FILE}"]),
        ("Name: a\nParam: city: 1\nContext: b with ${|}", ["city"]),
        ("!notes\nna|", []),
    ],
)
def test_choices(write, work, text, choices):
    write("kit/more.gpt")
    write("kit/notes.txt")
    assert list(complete(work / "tool.gpt", *at_bar(text)).choices) == choices


def test_prose_after_a_blank_line_is_not_interrupted(work):
    assert not complete(work / "tool.gpt", *at_bar("Name: a\n\nTo|")).is_likely


def test_help_for_directives_and_variables(work):
    assert set(HELP) == set(Directive)
    assert help_at(Links({}), work, *at_bar("ar|g: a: b\nx")).startswith("Param: one parameter")
    assert help_at(Links({}), work, *at_bar("Param: a: b\n#!/bin/sh\necho ${AR|G_A}")) == "The parameter a: b"


def test_renaming_a_daemon_follows_into_its_address_and_leaves_patterns(write):
    text = (
        "Name: a\nTools: Svc, s* from tool.gpt\n#!http://svc.daemon.gptscript.local/svc\n---\nName: svc\n#!sys.daemon x"
    )
    path, document = write("tool.gpt", text), parse(text)
    daemon = Links({}).tools(path, document)[1]
    (change,), (pattern,) = plan_rename(Links({}), daemon, "api")
    assert apply_edits(text, change.edits) == text.replace("Svc", "api").replace("//svc", "//api").replace(
        ": svc", ": api"
    )
    assert pattern.line == 2
    with pytest.raises(EditError, match="in an address"):
        plan_rename(Links({}), daemon, "two words")


@pytest.mark.parametrize("line", ["Tools: he|lper", "Tools: ./kit/|", "Tools: helper|", "Chat: True|"])
def test_a_correction_or_a_whole_value_is_not_interrupted(write, work, line):
    write("kit/more.gpt")
    completion = complete(work / "tool.gpt", *at_bar(f"Name: a\n{line}\n---\nName: Helper"))
    assert not (completion.choices and completion.is_likely)


def test_renaming_leaves_a_path_and_follows_globals_across_an_open_folder(write, work):
    path = write("helper/tool.gpt", "Name: helper")
    write("by-path.gpt", "Tools: helper")
    user = write("u/tool.gpt", text := "Global Tools: helper from ../helper\n---\nName: b\n#!sys.call helper x")
    document = parse("Name: helper")
    _, change = plan_rename(Links({}, [work]), Links({}).tools(path, document)[0], "aide").changes
    assert (change.path, apply_edits(text, change.edits)) == (user, text.replace(" helper", " aide"))


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("Tools: count|", ["countStock from ./pets.yaml"]),
        ("Tools: x from ./p|", ["./pets.yaml"]),
        ("Tools: li| from pets.yaml", ["listPets"]),
        ("Tools: li| from ADDRESS", []),
    ],
)
def test_operations_of_a_document(write, work, api, line, choices):
    write("pets.yaml", api.pets)
    write("plain.yaml", "a: 1")
    assert list(complete(work / "tool.gpt", *at_bar(line.replace("ADDRESS", api.url))).choices) == choices
    assert api.sent == []


def test_operations_of_an_address_that_has_been_fetched(work, api):
    api.replies["/docs"] = Reply(api.pets.encode())
    gptstudio("list", "--connect", f"{api.url}/docs")
    assert list(complete(work / "tool.gpt", *at_bar(f"Tools: li| from {api.url}/docs")).choices) == ["listPets"]
