"""All that release 5bfa25b stored for one user still opens. That release wrote the folder of its name: never edit it.

Its history is dumped as SQL, its keyring as JSON, and its place is given as /fixture. It was killed in a change to
`one.txt` and `two.txt`.
"""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from gptstudio.agent.inspection import REQUEST
from gptstudio.config.general import APPEARANCE, HISTORY_MEGABYTES, Appearance, Theme
from gptstudio.config.providers import ProviderId
from gptstudio.history.store import History
from gptstudio.runtime.events import Role
from gptstudio.storage.datasets import Datasets, Element
from gptstudio.storage.workspaces import Workspace
from tests.support import inside
from tests.support.models import Says
from tests.support.processes import gptstudio

STORED = Path(__file__).parent / "releases/5bfa25b"
ROOT, MODEL_SERVER, FETCHED = "/fixture", "http://127.0.0.1:44377", "http://127.0.0.1:34907/hello.gpt"


def folder_name(path):
    """How that release names a folder after a path."""
    return sha256(sha256(path.encode()).digest()).hexdigest()[:20]


def names_made_from(root):
    workspace = f"{root}/home/.local/share/gptstudio/workspaces/work-{folder_name(f'{root}/work')}"
    return [root, *map(folder_name, (f"{root}/work", workspace, f"{workspace}/note.txt"))]


@pytest.fixture(autouse=True)
def stored(tmp_path, secrets_store, model_server):
    """The same files and entries, as if they had been made in this test's folder."""
    moves = [*zip(names_made_from(ROOT), names_made_from(str(tmp_path)), strict=True), (MODEL_SERVER, model_server.url)]

    def moved(text):
        for old, new in moves:
            text = text.replace(old, new)
        return text

    for file in filter(Path.is_file, STORED.rglob("*")):
        copy, text = tmp_path / moved(str(file.relative_to(STORED))), moved(file.read_text("utf-8"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.name == "keyring.json":
            secrets_store.entries |= {("gptstudio", name): entry for name, entry in json.loads(text).items()}
        elif file.name == "history.sql":
            with closing(sqlite3.connect(copy.with_suffix(".sqlite3"))) as history:
                history.executescript(text)
        else:
            copy.write_text(text, "utf-8")


def test_the_window_has_its_session_draft_form_and_history_and_takes_back_the_cut_change(launch, work):
    app = launch()
    app.says("has been taken back")
    assert [(work / name).read_text() for name in ("one.txt", "two.txt")] == ["old one\n", "old two\n"]
    assert (app.path, app.text) == (work / "guide.gpt", "# unsaved\n" + (work / "guide.gpt").read_text())
    app.expect(lambda: app.value("question"), "Umbrella?")
    app.press("Ctrl+7")
    app.expect(
        lambda: [(row.text(0), inside.arguments_of(row)) for row in app.past_runs], [("Guide", "question: Umbrella?")]
    )


def test_settings_keep_their_values(bench, work):
    config = bench.engine.config
    assert config.settings.get(APPEARANCE) == Appearance(Theme.DARK, "", 13)
    assert config.settings.get(HISTORY_MEGABYTES) == 20
    assert config.models.listed() == ["tiny from Box", "small from Box"]
    provider = ProviderId(work / "provider.gpt", "Parrot", ("Parrot",))
    assert bench.wait(config.providers.get(provider))["values"] == {"PARROT_KEY": "key-of-the-parrot"}


def test_the_default_model_is_asked_at_its_service_with_its_key(bench, model_server):
    model_server.script = [Says("Hello.")]
    assert bench.result("Greet.") == "Hello."
    sent = model_server.requests[0]["model"], model_server.headers[0]["Authorization"]
    assert sent == ("tiny", "Bearer key-of-the-box")


def test_credentials_variables_and_environments_reach_a_tool_unasked(bench):
    given = [bench.result(source="keys.gpt", environment=name)[::-1].split() for name in ("", "staging")]
    assert given == [
        ["everyday-key", "plain", "saved-secret"],
        ["staging-key", "plain", "saved-secret", "staging.example", "staging-login"],
    ]
    assert (bench.user.questions, bench.user.permissions) == ([], [])


def test_a_past_run_has_all_its_calls_and_their_details(bench):
    past = bench.wait(History(bench.engine.config.settings, pytest.fail).read(1))
    assert [call.name for call in past.calls] == ["Guide", "Manners", "tiny", "Weather", "Manners", "tiny"]
    requests = [call.details[REQUEST] for call in past.calls if call.role is Role.MODEL]
    assert [request["prompt"]["title"] for request in requests] == ["Guide", "Guide"]


def test_a_recorded_test_replays(model_server):
    assert (gptstudio("test", ".").stdout.endswith("\n1 passed\n"), model_server.requests) == (True, [])


def test_a_workspace_has_its_files_revisions_and_datasets(bench, work):
    workspace = Workspace(str(bench.engine.config.registry(work).workspace))
    assert (workspace.read("note.txt"), workspace.revision("note.txt", "1").read_bytes()) == (b"second", b"first")
    dataset = Datasets(workspace).get("gds://0000a")
    assert dataset.heading() == {"id": "gds://0000a", "name": "mail", "description": "Unread"}
    assert list(dataset.elements.values()) == [Element("z", "", "é", ""), Element("a", "A picture", "", "AP8Q")]


def test_a_fetched_tool_runs_from_the_cache(bench):
    bench.user.agrees = False
    assert bench.result(source=FETCHED) == "Hello from afar"
