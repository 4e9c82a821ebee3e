import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFrame

from gptstudio.library.examples import EXAMPLES
from tests.support.models import Refuses, Says
from tests.support.widgets import named


def add_service(app, kind, name=None):
    dialog = app.settings("Models")
    app.choose("Kind of service", kind)
    if name is not None:
        app.fill("Name of the new service", name)
    app.click("Add service", dialog)
    app.rest()
    return dialog


def offered(app, name):
    box = app.focus(app.find(name, QComboBox))
    return [box.itemText(index) for index in range(box.count())]


def test_a_preset_becomes_a_service_whose_models_are_picked_and_completed(app, model_server):
    model_server.names = ["large", "small"]
    dialog = add_service(app, "Ollama")
    assert app.value("Address") == "http://localhost:11434/v1"
    app.says("OLLAMA_CONTEXT_LENGTH", dialog)
    app.fill("Address", model_server.url)
    app.choose("Protocol", "Responses")
    model_server.script = [Refuses(403, "Not from this network."), Says("One."), Says("Two.")]
    for verdict in ("Ollama answered 403: Not from this network.", "It offers 2 models: large, small"):
        app.click("Test connection")
        app.says(verdict, dialog)
    app.button("Choose the default", dialog)
    assert offered(app, "Default model") == ["large from Ollama", "small from Ollama"]
    app.choose("Default model", "large from Ollama")
    app.close_settings()

    app.open_text("Model: sm\nGo.")
    app.go_to(1)
    app.press("End", "Ctrl+Space")
    popup = app.until(QApplication.activePopupWidget)
    assert popup.currentIndex().data() == "small from Ollama"
    QTest.keyClick(popup, Qt.Key.Key_Return)
    app.activate(app.window)
    assert app.run() == "One."
    assert offered(app, "Model for this run") == ["large from Ollama", "small from Ollama"]
    app.choose("Model for this run", "large from Ollama")
    assert app.run() == "Two."
    assert ([request["model"] for request in model_server.requests], model_server.paths[-1]) == (
        ["small", "large"],
        "/v1/responses",
    )


def test_the_form_leads_to_a_service_and_is_content_with_a_picked_model(app, model_server):
    app.open_text("Go.")
    app.says("A service for", app.form)
    app.click("Set Up…")
    dialog = app.settings_window()
    app.choose("Kind of service", "Other")
    app.click("Add service", dialog)
    app.rest()
    app.type(model_server.url)
    app.close_settings()
    app.rest()
    assert app.is_saying("A service for", app.form)
    app.paste_over("Model for this run", "tiny from Other")
    app.until(lambda: not app.is_saying("A service for", app.form))


def test_names_are_checked_and_a_removed_service_takes_its_key_along(app, secrets_store):
    dialog = add_service(app, "Groq", "Work")
    app.type("s3cret-value")
    app.until(lambda: secrets_store.entries)
    for name, fault in (("work", "already"), ("a from b", "not the word"), ("a/b", "letters, digits")):
        app.fill("Name of the new service", name)
        app.click("Add service", dialog)
        app.says(fault, dialog)
    app.click("Remove Work, and forget its key", dialog)
    app.says("No service is set up yet", dialog)
    assert secrets_store.entries == {}


def test_a_configured_provider_is_a_service_and_can_be_the_default(app, work):
    kit = shutil.copytree(EXAMPLES, work / "kit")
    app.open(kit)
    dialog = app.settings("Models")
    app.rest()
    assert not named(dialog, "Parrot", QFrame)
    app.close_settings()
    app.open(kit / "parrot-model-provider/tool.gpt")
    pane = app.front_pane("Provider")
    app.rest()
    app.fill(next(iter(app.fields(pane).values())), "long enough")
    app.rest()
    app.click("Use as Default")
    app.choose("Model to use as the default", "large")
    app.says("Prompts with no Model line use its model large.")
    dialog = app.settings("Models")
    app.click("Test connection", app.find("Parrot", QFrame, dialog))
    app.says("Connected.", dialog)
    assert not app.is_saying("No service is set up yet", dialog)
    app.close_settings()
    app.open_text("Repeat.")
    app.pane("Run")
    assert app.run() == "You said: Begin."


@pytest.mark.parametrize("model", ["tiny"], indirect=True)
def test_reasoning_is_folded_above_the_output_here_and_in_history(app, model):
    model.script = [Says("Four.", thinking="Two and two."), Says("Plain.")]
    app.open_text("Add.")
    assert app.run() == "Four."
    assert "The model's reasoning" not in app.fields()
    app.click("Reasoning")
    assert app.value("The model's reasoning") == "Two and two."
    app.click_row(app.runs[0].child(0))
    app.expect(lambda: app.output, "Four.")
    assert app.run() == "Plain."
    assert not named(app.window, "Reasoning")
    app.click_row(app.recall_runs(2)[1])
    assert app.value("The model's reasoning") == "Two and two."
