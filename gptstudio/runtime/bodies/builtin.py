"""A body that is a built-in. The user approves it first if a model is behind the call."""

from contextlib import nullcontext

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.questions.approval import approve, model_behind

# Each reads a file and writes it back, which two prompts must not do at once.
_REWRITING = ("sys.edit_file", "sys.write", "sys.append")


async def run(context: CallContext) -> None:
    from gptstudio.kinds.builtins import BUILTINS  # They need pydantic, which is slow to import.

    builtin, permissions = BUILTINS[context.tool.title], context.run.permissions
    given = json_object(context.input.strip() or "{}")
    if given is None and context.tool.tool.parameters:
        raise NotStartedError(f"{builtin.name}: the input must be a JSON object")
    arguments = given or {}
    async with context.run.file_turn if builtin.name in _REWRITING else nullcontext():
        is_reviewed = model_behind(context) and not permissions.grants_all
        if is_reviewed and (detail := await builtin.review(arguments, context)) is not None:
            await approve(context, builtin.name, detail)
        context.output.give(await builtin.run(arguments, context))
