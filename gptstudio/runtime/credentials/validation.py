"""Running a tool that judges a credential, or a provider's settings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import Variables

_CAUSE_BYTES = 4000


async def run_validation(context: CallContext, tool: LoadedTool, variables: Variables, role: Role) -> None:
    """A tool that fails or reports an error raises `CallError`, with its standard error, the real cause, beneath."""
    call, output, failure = await context.call(tool, role=role, work=_judge, variables=variables)
    errors = list(_reported_errors(output))
    if errors or failure:
        beneath = call.spool.tail(_CAUSE_BYTES, (Stream.STDERR,) if errors else tuple(Stream))
        raise CallError("\n".join(filter(None, [*(errors or [str(failure)]), beneath])))


async def _judge(context: CallContext) -> None:
    await context.runner.run_tool(context)
    if any(_reported_errors(context.output.result)):
        raise CallError("it reports an error")


def _reported_errors(output: str) -> Iterator[str]:
    """The error of each JSON object in the output, whatever plain text lies around it."""
    decoder, end = json.JSONDecoder(), 0
    for opening in re.finditer(r'\{\s*"', output):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                data, end = decoder.raw_decode(output, opening.start())
                if error := data.get("error"):
                    yield error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
