import json
import subprocess

import pytest

from gptstudio.storage.folders import resource
from tests.support.oauth import AuthorizationServer, browse
from tests.support.processes import GPTSTUDIO, PATIENCE_SECONDS, eventually, gptstudio, on_terminal
from tests.support.runs import gpt
from tests.support.tools import declares

USES_KEY = 'Credential: acme-cred as acme\n#!/bin/sh\necho "$SITE $KEY"'
FILE_KEYRING = """
import json, pathlib
from tests.support.keyrings import MemoryKeyring

FILE = pathlib.Path("keyring.json")

class Keyring(MemoryKeyring):
    def get_password(self, service, name):
        return json.loads(FILE.read_text()).get(name)

    def set_password(self, service, name, value):
        FILE.with_suffix(".new").write_text(json.dumps(json.loads(FILE.read_text()) | {name: value}))
        FILE.with_suffix(".new").replace(FILE)

    def delete_password(self, service, name):
        self.set_password(service, name, None)
"""


@pytest.fixture
def lasting_keyring(write, work, monkeypatch, pytestconfig):
    write("file_keyring.py", FILE_KEYRING)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "file_keyring.Keyring")
    return write("keyring.json", "{}")


def test_a_credential_is_set_listed_used_and_forgotten(lasting_keyring, write, monkeypatch):
    write("tool.gpt", gpt(USES_KEY, "Name: acme-cred\n#!false"))
    with monkeypatch.context() as shell:
        shell.setenv("SITE", "acme.example")
        with on_terminal("set", "acme", "SITE", "KEY", command="credential") as (process, type_after):
            type_after("KEY: ", "typed-key\n")
            assert "typed-key" not in type_after("stored SITE, KEY as 'acme'", "")
            assert process.wait(PATIENCE_SECONDS) == 0
    assert gptstudio("credential", "list").stdout == "acme  SITE, KEY\n"
    assert gptstudio("run", "tool.gpt").stdout == "acme.example typed-key\n"
    assert gptstudio("credential", "forget", "acme").returncode == 0
    assert not any(json.loads(lasting_keyring.read_text()).values())


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("set acme NOT_SET", 1, "there is nobody to ask, and the environment lacks NOT_SET"),
        ("set acme KEY=value", 2, "a KEY is a variable's name alone"),
        ("forget acme", 1, "no credential is stored as 'acme'"),
    ],
)
def test_a_command_that_cannot_be_done_says_why(lasting_keyring, arguments, code, cause):
    done = gptstudio("credential", *arguments.split())
    assert (done.returncode, cause in done.stderr, lasting_keyring.read_text()) == (code, True, "{}")


def test_with_no_keyring_set_does_not_pretend():
    done = gptstudio("credential", "set", "acme", "HOME")
    assert (done.returncode, "keyring is missing" in done.stderr) == (1, True)


def test_signing_in_at_a_terminal(write, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    write("tool.gpt", gpt(USES_KEY, declares(oauthInfo={"integration": "acme", "token": "KEY"})))
    with AuthorizationServer() as service, on_terminal("tool.gpt") as (process, type_after):
        type_after("2: Sign In", "2\n")
        for name, value in service.client_form.items():
            type_after(name, f"{value}\n")
        screen = type_after("paste that page's address", "")
        browse(next(line for line in reversed(screen.split()) if line.startswith(f"{service.url}/authorize")))
        assert (process.stdout.read(), service.client_form["Client secret"] in screen) == (" access-1\n", False)


@pytest.mark.usefixtures("lasting_keyring")
def test_who_may_use_a_credential_is_listed_allowed_and_revoked(write, work):
    for name in ("mine", "theirs"):
        write(f"{name}/tool.gpt", gpt(USES_KEY, f'Name: acme-cred\n#!sys.echo\n{{"env": {{"KEY": "{name}"}}}}'))
    gptstudio("run", "mine")
    assert gptstudio("credential", "allow", "acme", "theirs").returncode == 0
    assert gptstudio("credential", "list").stdout == f"acme  KEY  for {work / 'mine'}, {work / 'theirs'}\n"
    assert gptstudio("run", "theirs").stdout == " mine\n"
    assert gptstudio("credential", "revoke", "acme", "theirs/tool.gpt").returncode == 0
    assert gptstudio("run", "theirs").stdout == " theirs\n"


def test_of_two_processes_that_find_a_token_expired_one_refreshes_it(lasting_keyring, write, work):
    expired = {"env": {"KEY": "old"}, "expiresAt": "2020-01-01T00:00:00Z", "refreshToken": "once", "users": [str(work)]}
    lasting_keyring.write_text(json.dumps({"credentials/acme": json.dumps({"version": 1, "value": expired})}))
    # The keyring notes each read, and the refresh waits until both processes have seen the old token.
    noting = "    def get_password(self, service, name):\n        pathlib.Path(f'read-{os.getpid()}').touch()\n"
    write("file_keyring.py", "import os" + FILE_KEYRING.replace("    def get_password(self, service, name):\n", noting))
    renews = """until [ -e go ]; do sleep 0.05; done; echo >> refreshed; echo '{"env": {"KEY": "new"}}'"""
    write("tool.gpt", gpt(USES_KEY, f"Name: acme-cred\n#!/bin/sh\n{renews}"))
    command, options = [*GPTSTUDIO, "run", "tool.gpt"], {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **options) as first, subprocess.Popen(command, **options) as second:
        try:
            assert eventually(lambda: len(list(work.glob("read-*"))) == 2)
        finally:
            write("go")
        assert [each.communicate()[0] for each in (first, second)] == [b" new\n"] * 2
    assert (work / "refreshed").read_text() == "\n"


def test_with_no_keyring_a_test_is_given_the_credential_of_our_template(write, monkeypatch):
    write("key.gpt", resource("templates/credential.gpt").read_text())
    write("tool.gpt", "Credential: ./key.gpt as api\n#!/bin/sh\necho ${#API_KEY}")
    write("tool.gpt.tests.yaml", "version: 1\ntests:\n  - name: one\n    expect: {contains: '8'}\n")
    assert "set API_KEY" in gptstudio("test", "tool.gpt").stdout
    assert "1 passed" in gptstudio("test", "--credential-override", "api:API_KEY=Zq81Xw47", "tool.gpt").stdout
    monkeypatch.setenv("API_KEY", "Zq81Xw47")
    assert "1 passed" in gptstudio("test", "tool.gpt").stdout


def test_our_template_asks_once(bench, write):
    write("key.gpt", resource("templates/credential.gpt").read_text())
    bench.user.answers = [{"key": "typed-key"}]
    assert [bench.result("Credential: ./key.gpt as api\n#!/bin/sh\necho $API_KEY") for _ in "12"] == ["typed-key"] * 2
    assert bench.user.questions[0].fields[0].sensitive
