"""Files and folders that are too large, too deep or not what they seem, given to the real commands."""

import os
import re

import pytest

from tests.support.folders import without_privileges
from tests.support.processes import gptstudio


def capped(*arguments):
    """Work that grows out of step with its input would need many times these, and so be killed."""
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (40, 40))

    done = gptstudio(*arguments, preexec_fn=cap)
    assert done.returncode >= 0
    return done.returncode, done.stdout + done.stderr


def blocks(count, text):
    return "\n---\n".join(text.format(this=number, next=(number + 1) % count) for number in range(count))


def doubling(first, step):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {step.replace('@', f'*a{n}')}\n" for n in range(60))


PROVIDER = "Name: p\nModel Provider: true\n---\n!metadata:p:providerMeta\n"
PAST_A_LIMIT = {
    "500,000 lines": "#\n" * 15_000_000,
    "500,000 words": "Tools: " + "a," * 15_000_000,
    "1,000 directives": "Param: a: b\n" * 400_000,
    "200 wildcards": blocks(20_000, "Name: t{this}\n---\n!metadata:*{this}:key\nvalue"),
    "200 wildcards and global": "Global Tools: " + "t0, " * 20_000 + "\n---\n" + blocks(20_000, "Name: t{this}"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
@pytest.mark.parametrize("command", ["parse", "check", "run"])
def test_a_file_past_a_limit_is_refused_by_name(write, command, limit):
    code, said = capped(command, write("big.gpt", PAST_A_LIMIT[limit]))
    assert code
    assert "big.gpt:" in said
    assert f"the limit of {limit}" in said


@pytest.mark.parametrize("command", ["parse", "list", "check", "run"])
def test_a_huge_file_is_not_read(write, command):
    os.truncate(path := write("big.gpt"), 2**32)
    code, said = capped(command, path)
    assert code
    assert "the file is larger than the limit of 32 MiB" in said


@pytest.mark.parametrize(
    ("json", "cause"),
    [
        ("[" * 65 + "]" * 65, "nested deeper than the limit of 64"),
        ('{"a":' * 20_000 + "1" + "}" * 20_000, "nested deeper than the limit of 64"),
        ("[" * 10_000_000, "longer than the limit of 128 KiB"),
    ],
    ids=["deep", "deeper", "long"],
)
def test_json_past_a_limit(write, json, cause):
    code, said = capped("list", write("p.gpt", PROVIDER + json))
    assert code == 1
    assert f"p.gpt:5: providerMeta is not valid: it is {cause}" in said


@pytest.mark.parametrize(
    "index",
    [
        "a: &a {" + "".join(f"k{n}: v, " for n in range(8_000)) + "}\ntools: {" + "t: *a, " * 8_000 + "}",
        "a: &a {" + "".join(f"k{n}: v, " for n in range(8_000)) + "}\n" + "b: {<<: *a}\n" * 8_000,
        "a: &a " + "x" * 500_000 + "\ntools: {" + "t: {reference: *a}, " * 5_000 + "}",
        "#" * 2**20 + "\n",
    ],
    ids=["entries", "merges", "references", "plain"],
)
def test_an_index_past_the_limit(write, work, index):
    write("index.yaml", index)
    code, said = capped("check", work)
    assert code == 1
    assert re.search("the index is larger than the limit of 1 MiB|more than the limit of 1,000,000 members", said)


@pytest.mark.parametrize(
    ("anchors", "said"),
    [
        (doubling("[x]", "[@, @]"), "index.yaml:63: this is not valid YAML: '<<' takes a mapping"),
        (doubling("{}", "{<<: [@, @]}"), "greet (greet/tool.gpt)"),
        ("a60: &a60 {<<: *a60}\n", "index.yaml:1: '*a60' is within its own anchor"),
    ],
    ids=["lists", "merges", "itself"],
)
def test_aliases_that_double_at_each_step_are_not_expanded(write, work, anchors, said):
    write("index.yaml", anchors + "tools:\n  greet: {<<: *a60, reference: ./greet}\n")
    write("greet/tool.gpt", "Name: Greet")
    assert said in capped("list", work)[1]


def test_a_chain_of_files_runs_up_to_its_limit_and_is_checked_beyond(write, work):
    for number in range(3000):
        write(f"{number}.gpt", f"Tools: {number + 1}.gpt\nShare Tools: {number + 1}.gpt\n#!sys.echo\nran")
    write("3000.gpt", "Hi")
    assert capped("run", "2900.gpt") == (0, "ran")
    code, said = capped("run", "0.gpt")
    assert code == 2
    assert "100.gpt:1: references lead from file to file more than the limit of 100 times" in said
    assert capped("check", work) == (0, "")


def test_references_through_links_that_loop_end_where_they_began(write, work):
    write("a.gpt", "Tools: left/a.gpt, right/a.gpt\n#!sys.echo\nran")
    for name in ("left", "right"):
        (work / name).symlink_to(".")
    assert capped("run", "a.gpt") == (0, "ran")
    assert capped("check", work) == (0, "")


MANY = 8000


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (blocks(MANY, "Name: tool number {this}\nTools: tool numbr {this}"), "unknown-reference"),
        (blocks(MANY, "Name: t{this}\nTools: u{this} from many.gpt"), "unknown-reference"),
        (blocks(MANY, "Name: t{this}\nContext: t{next}\nShare Context: t{next}\nHi"), "cycle"),
        (blocks(MANY, "Name: tool{this}\n---\n!metadata:toolx{this}:key\nvalue"), "orphan-metadata"),
        (blocks(MANY, "Name: t{this}\n#!sys.daemon x\n---\n!metadata:t{this}:providerMeta\n["), "bad-provider-meta"),
    ],
    ids=["names", "from", "sharing", "metadata", "providers"],
)
def test_thousands_of_mistakes_in_one_file_are_all_found(write, text, code):
    assert capped("check", write("many.gpt", text))[1].count(f" {code} ") == MANY


def test_long_runs_of_awkward_characters(write, work):
    starts = ["Tools: ", "Temperature: 0x", "Param: ", "#!", "#!/bin/sh\n", "Tools: sys.ls\n#!sys.call ", "!metadata:"]
    runs = [" ", "a", "a ", '"', '\\"', "0_", "${", "a[", "<< ", "env[ ", "../"]
    for number, (start, run) in enumerate((start, run) for start in starts for run in runs):
        write(f"{number}.gpt", f"{start}{run * (200_000 // len(run))}!\n---\nHi")
    code, said = capped("check", work)
    assert code == 1
    assert max(map(len, said.splitlines())) < 1200


@pytest.mark.parametrize("command", ["list", "check"])
def test_an_odd_folder_gives_its_sound_tools_and_names_the_rest(work, oddities, command):
    done = gptstudio(command, work, preexec_fn=without_privileges)
    said = (done.stdout + done.stderr).splitlines()
    assert done.returncode == 1
    for name, cause in oddities.items():
        assert [line for line in said if f"{name}:" in line and cause in line], name
    assert "\x1b" not in done.stdout + done.stderr
    assert done.stdout.count("Sound") == (command == "list")
