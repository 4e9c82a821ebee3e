import pytest
import yaml

from gptstudio.checks.runner import check_path
from gptstudio.library.templates import TEMPLATES
from gptstudio.storage.in_use import once_free
from tests.support.git import commit, git

INDEX = (
    "# Ours\ntools:\n    a:\n        reference: './a'  # first\n        all: true\n\nextra:\n  z: {reference: ./a}\n"
)


@pytest.fixture
def index(app, write, work):
    write("a/tool.gpt", "Name: A")
    write("b/tool.gpt", "Name: B")
    path = write("index.yaml", INDEX)
    app.open(work)
    return path


def test_registering_adds_only_its_lines_and_unregistering_takes_them_away(app, index):
    app.pick_from_menu(app.item("work", "Not registered", "b/tool.gpt"), "Register Under", "tools")
    assert index.read_text() == INDEX.replace("true\n", "true\n    b:\n        reference: ./b\n")
    app.until(lambda: app.labels("work", "Tools") == ["A", "B"])
    app.pick_from_menu(app.item("work", "Tools", "b"), "Unregister")
    assert index.read_text() == INDEX


def test_an_entry_moves_with_its_other_keys_and_comments(app, index):
    app.pick_from_menu(app.item("work", "Tools", "a"), "Move to Section", "extra")
    moved = "  a:\n      reference: './a'  # first\n      all: true\n"
    assert index.read_text() == "# Ours\ntools:\n\nextra:\n  z: {reference: ./a}\n" + moved


def test_the_trash_takes_the_folder_and_its_entries(app, index, work, home):
    (home / ".local/share").mkdir(parents=True, exist_ok=True)
    app.pick_from_menu(app.item("work", "Tools", "a"), "Move to Trash…")
    assert "Move the folder a to the trash?" in app.answer("Move to Trash")
    assert ((work / "a").exists(), index.read_text()) == (False, "# Ours\ntools:\n\nextra:\n")
    assert (home / ".local/share/Trash/files/a/tool.gpt").read_text() == "Name: A"


def test_a_new_registry_gets_a_sound_tool_from_each_template(app, work):
    app.menu("File", "New Registry…")
    app.dialog()
    app.paste_over("Registry folder", str(work / "kit"))
    app.answer("OK")
    for template in TEMPLATES:
        app.press("Ctrl+Shift+N")
        app.dialog()
        app.type(f"My {template}")
        app.choose("Template", template)
        app.paste_over("Registry folder", str(work / "kit"))
        app.answer("OK")
        assert app.title == f"My {template}"
    app.until(lambda: len(app.labels("kit", "Tools")) == len(TEMPLATES))
    assert check_path(work / "kit", for_gptscript=False) == []
    app.press("Ctrl+Return")
    app.dialog()
    app.type("s3cret-value")
    app.answer("OK")
    assert app.finish().splitlines() == [
        "'My Credential' set API_KEY.",
        "It is not stored, since no 'Credential:' line nearby gives it one alias.",
    ]


def test_the_trash_leaves_a_folder_that_holds_other_tools_and_saving_brings_a_file_back(app, write, work, home):
    (home / ".local/share").mkdir(parents=True, exist_ok=True)
    write("index.yaml", "tools:\n  a: {reference: ./a}\n")
    other = write("a/b.gpt", "Name: B")
    path = app.open_text("Name: A", name="a/tool.gpt")
    app.type("# unsaved\n")
    app.pick_from_menu(app.item("tool.gpt"), "Move to Trash…")
    app.answer("Move to Trash")
    assert (path.exists(), other.exists()) == (False, True)
    once_free(other.unlink)
    path.parent.rmdir()
    app.press("Ctrl+S")
    app.until(path.exists)


def test_a_taken_name_and_an_unsaved_index(app, index, write):
    write("x/a/tool.gpt", "Name: Other")
    app.until(lambda: "x/a/tool.gpt" in app.labels("work", "Not registered"))
    app.open(index)
    app.pick("work", "index.yaml")
    app.type("# typed\n")
    app.pick_from_menu(app.item("work", "Not registered", "x/a/tool.gpt"), "Register Under", "tools")
    assert ("    x-a:\n" in app.text, app.is_saying("Save to apply it", app.page)) == (True, True)
    assert index.read_text() == INDEX


def test_a_new_registry_ignores_secrets_and_gets_a_workflow_only_if_asked(app, work):
    commit(work)
    for name, wants_workflow in (("plain", False), ("kit", True)):
        assert not (work / ".github").exists()
        app.menu("File", "New Registry…")
        app.dialog()
        app.paste_over("Registry folder", str(work / name))
        if wants_workflow:
            app.click("Add a GitHub workflow that checks and tests it")
        app.answer("OK")
        assert git(work, "check-ignore", f"{name}/.env", f"{name}/a/bin/gptscript-go-tool").count("\n") == 1
    job = yaml.safe_load((work / ".github/workflows/tools.yaml").read_text())["jobs"]["tools"]
    assert job["defaults"]["run"]["working-directory"] == "kit"


def test_a_whole_registry_is_prepared_from_its_menu(app, write, work, tmp_path, home):
    (home / ".gitconfig").write_text(f'[url "file://{tmp_path}/github/"]\ninsteadOf = https://github.com/\n')
    commit(write("../github/acme/kit/tool.gpt", "Name: Kit\n\nHi").parent)
    write("index.yaml", "tools:\n  a:\n    reference: ./a\n")
    write("a/tool.gpt", "Name: A\nTools: github.com/acme/kit\n\n#!/bin/sh\nexit 3")
    app.open(work)
    app.pick_from_menu(app.item("work"), "Prepare All Tools")
    assert "Fetch github.com/acme/kit?" in app.answer("Fetch")
    assert "All is prepared." in app.finish()
