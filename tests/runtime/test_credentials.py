import asyncio
import json
from types import SimpleNamespace

import keyring
import keyring.backends.fail
import pytest

from gptstudio.config.credential import Credential, split_failure
from gptstudio.config.registries import Variable
from gptstudio.library.tool_ref import ToolRef
from gptstudio.mcp_server.calling import reply_to
from gptstudio.runtime.questions.user import Field, Question
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.masking import MASK
from gptstudio.storage.vault import NOT_KEPT
from tests.support.keyrings import files_holding
from tests.support.runs import gpt, spooled
from tests.support.tools import ASKS_FOR_TOKEN

SECRET = "s3cret-value"
USES_TOKEN = '#!/bin/sh\necho "$TOKEN"'


def gives(name="key", **fields):
    """A credential tool that counts its runs in a file, along with the old credential that it was given."""
    output = json.dumps({"env": {"TOKEN": SECRET}} | fields)
    return f"Name: {name}\n#!/bin/sh\necho \"${{GPTSCRIPT_EXISTING_CREDENTIAL:-none}}\" >>runs\necho '{output}'"


@pytest.mark.parametrize(
    ("reference", "fields", "runs"),
    [
        ("key as acme", {}, 1),
        ("key", {}, 2),
        ("key as acme", {"ephemeral": True}, 2),
        ("key as acme", {"expiresAt": "2999-01-01T00:00:00.123456789Z"}, 1),
        ("key as acme checked with v1", {"checkParam": "v1"}, 1),
        ("key as acme checked with ${version}", {"checkParam": "v1"}, 1),
        ("key as acme checked with v2", {"checkParam": "v1"}, 2),
    ],
)
def test_when_a_credential_is_kept(bench, work, reference, fields, runs):
    for _ in range(2):
        assert (
            bench.result(f"Credential: {reference}\n{USES_TOKEN}", gives(**fields), input='{"version": "v1"}') == SECRET
        )
    assert (work / "runs").read_text().split() == ["none"] * runs


def test_an_expired_credential_is_handed_to_its_tool(bench, work):
    blocks = (f"Credential: key as acme\n{USES_TOKEN}", gives(expiresAt="2001-01-01T00:00:00Z", refreshToken="again"))
    bench.result(*blocks)
    bench.result(*blocks)
    existing = json.loads((work / "runs").read_text().splitlines()[1])
    assert (existing["env"], existing["refreshToken"]) == ({"TOKEN": SECRET}, "again")


def test_the_earliest_expiry_is_told(bench):
    blocks = (gives("a", expiresAt="2998-01-01T01:00:00+02:00"), gives("b", expiresAt="2998-01-01T00:00:00Z"))
    assert (
        bench.result('Credential: a, b\n#!/bin/sh\necho "$GPTSCRIPT_CREDENTIAL_EXPIRATION"', *blocks)
        == "2998-01-01T01:00:00+02:00"
    )


def test_credentials_reach_context_and_output_filters_but_not_input_filters(bench):
    def appends(name, start):
        return f'Name: {name}\n#!/bin/sh\nprintf %s "{start} {name}=${{TOKEN:+set}}"'

    main = "Credential: key\nInput Filter: in\nContext: ctx\nOutput Filter: out\n"
    main += '#!/bin/sh\nprintf %s "$GPTSCRIPT_INPUT$GPTSCRIPT_CONTEXT"'
    assert (
        bench.result(main, gives(), appends("in", ""), appends("ctx", ""), appends("out", "$OUTPUT"))
        == "in= ctx=set out=set"
    )


def test_a_secret_shows_nowhere_though_every_tool_prints_it(bench):
    noisy = gives().replace("#!/bin/sh", "#!/bin/sh -x")
    main = 'Credential: key\nOutput Filter: out\n#!/bin/bash\nprintf "is ${TOKEN:0:5}"; sleep 0.1; echo "${TOKEN:5}"'
    run = bench.run(main, noisy, 'Name: out\n#!/bin/sh\necho "$OUTPUT"')
    assert run.result.strip() == f"is {SECRET}"
    assert f"is {MASK}" in run.shown
    assert "+ echo" in run.shown
    assert SECRET not in run.shown


def test_a_credential_tool_run_by_itself_shows_only_the_names(bench):
    run = bench.run("Type: credential\n" + gives())
    assert SECRET in run.result
    assert "'key' set TOKEN." in run.shown
    assert SECRET not in run.shown


@pytest.mark.parametrize("output", [f"TOKEN={SECRET}", '{"env": {"A": 1}}', '{"env": {}, "expiresAt": "soon"}', "[]"])
def test_output_of_the_wrong_shape_names_the_tool(bench, output):
    run = bench.run(f"Credential: sloppy\n{USES_TOKEN}", f"Name: sloppy\n#!sys.echo\n{output}")
    assert run.outcome.message.startswith("the credential tool 'sloppy' failed: ")
    assert output not in run.shown


def test_an_override_stands_in_and_is_not_kept(bench, work, secrets_store):
    overrides = {"acme": {"TOKEN": "given-token"}}
    run = bench.run(f"Credential: key as acme\n{USES_TOKEN}", gives(), credential_overrides=overrides)
    assert (run.result, secrets_store.entries, (work / "runs").exists()) == ("given-token\n", {}, False)
    assert "given-token" not in run.shown


def test_runs_that_need_one_credential_at_once_ask_once(bench):
    bench.user.answers = [{"token": SECRET}]
    runs = [bench.start(f"Credential: ask as acme\n{USES_TOKEN}", ASKS_FOR_TOKEN) for _ in range(3)]
    assert [bench.wait(run.run.finished).is_success for run in runs] == [True] * 3
    assert bench.user.questions == [Question("ask", "Your token?", (Field("token", sensitive=True),))]


def test_with_no_keyring_a_secret_lasts_in_memory_and_the_run_says_so(bench, tmp_path):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    bench.user.answers = [{"token": SECRET}]
    blocks = (f"Credential: ask as acme\n{USES_TOKEN}", ASKS_FOR_TOKEN)
    assert NOT_KEPT in bench.run(*blocks).shown
    assert bench.result(*blocks) == SECRET
    assert files_holding(SECRET, tmp_path) == []


def test_saved_variables_reach_the_tools_of_their_registry_only(bench, write, work, tmp_path):
    write("kit/index.yaml")
    variables = [Variable("REGION", "north"), Variable("TOKEN", SECRET, is_secret=True)]
    assert bench.wait(bench.engine.config.registry(work / "kit").set_variables(variables))
    tool = 'Param: region: a\n#!/bin/sh\necho "$REGION $TOKEN"'
    run = bench.run(tool, source="kit/deep/tool.gpt")
    assert run.result == f"north {SECRET}\n"
    assert f"north {MASK}" in run.shown
    assert bench.result(tool, source="elsewhere/tool.gpt") == ""
    assert files_holding(SECRET, tmp_path) == []


@pytest.mark.parametrize(
    "blocks",
    [
        (gives().replace("#!/bin/sh", "#!/bin/sh -x") + "; exit 1",),
        (
            f"Name: key\nOutput Filter: wrap\n#!/bin/sh\nprintf {SECRET}",
            'Name: wrap\n#!/bin/sh -x\nprintf \'{"env": {"TOKEN": "%s"}}\' "$OUTPUT"',
        ),
    ],
    ids=["it fails", "it is filtered"],
)
def test_a_secret_in_the_making_is_not_shown(bench, blocks):
    shown = bench.run(f"Credential: key\n{USES_TOKEN}", *blocks).shown
    assert ("+ " in shown, SECRET in shown) == (True, False)


def test_a_credential_tool_that_waits_is_heard(bench, qtbot):
    run = bench.start(f"Credential: login\n{USES_TOKEN}", "Name: login\n#!/bin/sh\necho enter ABCD >&2; sleep 60")
    qtbot.waitUntil(lambda: "enter ABCD" in run.shown)


def test_a_secret_is_masked_in_an_address_in_joined_lines_and_in_a_json_input(bench, server):
    secret = "abc/def+1\nsecond-line"
    input_ = json.dumps({"password": secret})
    assert bench.error(f"#!{server.url}/?key=$PASSWORD", input=input_).startswith(f"{server.url}/?key={MASK} answered")
    assert bench.run("#!/bin/sh\necho $PASSWORD", input=input_).shown.split("\n")[1] == f"{MASK} {MASK}"


def test_secrets_that_a_locked_keyring_hid_are_not_overwritten(bench, work, secrets_store, monkeypatch):
    registry = bench.engine.config.registry(work)
    bench.wait(registry.set_variables([Variable("TOKEN", SECRET, is_secret=True)]))
    with monkeypatch.context() as locked:
        locked.setattr(secrets_store, "get_password", lambda *_: 1 / 0)
        seen = bench.wait(registry.variables())
    assert bench.wait(registry.set_variables([*seen, Variable("URL", "x")]))
    with monkeypatch.context() as locked:
        locked.setattr(secrets_store, "get_password", lambda *_: 1 / 0)
        assert not bench.wait(registry.set_variables(seen))
    assert SECRET in str(secrets_store.entries)


def test_a_tool_that_its_file_uses_as_a_credential_is_not_shown_when_run_alone(bench):
    key = 'Name: Key\n#!sys.echo\n{"env": {"TOKEN": "abc"}}'
    watched = bench.run("Credential: key as acme\n#!true", key, tool="key")
    assert "abc" in watched.result
    assert watched.shown.strip() == "'Key' set TOKEN.\nStored TOKEN as 'acme'."


@pytest.mark.parametrize(("aliases", "stored"), [(["acme", "acme"], ["acme"]), (["home", "work"], []), ([], [])])
def test_a_credential_tool_run_alone_is_stored_under_the_one_alias_that_its_registry_gives_it(
    bench, write, aliases, stored
):
    write("index.yaml")
    for number, alias in enumerate(aliases):
        write(f"{number}/tool.gpt", f"Credential: ./gone as other, ../login.gpt as {alias}\n#!true")
    shown = bench.run("Type: credential\n" + gives(), source="login.gpt").shown
    assert list(bench.wait(bench.engine.services.credentials.all())) == stored
    assert ("It is not stored" in shown) == (not stored)


def test_running_a_credential_bundle_asks_afresh_and_stores(bench):
    bench.user.answers = [{"token": "the-old-one"}, {"token": SECRET}]
    for _ in range(2):
        run = bench.run("Type: credential\nShare Credential: ask as acme", ASKS_FOR_TOKEN, source="credential.gpt")
        assert ("'ask' set TOKEN." in run.shown, "Stored TOKEN as 'acme'" in run.shown, run.result) == (True, True, "")
    assert bench.result(f"Credential: ./credential.gpt\n{USES_TOKEN}") == SECRET


@pytest.mark.parametrize("header", ["", "Output Filter: same\n"])
def test_a_failed_credential_tool_gives_its_reason_with_known_secrets_masked(bench, header):
    fails = f'Name: login\n{header}#!/bin/sh\necho "the account of $TOKEN is locked"; exit 3'
    error = bench.error("Credential: key, login\n#!true", gives(), fails, "Name: same\n#!true")
    assert error == f"the credential tool 'login' failed: the account of {MASK} is locked (exit code 3)"


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ('{"error": "locked"}', '{"error": "locked"}'),
        ("Error: invalid token: expired\nSee https://acme.example/help", None),
        ('{"env": {"A": "hidden"}}', ""),
        ('Warning\n{"env": {"A": "hidden', "Warning"),
        ('Warning\n{\n  "other": "hidden",\n  "env": {}\n}', "Warning"),
        ('{"access_token": "hidden"}', ""),
        ("no luck\nexport API_KEY=hidden", "no luck"),
        ("ghp_16C7e42F292c6912E7710c83", ""),
    ],
)
def test_a_reason_ends_where_a_credential_may_begin(output, reason):
    assert split_failure(output)[0] == (output if reason is None else reason)


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("BLOG_URL", "https://blog.example:8443/site/wp-json", False),
        ("DB_HOST", "db-1.internal", False),
        ("WORDPRESS_SITE", "http://127.0.0.1:8000", False),
        ("BLOG_USERNAME", "site-editor", False),
        ("ACME_EMAIL", "ada@acme.example", False),
        ("BLOG_PASSWORD", "site-editor", True),
        ("REGION", "eu-west-1", False),
        ("UNLOCK", "eu-west-1", True),
        ("DB_URL", "postgres://ada:letmein@db.example/shop", True),
        ("GIT_URL", "https://letmein@git.example/shop", True),
        ("FEED_URL", "https://blog.example/feed?k=letmein", True),
        ("ALERT_WEBHOOK_URL", "https://chat.example/in/abc", True),
        ("ALERT_URL", "https://chat.example/in/T0a1B2c3D4e5F6", True),
        ("PUSH_USER", "uQiRzpo4DXghDmr9QzzfQu27cmVRsG", True),
        ("PROXY_USER", "ada:letmein", True),
    ],
)
def test_a_plain_address_host_or_user_is_no_secret(name, value, is_secret):
    assert (value in Credential({name: value}).secrets) == is_secret


def test_a_credentials_address_shows_and_its_passwords_do_not(bench):
    env = {"BLOG_URL": "https://blog.example", "DB_URL": "pg://ada:letmein@db", "BLOG_PASSWORD": SECRET}
    main = 'Credential: key as blog\n#!/bin/sh\necho "$BLOG_URL/7 $DB_URL letmein $BLOG_PASSWORD"'
    for overrides in ({}, {"blog": env}):
        shown = bench.run(main, gives(env=env), credential_overrides=overrides).shown
        assert f"https://blog.example/7 {MASK} {MASK} {MASK}" in shown


def test_a_clients_error_is_masked_with_all_that_is_known_at_the_end(bench, write, work, qtbot):
    waits = f"#!/bin/sh\necho got {SECRET}, waiting >&2; until [ -e go ]; do sleep 0.02; done"
    write("tool.gpt", gpt("Credential: key\n#!/bin/sh\nexit 1", gives().replace("#!/bin/sh", waits)))
    runs = []
    history = SimpleNamespace(follow=lambda run, _: runs.append(run))
    reply = asyncio.ensure_future(reply_to(RunRequest(ToolRef("tool.gpt"), work), bench.engine, history, None))
    qtbot.waitUntil(lambda: any("waiting" in spooled(call.spool) for run in runs for call in run.calls))
    write("go")
    assert f"got {MASK}, waiting" in bench.wait(reply).text
