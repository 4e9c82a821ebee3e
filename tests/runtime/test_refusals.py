"""Bad input that is rarely met, and the words for it."""

import json

import pytest

import gptstudio
from gptstudio.formats.edits import EditError
from gptstudio.providers.trials import list_models
from gptstudio.runtime.engine import restart_daemon
from gptstudio.saved_runs.capturing import Capture
from tests.support.processes import gptstudio as command
from tests.support.servers import DAEMON_SCRIPT


@pytest.mark.parametrize(
    ("blocks", "options", "words"),
    [
        (["Tools: a as\nGo.", "Name: a\n#!true"], {}, "tool.gpt:1: a value must follow 'as'"),
        (["Credential: a with 1\n#!true", "Name: a\n#!true"], {}, "say which parameter of 'a' gets 1"),
        (["#!true"], {"action": restart_daemon}, "cannot start: its body is not '#!sys.daemon'"),
        (["Tools: a\n#!sys.call a", "Name: a\n#!mcp\n{}"], {}, "tool.gpt:6: the #!mcp block is faulty"),
        (["#!true"], {"variables": {"A=B": "1"}}, "the command or its variables cannot be passed on"),
        (["#!true"], {"variables": {f"V{n}": "x" * 10**5 for n in range(80)}}, "too large for the environment"),
        (["Context: http://[\n#!true"], {}, "cannot be reached"),
        (["Model: tiny from gone.gpt\nGo."], {}, "there is no tool or file named 'gone.gpt'"),
        (
            ["#!http://127.0.0.1:0/"],
            {"variables": {"GPTSCRIPT_HTTP_ENV": "NOTE", "NOTE": "a\nb"}},
            "NOTE holds a line break, which an HTTP header cannot",
        ),
    ],
)
def test_a_run_says_why_it_cannot_go_on(bench, blocks, options, words):
    assert words in bench.error(*blocks, **options)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("find", {"pattern": "*", "directory": "gone"}, "gone is not a folder"),
        ("prompt", {"fields": [None]}, "each field must be a name, or an object with a 'name'"),
        ("prompt", {"fields": [{"name": "a", "options": "b"}]}, "a field's 'options' must be a list"),
    ],
)
def test_a_built_in_says_what_is_wrong_with_its_arguments(bench, name, arguments, words):
    assert bench.error(source=f"sys.{name}", input=json.dumps(arguments)).endswith(words)


def test_a_provider_that_lists_no_models_is_quoted(bench):
    script = DAEMON_SCRIPT.replace('200 if self.path == "/ready" else 404', "200")
    assert "did not answer with a list of models" in bench.error(f"#!sys.daemon python3{script}", action=list_models)


def test_only_a_finished_run_of_a_saved_file_becomes_a_test_and_with_no_secret(bench, server):
    server.pages["/a.gpt"] = "#!sys.echo\nhi"
    refused = {"came to its end": bench.run("#!nonesuch"), "of your own": bench.run(source=f"{server.url}/a.gpt")}
    for words, watched in refused.items():
        with pytest.raises(EditError, match=words):
            Capture.of(watched.run)
    capture = Capture.of(bench.run("Param: token: 1\n#!true", arguments={"token": "zq"}).run)
    for name, words in (("", "needs a name"), ("with zq", "the name holds a secret")):
        with pytest.raises(EditError, match=words):
            capture.checked(capture.run._replace(name=name))


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["run", "--input", "damaged.txt", "tool.gpt"], 2, "damaged.txt:2: the byte 0xFF is not valid in UTF-8"),
        (["run", "--credential-override", "A=s3cret", "tool.gpt"], 2, "write it as ALIAS:KEY=VALUE"),
        (["schema", "gone.gpt"], 2, "gone.gpt: no such file"),
        (["test", "--junit", "tool.gpt/report.xml", "tool.gpt"], 1, "report.xml: not written"),
    ],
)
def test_a_command_names_what_it_cannot_use(write, arguments, code, words):
    write("tool.gpt", "#!sys.echo\nhi")
    write("tool.gpt.tests.yaml", "version: 1\nruns:\n  - name: a\n")
    write("damaged.txt", b"\xef\xbb\xbfa\n\xff")
    done = command(*arguments)
    assert (done.returncode, words in done.stderr, "s3cret" in done.stderr) == (code, True, False), done.stderr


def test_the_api_raises_for_a_file_that_cannot_be_read():
    with pytest.raises(gptstudio.ToolError, match=r"gone\.gpt: no such file"):
        gptstudio.parse_file("gone.gpt")
