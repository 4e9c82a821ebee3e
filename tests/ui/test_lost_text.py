"""Text that a conflict, a second draft or a kill in the middle of a rename could lose."""

import json
import shutil
from pathlib import Path

import pytest

from gptstudio.storage.drafts import read_drafts
from gptstudio.storage.folders import data_folder, fingerprint
from tests.support.folders import contents


@pytest.fixture
def launch(launch, settings_file):
    settings_file.write_text(json.dumps({"version": 1, "open": []}))
    return launch


def store_draft(path, text, version=1):
    """As the first release names and writes one."""
    (folder := data_folder() / "drafts").mkdir(parents=True, exist_ok=True)
    draft = {"version": version, "path": str(path), "text": text, "base": fingerprint(path.read_bytes())}
    (file := folder / f"{fingerprint(str(path))}.json").write_text(json.dumps(draft))
    return file


def drafted():
    return sorted(draft.text for draft in read_drafts().values())


@pytest.mark.parametrize("undoes_first", [False, True])
def test_undo_does_not_make_a_file_count_as_saved_once_the_disk_differs(app, undoes_first):
    path = app.open_text("Name: a")
    app.paste("# mine\n")
    path.write_text("Name: theirs\n")
    app.says("has changed on disk", app.page)
    if not undoes_first:
        app.click("Keep Mine")
    app.press("Ctrl+2", "Ctrl+Z")
    assert (app.text, app.is_modified) == ("Name: a\n", True)
    if undoes_first:
        app.click("Keep Mine")
    app.save()
    assert path.read_text() == "Name: a\n"


def test_a_draft_of_a_newer_version_outlasts_typing_in_its_file(launch, write):
    newer = store_draft(path := write("tool.gpt", "Name: a\n"), "from the future", version=2)
    before = newer.read_bytes()
    app = launch(path)
    app.paste("# mine\n")
    app.expect(drafted, ["# mine\nName: a\n"])
    app.save()
    app.quit()
    assert contents(newer.parent) == {newer: before}


def test_two_drafts_of_one_file_both_come_back_until_one_is_discarded(launch, write, work):
    path = write("tool.gpt", "Name: a\n")
    (work / "link").symlink_to(work)
    store_draft(path, "one")
    store_draft(work / "link/tool.gpt", "two")
    launch().quit()
    assert drafted() == ["one", "two"]
    app = launch()
    app.pane("tool.gpt")
    kept = app.text
    app.pane("tool (recovered).gpt")
    assert sorted([kept, app.text]) == ["one", "two"]
    app.press("Ctrl+W")
    app.answer("Discard")
    app.quit()
    assert (drafted(), path.read_text()) == ([kept], "Name: a\n")


def test_a_rename_is_all_or_none_wherever_it_is_killed(launch, write, work, monkeypatch):
    """What a kill would leave is noted after each write, and each such state is launched on."""
    users = [write(name, "Tools: saw from ./k.gpt\r\n") for name in ("closed.gpt", "unsaved.gpt")]
    tool = write("k.gpt", "Name: saw\n")
    app = launch(work, users[1])
    app.paste("# mine\n")
    app.until(drafted)
    app.open(tool)
    folders, states = (work, data_folder() / "drafts", data_folder() / "journal"), []

    def replace(source, target, replace=Path.replace):
        replace(source, target)
        if contents(folders[2]):  # The journal is written first.
            states.append({path: data for folder in folders for path, data in contents(folder).items()})

    app.press("F2")
    app.dialog()
    app.fill("Name", "axe")
    app.answer("OK")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        app.answer("Rename")
    assert (app.text, app.is_modified, contents(folders[2])) == ("Name: axe\n", False, {})
    app.quit()

    def launch_after(state):
        for folder in folders[1:]:
            shutil.rmtree(folder)
            folder.mkdir()
        for path, data in state.items():
            path.write_bytes(data)
        later = launch(waits=False)
        said = later.is_saying("A change to several files was cut short") and later.says(
            "A change to several files was cut short"
        )
        later.pane("unsaved.gpt")
        texts = tool.read_bytes(), users[0].read_bytes(), later.text
        later.quit()
        assert contents(folders[2]) == {}
        return texts, said

    old = (b"Name: saw\n", b"Tools: saw from ./k.gpt\r\n", "# mine\nTools: saw from ./k.gpt\n")
    new = (b"Name: axe\n", b"Tools: axe from ./k.gpt\r\n", "# mine\nTools: axe from ./k.gpt\n")
    taken_back = (old, "A change to several files was cut short, and has been taken back.")
    assert [launch_after(state) for state in states[1:4]] == [taken_back, taken_back, (new, False)]

    texts, said = launch_after(states[2] | {tool: b"Name: axe\n# since\n"})
    assert texts == (b"Name: axe\n# since\n", *old[1:])
    assert "k.gpt. Check the change there." in said


def test_a_move_is_all_or_none_wherever_it_is_killed(launch, write, work, tmp_path, monkeypatch):
    """What a kill would leave is copied after each rename and write, and each such state is launched on."""
    write("k.gpt", "Tools: ./a.gpt\nHi\n")
    write("k.gpt.tests.yaml", "version: 1\n")
    for name in "ab":
        write(f"{name}.gpt", "Tools: ./k.gpt\nHi\n")
    app = launch(work, work / "k.gpt")
    folders, states, old = (work, data_folder() / "journal"), [], contents(work)

    def noting(step):
        def noted(source, target):
            step(source, target)
            if any(map(Path(target).is_relative_to, folders)):
                states.append(tmp_path / f"state-{len(states)}")
                for folder in folders:
                    shutil.copytree(folder, states[-1] / folder.name)

        return noted

    app.menu("File", "This File", "Rename or Move File…")
    app.dialog()
    app.fill("Name", "lib/kit.gpt")
    app.answer("OK")
    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, noting(getattr(Path, name)))
        app.answer("Move")
    new = contents(work)
    app.quit()

    def launch_after(state):
        monkeypatch.chdir(tmp_path)  # Windows does not remove the working folder.
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(state / folder.name, folder)
        launch(waits=False).quit()
        assert contents(folders[1]) == {}
        return contents(work), (work / "lib").exists()

    assert new[work / "a.gpt"] == b"Tools: ./lib/kit.gpt\nHi\n"
    assert list(map(launch_after, states)) == [(old, False)] * 6 + [(new, True)]
