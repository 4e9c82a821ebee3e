"""Holding a call to a tool before it starts, so that the user can look at it, change it or answer for it."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from gptstudio.formats.json_values import dumps, is_same
from gptstudio.language.body import BodyKind
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.events import PAUSE, Call, Role
from gptstudio.runtime.input_secrets import secrets_by_schema
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.run import Run
from gptstudio.secrets.masking import MASK
from gptstudio.secrets.policy import is_all_secret


class Pause(NamedTuple):
    """A call that is about to start. Its input and its variables are masked."""

    call: Call
    tool: LoadedTool
    caller: str
    """The title of the tool that makes the call. The run's own call has none."""
    is_by_model: bool
    variables: Mapping[str, str]
    """What the run, the caller and the arguments set."""
    inherited: Mapping[str, str]
    can_edit: bool
    can_answer: bool
    """A made-up credential might be stored, and a run with a made-up result would be no run at all."""


class Decision(NamedTuple):
    """How a paused call goes on."""

    input: str | None = None
    """The input in place of the call's own. A value that is still a mask stands for the secret that it hid."""
    result: str | None = None
    """A result to give without running the tool."""
    is_failure: bool = False


class Debugger(Protocol):
    def stops_at(self, run: Run, tool: LoadedTool, *, is_by_model: bool) -> bool: ...

    async def decide(self, run: Run, pause: Pause) -> Decision: ...


class Pausing(Middleware):
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger

    async def around_call(self, work: Work, context: CallContext) -> None:
        if self._debugger.stops_at(context.run, context.tool, is_by_model=_is_by_model(context)):
            await _pause_then(self._debugger, work, context)
        else:
            await work(context)


async def _pause_then(debugger: Debugger, work: Work, context: CallContext) -> None:
    output, began = context.output, time.monotonic()
    changes: dict[str, Any] = {}
    try:
        with context.run.time_limit.held(), output.paused():
            output.attach(PAUSE, {})
            decision = await debugger.decide(context.run, _pause_of(context))
        if decision.result is not None:
            changes["isMadeUp"] = True
        elif decision.input is not None:
            context.input = _with_secrets_back(decision.input, output.call.input, context.input)
            if output.call.role is Role.RUN:  # As if they had been typed in the form.
                context.secrets.add(secrets_by_schema(context.tool.tool, context.input))
            changes["input"] = context.run.shown_input(context.input, context.tool)
    finally:
        output.attach(PAUSE, changes | {"seconds": round(time.monotonic() - began, 3)})
    if decision.result is None:
        if changes:
            output.note(f"The input was changed at a pause, to: {changes['input']}")
        await work(context)
        return
    output.note("The tool did not run. This result was made up at a pause:")
    output.give(decision.result)
    if decision.is_failure:
        raise CallError("a failure was made up at a pause")


def _is_by_model(context: CallContext) -> bool:
    caller = context.caller
    is_called = context.output.call.role is Role.CALLED
    return bool(is_called and caller and caller.tool.tool.body.kind is BodyKind.PROMPT)


def _pause_of(context: CallContext) -> Pause:
    call, is_secret = context.output.call, context.output.is_secret
    mask = context.secrets.with_suspects().mask
    own: dict[str, str] = {}
    inherited: dict[str, str] = {}
    for name, value in sorted(context.variables.for_body(context.tool, call.input, origin=context.origin).items()):
        is_inherited = context.variables.inherited.get(name) == value and not name.startswith("GPTSCRIPT_")
        (inherited if is_inherited else own)[name] = MASK if is_all_secret(name, value) else mask(value)
    del own["GPTSCRIPT_CONTEXT"]  # The context tools have not run yet.
    caller = context.caller.tool.title if context.caller and call.parent else ""
    can_answer = not is_secret and call.role not in (Role.RUN, Role.CREDENTIAL)
    return Pause(call, context.tool, caller, _is_by_model(context), own, inherited, not is_secret, can_answer)


def _with_secrets_back(edited: str, shown: str, real: str) -> str:
    """Each argument that the user has left as it was shown is the real one."""
    with suppress(CallError):
        new, old, true = map(json_object, (edited, shown, real))
        if new is not None and MASK in dumps(new):
            edited = dumps(_restored(new, old, true))
    if MASK in edited and MASK not in real:
        raise CallError("a value with a hidden secret in it was changed; replace all of that value, or none of it")
    return edited


def _restored(edited: Any, shown: Any, real: Any) -> Any:
    if is_same(edited, shown):
        return real
    if isinstance(edited, dict) and isinstance(shown, dict) and isinstance(real, dict):
        return {
            name: _restored(value, shown[name], real[name]) if name in shown and name in real else value
            for name, value in edited.items()
        }
    return edited
