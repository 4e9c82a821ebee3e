import asyncio
import json

import pytest
from keyring.errors import KeyringLocked
from PySide6.QtWidgets import QApplication, QLineEdit

from gptstudio.library.examples import EXAMPLES
from gptstudio.storage.vault import NOT_KEPT
from tests.support.browser import browser_for
from tests.support.oauth import AuthorizationServer, browse
from tests.support.tools import declares

USES_KEY = 'Credential: acme-cred as acme\n#!/bin/sh\necho "$SITE ${#KEY}"'


@pytest.fixture
def browser():
    with browser_for("http") as browser:
        yield browser


def test_a_declared_form_insists_on_its_fields_and_comes_back_when_rejected(app, secrets_store):
    app.open(EXAMPLES / "signature/tool.gpt")
    app.start()
    app.says("Signature Credential", form := app.dialog())
    app.type("Ada\n")
    app.says("This is required.", form)
    app.type("short\n")
    app.says("That passphrase is too short.")
    app.dialog()
    assert (app.values(), secrets_store.entries) == ({"Name": "Ada", "Passphrase": "short"}, {})
    assert app.field("Passphrase").echoMode() is QLineEdit.EchoMode.Password
    app.fill("Passphrase", "long enough")
    app.answer("OK")
    assert "-- Ada, " in app.finish()
    assert "long enough" in str(secrets_store.entries)


def test_sign_in_opens_the_browser_and_goes_on_when_it_comes_back(app, browser, wait):
    app.open_text(USES_KEY, declares(oauthInfo={"integration": "acme", "token": "KEY"}))
    with AuthorizationServer() as service:
        app.start()
        app.answer("Sign In…")
        app.says("Sign in to acme")
        app.dialog()
        for name, value in service.client_form.items():
            app.paste_over(name, value)
        app.answer("OK")
        app.click("Copy the Link")
        assert browser.opened == [QApplication.clipboard().text()]
        wait(asyncio.to_thread(browse, browser.opened[0]))
        app.expect(QApplication.activeModalWidget, None)
        assert app.finish().endswith(f" {len('access-1')}\n")
    app.activate(app.window)
    app.settings("Credentials")
    listed = [("acme", "Renews itself"), ("oauth-client/acme", "")]
    app.expect(lambda: [(row.text(0), row.text(2)) for row in app.rows("Credentials")], listed)


def test_running_a_credential_bundle_says_what_it_has_stored(app):
    form = declares(promptInfo={"fields": [{"env": "SITE"}]})
    app.open_text("Type: credential\nShare Credential: acme-cred as acme", form)
    app.start()
    app.dialog()
    app.type("acme.example")
    app.answer("OK")
    assert app.finish() == "Stored SITE as 'acme'.\n"


def test_a_credential_is_added_by_hand(app):
    app.open_text(USES_KEY, "Name: acme-cred\n#!false")
    app.click("Add…", app.settings("Credentials"))
    app.dialog()
    app.type("acme\n")
    app.says("needs a variable with a value")
    app.fill("Variable's name", "SITE")
    app.fill("Variable's value", "acme.example")
    app.add_variable("KEY", "typed-key")
    assert QApplication.focusWidget().echoMode() is QLineEdit.EchoMode.Password
    app.answer("OK")
    app.expect(lambda: [row.text(1) for row in app.rows("Credentials")], ["SITE, KEY"])
    app.close_settings()
    assert app.run() == "acme.example 9\n"


def test_a_keyring_that_was_left_locked_can_be_unlocked(app, secrets_store, monkeypatch):
    def dismiss(*_):
        raise KeyringLocked

    for name, value in (("credentials", ["acme"]), ("credentials/acme", {"env": {"KEY": "k"}})):
        secrets_store.set_password("gptstudio", name, json.dumps({"version": 1, "value": value}))
    with monkeypatch.context() as locked:
        locked.setattr(secrets_store, "get_password", dismiss)
        app.says(NOT_KEPT, page := app.settings("Credentials"))
    app.click("Unlock", page)
    app.expect(lambda: [row.text(0) for row in app.rows("Credentials")], ["acme"])
    assert not app.is_saying(NOT_KEPT, page)


def test_another_registry_gets_a_credential_once_allowed_and_until_that_is_revoked(app):
    def run(name):
        app.open_text(
            USES_KEY, f'Name: acme-cred\n#!sys.echo\n{{"env": {{"SITE": "{name}"}}}}', name=f"{name}/tool.gpt"
        )
        app.start()

    def used_by():
        return [row.text(3) for row in app.rows("Credentials")]

    run("mine")
    app.finish()
    run("theirs")
    app.says("use the stored credential 'acme'?", app.dialog())
    app.answer("Allow")
    assert app.finish().endswith("mine 0\n")
    app.activate(app.window)
    app.settings("Credentials")
    app.expect(used_by, ["mine, theirs"])
    app.click("Revoke…")
    QApplication.activePopupWidget().actions()[1].trigger()
    QApplication.activePopupWidget().close()
    app.expect(used_by, ["mine"])
