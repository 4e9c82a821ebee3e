import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from gptstudio.config.general import APPEARANCE, Appearance, Theme
from gptstudio.config.migrations import MIGRATIONS
from gptstudio.config.settings import Setting, Settings

NAME = Setting("name", str, "nobody")
LIST = Setting("list", list[str], [])
CURRENT = len(MIGRATIONS) + 1


def test_two_programs_keep_each_others_changes_and_unknown_keys(write):
    path = write("settings.json", json.dumps({"version": CURRENT, "unknown": [1]}))
    one, other = Settings(pytest.fail, path), Settings(pytest.fail, path)
    one.set(NAME, "Ada")
    other.set(NAME, "Bo", Path("/tools"))
    assert (other.get(NAME), one.get(NAME, Path("/tools")), one.get(NAME, Path("/else"))) == ("Ada", "Bo", "nobody")
    assert json.loads(path.read_text()) == {
        "version": CURRENT,
        "unknown": [1],
        "name": "Ada",
        "registries": {str(Path("/tools")): {"name": "Bo"}},
    }


def test_a_value_of_the_wrong_shape_reads_as_the_default(write):
    settings = Settings(pytest.fail, write("settings.json", '{"version": 1, "name": 3, "list": [{}]}'))
    assert (settings.get(NAME), settings.get(LIST)) == ("nobody", [])


@dataclass(frozen=True)
class Shelf:
    folder: Path
    themes: dict[str, list[Theme]]
    inner: Appearance | None = None


def test_a_record_comes_back_with_its_types(work):
    shelves = Setting("shelves", list[Shelf], [])
    value = [Shelf(Path("/a b"), {"x": [Theme.DARK]}, Appearance(size=9)), Shelf(Path("c"), {})]
    Settings(pytest.fail, work / "settings.json").set(shelves, value)
    assert repr(Settings(pytest.fail, work / "settings.json").get(shelves)) == repr(value)


@pytest.mark.parametrize("wrong", [{"theme": "pink"}, {"theme": ""}, {"theme": None}, {"size": "9"}, {"size": True}])
def test_a_field_that_does_not_fit_reads_as_its_default_and_spoils_no_other(write, wrong):
    path = write("settings.json", json.dumps({"version": CURRENT, "appearance": {"font": "Hack"} | wrong}))
    assert Settings(pytest.fail, path).get(APPEARANCE) == Appearance(font="Hack")


def test_only_the_migrations_that_a_file_lacks_run_and_only_once(write):
    ran, path = [], write("settings.json", '{"version": 2, "name": "Ada"}')
    migrations = [lambda _, number=number: ran.append(number) for number in (1, 2, 3)]
    assert [Settings(pytest.fail, path, migrations).get(NAME) for _ in range(2)] == ["Ada", "Ada"]
    assert (ran, json.loads(path.read_text())["version"]) == ([2, 3], 4)


def test_an_older_file_that_cannot_be_written_is_read_without_a_warning(write, monkeypatch):
    def refuse(*_):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr("gptstudio.storage.settings_file.write_atomically", refuse)
    settings = Settings(pytest.fail, write("settings.json", '{"version": 1, "theme": "dark"}'))
    assert settings.get(APPEARANCE).theme is Theme.DARK


@pytest.mark.parametrize("value", [None, 3, "x", [1], {"a": 1}, {"splitTree": "1 x"}, {"a": "\u00b2"}])
def test_a_damaged_session_of_version_1_spoils_no_other_setting(write, value):
    old = {"version": 1, "name": "Ada"} | dict.fromkeys(["tabs", "layout", "open", "currentTab"], value)
    assert Settings(pytest.fail, write("settings.json", json.dumps(old))).get(NAME) == "Ada"


@pytest.mark.parametrize("text", ["{oops", "[]", '{"version": 1, "registries": []}'])
def test_a_damaged_file_is_set_aside(write, work, text):
    warnings = []
    settings = Settings(warnings.append, write("settings.json", text))
    settings.set(NAME, "Ada")
    assert settings.get(NAME) == "Ada"
    assert [path.read_text() for path in work.glob("settings.damaged-*")] == [text]
    assert len(warnings) == 1


def test_a_newer_file_is_left_alone(write):
    warnings = []
    path = write("settings.json", '{"version": 99}')
    settings = Settings(warnings.append, path)
    settings.set(NAME, "Ada")
    assert (settings.get(NAME), path.read_text()) == ("Ada", '{"version": 99}')
    assert "newer" in warnings[0]


def test_a_watcher_hears_of_each_change(write):
    size, heard = Setting("size", int, 1), []
    settings = Settings(pytest.fail, write("settings.json", '{"version": 1}'))
    settings.watch(size, lambda: heard.append(settings.get(size)))
    for setting, value in ((size, 2), (size, 2), (NAME, "Ada"), (size, 3)):
        settings.set(setting, value)
    assert heard == [2, 3]


def test_a_failed_read_loses_nothing_and_is_tried_again(write, monkeypatch):
    warnings = []
    settings = Settings(warnings.append, path := write("settings.json", '{"version": 1, "name": "Ada"}'))
    assert settings.get(NAME) == "Ada"

    def refuse(_path):
        raise OSError(24, "Too many open files")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", refuse)
        settings.set(LIST, ["a"])
        assert (settings.get(NAME), settings.get(LIST), len(warnings)) == ("Ada", ["a"], 1)
    path.write_text(json.dumps({"version": CURRENT, "name": "Bo"}))
    settings.set(NAME, settings.get(NAME) + "b")
    assert json.loads(path.read_text()) == {"version": CURRENT, "name": "Bob", "list": ["a"]}


def test_a_thread_that_reads_in_the_middle_of_a_change_does_not_undo_it(write, monkeypatch):
    def let_it_read(*_, **__):
        reader.start()
        reader.join(0.1)

    settings = Settings(pytest.fail, write("settings.json", json.dumps({"version": CURRENT})))
    reader = threading.Thread(target=settings.get, args=[LIST])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "mkdir", let_it_read)
        settings.set(NAME, "Ada")
    reader.join()
    assert settings.get(NAME) == "Ada"


def test_programs_that_write_at_once_lose_no_change(work):
    def set_many(who):
        settings = Settings(pytest.fail, work / "settings.json")
        for number in range(30):
            settings.set(NAME, who, Path(f"/{who}{number}"))

    with ThreadPoolExecutor() as pool:
        list(pool.map(set_many, "abc"))
    assert len(Settings(pytest.fail, work / "settings.json").by_registry(NAME)) == 90
