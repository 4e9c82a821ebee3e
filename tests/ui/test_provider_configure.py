import base64
import json
import shutil

import pytest
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QScrollArea

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.settings import Settings
from gptstudio.library.examples import EXAMPLES
from tests.support import inside
from tests.support.keyrings import files_holding
from tests.support.servers import DAEMON_SCRIPT
from tests.support.widgets import named, pixels_of, shown, texts

KEY = "PARROT_MODEL_PROVIDER_API_KEY"
SECRET = "s3cret-value"


def configure(app, path):
    """The Provider pane, which opening a provider brings to the front, once it has read the settings."""
    app.open(path)
    pane = app.front_pane("Provider")
    app.rest()
    return pane


def provider(app, body="#!sys.daemon /bin/false", **meta):
    blocks = f"Name: Acme\nModel Provider: true\n{body}", f"!metadata:Acme:providerMeta\n{json.dumps(meta)}"
    return configure(app, app.open_text(*blocks))


def describe_as(app, field, text):
    app.paste_over(app.field(field, app.pane("Describe")), text)
    app.pane("Configure")


def expect_state(app, state):
    app.expect(lambda: inside.badge_of(app.tree.currentItem()), state)
    app.until(lambda: state.capitalize() in texts(app.front_pane("Provider")))


def try_it(app, button):
    """Gives the verdict, which is the lowest text of the pane's own, outside its scrolling form."""
    pane = app.front_pane("Provider")
    app.start(lambda: app.click(button, pane))
    app.wait_for_runs()
    app.until(lambda: not app.is_saying("Trying…", pane))
    scrolled = [text for area in shown(pane, QScrollArea) for text in texts(area)]
    return [text for text in texts(pane) if text not in scrolled][-1]


@pytest.fixture
def parrot(work):
    return shutil.copytree(EXAMPLES, work / "kit") / "parrot-model-provider/tool.gpt"


def test_from_not_configured_through_rejected_to_valid(launch, parrot, tmp_path):
    app = launch()
    configure(app, parrot)
    expect_state(app, "not configured")
    assert f"it needs {KEY}" in try_it(app, "Validate")
    app.fill("API Key", "short")
    expect_state(app, "configured")
    assert try_it(app, "Validate").startswith("The API key was rejected")
    expect_state(app, "failed")
    assert "running" in try_it(app, "Start")
    expect_state(app, "failed")
    app.fill("API Key", SECRET)
    assert try_it(app, "Validate").startswith("Valid")
    assert try_it(app, "List models") == "It offers 2 models: small, large"
    assert (files_holding(SECRET, tmp_path), app.is_modified) == ([], False)
    app.quit()
    later = launch()
    assert later.values(configure(later, parrot)) == {"API Key": SECRET}
    expect_state(later, "valid")


def test_settings_follow_a_rename_but_not_a_copy_elsewhere(app, parrot, work):
    configure(app, parrot)
    app.fill("API Key", SECRET)
    expect_state(app, "configured")
    describe_as(app, "Name", "Macaw")
    assert app.value("API Key") == SECRET
    configure(app, shutil.copytree(EXAMPLES, work / "elsewhere") / "parrot-model-provider/tool.gpt")
    assert app.value("API Key") == ""
    expect_state(app, "not configured")


def test_start_has_the_saved_variables_and_shows_why_a_daemon_exits(launch, work, settings_file):
    settings_file.write_text(json.dumps({"version": 1, "registries": {str(work): {"variables": {"REGION": "north"}}}}))
    app = launch()
    provider(app, '#!sys.daemon /bin/sh\necho "no $HOST in $REGION"; exit 4', envVars=[{"name": "HOST"}])
    app.fill("HOST", "acme")
    assert try_it(app, "Start") == "The daemon 'Acme' exited with code 4\nno acme in north"
    expect_state(app, "failed")
    app.pane("Services")
    app.expect(lambda: app.output, "no acme in north\n")


def test_the_form_follows_the_metadata(app):
    required = [{"name": "COOKIE", "friendlyName": "Cookie", "sensitive": True, "hidden": True}]
    pane = provider(app, envVars=required, optionalEnvVars=[{"name": "PEM", "sensitive": True, "multiline": True}])
    assert (list(app.fields(pane)), "Cookie" in texts(pane)) == (["Cookie"], True)
    app.click("Generate")
    assert len(base64.b64decode(app.value("Cookie"))) == 32
    assert app.field("Cookie").echoMode() is QLineEdit.EchoMode.Password
    app.click("More settings (1)")
    app.click(reveal := app.beside(app.field("PEM"), "Show what is typed"))
    app.fill(app.find("Revealed value", QPlainTextEdit), "one\ntwo")
    app.click(reveal)
    assert app.value("PEM") == "one\ntwo"
    expect_state(app, "configured")
    app.click("More settings (1)")
    describe_as(app, "Link", "https://a.example")
    app.click("Add a variable that is optional", app.pane("Describe"))
    app.pane("Configure")
    folded = app.button("More settings (3)")
    assert app.fields(pane) == {}
    app.click(folded)
    assert set(app.fields(pane)) == {"Cookie", "PEM", "NEW_VARIABLE"}


def test_import_and_export(app, write, work):
    pane = provider(app, envVars=[{"name": "HOST"}, {"name": "KEY", "sensitive": True}])
    app.click("Import .env…")
    app.choose_path(write(".env", f"export HOST='a b'\r\nKEY={SECRET} # mine\r\nOTHER=1\r\n"))
    app.expect(lambda: app.values(pane), {"HOST": "a b", "KEY": SECRET})
    expect_state(app, "configured")
    app.click("Export template…")
    app.choose_path(work / "out.env")
    app.says("Wrote out.env", pane)
    assert (work / "out.env").read_text() == "# HOST (required)\nHOST='a b'\n\n# KEY (required)\nKEY=\n"


def test_only_web_links_are_markup(app):
    text = '<b>See</b> [the "docs"](https://a.example/x_(y)), http://b.example/?a&b. [x](file:///etc)'
    assert app.says("docs", provider(app, description=text)) == (
        '&lt;b&gt;See&lt;/b&gt; <a href="https://a.example/x_(y)">the &quot;docs&quot;</a>, '
        '<a href="http://b.example/?a&amp;b">http://b.example/?a&amp;b</a>. [x](file:///etc)'
    )


@pytest.mark.parametrize("name", ["POSTGRES_CONNECTION_DSN", "DATABASE_URL"])
def test_an_address_cannot_be_generated(app, name):
    pane = provider(app, envVars=[{"name": name, "sensitive": True, "hidden": True}])
    assert (list(app.fields(pane)), named(pane, "Generate")) == ([name], None)


def test_icons_come_from_the_registry_at_once_and_from_the_web_only_if_allowed(app, server, work, tmp_path):
    def is_icon_shown():
        return pink in pixels_of(pane.grab().toImage(), step=12)

    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(pink := QColor("#ff00ff"))
    for path in (work / "a.png", tmp_path / "outside.png"):
        image.save(str(path))
    server.pages["/a.png"] = (200, "image/png", (work / "a.png").read_bytes())
    pane = provider(app)
    app.pane("Describe")
    for address in ("/a.png", "../outside.png", "tool.gpt", f"{server.url}/a.png"):
        app.paste_over("Icon", address)
        is_icon_shown()
        app.rest()
        assert is_icon_shown() == (address == "/a.png")
    app.rest()
    assert server.received == []
    app.click("Load icons from the web", app.settings())
    app.until(is_icon_shown)


@pytest.mark.parametrize(
    ("template", "section", "key", "verdict"),
    [
        ("Model provider for any other service", "modelProviders", "my-acme-model-provider", "valid"),
        ("Auth provider", "authProviders", "my-acme-auth-provider", "starts"),
    ],
)
def test_a_new_provider_is_registered_and_works(app, write, work, template, section, key, verdict):
    index = write("index.yaml", "# Mine\r\ntools:\r\n")
    app.open(work)
    app.menu("File", "New Tool from a Template…")
    dialog = app.dialog()
    app.choose("Template", template)
    app.type("a/b\n")
    app.says("starts with a letter", dialog)
    app.fill("Name", "My Acme")
    app.answer("OK")
    assert (
        index.read_bytes() == f"# Mine\r\ntools:\r\n\r\n{section}:\r\n  {key}:\r\n    reference: ./{key}\r\n".encode()
    )
    pane = configure(app, work / key / "tool.gpt")
    text = app.text
    assert (f"credential as {key}" in text, f"noUserAuth: {key}" in text, "parrot" in text.lower()) == (
        True,
        True,
        False,
    )
    for field in app.fields(pane).values():
        app.paste_over(field, SECRET)
    try_it(app, "Validate")
    expect_state(app, verdict)


def test_a_renamed_providers_key_does_not_pass_to_its_neighbour(app):
    blocks = [
        f'Name: {name}\nMetadata: providerMeta: {{"envVars": [{{"name": "KEY"}}]}}\n#!sys.daemon x' for name in "AB"
    ]
    configure(app, app.open_text(*blocks))
    app.fill("KEY", SECRET)
    expect_state(app, "configured")
    describe_as(app, "Name", "Renamed")
    for line, value in ((5, ""), (1, SECRET)):
        app.go_to(line)
        assert app.value("KEY") == value


def test_a_verdict_does_not_outlive_its_settings_and_a_start_clears_a_failed_start(app, write, work):
    waits = "import os, time\nopen('go').close()\nwhile os.path.exists('hold'): time.sleep(0.02)"
    pane = provider(app, f"#!sys.daemon (path=/ready) python3\n{waits}{DAEMON_SCRIPT}", envVars=[{"name": "HOST"}])
    app.fill("HOST", "a")
    try_it(app, "Start")
    expect_state(app, "failed")
    write("go")
    try_it(app, "Start")
    expect_state(app, "starts")
    hold = write("hold")
    app.start(lambda: app.click("Start", pane))
    app.paste_over("HOST", "b")
    expect_state(app, "configured")
    hold.unlink()
    app.finish()
    app.until(lambda: texts(pane) == ["Acme", "Configured", "HOST"])
    expect_state(app, "configured")


def test_settings_and_the_default_model_follow_a_move_and_its_undoing(app, parrot, settings_file):
    def default_model():
        return json.loads(settings_file.read_text())["defaultModel"]

    configure(app, parrot)
    app.fill("API Key", SECRET)
    app.rest()
    app.click("Use as Default")
    app.choose("Model to use as the default", "large")
    app.menu("File", "This File", "Rename or Move File…")
    app.dialog()
    app.fill("Name", "bird.gpt")
    app.answer("OK")
    app.answer("Move")
    app.expect(default_model, f"large from {parrot.with_name('bird.gpt')}")
    app.expect(lambda: (app.path.name, app.values(app.pane("Provider"))), ("bird.gpt", {"API Key": SECRET}))
    app.menu("Edit", "Undo the Last Change Across Files")
    app.expect(default_model, f"large from {parrot}")
    app.expect(lambda: (app.path, app.values(app.pane("Provider"))), (parrot, {"API Key": SECRET}))


def test_a_start_does_not_deny_that_there_is_a_validate_tool(launch, parrot):
    configure(app := launch(), parrot)
    app.fill("API Key", SECRET)
    expect_state(app, "configured")
    try_it(app, "Start")
    expect_state(app, "starts")
    app.quit()
    later = launch()
    later.says("It starts, but no validate tool has checked these settings.", configure(later, parrot))


def test_the_default_model_follows_a_provider_that_is_renamed_further_down_its_file(launch, write, settings_file):
    path = write("tool.gpt", "Name: first\nHi\n---\nName: Acme\nModel Provider: true\n#!sys.daemon x")
    Settings(pytest.fail).set(DEFAULT_MODEL, f"large from Acme from {path}")
    app = launch(path)
    app.rest()
    app.edit("Acme", "Apex")
    app.save()
    app.expect(lambda: json.loads(settings_file.read_text())["defaultModel"], f"large from Apex from {path}")
