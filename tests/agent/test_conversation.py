import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptstudio.agent.conversation import Conversation
from gptstudio.agent.protocols import PROTOCOLS
from gptstudio.agent.state import turns_from_json, turns_to_json
from gptstudio.config.models import Api, ModelProtocol, Service
from gptstudio.runtime.models import ModelRequest, Original, Quirks, Reply, ToolCall, ToolResult
from tests.support.models import check_pairing, messages_of, steps_of

TEXTS = st.sampled_from(["", " ", "words"])
CALLS = st.builds(
    ToolCall,
    st.sampled_from(["", "a", "a_1"]),
    st.sampled_from(["tool", "", "look it up!"]),
    st.sampled_from(["", "{}", '{"x": ', "[]", '{"x": 1e999}', '{"x": "\\ud83d"}', '{"x": 1}']),
)
# A call that has no result was stopped. The others gave nothing, gave something, failed or were denied.
RESULTS = st.dictionaries(
    st.integers(0, 3),
    st.sampled_from([ToolResult(""), ToolResult("ok"), ToolResult("denied", True), ToolResult("", True)]),
)
# What came with a reply may not fit its calls, as in a state that has been tampered with.
ORIGINALS = st.sampled_from(
    [
        None,
        Original(ModelProtocol.CHAT, "model", ({"reasoning": "hm"}, {"type": "function", "extra": 1})),
        Original(ModelProtocol.RESPONSES, "model", ({"type": "reasoning"}, {"type": "function_call", "id": "fc"})),
        Original(ModelProtocol.MESSAGES, "model", ({"type": "text", "text": "so"}, {"type": "tool_use", "id": "x"})),
    ]
)
STEPS = st.one_of(
    TEXTS,
    st.tuples(
        st.builds(Reply, TEXTS, st.lists(CALLS, max_size=3).map(tuple), original=ORIGINALS, quirks=st.just(Quirks())),
        RESULTS,
    ),
    st.none(),
)


@settings(max_examples=200)
@given(st.lists(STEPS, max_size=12))
def test_every_protocol_always_gets_each_call_with_its_result(steps):
    conversation, last_message = Conversation(), None
    for number, step in enumerate(steps):
        if step is None:
            conversation.drop_oldest()
        elif isinstance(step, str):
            conversation.add_message(text := step.replace("words", f"message {number}"))
            last_message = text if step == "words" else last_message
        else:
            conversation.add_reply(*step)
    request = ModelRequest("model", "system", conversation.turns)
    openai, *others = (messages_of(each.body(Service(Api.OPENAI), request)) for each in PROTOCOLS.values())
    for messages in (openai, *others):
        check_pairing(messages)
        assert json.dumps(messages, ensure_ascii=False, allow_nan=False).encode()
        assert last_message is None or ("user", last_message) in steps_of(messages)
        assert (steps_of(messages)[0][0], steps_of(messages)[-1][0] in ("user", "result")) == ("user", True)
        assert not any(name in json.dumps(messages) for name in ('"name": ""', "look it up!"))
    assert all(
        isinstance(json.loads(call["function"]["arguments"]), dict)
        for each in openai
        for call in each.get("tool_calls", ())
    )
    assert turns_from_json(json.loads(json.dumps(turns_to_json(conversation.turns)))) == conversation.turns


@pytest.mark.parametrize("data", [{}, [1], [{"is_users": False, "text": "", "exchanges": [[["id", "name", "{}"]]]}]])
def test_a_damaged_state_is_refused(data):
    with pytest.raises(ValueError, match=r"turn|Turn"):
        turns_from_json(data)


def test_a_resumed_conversation_uses_no_id_twice():
    first, second = Conversation(), Conversation()
    first.add_reply(reply := Reply(calls=(ToolCall("a", "tool", ""),)))
    second.add_message("later")
    second.resume(first.turns)
    second.add_reply(reply)
    earlier, message, last = second.turns
    assert (earlier.exchanges[0].call.id, message.text, last.exchanges[0].call.id) == ("a", "later", "a_1")
