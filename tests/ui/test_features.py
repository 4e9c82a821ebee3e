"""Features add themselves to the app. They change its models only through their methods."""

import ast
from pathlib import Path

import pytest

from gptstudio import ui
from gptstudio.ui.app.app import App
from gptstudio.ui.features import FEATURES
from gptstudio.ui.shell.commands import Intent


@pytest.fixture
def shared(app):
    return app.window.findChild(App)


def assignments_to(owners, source):
    """Models go by the names that the app has for them, wherever they are passed."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            path = ast.unparse(node.value).split(".")
            is_own_container = isinstance(node, ast.Subscript) and len(path) <= 1 + (path[0] == "self")
            if not is_own_container and any(name.lstrip("_") in owners for name in path):
                yield ast.unparse(node)


def test_no_feature_assigns_to_the_app_or_its_models(shared):
    owners = {"app", "buffer", *vars(shared)}
    files = [file for name in FEATURES for file in Path(ui.__file__).with_name(name).rglob("*.py")]
    assert len(files) > len(FEATURES)
    assert [(file, each) for file in files for each in assignments_to(owners, file.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("app.runs.read_form = read", 1),
        ("a, self._runs.picked = 1, 2", 1),
        ("self._app.count += 1", 1),
        ("del self._runs.kept[call]", 1),
        ("self._runs = runs", 0),
        ("self._runs[call] = run", 0),
        ("app.runs.pick(calls)", 0),
    ],
)
def test_an_assignment_is_found_in_each_of_its_forms(line, count):
    assert len(list(assignments_to({"app", "runs"}, line))) == count


def test_every_intent_has_its_command(shared):
    assert [shared.commands[intent].intent for intent in Intent] == list(Intent)
