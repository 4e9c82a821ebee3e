import pytest

from gptstudio.formats.edits import EditError
from gptstudio.guidance.links import Links
from gptstudio.guidance.moving import plan_copy, plan_move, users_of

KIT = """Name: Kit
Metadata: icon: ./icon.svg
Tools: ../shared.gpt
#!/usr/bin/env python3 ${GPTSCRIPT_TOOL_DIR}/main.py "$GPTSCRIPT_TOOL_DIR"/../data.txt ${GPTSCRIPT_TOOL_DIR}/bin/built
---
!metadata:Kit:providerMeta
{"icon": "/kit/icon.svg", "link": "https://example.com/icon.svg"}
"""
USER = "Tools: Kit from ../kit as k, ../kit/tool.gpt with 1 as n, kit, sys.read\nGo.\n---\nName: kit\n#!sys.echo"
INDEX = (
    "tools:\n  kit:  # ours\n    reference: &kit '.\\kit'\n  again: {reference: *kit}\n  user: {reference: ./user}\n"
)


@pytest.fixture
def changed(write, work):
    """The lines that a move gives each file."""
    for name in ("kit/main.py", "kit/icon.svg", "kit/tool.gpt.tests.yaml", "data.txt", "shared.gpt"):
        write(name, "x")
    for name, text in {"kit/tool.gpt": KIT, "user/tool.gpt": USER, "index.yaml": INDEX}.items():
        write(name, text)

    def changed(source, target):
        return {
            each.path.relative_to(work).as_posix(): [
                line for line in each.new_text.split("\n") if line not in each.text.split("\n")
            ]
            for each in plan_move(work / source, work / target, Links({})).changes
        }

    return changed


def test_a_folder_that_moves_deeper_mends_the_ways_in_and_out(changed):
    assert changed("kit", "old/box") == {
        "index.yaml": ["    reference: &kit ./old/box"],
        "kit/tool.gpt": [
            "Tools: ../../shared.gpt",
            KIT.split("\n")[3].replace("../data", "../../data"),
            '{"icon": "/old/box/icon.svg", "link": "https://example.com/icon.svg"}',
        ],
        "user/tool.gpt": ["Tools: Kit from ../old/box as k, ../old/box/tool.gpt with 1 as n, kit, sys.read"],
    }


def test_a_file_that_no_longer_stands_for_its_folder_is_named_and_takes_its_tests(changed, work):
    assert changed("kit/tool.gpt", "kit/box.gpt") == {
        "index.yaml": ["    reference: &kit ./kit/box.gpt"],
        "user/tool.gpt": ["Tools: Kit from ../kit/box.gpt as k, ../kit/box.gpt with 1 as n, kit, sys.read"],
    }
    moves = plan_move(work / "kit/tool.gpt", work / "kit/box.gpt", Links({})).moves
    assert [path.name for path in moves.values()] == ["box.gpt", "box.gpt.tests.yaml"]


def test_a_copy_is_mended_but_not_what_it_only_links_to(changed, work):
    (work / "kit/linked.gpt").symlink_to(work / "user/tool.gpt")
    assert [each.path for each in plan_copy(work / "kit", work / "old/box").changes] == [work / "old/box/tool.gpt"]


def test_scripts_and_icons_are_followed(changed, work):
    assert changed("kit/main.py", "kit/src/app.py") == {"kit/tool.gpt": [KIT.split("\n")[3].replace("main", "src/app")]}
    assert changed("kit/icon.svg", "kit/logo.svg")["kit/tool.gpt"][0] == "Metadata: icon: ./logo.svg"
    assert users_of(work / "kit", Links({})) == [work / "user/tool.gpt"]


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [("kit", "a, b", "commas"), ("kit/main.py", "kit/my app.py", "spaces"), ("kit", "kit/kit", "into itself")],
)
def test_a_path_that_cannot_be_written_is_refused(changed, source, target, cause):
    with pytest.raises(EditError, match=cause):
        changed(source, target)


@pytest.mark.parametrize(
    ("source", "target", "reference"),
    [
        ("repo/key", "repo/auth/key", "github.com/acme/kit/auth/key"),
        ("repo/key/tool.gpt", "repo/key.gpt", "github.com/acme/kit/key.gpt"),
        ("repo/key", "key", "../key"),
        ("repo", "renamed", None),
    ],
)
def test_an_address_of_this_same_checkout_follows_a_move(write, work, source, target, reference):
    write("repo/.git/config", '[remote "origin"]\nurl = git@github.com:acme/kit.git\n')
    write("repo/key/tool.gpt", "Name: key")
    text = "Credential: {} as k, github.com/acme/kit/key@v1, github.com/other/kit/key\nHi"
    write("repo/user.gpt", text.format("github.com/acme/kit/key"))
    changes = plan_move(work / source, work / target, Links({}, [work])).changes
    assert [each.new_text for each in changes] == ([text.format(reference)] if reference else [])


def test_a_file_that_cannot_be_read_is_named_only_if_it_may_refer_to_what_moves(changed, write, work):
    old = write("old.gpt", b"Tools: ./kit\nCaf\xe9")
    write("unrelated.gpt", b"Caf\xe9")
    plan = plan_move(work / "kit/tool.gpt", work / "kit/other.gpt", Links({}))
    assert [(each.path, each.line) for each in plan.unread] == [(old, 2)]
    assert old in users_of(work / "kit", Links({}))


def test_the_files_that_a_test_names_stay_in_its_reach(changed, write, work):
    write("kit/cases.csv"), write("kit/rate.gpt", "Name: Rate\n#!sys.echo"), (work / "kit/sub").mkdir()
    tests = "version: 1\ntests:\n- name: a\n  table: cases.csv\n  expect:\n    scorer: Rate from ./rate.gpt\n"
    write(name := "kit/tool.gpt.tests.yaml", tests)
    deeper = ["  table: ../cases.csv", "    scorer: Rate from ../rate.gpt"]
    assert changed("kit/tool.gpt", "kit/sub/tool.gpt")[name] == deeper
    assert changed("kit/cases.csv", "kit/sub/all.csv") == {name: ["  table: sub/all.csv"]}
    assert name not in changed("kit", "box")
    copy = plan_copy(work / "kit/tool.gpt", work / "kit/sub/tool.gpt").changes[-1]
    assert (copy.path, deeper[0] in copy.new_text) == (work / "kit/sub/tool.gpt.tests.yaml", True)
