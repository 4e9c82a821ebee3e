import pytest

from gptstudio.checks.reports import as_sarif
from gptstudio.checks.runner import check_path
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.review.baseline import new_findings
from gptstudio.review.changes import compare_with_revision
from gptstudio.review.git import GitError
from gptstudio.review.snapshot import snapshot
from tests.support.folders import contents
from tests.support.git import commit, git

OLD = "Name: Old\nTools: ./gone\n\nHi\n"


def new_in(root):
    found = new_findings(check_path(root), root, "HEAD", NO_SETTINGS)
    return [(each.path.name, each.line, each.code) for each in found]


def test_reading_a_revision_leaves_the_repository_alone_and_runs_none_of_its_programs(write, work, tmp_path):
    write("tool.gpt", OLD)
    write(".gitattributes", "* filter=spy export-ignore\n")
    commit(work)
    for key in ("core.fsmonitor", "filter.spy.clean", "filter.spy.smudge"):
        git(work, "config", key, f"touch {work}/ran; cat")
    write("tool.gpt", OLD.replace("Old", "New"))
    before = contents(work)
    assert [each.text for each in compare_with_revision(work, "main", NO_SETTINGS).changes] == ["was renamed to 'New'"]
    assert contents(work) == before
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_snapshot_has_the_other_folders_that_its_tools_name_and_no_more(write, work):
    write("tools/tool.gpt", "Tools: ../lib\n\nHi")
    write("lib/tool.gpt", "#!/bin/sh ${GPTSCRIPT_TOOL_DIR}/../scripts/a.sh")
    write("scripts/a.sh"), write("huge/b.txt")
    (work / "tools" / "link.gpt").symlink_to("tool.gpt")
    commit(work)
    with snapshot(work / "tools", "HEAD", NO_SETTINGS) as base:
        assert sorted(each.name for each in base.top.iterdir()) == ["lib", "scripts", "tools"]
        assert (base.path / "link.gpt").read_text() == "Tools: ../lib\n\nHi"
        assert check_path(base.path) == []


def test_a_submodule_is_read_at_the_commit_that_the_revision_has(write, work):
    write("module/tool.gpt", OLD)
    commit(work / "module")
    commit(work)
    write("module/tool.gpt", OLD.replace("Old", "New"))
    commit(work / "module")
    assert [each.text for each in compare_with_revision(work, "HEAD", NO_SETTINGS).changes] == ["was renamed to 'New'"]


def test_a_reference_to_the_repository_by_its_address_stays_in_the_revision(write, work):
    write("a/tool.gpt", "Name: A\nShare Tools: github.com/me/tools/b\nTools: Lost from github.com/me/tools/b\n")
    write("b/tool.gpt", "Name: B\n\nHi")
    commit(work)
    git(work, "remote", "add", "origin", "https://github.com/me/tools")
    assert (len(check_path(work)), new_in(work)) == (1, [])
    assert compare_with_revision(work, "HEAD", NO_SETTINGS).changes == []


def test_a_folder_that_the_revision_lacks_is_all_new(write, work):
    commit(work)
    write("new/tool.gpt", OLD)
    assert new_in(work / "new") == [("tool.gpt", 2, "unknown-reference")]
    assert [each.text for each in compare_with_revision(work / "new", "HEAD", NO_SETTINGS).changes] == [
        "the tool was added"
    ]


@pytest.mark.parametrize("revision", ["nope", "--output=x", ""])
def test_an_unknown_revision_is_refused(work, revision):
    commit(work)
    with pytest.raises(GitError, match="has no revision"):
        compare_with_revision(work, revision, NO_SETTINGS)


@pytest.mark.parametrize(
    "files",
    [
        {"a.gpt": f"Name: First\n\nHi\n---\n# A note\n{OLD}"},
        {"a.gpt": OLD.replace("Old", "Renamed").replace("./gone", "sys.read, ./gone")},
        {"moved/b.gpt": OLD},
        {"a.gpt": OLD, "gone1/tool.gpt": "Hi"},
    ],
)
def test_an_old_finding_stays_old_wherever_it_moves(write, work, files):
    path = write("a.gpt", OLD)
    commit(work)
    path.unlink()
    for name, text in files.items():
        write(name, text)
    assert (len(check_path(work)), new_in(work)) == (1, [])


def test_a_second_mistake_like_an_old_one_is_new(write, work):
    write("a.gpt", OLD)
    commit(work)
    write("a.gpt", f"{OLD.replace('Old', 'New')}---\n{OLD}")
    assert new_in(work) == [("a.gpt", 2, "unknown-reference")]


def test_a_fixed_finding_does_not_excuse_another_at_its_place(write, work):
    write("a.gpt", OLD)
    commit(work)
    write("a.gpt", OLD.replace("gone", "lost"))
    assert new_in(work) == [("a.gpt", 2, "unknown-reference")]


def test_a_finding_is_new_in_a_file_that_has_not_changed(write, work):
    write("a.gpt", "Tools: Old from b.gpt\n\nHi")
    write("b.gpt", "Name: Old\n\nHi")
    commit(work)
    write("b.gpt", "Name: New\n\nHi")
    assert new_in(work) == [("a.gpt", 1, "unknown-reference")]


def test_a_finding_that_names_another_file_and_line_stays_old(write, work):
    write("a.gpt", "Tools: ./b.gpt\n\nHi")
    write("b.gpt", "Chat: maybe\n\nHi")
    commit(work)
    write("b.gpt", "# A note\nChat: maybe\n\nHi")
    assert (len(check_path(work)), new_in(work)) == (2, [])


def changes_in(path, revision="HEAD", warn=lambda _: None):
    return [(each.text, each.is_breaking) for each in compare_with_revision(path, revision, NO_SETTINGS, warn).changes]


@pytest.mark.parametrize(("old", "new"), [("one", "deep/other"), ("one/a.gpt", "deep/b.gpt")])
def test_the_path_itself_may_have_been_moved(write, work, old, new):
    write("one/a.gpt", f"Param: to: x\n{OLD}"), write("deep/keep.txt")
    commit(work)
    (work / old).rename(work / new)
    assert (new_in(work / new), changes_in(work / new)) == ([], [])
    write(new if new.endswith(".gpt") else f"{new}/a.gpt", OLD)
    assert changes_in(work / new) == [("parameter 'to' was removed", True)]


def test_a_path_that_is_gone_has_lost_its_tools(write, work):
    path = write("a.gpt", OLD)
    commit(work)
    path.unlink()
    assert changes_in(path) == [("the tool was removed", True)]


def test_a_link_is_compared_with_where_it_led_then(write, work):
    write("v1/a.gpt", OLD), write("v2/a.gpt", OLD.replace("Old", "New"))
    (link := work / "latest").symlink_to("v1")
    commit(work)
    link.unlink(), link.symlink_to("v2")
    assert changes_in(link) == [("was renamed to 'New'", True)]


def test_what_git_ignores_or_lies_beside_the_repository_is_no_change(write, work):
    (
        write("beside/b.gpt", "Name: B\nTools: ./lost\n\nHi"),
        write("repo/a.gpt", "Name: A\nShare Tools: ../beside/b.gpt\n"),
    )
    write("repo/.gitignore", "scratch\n"), write("repo/scratch/a.gpt", OLD.replace("Old", "A"))
    (work / "repo" / "lib").symlink_to("../beside")
    commit(work / "repo")
    assert (len(check_path(work / "repo")), new_in(work / "repo"), changes_in(work / "repo")) == (2, [], [])
    assert new_in(work / "repo" / "scratch") == [("a.gpt", 2, "unknown-reference")]


def test_three_dots_leave_out_what_the_other_branch_has_gained(write, work):
    write("a.gpt", OLD)
    commit(work)
    git(work, "branch", "mine")
    write("b.gpt", "Name: B\n\nHi")
    commit(work)
    git(work, "checkout", "-q", "mine")
    assert changes_in(work, "main", (said := []).append) == [("the tool was removed", True)]
    assert (changes_in(work, "main...", said.append), len(said), "give 'main...'" in said[0]) == ([], 1, True)


def test_a_submodule_that_was_removed_is_read_from_what_git_has_kept(write, work):
    write("origin/tool.gpt", OLD), write("repo/keep.txt")
    commit(work / "origin"), commit(repo := work / "repo")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "../origin", "module")
    commit(repo)
    git(repo, "rm", "-q", "module")
    assert changes_in(repo) == [("the tool was removed", True)]
    (repo / ".git" / "modules").rename(work / "elsewhere")
    assert (changes_in(repo, "HEAD", (said := []).append), "module is not compared" in said[0]) == ([], True)


def test_a_fixed_finding_does_not_excuse_the_same_slip_in_another_files_tool(write, work):
    write("a.gpt", OLD), write("b.gpt", "Name: B\n\nHi")
    commit(work)
    write("a.gpt", "Name: Old\n\nHi"), write("b.gpt", OLD.replace("Old", "B"))
    assert new_in(work) == [("b.gpt", 2, "unknown-reference")]


def test_sarif_has_no_link_or_placeholder_that_a_file_wrote(write, work):
    write("a.gpt", "Tools: ./[a](b){0}\n\nHi")
    (result,) = as_sarif(check_path(work))["runs"][0]["results"]
    assert result["message"]["text"].endswith(r"'./\[a\](b){{0}}'")
