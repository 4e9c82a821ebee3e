import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gptstudio import cli
from gptstudio.cli import run
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.command_line import command_line
from gptstudio.runtime.outcome import SUCCESS
from gptstudio.runtime.request import RunRequest

PIECES = [*"'\"\\$`!*?~#&;|<>(){}[]=%^ \t\n\r-a1é😀", "--", "$HOME", "$(false)", "=ls", "--yes"]
# Python 3.11's argparse drops a value that is just "--", however it is written.
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join).filter(lambda text: text != "--")
WORDS = TEXTS.filter(bool)
REQUESTS = st.builds(
    lambda **fields: RunRequest(**fields),  # Or Hypothesis makes up the other fields too.
    tool=st.builds(ToolRef, WORDS, st.none() | WORDS),
    folder=WORDS.map(lambda name: Path("/", name)),
    input=TEXTS,
    variables=st.dictionaries(WORDS.filter(lambda name: "=" not in name), TEXTS, max_size=2),
    workspace=st.none() | WORDS.map(Path),
    timeout=st.none() | st.floats(0.001, 2e6),
    default_model=TEXTS,
    repositories=st.dictionaries(st.just("github.com/acme/shelf"), WORDS.map(lambda name: Path("/", name))),
)
WITH_ARGUMENTS = st.builds(
    lambda request, arguments: request._replace(input="", arguments=arguments),
    REQUESTS,
    st.dictionaries(WORDS, TEXTS, min_size=1, max_size=2),
)


def read_back(line, shell="sh", **variables):
    """The request that the command line makes of what a shell makes of the line."""
    script = f"gptstudio() {{ printf '%s\\0' \"$@\"; }}\n{line}"
    words = subprocess.check_output([shell, "-c", script], env=os.environ | variables).decode().split("\0")[:-1]
    made = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["gptstudio", *words])
        patch.setattr(run, "run_to_the_end", lambda request, _shown: made.append(request) or SUCCESS)
        assert cli.main() == 0
    return made[0]


def meaning(request):
    input_ = request.whole_input()
    return request._replace(
        input=json.loads(input_) if input_.startswith('{"') and input_.endswith('"}') else input_,
        arguments={},
        keeps_files=False,
        workspace=request.workspace and request.folder / request.workspace,
        tool=(request.folder / request.tool.source, request.tool.name),
    )


@pytest.mark.parametrize("shell", [name for name in ("sh", "bash", "zsh") if shutil.which(name)])
@settings(max_examples=60)
@given(request_=REQUESTS | WITH_ARGUMENTS)
@example(request_=RunRequest(ToolRef("=ls", "-a"), Path("/"), "-", timeout=1234567.5))
@example(request_=RunRequest(ToolRef("-"), Path("/")))
@example(request_=RunRequest(ToolRef("a"), Path("/"), arguments={"a=b": "c", "nul": "\0"}))
def test_a_shell_and_the_command_line_give_back_the_request(shell, request_):
    assert meaning(read_back(command_line(request_, for_powershell=False), shell)) == meaning(request_)


def test_a_secret_is_read_from_the_shell_wherever_the_request_has_it(work):
    request = RunRequest(
        ToolRef("tool.gpt"),
        work,
        input='{"n": 1.50, "api key": "first"}',
        arguments={"password": "second"},
        variables={"PIN": "third"},
        secret_variables=frozenset(["PIN"]),
    )
    line = command_line(request, for_powershell=False)
    assert not any(secret in line for secret in ("first", "second", "third"))
    again = read_back(line, API_KEY="a $b", PASSWORD="*", PIN="'")
    assert again.whole_input() == '{"n":1.50,"api key":"a $b","password":"*"}'
    assert (again.variables, again.secret_variables) == ({"PIN": "'"}, {"PIN"})
