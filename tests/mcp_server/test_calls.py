import base64
import json
import os
import signal

import psutil
import pytest

from gptstudio.config.settings import Settings
from gptstudio.history.store import History
from gptstudio.library.examples import EXAMPLES
from gptstudio.mcp_server.calling import REPLY_LIMIT
from gptstudio.secrets.masking import MASK
from tests.mcp_server.clients import serving
from tests.support.keyrings import files_holding
from tests.support.mcp_stub import PIXEL
from tests.support.models import Says
from tests.support.processes import GPTSTUDIO, eventually, is_alive
from tests.support.runs import gpt
from tests.support.tools import CALLS_DAEMON, DAEMON

SLEEPER = "Name: sleeper\n#!/bin/sh\ntrap '' TERM\nsleep 600 & echo $$ $! >pids.tmp; mv pids.tmp pids; wait"
KEY = """Name: key\n#!/bin/sh\necho '{"env": {"TOKEN": "s3cret-value"}}'"""


def sleepers(work):
    assert eventually((work / "pids").exists)
    return (work / "pids").read_text().split()


def test_only_declared_arguments_reach_a_tool_and_the_options_apply(write, work):
    write(
        "sub/show.gpt",
        'Param: a: 1\n#!/bin/sh\ncat; echo "$GPTSCRIPT_INPUT/$B/$C $PWD $GPTSCRIPT_WORKSPACE_DIR"; echo x >&2',
    )
    with serving("--chdir", "sub", "--workspace", "space", "--env", "C=c", "show.gpt") as client:
        assert client.result("show", a=[1, "é"]) == f'{{"a":[1,"é"]}}//c {work}/sub {work}/sub/space\n'
        assert "no parameter 'b'" in client.error("show", a=1, b="no")
        assert client.result("show", a=None).startswith("{}/")


def test_each_kind_of_failure_is_an_error_result_and_the_server_goes_on(write, server):
    server.pages["/far.gpt"] = "#!sys.echo\nfetched"
    write("broken.gpt", "Chat: perhaps")
    write(
        "tool.gpt",
        gpt(
            "Name: fails\n#!/bin/sh\necho partly; echo because >&2; exit 3",
            "Name: behind\nTools: fails\nContext: fails\n#!sys.echo",
            "Name: slow\n#!sleep 600",
            "Name: asks\nContext: sys.prompt with Who as message\n#!sys.echo",
            f"Name: remote\nContext: {server.url}/far.gpt\n#!sys.echo",
        ),
    )
    with serving(".") as client:
        assert client.error("fails") == "'fails' exited with code 3\nbecause\npartly"
        assert client.error("behind") == "'behind' failed: the context tool 'fails' exited with code 3\npartly\nbecause"
        assert "nobody to ask: Who" in client.error("asks")
        assert "start gptstudio mcp with --yes" in client.error("remote")
        assert client.refusal("nonesuch") == (-32602, "there is no tool named 'nonesuch'")
        assert client.hang_up().startswith("gptstudio: broken.gpt:1: ")
    assert server.received == []
    # A server of its own, since on a busy machine the other calls could meet a short limit too.
    with serving("--timeout", "0.2", ".") as client:
        assert client.error("slow") == "'slow' failed: stopped at the time limit of 0.2 s"
        assert client.refusal("nonesuch") == (-32602, "there is no tool named 'nonesuch'")


def test_secrets_are_masked_even_where_a_long_result_is_cut(write):
    scripts = {
        "shows": 'echo "<$TOKEN>"',
        "fails": 'echo "$TOKEN" >&2; exit 1',
        "long": f'head -c {REPLY_LIMIT - 8} /dev/zero | tr "\\0" x; echo "$TOKEN"',
    }
    write(
        "tool.gpt", gpt(*(f"Name: {name}\nCredential: key\n#!/bin/sh\n{each}" for name, each in scripts.items()), KEY)
    )
    with serving("tool.gpt") as client:
        assert client.result("shows") == f"<{MASK}>\n"
        assert client.error("fails").endswith(f"\n{MASK}")
        assert client.result("long").lstrip("x") == "\n-- truncated: the first 1,048,576 of 1,048,581 bytes --"
        assert client.refusal("key") == (-32602, "there is no tool named 'key'")


def test_a_client_cannot_write_back_the_mask_that_it_was_given(write, work):
    shows, saves = "Name: shows\nCredential: key\n#!printenv TOKEN", "Name: saves\nParam: text: 1\n#!/bin/touch saved"
    write("tool.gpt", gpt(shows, saves, KEY))
    with serving("tool.gpt") as client:
        assert "stands for a secret" in client.error("saves", text=client.result("shows"))
    assert not (work / "saved").exists()


def test_calls_are_kept_in_history_with_no_secret(write, wait, home):
    write("tool.gpt", "Name: login\nParam: user: 1\nParam: password: 2\n#!/bin/sh\necho $USER $PASSWORD")
    with serving("tool.gpt") as client:
        assert client.result("login", user="ann", password="s3cret-value") == f"ann {MASK}\n"
    [past] = wait(History(Settings(pytest.fail), pytest.fail).find("MCP ann", 9))
    assert (past.name, past.outcome.is_success, files_holding("s3cret-value", home)) == ("login", True, [])


def test_a_refused_call_is_kept_in_history_with_no_secret(write, work, wait, home):
    write("tool.gpt", "Name: login\nParam: user: 1\n#!/bin/sh\ntouch ran")
    with serving("tool.gpt") as client:
        refusal = client.error("login", user="ann", password="s3cret-value")
    [past] = wait(History(Settings(pytest.fail), pytest.fail).find("MCP ann", 9))
    assert (past.name, past.outcome.message, "no parameter 'password'" in refusal) == ("login", refusal, True)
    assert ((work / "ran").exists(), files_holding("s3cret-value", home)) == (False, [])


def test_a_client_is_told_that_only_the_first_images_are_attached(write):
    images = json.dumps([base64.b64encode(b"GIF89a" + bytes(9)).decode()] * 51)
    with serving(write("tool.gpt", f"Name: album\n#!sys.echo\n{images}")) as client:
        text, *attached = client.ask("tools/call", name="album")["content"]
    assert (text["text"].split("\n")[-1], len(attached)) == ("-- only the first 50 images are attached --", 50)


def test_a_server_that_is_killed_ends_its_running_tool_and_spares_what_an_earlier_one_detached(write, work):
    detaches = """Name: detaches\n#!/usr/bin/env python3\nfrom subprocess import DEVNULL, Popen
print(Popen(["sleep", "600"], stdout=DEVNULL, stderr=DEVNULL, start_new_session=True).pid)"""
    write("tool.gpt", gpt(detaches, SLEEPER))
    with serving("tool.gpt") as client:
        detached = int(client.result("detaches"))
        try:
            [guard] = psutil.Process(client.process.pid).children()
            client.begin("sleeper")
            pids = sleepers(work)
            assert len(children := psutil.Process(client.process.pid).children()) == 2
            assert guard in children
            client.process.kill()
            assert eventually(lambda: not any(map(is_alive, [*pids, guard.pid])))
            assert is_alive(detached)
        finally:
            os.kill(detached, signal.SIGKILL)


def test_a_script_never_finds_what_an_earlier_one_left_and_nothing_outlasts_the_server(write):
    script = 'Param: leave: A name\n#!/bin/sh\ncd "${0%/*}"; pwd; ls -A | wc -l; [ -z "$LEAVE" ] || touch "$LEAVE"'
    write("tool.gpt", f"Name: tool\n{script}")
    with serving("tool.gpt") as client:
        folders, counts = zip(*(client.result("tool", leave=name).split() for name in ("", "os.py", "")), strict=True)
        [guard] = psutil.Process(client.process.pid).children()
        guard.kill()
        assert eventually(lambda: not is_alive(guard.pid))
        client.result("tool")
        [guard] = psutil.Process(client.process.pid).children()
    assert (counts, any(map(os.path.exists, folders)), is_alive(guard.pid)) == (("1", "1", "1"), False, False)


def test_binary_and_endless_results(write):
    write("tool.gpt", gpt("Name: binary\n#!/bin/sh\nprintf 'a\\0\\377\\n'", "Name: endless\n#!yes"))
    with serving("tool.gpt") as client:
        assert client.result("binary").startswith("a\0\\xff\n\n-- the result is not UTF-8 from line 1 on")
        assert client.error("endless").startswith("'endless' failed: its result is larger than the limit of 64 MiB")


def test_a_files_name_that_is_not_utf_8_and_arguments_that_are_nested_too_deeply(write):
    write(os.fsdecode(b"caf\xe9.gpt"), "Param: a: 1\n#!/bin/false")
    with serving(".") as client:
        assert (client.names(), client.error("caf")) == (["caf"], "'caf\ufffd' exited with code 1")
        assert "deeper than the limit of 128" in client.error("caf", a=json.loads("[" * 150 + "]" * 150))


def test_calls_run_side_by_side_and_cancelling_one_ends_its_tree(write, work):
    write("tool.gpt", gpt(SLEEPER, "Name: quick\nParam: n: 1\n#!/bin/sh\nprintf $N"))
    with serving("tool.gpt") as client:
        sleeping = client.begin("sleeper")
        pids = sleepers(work)
        others = [client.begin("quick", n=number) for number in range(20)]
        assert [client.reply(id_) for id_ in others] == [(str(number), False) for number in range(20)]
        assert all(map(is_alive, pids))
        client.notify("notifications/cancelled", requestId=sleeping)
        assert eventually(lambda: not any(map(is_alive, pids)))
        assert client.result("quick", n="on") == "on"


@pytest.mark.parametrize(("ending", "code"), [("stdin", 0), ("both", 0), ("signal", -signal.SIGTERM)])
def test_the_end_of_the_server_is_that_of_its_tools_and_daemons(write, work, tmp_path, ending, code):
    write("tool.gpt", gpt(SLEEPER, CALLS_DAEMON, DAEMON))
    with serving("tool.gpt") as client:
        daemon = json.loads(client.result("client"))["pid"]
        assert json.loads(client.result("client"))["pid"] == daemon
        client.begin("sleeper")
        pids = [daemon, *sleepers(work)]
        if ending == "signal":
            client.process.send_signal(signal.SIGTERM)
        elif ending == "both":
            client.process.stdout.close()
            client.send("ping")
            client.process.stdin.close()
        else:
            client.process.stdin.close()
        assert client.process.wait(30) == code
        assert not any(map(is_alive, pids))
    assert list((tmp_path / "tmp").iterdir()) == []


def test_an_edit_is_announced_and_runs(write):
    write("tool.gpt", "Name: old\n#!sys.echo\nbefore")
    with serving("tool.gpt") as client:
        assert client.greeting["capabilities"]["tools"] == {"listChanged": True}
        assert client.names() == ["old"]
        write("tool.gpt", "Name: new\n#!sys.echo\nafter")
        client.receive(method="notifications/tools/list_changed")
        assert (client.names(), client.result("new")) == (["new"], "after")


def test_a_prompt_takes_a_request_and_a_chat_gives_one_reply(write, model):
    write("tool.gpt", gpt("Name: poet\nWrite a poem.", "Name: friend\nChat: true\nBe kind."))
    model.script += [Says("Roses."), Says("Hello.")]
    with serving("tool.gpt") as client:
        assert client.result("poet", defaultPromptParameter="about roses") == "Roses."
        assert client.result("friend") == "Hello."
    assert "about roses" in json.dumps(model.requests[0])


def test_calls_wait_their_turn_when_open_files_are_few(write):
    write("nap.gpt", "#!/bin/sh\nsleep 0.1; echo rested")
    with serving("nap.gpt", program=["/bin/sh", "-c", 'ulimit -n 100; exec "$@"', "sh", *GPTSTUDIO]) as client:
        calls = [client.begin("nap") for _ in range(40)]
        assert {client.reply(each) for each in calls} == {("rested\n", False)}


def test_standard_error_is_progress_for_a_call_with_a_token(write, work):
    script = 'echo "first $KEY" >&2; until [ -e go ]; do sleep 0.05; done; seq 20000 >&2; printf last >&2; echo done'
    write(
        "tool.gpt",
        gpt(f"Name: slow\nCred: key\n#!/bin/sh\n{script}", 'Name: key\n#!sys.echo\n{"env": {"KEY": "hunter2hunter2"}}'),
    )
    with serving("tool.gpt") as client:
        call = client.send("tools/call", name="slow", _meta={"progressToken": "mine"})
        first = client.receive(method="notifications/progress")["params"]
        assert first == {"progressToken": "mine", "progress": 1, "message": f"first {MASK}"}
        (work / "go").touch()
        assert client.reply(call) == ("done\n", False)
        reports = client.notices("notifications/progress")
        counts = [each["progress"] for each in reports]
        assert (counts, counts[-1]) == (sorted(set(counts)), 20_002)
        assert len(counts) < 1000
        assert reports[-1]["message"].endswith("last")
        assert max(len(each["message"]) for each in reports) <= 4096
        assert client.result("slow") == "done\n"
        assert client.notices("notifications/progress") == reports


def test_images_come_back_as_images(write, work):
    pixel = base64.b64decode(PIXEL)
    (work / "dot.png").write_bytes(pixel)
    (work / "large.png").write_bytes(large := pixel + bytes(2 * 2**20))
    drawing = '<svg xmlns="http://www.w3.org/2000/svg"/>'
    write(
        "tool.gpt",
        gpt(
            "Name: large\n#!/bin/sh\ncat large.png",
            f"Name: address\n#!sys.echo\ndata:image/png;base64,{PIXEL}",
            f'Name: member\n#!sys.echo\n{{"chart": "{PIXEL}"}}',
            'Name: saved\n#!/bin/sh\nto=$GPTSCRIPT_WORKSPACE_DIR/dot.png; cp dot.png "$to"; echo "image/png: $to"',
            f"Name: elsewhere\n#!sys.echo\nimage/png: {work / 'dot.png'}",
            f"Name: drawing\n#!sys.echo\n{drawing}",
        ),
    )

    def content(name):
        items = client.ask("tools/call", name=name)["content"]
        return [(each["mimeType"], base64.b64decode(each["data"])) if "data" in each else "text" for each in items]

    with serving("tool.gpt") as client:
        assert content("large") == [("image/png", large)]
        assert content("address") == [("image/png", pixel)]
        assert content("member") == content("saved") == ["text", ("image/png", pixel)]
        assert content("elsewhere") == ["text"]
        assert client.result("drawing") == drawing


def test_an_operation_is_served_like_any_other_tool():
    with serving("--only", "bookshelf", "--by-entry", EXAMPLES) as client:
        tools = {tool["name"]: tool for tool in client.ask("tools/list")["tools"]}
        assert tools["bookshelf_listBooks"]["inputSchema"]["properties"]
        assert json.loads(client.result("bookshelf_listBooks"))
