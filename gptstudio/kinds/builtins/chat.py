"""Built-ins about the conversation and its model."""

import json

from gptstudio.config.credential import MODEL_CREDENTIAL
from gptstudio.config.models import Api
from gptstudio.kinds.builtins.context_json import chats_json, context_json
from gptstudio.kinds.builtins.definition import Arguments, Field, builtin
from gptstudio.language.body import CHAT_FINISH
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.ownership import require_agreement
from gptstudio.runtime.routing import default_openai_service


class Finish(Arguments):
    result: str = Field("", alias="return", description="What the conversation has come to")


@builtin("sys.chat.finish", Finish, "Ends the conversation, and gives its result to whoever began it")
async def finish(given: Finish, _context: CallContext) -> str:
    return CHAT_FINISH + given.result


@builtin("sys.chat.current", Arguments, "Gives the current conversation as JSON")
async def current(_given: Arguments, context: CallContext) -> str:
    return json.dumps(next(reversed(chats_json(context)), {}), ensure_ascii=False)


@builtin("sys.chat.history", Arguments, "Gives the current conversation and those that led to it, as JSON")
async def history(_given: Arguments, context: CallContext) -> str:
    return json.dumps({"history": chats_json(context)}, ensure_ascii=False)


@builtin("sys.context", Arguments, "Gives the program and the current call as JSON")
async def program_and_call(_given: Arguments, context: CallContext) -> str:
    return json.dumps(context_json(context), ensure_ascii=False)


@builtin(MODEL_CREDENTIAL, Arguments, "A credential with the default model service's key and address")
async def credential(_given: Arguments, context: CallContext) -> str:
    service = await default_openai_service(context)
    if not service.is_set_up:
        context.output.note("No OpenAI-protocol service is set up, so this credential sets nothing.")
        return ""
    if service.key or service.query:
        await require_agreement(context, MODEL_CREDENTIAL, "your model service's key")
    address = f"{service.base}?{service.query}".removesuffix("?")
    variables = {Api.OPENAI.key_variable: service.key or "none", Api.OPENAI.address_variable: address}
    return json.dumps({"env": variables, "ephemeral": True})
