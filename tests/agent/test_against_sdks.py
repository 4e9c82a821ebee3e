"""The makers' own clients as the oracle: our requests fit their types, and they read our scripted replies.

Each is imported by the tests that use it, since that takes seconds.
"""

import base64
import re
from collections.abc import Iterator
from typing import get_args

import pytest
from pydantic import TypeAdapter

from gptstudio.agent.backend import model_names
from gptstudio.agent.protocols.parts import stop_for
from gptstudio.config.models import Api, Service
from tests.support.models import Refuses, Says, calls
from tests.support.pictures import png

CALLING = calls(("look", {"word": "a"}), text="So.", thinking="Hm.")
MESSAGE = {"role": "user", "content": "Go."}


def client_for(api, model):
    if api is Api.ANTHROPIC:
        from anthropic import Anthropic

        return Anthropic(base_url=model.url, api_key="the-key")
    from openai import OpenAI

    return OpenAI(base_url=f"{model.url}/v1", api_key="the-key")


def request_type(protocol):
    if protocol == "messages":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming

        return MessageCreateParamsStreaming
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    return CompletionCreateParamsStreaming if protocol == "chat" else ResponseCreateParamsStreaming


def consumed(value):
    """Pydantic validates an iterable only as it is read."""
    if isinstance(value, dict):
        return {name: consumed(item) for name, item in value.items()}
    return [consumed(item) for item in value] if isinstance(value, list | Iterator) else value


def test_our_requests_fit_the_types_with_no_member_left_over(bench, model, protocol):
    photo = f"Name: photo\n#!sys.echo\n{base64.b64encode(png(2, 2)).decode()}"
    # Reasoning is not a part of OpenAI's own chat completions.
    first = calls(("photo", {}), ("missing", {}), text="So.", thinking="" if protocol == "chat" else "Hm.")
    model.script = [first, *[Refuses(400, "only json_schema")] * (protocol != "messages"), Says("{}")]
    # Anthropic's types have lost the temperature, which its older models and other servers still take.
    temperature = "" if protocol == "messages" else "Temperature: 0.5\n"
    bench.result(f"Tools: photo\n{temperature}Max Tokens: 9\nJSON Response: true\nGo.", photo, input="Now.")
    adapter = TypeAdapter(request_type(protocol))
    assert [consumed(adapter.validate_python(request)) for request in model.requests] == model.requests


@pytest.mark.parametrize("reply", [CALLING, Says("So.", stop="cut short"), Says(stop="refused")], ids=range(3))
def test_the_scripted_events_fit_the_types(model_server, protocol, reply):
    model_server.script = [reply]
    with client_for(Api.ANTHROPIC if protocol == "messages" else Api.OPENAI, model_server) as client:
        if protocol == "messages":
            stream = client.messages.create(model="tiny", messages=[MESSAGE], max_tokens=9, stream=True)
        elif protocol == "chat":
            stream = client.chat.completions.create(model="tiny", messages=[MESSAGE], stream=True)
        else:
            stream = client.responses.create(model="tiny", input=[MESSAGE], stream=True)
        events = list(stream)
    # The clients build their events without validating them.
    assert len([type(event).model_validate(event.to_dict()) for event in events]) > 1


def test_the_clients_make_the_same_of_a_scripted_reply_as_the_script_says(model_server):
    model_server.script = [CALLING] * 3
    with client_for(Api.OPENAI, model_server) as client:
        with client.chat.completions.stream(model="tiny", messages=[MESSAGE]) as stream:
            message = stream.get_final_completion().choices[0].message
        with client.responses.stream(model="tiny", input=[MESSAGE]) as stream:
            response = stream.get_final_response()
    with (
        client_for(Api.ANTHROPIC, model_server) as client,
        client.messages.stream(model="tiny", messages=[MESSAGE], max_tokens=9) as stream,
    ):
        thinking, text, use = stream.get_final_message().content
    function, call = message.tool_calls[0].function, response.output[-1]
    assert (message.content, function.name, function.arguments) == ("So.", "look", '{"word": "a"}')
    assert (response.output_text, call.name, call.arguments) == ("So.", "look", '{"word": "a"}')
    assert (thinking.thinking, text.text, use.name, use.input) == ("Hm.", "So.", "look", {"word": "a"})


@pytest.mark.parametrize("api", Api)
def test_we_list_models_with_the_paths_and_headers_of_the_makers_client(wait, model_server, monkeypatch, api):
    monkeypatch.setenv(api.address_variable, model_server.url)
    monkeypatch.setenv(f"{api.name}_CUSTOM_HEADERS", "X-Gateway: a: b\nno header\n X-Team :blue")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-1")
    model_server.names, model_server.page_size = list("abcde"), 2 if api is Api.ANTHROPIC else 5
    with client_for(api, model_server) as client:
        names = [each.id for each in client.models.list()]
    pages = len(model_server.paths)
    assert wait(model_names(Service(api, model_server.url, "the-key"))) == names == model_server.names
    theirs, ours = (
        {name.lower(): value for name, value in headers.items() if not re.match("(?i)x-stainless|user-agent", name)}
        for headers in (model_server.headers[0], model_server.headers[-1])
    )
    assert (ours, model_server.paths[pages:]) == (theirs, model_server.paths[:pages])


def test_we_know_every_stop_reason_of_the_makers():
    from anthropic.types import StopReason
    from openai.types.chat.chat_completion import Choice

    reasons = {*get_args(StopReason), *get_args(Choice.model_fields["finish_reason"].annotation)}
    # A turn pauses only for the service's own tools, which we never offer.
    assert len([stop_for(reason, dict) for reason in reasons - {"pause_turn"}]) > 8
