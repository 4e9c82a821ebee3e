from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.formats.problems import FileError
from gptstudio.language.variables import is_variable_name
from gptstudio.library.environment_edits import remove, rename, save
from gptstudio.library.environment_files import (
    SIZE_LIMIT,
    environments_in,
    find_environment,
    is_environment_name,
    read_environments,
)
from gptstudio.library.environments import FILE_NAME, IN_KEYRING, Environment, SecretSource

TEXT = Path(__file__).with_name("environments-version-1.yaml").read_text()
PATH = Path("/registry", FILE_NAME)
HEAD = "version: 1\nenvironments:\n  a:\n"
COMMON = {"RETRIES": "007", "VERBOSE": "no"}

texts = st.text(max_size=12) | st.text(" \n\t:#'\"\\{}[]&*|>-?,%@`a1é\x85\u2028\ufeff😀", max_size=8)
variable_names = (st.sampled_from(["SITE", "LOGIN", "no"]) | texts).filter(lambda name: is_variable_name(name))
values = texts.filter(lambda text: "\0" not in text) | st.just(IN_KEYRING) | variable_names.map(SecretSource)
environments = st.builds(
    Environment,
    st.just(PATH.parent),
    st.sampled_from(["a", "b"]) | texts.filter(is_environment_name),
    st.dictionaries(variable_names.filter(lambda name: name != "<<"), values, max_size=4),
    texts.map(str.strip),
    servers=st.dictionaries(st.just("api.yaml"), st.just("https://staging.example")),
    all_names=st.just(frozenset()),
)
STARTS = [
    "",
    "# Only a comment",
    "version: 1",
    "version: 1\nenvironments: {}  # none\n",
    "environments:\n    a:\n        Variables:\n            SITE: |\n              one\n              two\nversion: 1",
    HEAD + "    variables: {SITE: x,\n      LOGIN: y}\n  b:\n",
    HEAD + "    model: ''\n    variables:\n      SITE:\n      LOGIN:\n        env: X\n\n# The end\n",
]


@pytest.mark.parametrize(
    "saved", [TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16")]
)
def test_version_1_is_read_as_text_however_it_was_saved(write, work, saved):
    write(FILE_NAME, saved)
    staging = {"SITE": "staging.example", "LOGIN": SecretSource("STAGING_PASS"), **COMMON}
    assert list(read_environments(work).values()) == [
        Environment(work, "staging", staging, "tiny"),
        Environment(work, "live", {"SITE": "live.example", "LOGIN": IN_KEYRING, **COMMON}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("environments:", ":1: a file of environments starts with 'version: 1'"),
        ("version: 2\nother: 1", ":1: version 2 belongs to a newer GPT Studio"),
        ("version: 1\nenvironments: [a]", ":2: lines of 'key: value' belong here"),
        (HEAD + "  a:\n", ":4: 'a' is given twice"),
        (HEAD + "  '':\n", ":4: an environment's name is one line"),
        (HEAD + "    SITE: x\n", ":4: 'SITE' means nothing here; the keys are: variables, model"),
        (HEAD + "    variables:\n      A=B: x\n", ":5: 'A=B' cannot be a variable's name"),
        (HEAD + "    variables:\n      A: [x]\n", ":5: text belongs here"),
        (HEAD + '    variables:\n      A: "\\0"\n', ":5: A holds a NUL"),
        (HEAD + "    variables:\n      A: {keyring: hunter2}\n", ":5: write A as {env: NAME} or {keyring: true}"),
        (HEAD + "    variables:\n      A: {env: B, keyring: true}\n", ":5: write A as"),
        (HEAD + "\tmodel: x\n", ":4: this is not valid YAML: there is a tab"),
        pytest.param("#" * (SIZE_LIMIT + 1), ": the file is larger than the limit of 256 KiB", id="large"),
        (TEXT, ": there is no environment 'a'; the known ones are: staging, live"),
        (None, ": there is no environment 'a'; the file is missing"),
    ],
)
def test_a_fault_names_its_line_and_cause(write, work, text, cause):
    if text:
        write(FILE_NAME, text)
    with pytest.raises(FileError) as caught:
        find_environment(work, "a")
    assert str(caught.value).startswith(FILE_NAME + cause)


def test_a_variable_that_a_comment_leaves_blank_is_refused():
    with pytest.raises(FileError, match=":5: '#alerts' is a comment; put the whole value in quotes"):
        environments_in(HEAD + "    variables:\n      CHANNEL: #alerts\n", PATH)


def test_aliases_cannot_make_a_small_file_huge():
    variables = ", ".join(f"V{number}: x" for number in range(300))
    copies = "".join(f"  e{number}: *a\n" for number in range(300))
    with pytest.raises(FileError, match="limit of 100,000 keys and values"):
        environments_in(f"version: 1\nenvironments:\n  a: &a\n    variables: {{{variables}}}\n{copies}", PATH)


def test_an_edit_touches_only_what_it_changes():
    staging, live = environments_in(TEXT, PATH).values()

    def saved(environment, **variables):
        return apply_edits(TEXT, save(TEXT, PATH, environment._replace(variables=environment.variables | variables)))

    assert saved(staging, SITE="https://x.example") == TEXT.replace("staging.example", "https://x.example")
    assert saved(live, RETRIES="1") == TEXT + "      RETRIES: '1'\n"
    assert apply_edits(TEXT, rename(TEXT, PATH, "live", "on")) == TEXT.replace("  live:", "  'on':")
    with pytest.raises(EditError, match="edit it by hand"):
        saved(staging, RETRIES="1")  # It would change 'live' too.
    with pytest.raises(EditError, match="already an environment named 'live'"):
        rename(TEXT, PATH, "staging", "live")


@settings(max_examples=120)
@given(st.sampled_from(STARTS), st.lists(environments, min_size=1, max_size=3))
def test_whatever_is_saved_reads_back_the_same_and_can_be_removed(start, changes):
    text, wanted = start, dict(environments_in(start, PATH))
    for environment in changes:
        text = apply_edits(text, save(text, PATH, environment))
        wanted[environment.name] = environment
        assert environments_in(text, PATH) == wanted
    assert all(start[index:].partition("\n")[0] in text for index, each in enumerate(start) if each == "#")
    del wanted[changes[0].name]
    assert environments_in(apply_edits(text, remove(text, PATH, changes[0].name)), PATH) == wanted


@settings(max_examples=150)
@given(st.integers(0, len(TEXT)), st.integers(0, 20), texts)
def test_a_damaged_file_is_read_or_refused_and_an_edit_never_spoils_it(start, length, inserted):
    text, added = TEXT[:start] + inserted + TEXT[start + length :], Environment(PATH.parent, "new", {"A": "1"})
    with suppress(FileError, EditError):
        wanted = {**environments_in(text, PATH), "new": added}
        assert environments_in(apply_edits(text, save(text, PATH, added)), PATH) == wanted
