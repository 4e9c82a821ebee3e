"""Who answers the questions of a nested run."""

import json
import os
import time
from collections.abc import Mapping
from typing import Any

from gptstudio.formats.json_values import as_text
from gptstudio.runtime import web
from gptstudio.runtime.events import Call
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.questions.user import Approval, Consent, Permission, Question
from gptstudio.sdk_server.members import timestamp
from gptstudio.sdk_server.nested.calls import EventStream
from gptstudio.sdk_server.request import SdkRequest

_ANSWER_LIMIT = 2**20


class NestedUser:
    """Approvals and our own forms stay with the user of the run around. Other questions go where `env` says."""

    can_chat = False
    """A chat goes on by further requests."""

    def __init__(self, request: SdkRequest, events: EventStream) -> None:
        env = request.body.env()
        self._caller = request.caller
        self._user = request.caller.user
        self.terminal = self._user.terminal
        self._address, self._token = env.get("GPTSCRIPT_PROMPT_URL", ""), env.get("GPTSCRIPT_PROMPT_TOKEN", "")
        self._events = events

    async def chat(self, run: Call, name: str) -> str | None:
        return None

    async def approve(self, approval: Approval) -> Consent:
        return await self._user.approve(approval)

    async def permit(self, permission: Permission) -> bool:
        return await self._user.permit(permission)

    async def answer(self, question: Question) -> Mapping[str, str]:
        if question.title or (self._token and self._address in ("", self._caller.address)):
            return await self._user.answer(question)
        given = await (self._post if self._token else self._ask_caller)(_question_json(question))
        answers = {name: as_text(value) for name, value in given.items() if value is not None}
        return {field.name: "" for field in question.fields} | answers

    async def _ask_caller(self, question: dict[str, Any]) -> dict[str, Any]:
        id_ = os.urandom(8).hex()
        with self._caller.expecting(f"/prompt-response/{id_}") as answer:
            self._events.send({"prompt": {"type": "prompt", "id": id_, "time": timestamp(time.time()), **question}})
            return await answer

    async def _post(self, question: dict[str, Any]) -> dict[str, Any]:
        headers = [(b"Authorization", f"Bearer {self._token}".encode()), (b"Content-Type", b"application/json")]
        async with web.request("POST", self._address, json.dumps(question).encode(), headers, follow=False) as response:
            await web.check_status(response)
            return arguments_of((await web.read_whole(response, _ANSWER_LIMIT)).decode(errors="replace"))


def _question_json(question: Question) -> dict[str, Any]:
    fields = [
        {"name": each.name, "description": each.description, "sensitive": each.sensitive, "options": each.options}
        for each in question.fields
    ]
    return {"message": question.message, "fields": fields, "sensitive": any(each.sensitive for each in question.fields)}
