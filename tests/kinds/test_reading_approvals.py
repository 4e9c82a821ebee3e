"""What a model may look at without asking."""

from pathlib import Path

import pytest

from gptstudio.runtime.questions.user import Consent
from gptstudio.secrets.files import is_secret_file
from tests.support.models import Says, calls

PROMPT = "Tools: sys.read, sys.read_file, sys.ls, sys.find, sys.stat, sys.edit_file\nLook around."


@pytest.fixture
def look(bench, model, write, work):
    write(".env", "SHOP_KEY=Zq81Xw47Lm20")
    write("notes.txt", "plain")
    write("../private/tax-return.pdf", "")
    (work / "harmless.txt").symlink_to(".env")

    def look(name, arguments, **request):
        model.script, bench.user.consents = [calls((name, arguments)), Says("Done")], [Consent.DENIED]
        bench.result(PROMPT, **request)
        return model.results()[0]

    return look


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("read", {"filename": ".env"}),
        ("read", {"filename": "harmless.txt"}),
        ("read_file", {"path": ".env"}),
        ("read_file", {"path": "harmless.txt"}),
        ("edit_file", {"path": ".env", "old_str": "SHOP_KEY=A", "new_str": ""}),
        ("ls", {"dir": "../private"}),
        ("find", {"pattern": "*.pdf", "directory": ".."}),
        ("stat", {"filepath": "../private/tax-return.pdf"}),
    ],
)
def test_secrets_and_other_folders_need_approval(look, name, arguments):
    assert look(name, arguments).endswith("the user denied this call")


@pytest.mark.parametrize(
    ("context", "is_asked"),
    [("with *", True), ("with ${command} as command", True), ('with "echo >ran" as command', False)],
)
def test_a_context_needs_approval_only_if_a_model_has_chosen_its_arguments(bench, model, work, context, is_asked):
    helper = f"Name: helper\nParam: command: what to do\nContext: sys.exec {context}\n#!sys.echo"
    model.script, bench.user.consents = [calls(("helper", {"command": "echo >ran"})), Says("Done")], [Consent.DENIED]
    bench.result("Tools: helper\nGo.", helper)
    assert (len(bench.user.approvals), (work / "ran").exists()) == (is_asked, not is_asked)
    bench.result(tool="helper", input='{"command": "echo >own"}')
    assert len(bench.user.approvals) == is_asked


def test_the_working_folder_and_the_workspace_need_none(look, bench, work):
    assert look("read", {"filename": "notes.txt"}) == "plain"
    assert look("ls", {"dir": "../private"}, workspace=work / "../private") == "tax-return.pdf"
    assert bench.user.approvals == []


@pytest.mark.parametrize(
    "name",
    [
        ".env.local",
        "prod.env",
        ".npmrc",
        "server.pem",
        "id_ed25519",
        ".aws/config",
        ".git/config",
        "credentials.json",
        ".env~",
        "id_rsa.bak",
        "a.tfstate.backup",
        "serviceAccountKey.json",
        "passwords.txt",
        ".mcp.json",
        ".config/gh/hosts.yml",
    ],
)
def test_a_file_of_secrets_is_known_by_its_path(name):
    assert is_secret_file(Path("project", name))


@pytest.mark.parametrize(
    "name",
    [
        ".env.example",
        "id_rsa.pub",
        "environment.yml",
        "tokenizer.json",
        "secrets.py",
        ".docker/Dockerfile",
        "gcloud/README.md",
        "design-tokens.json",
    ],
)
def test_a_sample_or_a_source_file_is_no_file_of_secrets(name):
    assert not is_secret_file(Path("project", name))
