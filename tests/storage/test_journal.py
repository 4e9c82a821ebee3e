import json

import pytest

from gptstudio.storage.folders import data_folder, fingerprint
from gptstudio.storage.journal import Journal, Rollback, roll_back_unfinished

OLD = "eJzLz0kBAAKMAUA="


def store_journal(work, version=1, before=OLD):
    files = [
        {"path": str(work / name), "before": packed, "after": fingerprint(b"new")}
        for name, packed in (("written", before), ("made", None), ("waiting", OLD))
    ]
    for name, text in (("written", "new"), ("made", "new"), ("waiting", "old")):
        (work / name).write_text(text)
    (folder := data_folder() / "journal").mkdir(parents=True)
    (journal := folder / "a.json").write_text(json.dumps({"version": version, "files": files}))
    return journal


def test_a_journal_of_version_1_stays_until_every_file_could_be_put_back(work):
    journal = store_journal(work)
    (work / "written").chmod(0o444)
    assert list(roll_back_unfinished()) == [Rollback([], [work / "written"])]
    (work / "written").chmod(0o644)
    assert list(roll_back_unfinished()) == [Rollback([], [])]
    assert {path.name: path.read_text() for path in work.iterdir()} == {"written": "old", "waiting": "old"}
    assert not journal.exists()


@pytest.mark.parametrize("oddity", [{"version": 3}, {"before": "AAAA"}, {"before": 1}], ids=str)
def test_a_newer_or_damaged_journal_is_left_and_changes_nothing(work, oddity):
    journal = store_journal(work, **oddity)
    assert (list(roll_back_unfinished()), journal.exists(), (work / "made").read_text()) == ([], True, "new")


def test_a_move_is_not_taken_back_over_a_file_that_has_come_since(work, write):
    old, new = work / "old", write("new", "moved")
    Journal({old: new}, []).begin()
    write("old", "another")
    assert list(roll_back_unfinished()) == [Rollback([new], [])]
    assert (old.read_text(), new.read_text()) == ("another", "moved")
