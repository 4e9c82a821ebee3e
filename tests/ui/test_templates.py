import json

import pytest

from gptstudio.checks.runner import check_path
from tests.support.models import Refuses, Says, calls
from tests.support.widgets import rows_of


@pytest.fixture
def registry(app, write, work):
    write("index.yaml", "tools:\n")
    app.open(work)
    return work


def make(app, name, template=None):
    app.menu("File", "New Tool from a Template…")
    app.dialog()
    app.type(name)
    if template:
        app.choose("Template", template)
    app.answer("OK")
    app.rest()


def roots(app):
    return [row.text(0) for row in rows_of(app.tree) if row.text(0) != "Built-in"]


def test_the_python_project_runs_passes_its_test_and_asks_for_a_package_once_it_lists_one(app, registry):
    make(app, "Word Count")
    folder = registry / "word-count"
    made = {"tool.gpt", "main.py", "requirements.txt", "tool.gpt.tests.yaml"}
    assert ({path.name for path in folder.iterdir()}, app.title) == (made, "Word Count")
    app.fill("text", "b a b")
    assert json.loads(app.run()) == [{"word": "b", "count": 2}, {"word": "a", "count": 1}]
    app.press("Ctrl+T")
    app.says("1 passed")
    packages = folder / "requirements.txt"
    packages.write_text(packages.read_text().replace("# requests", "requests"))
    app.press("F5")
    app.says("Python packages of word-count", app.form)


def test_a_templates_test_passes_once_its_tool_does_something_else(app, registry):
    make(app, "Mine")
    (registry / "mine/main.py").write_text("print('something else')")
    app.edit("Param: text: The text", "Param: city: A city")
    app.press("Ctrl+T")
    app.says("1 passed")


def test_the_agent_says_that_it_needs_a_model_and_its_tool_passes_its_test(app, registry):
    make(app, "Dates", "Agent with a tool")
    app.says("A service for", app.form)
    app.press("Ctrl+T")
    app.says("1 passed")


@pytest.mark.parametrize("model", ["tiny"], indirect=True)
def test_the_agent_calls_its_tool(model, app, registry):
    make(app, "Dates", "Agent with a tool")
    model.script = [calls(("weekday", {"date": "2000-01-01"})), Says("A Saturday.")]
    app.run()
    assert [result.strip() for result in model.results()] == ["Saturday"]


def test_the_gateway_judges_its_settings_and_passes_a_prompt_on_with_its_key(model_server, app, registry):
    make(app, "Acme", "Model provider for an OpenAI-compatible gateway")
    pane = app.front_pane("Provider")
    app.paste_over(app.field("API Key", pane), "acme-key-1234")
    model_server.script = [Refuses(401, "unknown key")]
    for address, verdict in [("acme", "must start with http"), (f"{model_server.url}/v1/", "answered 401")]:
        app.paste_over(app.field("Base URL", pane), address)
        app.rest()
        app.click("Validate", pane)
        app.says(verdict, pane)
    app.click("List models", pane)
    app.says("It offers 1 model: tiny", pane)
    assert check_path(registry, for_gptscript=False) == []
    model_server.script = [Says("Hello.")]
    app.open_text("Model: tiny from ./acme-model-provider\n\nGreet me.")
    app.run()
    assert (model_server.paths[-1], app.output.strip()) == ("/v1/chat/completions", "Hello.")
    assert {headers["Authorization"] for headers in model_server.headers} == {"Bearer acme-key-1234"}


def test_a_new_tool_goes_to_the_selected_registry_and_adds_no_root(app, write, work):
    for name in "ab":
        write(f"{name}/index.yaml", "tools:\n")
        app.open(work / name)
    make(app, "First")
    app.pick("a")
    make(app, "Second")
    assert (app.path, (work / "b/first").is_dir(), roots(app)) == (work / "a/second/tool.gpt", True, ["a", "b"])
    app.expect(lambda: app.selected, ["Second"])
    app.open_text("Name: Third", name="b/just-written.gpt")
    app.expect(lambda: app.selected, ["Third"])
    assert roots(app) == ["a", "b"]


@pytest.mark.parametrize("field", ["Name", "Registry folder"])
def test_return_in_a_field_makes_the_tool_and_no_line_break_gets_into_a_name(app, registry, field):
    app.press("Ctrl+Shift+N")
    dialog = app.dialog()
    app.type("Saw")
    app.paste_over("Registry folder", f"{registry}\nx")
    app.press("Return")
    app.says("has a line break", dialog)
    app.paste_over("Registry folder", f"{registry}\n")
    app.focus(field)
    app.press("Return")
    assert sorted(path.name for path in registry.iterdir()) == ["index.yaml", "saw"]
