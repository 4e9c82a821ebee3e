import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QTreeWidget

from tests.support import inside
from tests.support.git import commit, git

MAIL = """Name: Mail
Share Tools: Send, Read
---
Name: Send
Param: to: Who

#!sys.echo
Sent
---
Name: Read

#!sys.echo
None
"""


@pytest.fixture
def registry(write, work):
    write("index.yaml", "tools:\n  mail:\n    reference: ./mail\n  agent:\n    reference: ./agent.gpt\n")
    write("mail/tool.gpt", MAIL)
    write(
        "mail/tool.gpt.tests.yaml", "version: 1\ntests:\n  - {name: sends, tool: Send}\n  - {name: reads, tool: Read}\n"
    )
    write("agent.gpt", "Name: Agent\nTools: ./mail\n\nHi")
    write("agent.gpt.tests.yaml", "version: 1\ntests:\n  - name: writes\n")
    return work


def striped_lines(app):
    picture, lines = app.gutter.grab().toImage(), range(1, app.editor.blockCount() + 1)
    edge = {line: picture.pixelColor(QPoint(1, app.mark_area(line).center().y())) for line in lines}
    return [line for line, pixel in edge.items() if pixel.saturation() > 80]


def test_the_tree_and_the_gutter_mark_an_edit_until_it_is_committed(app, registry):
    def marks():
        rows = (app.item("work", "Tools", "mail", name) for name in ("Send", "Read"))
        return list(map(inside.badge_of, rows)), striped_lines(app)

    commit(registry)
    app.open(registry, registry / "mail/tool.gpt")
    app.edit("Sent", "Posted")
    app.expect(marks, (["changed", None], [8]))
    app.save()
    commit(registry)
    app.expect(marks, ([None, None], []))


def test_changes_lists_what_breaks_against_a_branch_with_its_callers_and_tests(app, registry, write):
    commit(registry)
    git(registry, "switch", "--create", "work")
    write("mail/tool.gpt", MAIL.replace("Name: Send", "Name: Post").replace("Send, ", "Post, "))
    commit(registry)
    app.open(registry)
    app.pane("Changes")
    app.says("No saved change affects")
    app.choose("Against", "main")
    app.says("1 breaking and 0 safe")
    change = app.find("Changes", QTreeWidget).topLevelItem(0)
    assert (change.text(0), change.text(1)) == ("Send: was renamed to 'Post'", "breaking, 1 caller, 2 tests")
    assert [change.child(index).text(0) for index in range(3)] == ["Mail", "Send: sends", "writes"]
    app.click_row(change)
    app.expect(lambda: (app.path, app.line), (registry / "mail/tool.gpt", 4))


@pytest.mark.parametrize("lacking", ["repository", "git"])
def test_with_no_git_or_no_repository_nothing_shows(app, registry, write, monkeypatch, lacking):
    if lacking == "git":
        commit(registry)
        monkeypatch.setenv("PATH", str(registry))
    write("agent.gpt", "Name: Other\n\nHi")
    app.open(registry)
    row = app.item("work", "Tools", "agent")
    app.rest()
    assert ("Changes" in app.pane_titles(), inside.badge_of(row), app.command("View", "Changes").isVisible()) == (
        False,
        None,
        False,
    )


def test_a_folded_row_is_marked_only_for_what_is_below_it(app, registry, write):
    write("tool.gpt", "Name: Top\n\nHi"), write("mail/send.sh", "old")
    commit(registry)
    write("mail/send.sh", "new")
    app.open(registry)
    app.expect(lambda: inside.badge_of(app.item("work", "Tools", "mail")), "changed")
    assert [inside.badge_of(app.item("work", *each)) for each in (["Not registered"], ["Tools", "agent"])] == [
        None,
        None,
    ]
