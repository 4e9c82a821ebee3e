"""Asking the user before a model's call changes anything."""

from collections.abc import Mapping
from itertools import pairwise

from gptstudio.language.body import BodyKind
from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.events import Role
from gptstudio.runtime.kind import Kind
from gptstudio.runtime.questions.user import Approval
from gptstudio.runtime.request import Grant


class Approvals(Middleware):
    """A kind only says what there is to approve. Asking is done here, so that none can forget it."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self._kinds = kinds

    async def around_body(self, work: Work, context: CallContext) -> None:
        tool, permissions = context.tool, context.run.permissions
        if tool.tool.body.only_shares or not (kind := self._kinds.get(tool.tool.body.kind)):
            await work(context)
            return
        async with kind.lock(context):
            asker = "" if Grant.ACTIONS in permissions.grants else chooser_of(context)
            if asker and (detail := await kind.review(context)) is not None:
                name = f"{tool.title} of {tool.block.title}" if tool.block else tool.title
                name = f"{name} {await kind.stakes(context)}".rstrip()
                # One built-in can do anything at all, so it is never allowed for good.
                can_remember = tool.tool.body.kind is not BodyKind.BUILTIN
                await permissions.approve(Approval(asker, name, context.secrets.mask(detail), can_remember))
            await work(context)


def chooser_of(context: CallContext) -> str:
    """The prompt or the client that chose a call's arguments, if one did."""
    calls = list(context.tool_calls())
    for callee, caller in pairwise(calls):
        if not _passes_arguments(caller, callee):
            is_by_model = caller.tool.tool.body.kind is BodyKind.PROMPT and callee.output.call.role is Role.CALLED
            return caller.tool.title if is_by_model else ""
    return context.request.client if calls[-1].output.call.role is Role.RUN else ""


def _passes_arguments(caller: CallContext, callee: CallContext) -> bool:
    """`#!sys.call` passes them on untouched, and so does a context's `with *` or `with ${name}`."""
    if caller.tool.tool.body.kind in (BodyKind.BUILTIN, BodyKind.CALL):
        return True
    links = caller.tool.context() if callee.output.call.role is Role.CONTEXT else ()
    references = (link.reference for link in links if link.target is callee.tool)
    return any(each.passes_input or any(binding.argument for binding in each.bindings) for each in references)
