import base64
import json

import pytest

from gptstudio.agent.attachments import read_attachment
from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError
from gptstudio.runtime.questions.messages import OPENING, Message
from gptstudio.saved_runs.capturing import Capture
from tests.support.models import Refuses, Says, calls, messages_of, steps_of
from tests.support.runs import gpt

PNG = b"\x89PNG\r\n\x1a\n" + b"picture"
TALK = "Chat: true\nTalk."


def converse(bench, *steps):
    """Each step is a message, or a function of the run that gives one."""
    left = list(steps)

    async def chat(call, name):
        step = left.pop(0) if left else None
        return step(bench._runs[-1].run) if callable(step) else step

    bench.user.chat = chat


def heard(model):
    return [text for _, text in steps_of(messages_of(model.requests[-1])) if text not in ("Begin.", "Talk.")]


def saving(write, message, *blocks):
    return lambda _: write("tool.gpt", gpt(*blocks)) and message


def test_a_saved_prompt_and_its_new_tool_apply_to_the_next_message(bench, model, write):
    converse(bench, saving(write, "one", "Chat: true\nTools: Clock\nShout.", "Name: Clock\n#!sys.echo\nnoon"))
    model.script = [Says("Hello."), calls(("Clock", {})), Says("NOON.")]
    run = bench.run(TALK)
    assert (model.system(), model.results(), heard(model)[-4:-2]) == ("Shout.", ["noon"], ["Hello.", "one"])
    assert "The changes to tool.gpt apply" in run.shown


def test_a_called_agent_follows_its_file_and_is_not_its_own_peer(bench, model, write):
    others = "Chat: true\nAgents: Sales, Help\nGreet.", "Name: Help\nChat: true\nHelp."
    converse(bench, saving(write, "one", *others, "Name: Sales\nChat: true\nHaggle."))
    model.script = [calls(("Sales", {})), Says("Sales here."), Says("Half price."), Says("Bye.")]
    bench.run(*others, "Name: Sales\nChat: true\nSell.")
    assert (model.system(2), [name.lower() for name in model.offered(2)]) == ("Haggle.", ["help"])


def test_a_new_credential_is_gathered_for_the_next_message(bench, model, write):
    key = 'Name: key\n#!/bin/sh\necho \'{"env": {"MOOD": "up"}, "ephemeral": true}\''
    mood = 'Name: mood\n#!/bin/sh\ntest "$MOOD" = up && echo "It is set."'
    converse(bench, saving(write, "one", "Chat: true\nCredential: key\nContext: mood\nTalk.", key, mood))
    model.script = [Says("Hello."), Says("Yes.")]
    bench.run(TALK)
    assert "It is set." in model.system()


def test_a_broken_file_keeps_the_message_for_a_retry(bench, model, write):
    broken = saving(write, "one", "Chat: true\nTools: nowhere\nTalk.")
    converse(bench, broken, saving(write, Message(is_retry=True), TALK))
    model.script = [Says("Hello."), Says("Yes.")]
    run = bench.run(TALK)
    assert "nowhere" in run.shown
    assert (len(model.requests), heard(model)[-2:]) == (2, ["Hello.", "one"])


def test_an_edit_replaces_a_message_and_all_after_it(bench, model):
    converse(bench, "one", "two", "three", lambda run: Message("TWO", replaces=sorted(run.editable)[1]))
    model.script = [Says(text) for text in "ABCDE"]
    bench.run(TALK)
    assert heard(model)[-4:] == ["A", "one", "B", "TWO"]


def test_the_input_can_be_edited_like_a_message(bench, model):
    converse(bench, lambda run: Message(run.editable[OPENING].text.upper(), replaces=OPENING))
    model.script = [Says("A"), Says("B")]
    bench.run(TALK, input="hi")
    assert heard(model) == ["HI"]


def test_a_retry_on_another_model_is_for_that_one_reply(bench, model):
    def retry_on_another(_run):
        return Message(is_retry=True, model=f"{model.requests[0]['model']}-2")

    converse(bench, Message(is_retry=True), "one", retry_on_another, "two")
    model.script = [Says(text) for text in "ABCDE"]
    bench.run(TALK, input="hi")
    assert [each["model"].endswith("-2") for each in model.requests] == [False, False, False, True, False]
    assert heard(model)[-5:] == ["hi", "B", "one", "D", "two"]


def test_attached_text_and_pictures_reach_the_model(bench, model, tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    (tmp_path / "b.txt").write_text("the secret of Oslo")
    converse(bench, Message("Look", (read_attachment(tmp_path / "a.png"), read_attachment(tmp_path / "b.txt"))))
    model.script = [Says("Hello."), Says("I see.")]
    bench.run(TALK)
    sent = json.dumps(messages_of(model.requests[-1])[-1])
    assert all(part in sent for part in ("Look", "a.png", "the secret of Oslo", base64.b64encode(PNG).decode()))


def test_a_refused_picture_is_told_of_and_the_chat_goes_on(bench, model, tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    converse(bench, Message("Look", (read_attachment(tmp_path / "a.png"),)))
    model.script = [Says("Hello."), Refuses(400, "no image input"), Says("I cannot.")]
    run = bench.run(TALK)
    assert "refuses the request with images" in run.shown
    assert "you cannot see them" in heard(model)[-1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\0\1", "kind of file"), (b"%PDF-1.4", "kind of file"), (PNG * 300_000, "scale"), (b"a" * 500_001, "a part")],
    ids=["binary", "pdf", "large picture", "long text"],
)
def test_a_file_that_cannot_be_sent_whole_is_refused(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(FileError, match=cause):
        read_attachment(tmp_path / "file")


def test_a_retried_chat_cannot_be_saved_as_a_test(bench, model):
    converse(bench, Message(is_retry=True))
    model.script = [Says("A"), Says("B")]
    with pytest.raises(EditError, match="a retry"):
        Capture.of(bench.run(TALK).run)
