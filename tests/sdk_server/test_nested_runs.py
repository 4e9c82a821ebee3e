import json
import re
import threading
from pathlib import Path

import pytest

from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.questions.user import Consent
from tests.support.models import Says, calls
from tests.support.processes import is_alive
from tests.support.runs import gpt

SLEEPS = "#!/bin/sh\necho $$; exec sleep 600"
ASKS = {"file": "sys.prompt", "input": '{"message": "PIN?", "fields": "pin", "sensitive": "true"}'}


@pytest.fixture
def asking(model_server):
    """The options of a request whose prompts go to the model on loopback."""
    return {"BaseURL": model_server.url, "APIKey": "key-of-the-request", "DefaultModel": "tiny"}


def content_of(event):
    return event["output"][-1]["content"].strip()


def test_each_call_is_told_in_order_and_shown_under_the_caller(sdk, write):
    write(
        "lib/tool.gpt",
        gpt(
            "Name: first",
            "Name: main\nParam: who: Whom\nContext: about\nCredential: key\nOutput Filter: loud\n"
            '#!/bin/sh\necho "$WHO $FROM $KEY $GPTSCRIPT_CONTEXT"',
            "Name: about\n#!sys.echo\ncontext",
            'Name: key\n#!sys.echo\n{"env": {"KEY": "secret-key"}, "refreshToken": "never-told"}',
            'Name: loud\n#!/bin/sh\nprintf "%s!" $OUTPUT',
        ),
    )
    stream = sdk.stream(file="lib", subTool="main", input='{"who": "you"}', Env=["FROM=a", "FROM=b"])
    assert stream.result() == "you!b!secret-key!context!"
    told = [
        (kind, each["tool"]["name"], each["toolCategory"]) for kind, each in stream.events if kind.startswith("call")
    ]
    assert [each for each in told if each[0] != "callProgress"] == [
        ("callStart", "main", ""),
        ("callStart", "key", "credential"),
        ("callFinish", "key", "credential"),
        ("callStart", "about", "context"),
        ("callFinish", "about", "context"),
        ("callStart", "loud", "output"),
        ("callFinish", "loud", "output"),
        ("callFinish", "main", ""),
    ]
    main, *others = stream.of_type("callStart")
    assert [main["parentID"], *{each["parentID"] for each in others}] == ["", main["id"]]
    caller, *called = sdk.run.calls
    assert "never-told" not in json.dumps(stream.events)
    assert [(call.name, call.parent) for call in called[:2]] == [("main", caller), ("key", called[0])]
    assert "secret-key" not in sdk.run.shown


def test_a_failure_holds_its_output_and_spares_the_caller(sdk):
    failing = gpt("Context: bad\n#!/bin/true", "Name: bad\n#!/bin/sh\necho out of paper >&2; exit 3")
    assert sdk.stream(failing).until("stderr").endswith("exited with code 3\nout of paper")
    assert sdk.stream("#!/bin/sh\necho half; exit 1").until("stderr").endswith("code 1\nhalf")
    assert sdk.stream(file="sys.abort", input='{"message": "enough"}').until("stderr") == "aborted: enough"
    assert sdk.error("run", content="Tools: gone\nhi")[1].startswith("inline.gpt:1: there is no tool or file named")
    assert not sdk.run.run.finished.done()


def test_tool_definitions_keep_their_text_their_types_and_their_place(sdk, write, model_server, asking):
    write("a from b/near.gpt", "#!sys.echo\nnear")
    prompt = "Name: not a header\n---\nnor a divider"
    schema = {"type": "object", "properties": {"Count": {"type": "integer"}}, "required": ["Count"]}
    tools = [
        {"name": "", "tools": ["double", "near.gpt"], "maxTokens": 0, "temperature": None, "instructions": prompt},
        {
            "Name": "double",
            "description": "a\nb",
            "arguments": schema,
            "instructions": "#!/bin/sh\necho $((COUNT * 2))",
        },
    ]
    model_server.script += [calls(("double", {"Count": 21}), ("near", {})), Says("Done.")]
    stream = sdk.stream(toolDefs=tools, location="a from b/any.gpt", **asking)
    assert (stream.result(), model_server.results()) == ("Done.", ["42\n", "near"])
    assert model_server.system().endswith(prompt)
    assert model_server.requests[0]["tools"][0]["function"]["parameters"] == schema
    assert model_server.headers[0]["Authorization"] == "Bearer key-of-the-request"
    finish = stream.of_type("callFinish")[-1]
    assert (len(finish["output"][0]["subCalls"]), finish["usage"]["totalTokens"]) == (2, 26)


def test_a_models_reply_is_told_as_it_comes(sdk, model_server, asking):
    model_server.script += [Says("So far", gate=(gate := threading.Event()))]
    stream = sdk.stream("Say something.", **asking)
    while content_of(stream.until("callProgress")) != "So far":
        pass
    gate.set()
    assert stream.result() == "So far"


def test_a_nested_model_needs_the_users_approval(sdk, bench, model_server, asking, work):
    bench.user.consents = [Consent.DENIED, Consent.FOR_THIS_RUN]
    for name in ("denied", "allowed", "again"):
        model_server.script += [calls(("exec", {"command": f"mkdir {name}"})), Says("Done.")]
        sdk.result("Tools: sys.exec\nAct.", **asking)
    assert [(work / name).exists() for name in ("denied", "allowed", "again")] == [False, True, True]
    assert len(bench.user.approvals) == 2


def test_with_confirm_what_acts_waits_for_the_caller(sdk, work):
    text = gpt("Context: quiet, sys.time.now\n#!/bin/sh\ntouch ran", "Name: quiet\n#!sys.echo\nx")
    for reply, result in (({"message": "no way"}, "no way"), ({"Accept": True}, "")):
        stream = sdk.stream(text, confirm=True)
        waiting = stream.until("callConfirm")
        assert (waiting["parentID"], (work / "ran").exists()) == ("", False)
        assert sdk.send(f"confirm/{waiting['id']}", reply).status == 202
        assert stream.result() == result
    assert (work / "ran").exists()


def test_a_question_goes_where_the_env_says(sdk, bench, server):
    bench.user.answers = [{"pin": "from-the-user"}]
    assert json.loads(sdk.result(env=sdk.asking_env, **ASKS)) == {"pin": "from-the-user"}
    stream = sdk.stream(**ASKS)
    asked = stream.until("prompt")
    assert (asked["message"], asked["sensitive"], asked["fields"][0]["name"]) == ("PIN?", True, "pin")
    assert sdk.send(f"prompt-response/{asked['id']}", pin="from-the-caller").status == 202
    assert json.loads(stream.result()) == {"pin": "from-the-caller"}
    server.pages["/ask"] = '{"pin": "from-the-server"}'
    env = [f"GPTSCRIPT_PROMPT_URL={server.url}/ask", "GPTSCRIPT_PROMPT_TOKEN=theirs"]
    assert json.loads(sdk.result(env=env, **ASKS)) == {"pin": "from-the-server"}
    assert server.received[0].headers["Authorization"] == "Bearer theirs"
    assert [question.asker for question in bench.user.questions] == ["caller"]
    assert "from-the" not in sdk.run.shown


def test_an_override_stands_in_for_a_credential_and_is_masked(sdk):
    text = gpt("Credential: no as key\n#!/bin/sh\necho $A $B", "Name: no\n#!/bin/false")
    assert sdk.result(text, credentialOverrides=["key:A=secret-a,B"], env=["B=secret-b"]) == "secret-a secret-b"
    assert "secret-" not in sdk.run.shown
    assert sdk.error("run", content=text, credentialOverrides=["key"])[0] == 400


def test_a_workspace_is_fresh_unless_one_is_named(sdk, work):
    prints = '#!/bin/sh\ncd "$GPTSCRIPT_WORKSPACE_DIR" && echo "$GPTSCRIPT_WORKSPACE_ID"'
    fresh = sdk.result(prints, env=[f"GPTSCRIPT_WORKSPACE_ID={sdk.workspace}"])
    assert not Path(fresh.removeprefix("directory://")).exists()
    assert sdk.result(prints, workspace=sdk.workspace) == sdk.workspace
    assert sdk.result(prints, workspace="new") == f"directory://{work / 'new'}"
    assert sdk.error("run", content=prints, workspace=f"directory://{work}")[0] == 404


@pytest.mark.parametrize("way", ["stop", "abort", "hang up"])
def test_a_nested_run_is_stopped(sdk, qtbot, way):
    stream = sdk.stream(SLEEPS)
    pid = content_of(stream.until("callProgress"))
    if way == "stop":
        sdk.run.run.stop()
        assert stream.until("stderr") == f"stopped\n{pid}"
    elif way == "abort":
        assert sdk.send(f"abort/{stream.of_type('runStart')[0]['id']}", b"null").status == 200
        assert stream.result().split("\n") == [pid, "", "ABORTED BY USER"]
    else:
        stream.hang_up()
    qtbot.waitUntil(lambda: sdk.run.run.calls[sdk.run.calls[1]] is not None)
    assert (sdk.run.run.calls[sdk.run.calls[1]].outcome.ending, is_alive(pid)) == (Ending.STOPPED, False)


def test_a_chat_goes_on_from_its_state_through_a_chat_that_takes_over(sdk, connect, model_server, asking):
    def say(client, message, state):
        result = client.stream(text, input=message, chatState=json.dumps(state), **asking).until("stdout")
        replies.append((result["content"], result["toolID"].rpartition(":")[2], result["done"]))
        return result["state"]

    text = gpt(
        "Name: host\nChat: true\nAgents: cook\nTools: sys.chat.finish\nGreet.",
        "Name: cook\nChat: true\nTools: sys.chat.finish\nCook.",
    )
    model_server.script += [Says("Hello."), calls(("cook", {})), Says("Soup?"), Says("Sure?")]
    model_server.script += [calls(("chatFinish", {"return": "soup it is"})), Says("Enjoy.")]
    model_server.script += [calls(("chatFinish", {"return": "bye"}))]
    replies, state = [], None
    for client, message in zip([sdk, sdk, connect(), sdk, sdk], ["Hi", "Food", "Yes", "Quite", "Thanks"], strict=True):
        state = say(client, message, state)
    going_on = [("Hello.", "host"), ("Soup?", "cook"), ("Sure?", "cook"), ("Enjoy.", "host")]
    assert replies == [*((*each, False) for each in going_on), ("bye", "", True)]
    said = [
        re.findall(r"\b(?:Hi|Food|Yes|Quite|Thanks)\b", json.dumps(each["messages"])) for each in model_server.requests
    ]
    assert (said[4], said[6], model_server.results()) == (["Yes", "Quite"], ["Hi", "Food", "Thanks"], ["soup it is"])
    assert sdk.error("run", content=text, chatState='{"version": 1, "chats": [{"turns": 3}]}')[0] == 400


def test_a_chat_goes_on_after_an_abort(sdk, model_server, asking):
    model_server.script += [Says("So far", gate=(gate := threading.Event())), Says("Again.")]
    stream = sdk.stream("Chat: true\nTalk.", input="First", **asking)
    stream.until("callProgress")
    sdk.send(f"abort/{stream.of_type('runStart')[0]['id']}")
    state = json.dumps(stream.until("stdout")["state"])
    gate.set()
    assert sdk.result("Chat: true\nTalk.", input="Second", chatState=state, **asking) == "Again."
    assert [each["content"] for each in model_server.requests[1]["messages"][1::2]] == ["First", "Second"]


def test_models_are_listed_with_every_key(sdk, model_server):
    [listed] = sdk.value("list-models", env=[f"OPENAI_BASE_URL={model_server.url}"])
    assert listed["id"] == "tiny"
    assert listed.keys() == {"id", "object", "created", "owned_by", "permission", "root", "parent", "metadata"}
    assert [each["id"] for each in sdk.value("list-models", providers=[model_server.url])] == ["tiny"]


def test_what_is_parsed_can_be_printed_and_loaded(sdk, write):
    def without_places(nodes):
        return [node["toolNode"]["tool"] | {"source": None} for node in nodes if "toolNode" in node]

    text = gpt(
        "!markdown\nNotes",
        "Name: a\nTools: b as c\nCredential: b as k\nParam: x: y\nTemperature: 0\nCache: false\nMetadata: k: v\n\nHi",
        "Name: b\n===\nName: in the body",
        "!metadata:b:list\none\ntwo",
    )
    nodes = sdk.value("parse", file=str(write("some.gpt", text)))["nodes"]
    printed = sdk.value("fmt", nodes=nodes)
    assert printed.startswith("!markdown\nNotes\n---\nName: a\n")
    assert without_places(sdk.value("parse", content=printed)["nodes"]) == without_places(nodes)
    program = sdk.value("load", content=text)["program"]
    [reference] = program["toolSet"][program["entryToolId"]]["toolMapping"]["b as c"]
    assert program["toolSet"][reference["toolID"]]["instructions"] == "Name: in the body"
    assert sdk.value("parse", content="") == {"nodes": []}
    assert sdk.error("parse", content="Name: a\nChat: x")[1].startswith("content:2: Chat must be")
    assert sdk.error("parse", file="gone.gpt") == (500, "gone.gpt: no such file or directory")
    assert len(sdk.run.calls) == 1
