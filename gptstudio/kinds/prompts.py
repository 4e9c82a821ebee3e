"""Prompts as a kind of tool. The `agent` package does their work."""

from typing import TYPE_CHECKING

from gptstudio.language.body import BodyKind
from gptstudio.runtime.kind import BodyIcon, Kind

if TYPE_CHECKING:
    from gptstudio.runtime.call import CallContext


class Prompts(Kind):
    bodies = (BodyIcon(BodyKind.PROMPT, "prompt", "purple"),)

    async def run(self, context: "CallContext") -> None:
        from gptstudio.agent.chat import run_chat
        from gptstudio.agent.prompt import Prompt

        prompt = Prompt(context)
        await (run_chat(prompt) if context.tool.is_chat else prompt.run_once())


KIND = Prompts()
