import hmac

import pytest

from gptstudio.library.examples import EXAMPLES
from gptstudio.library.tool_ref import ToolRef
from gptstudio.needs.survey import Survey
from gptstudio.runtime.credentials.by_hand import ask_for_missing
from gptstudio.runtime.questions.user import Field, Nobody
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.masking import MASK
from tests.support.runs import gpt
from tests.support.tools import declares

MAIN = 'Credential: acme-cred as acme\n#!/bin/sh\necho "$ACME_SITE $ACME_USER $ACME_KEY${ACME_MORE+ more}"'
FIELDS = [
    {"name": "Site", "env": "ACME_SITE", "description": "Its address"},
    {"name": "User", "env": "ACME_USER", "sensitive": True},
    {"name": "Key", "env": "ACME_KEY", "sensitive": True},
    {"name": "More", "env": "ACME_MORE", "optional": True, "options": ["a", "b"]},
]
FORM = declares(promptInfo={"message": "Who?", "fields": FIELDS}, validationTool="./validate.gpt")
GOOD = {"Site": " acme.example ", "User": "site-editor", "Key": "good-key", "More": ""}
VARIABLES = {"ACME_SITE": "acme.example", "ACME_USER": "site-editor", "ACME_KEY": "good-key"}
RESULT = "acme.example site-editor good-key"


@pytest.fixture(autouse=True)
def _validation_tool(write):
    rejections = """bad-key) echo '{"error": "bad-key is unknown"}';; old-key) echo too old >&2; exit 1;;"""
    write("validate.gpt", f'#!/bin/sh\necho "$ACME_KEY" >>validated\ncase $ACME_KEY in {rejections} esac')


def test_the_form_is_asked_once_and_its_helper_is_never_fetched(bench, work):
    bench.user.answers = [GOOD]
    for _ in range(2):
        run = bench.run(MAIN, FORM)
        assert (run.result.strip(), f"acme.example {MASK} {MASK}" in run.shown) == (RESULT, True)
    [question] = bench.user.questions
    assert (question.message, question.alternative) == ("Who?", "")
    assert question.fields[::3] == (Field("Site", "Its address", is_required=True), Field("More", options=("a", "b")))
    assert ((work / "validated").read_text(), bench.user.permissions) == ("good-key\n", [])


def test_rejected_values_come_back_with_the_reason_and_are_not_kept(bench, secrets_store):
    bench.user.answers = [GOOD | {"Key": key} for key in ("", "bad-key", "old-key")]
    error = bench.error(MAIN, FORM)
    problems = ["", "ACME_KEY must have a value", f"{MASK} is unknown", "validate exited with code 1\ntoo old"]
    assert [question.problem for question in bench.user.questions] == problems
    assert [field.value for field in bench.user.questions[2].fields] == ["acme.example", "site-editor", "bad-key", ""]
    assert (error.endswith("too old"), secrets_store.entries) == (True, {})


def test_values_in_the_environment_are_validated_and_not_stored(bench, work, secrets_store):
    assert bench.result(MAIN, FORM, variables=VARIABLES) == RESULT
    assert "is unknown" in bench.error(MAIN, FORM, variables=VARIABLES | {"ACME_KEY": "bad-key"})
    assert (bench.user.questions, secrets_store.entries) == ([], {})


def test_an_override_and_then_the_keyring_come_first_and_are_not_validated(bench, work, monkeypatch):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    bench.wait(bench.engine.services.credentials.set_values("acme", {"ACME_KEY": "stored"}))
    assert bench.result(MAIN, FORM).endswith("stored")
    assert bench.result(MAIN, FORM, credential_overrides={"acme": {"ACME_KEY": "given"}}).endswith("given")
    assert not (work / "validated").exists()


def test_with_nobody_to_ask_it_names_the_variables(bench):
    bench.user = Nobody("")
    error = bench.error(MAIN, FORM, variables={"ACME_SITE": "acme.example"})
    assert "it needs ACME_SITE, ACME_USER, ACME_KEY, and there is nobody to ask" in error
    bench.engine.config.vault.is_locked = True
    assert ("keyring is locked" in error, "keyring is locked" in bench.error()) == (False, True)


def test_a_validation_tool_may_use_the_credential_that_it_judges(bench, write, work):
    write("validate.gpt", 'Credential: ./tool.gpt\n#!/bin/sh\necho "$ACME_KEY" >>validated')
    bench.user.answers = [GOOD]
    assert "ACME_KEY as 'acme'" in bench.run("Share Credential: acme-cred as acme", FORM).shown
    assert (work / "validated").read_text() == "good-key\n"


def test_run_by_itself_it_validates_stores_and_prints_no_value(bench, work):
    bench.user.answers = [GOOD]
    run = bench.run(MAIN, FORM, tool="acme-cred")
    assert (run.result, "'acme-cred' set ACME_SITE, ACME_USER, ACME_KEY." in run.shown) == ("", True)
    assert (work / "validated").read_text() == "good-key\n"
    bench.user = Nobody("")
    assert "has ACME_SITE, ACME_USER, ACME_KEY already" in bench.run(tool="acme-cred").shown
    assert bench.result() == RESULT


def test_under_obot_the_helper_runs(bench, write):
    write("helper.gpt", """#!/bin/sh\necho "$TOOL_CALL_BODY" | grep -q my-acme && echo '{"env": {"ACME_KEY": "x"}}'""")
    form = declares("./helper.gpt", oauthInfo={"integration": "my-acme", "token": "ACME_KEY"})
    assert bench.result(MAIN, form, variables={"GPTSCRIPT_OAUTH_MY_ACME_TOKEN_URL": "set"}) == "x"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"promptInfo": {\n"fields": [}}', "8: the declared credential is faulty: expecting value"),
        ('{"promptInfo": {"fields": [\n{"name": "Key"}]}}', '8: the declared credential is faulty: "env" must name'),
        ('{"oauthInfo": {"integration": "a", "token": "A",\n"scope": "read"}}', "8: the declared credential is faulty"),
        ('{"promptInfo": {}}', "7: the declared credential is faulty: it needs"),
    ],
)
def test_a_faulty_declaration_names_its_line(bench, body, cause):
    assert f"tool.gpt:{cause}" in bench.error(MAIN, f"Name: acme-cred\n#!sys.call helper\n{body}")


def test_a_need_is_found_without_running_and_met_without_running_the_tool(bench, write, work):
    def needs(variables):
        config, request = bench.engine.config, RunRequest(ToolRef("tool.gpt"), work, variables=variables)
        report = bench.wait(Survey(config, config.vault).of_tool(request))
        return [(need.name, need.is_met) for need in report.needs if need.kind == "credential"]

    write("tool.gpt", gpt(MAIN, FORM))
    need = ("acme", True)
    assert (needs({}), needs(VARIABLES)) == ([("acme", False)], [need])
    bench.user.answers = [GOOD]
    assert (bench.result(action=ask_for_missing), needs({})) == ("", [need])


def test_the_example_rejects_a_short_passphrase_and_then_signs(bench):
    bench.user.answers = [{"Name": "Ada", "Passphrase": phrase} for phrase in ("short", "long enough")]
    signature = hmac.new(b"long enough", b"Hi", "sha256").hexdigest()[:16]
    signed = bench.result(source=str(EXAMPLES / "signature"), input='{"message": "Hi"}')
    assert signed.splitlines() == ["Hi", f"-- Ada, {signature}"]
    assert bench.user.questions[1].problem == "That passphrase is too short."
