import pytest

from tests.support.models import Says
from tests.support.processes import gptstudio
from tests.support.runs import gpt


def test_the_variables_of_our_options_work(write, work, monkeypatch):
    shows = 'Name: shows\nCredential: a as one\nCredential: a as two\n#!/bin/sh\necho "$A $B $C $GPTSCRIPT_INPUT"'
    write(
        "sub/tool.gpt", gpt("#!/bin/false", f'{shows}; touch "$GPTSCRIPT_WORKSPACE_DIR/kept"', "Name: a\n#!/bin/false")
    )
    write("sub/input.txt", "hello")
    given = {"CHDIR": "sub", "SUB_TOOL": "shows", "INPUT_FILE": "input.txt", "WORKSPACE": "space"}
    for name, value in (given | {"CREDENTIAL_OVERRIDE": '"one:A=1,B=2",two:C=3'}).items():
        monkeypatch.setenv(f"GPTSCRIPT_{name}", value)
    assert (gptstudio("run", "tool.gpt").stdout, (work / "sub/space/kept").exists()) == ("1 2 3 hello\n", True)


def test_the_default_model_comes_from_its_variable_unless_the_option_is_given(write, model_server, monkeypatch):
    model_server.script = [Says("Fine.")] * 2
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model_server.url}/v1")
    monkeypatch.setenv("GPTSCRIPT_DEFAULT_MODEL", "from-variable")
    for options in ([], ["--default-model", "from-option"]):
        gptstudio("run", *options, write("tool.gpt", "Say fine"))
    assert [each["model"] for each in model_server.requests] == ["from-variable", "from-option"]


@pytest.mark.parametrize(("command", "name"), [("run", "CREDENTIAL_CONTEXT"), ("mcp", "OUTPUT"), ("test", "WORKSPACE")])
def test_a_variable_for_an_option_that_we_lack_runs_nothing(write, work, monkeypatch, command, name):
    monkeypatch.setenv(f"GPTSCRIPT_{name}", "two")
    done = gptstudio(command, write("tool.gpt", "#!/bin/sh\ntouch ran"))
    assert (done.returncode, f"GPTSCRIPT_{name} is set" in done.stderr, (work / "ran").exists()) == (2, True, False)


def test_a_tool_that_fails_for_want_of_gptscript_says_so(bench, monkeypatch):
    monkeypatch.setattr(bench.engine.config, "gptscript_program", lambda: None)
    run = bench.run("#!/bin/sh\n${GPTSCRIPT_BIN} sys.chat.finish")
    assert (run.outcome.code, "uses GPTSCRIPT_BIN, which is not set. Install gptscript" in run.shown) == (127, True)
