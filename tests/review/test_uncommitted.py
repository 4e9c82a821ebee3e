import pytest

from gptstudio.review.git import Repository
from gptstudio.review.uncommitted import LastCommit, edits_in, line_edits
from tests.support.git import commit, git


@pytest.mark.parametrize(
    ("new", "edits"),
    [
        ("abc", {}),
        ("aXc", {2: "changed"}),
        ("abXYc", {3: "new", 4: "new"}),
        ("ac", {2: "removed"}),
        ("ab", {2: "removed"}),
    ],
)
def test_the_lines_that_differ(new, edits):
    assert line_edits("a\nb\nc", "\n".join(new)) == edits


def test_the_line_endings_of_a_checkout_are_no_edit(write, work):
    path = write("a.gpt", "Name: a\n\nHi\n")
    commit(work)
    write("a.gpt", "Name: a\r\n\r\nHi\r\n")
    assert list(edits_in(LastCommit(Repository(work)), [path], {})) == []


def test_before_the_first_commit_all_is_new(write, work):
    git(work, "init")
    path = write("a.gpt", "Hi")
    assert list(edits_in(LastCommit(Repository(work)), [path], {})) == [(path, None, "new")]


def test_a_new_script_beside_a_tool_is_marked_unless_git_ignores_it(write, work):
    write(".gitignore", "*.log\n")
    commit(work)
    script, _ = write("new.py"), write("run.log")
    last = LastCommit(Repository(work))
    assert list(edits_in(last, last.files_in({work}), {})) == [(script, None, "new")]
