"""A file gives the result of its clean form however it was saved, or else a message that names the cause."""

import pytest

from gptstudio.checks.runner import check_path
from gptstudio.formats.edits import apply_edits
from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.library.collection import scan
from gptstudio.providers.env_files import read_env, values_for
from tests.support.processes import gptstudio

TOOL = "Name: Café\nDescription: Greets\nParam: who: A name\nTools: sys.ls\n\n#!sys.echo\nhi\n---\nName: Two\n\nHi\n"
INDEX = "# Café\ntools:\n  café:\n    reference: ./a.gpt\n"
ENV = "# Café\nHOST=café\nexport KEY='a b'\n"
DESCRIBED = (
    "Name: a\nModel Provider: true\nTools: b\n---\n"
    '!metadata:a:providerMeta\n{"envVars": [{"name": "A"}]}\n---\nName: b\n'
)

FORMS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "unended": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_one(write, work, form):
    def reading(saved):
        write("a.gpt", saved(TOOL))
        write("index.yaml", saved(INDEX))
        collection = scan(SOURCES, work)
        entries = [(section.key, entry.key, entry.file) for section in collection.sections for entry in section.entries]
        assert (collection.problems, check_path(work, for_gptscript=False)) == ([], [])
        return collection.files, entries, read_env(write(".env", saved(ENV)))

    assert reading(FORMS[form]) == reading(str.encode)


def test_tabs_and_letter_case_where_they_do_not_matter(write):
    messy = TOOL.replace("Name: ", "NAME:\t").replace("Param: ", "param :\t").replace("---", "---\t")
    assert list(scan(SOURCES, write("A.GPT", messy)).files.values()) == list(
        scan(SOURCES, write("a.gpt", TOOL)).files.values()
    )
    values = read_env(write(".env", "\thost\t=\tx\t\nkey=lower\nKEY=exact\n"))
    assert values_for(["HOST", "KEY", "UNSET"], values) == {"HOST": "x", "KEY": "exact"}


@pytest.mark.parametrize(
    ("clean", "saved", "code"),
    [
        ("}\n---\n", "}\n--- \n", "missed-divider"),
        ("}\n---\n", "}\n-----\n", "missed-divider"),
        ("!metadata", "!Metadata", "misspelt-metadata"),
        (":providerMeta", ":providermeta", "misspelt-metadata"),
        ("envVars", "EnvVars", "misspelt-metadata"),
        ('"name"', '"Name"', "misspelt-metadata"),
    ],
)
def test_where_they_matter_a_check_says_so_and_its_fix_gives_the_clean_file(write, clean, saved, code):
    text = DESCRIBED.replace(clean, saved)
    (finding,) = (each for each in check_path(write("a.gpt", text)) if each.code == code)
    assert apply_edits(text, finding.fix.edits) == DESCRIBED
    assert check_path(write("a.gpt", DESCRIBED)) == []


def test_a_run_names_the_trailing_space_that_hides_a_tool(write):
    done = gptstudio("run", write("a.gpt", DESCRIBED.replace("\n", " \n")))
    assert "no tool or file named 'b' (line 7 is not exactly '---'" in done.stderr


def test_dashes_within_real_text_are_no_mistake(write):
    assert check_path(write("a.gpt", "Name: a\n---\n!notes\nTitle\n-----\nDescription: prose\n")) == []


@pytest.mark.parametrize(
    ("clean", "saved", "line", "cause"),
    [
        ("    ref", "\tref", 4, "tab"),
        (": ./", ":\xa0./", 4, "no-break space"),
        ("  café", "\xa0 café", 3, "no-break space"),
        ("reference", "Reference", 3, "needs a 'reference:'"),
        ("tools", "Tools", 2, "letter case"),
    ],
)
def test_an_index_that_cannot_be_read_alike_names_its_line_and_cause(write, work, clean, saved, line, cause):
    write("a.gpt", TOOL)
    write("index.yaml", INDEX.replace(clean, saved))
    assert [finding.line for finding in check_path(work) if cause in finding.message] == [line]


@pytest.mark.parametrize(
    ("data", "cause"),
    [("A=1\n".encode("utf-16-le"), "UTF-16 without"), (b"A=" + b" " * 2**16, "limit of 64 KiB")],
    ids=range(2),
)
def test_an_env_file_that_cannot_be_read(write, data, cause):
    with pytest.raises(FileError, match=cause):
        read_env(write(".env", data))
