"""The tools that one prompt may call, and the making of those calls."""

import asyncio
from functools import partial

from gptstudio.agent.offers import Candidate, input_for, offers_for, parameter_aliases, schema_of, with_aliases
from gptstudio.agent.results import LONGEST_RESULT, as_text, printed_image
from gptstudio.formats.problems import cut
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.program import Link, is_callable
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import NO_SUCH_TOOL
from gptstudio.runtime.inputs import arguments_of, bound_input, json_object
from gptstudio.runtime.models import ToolCall, ToolResult
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.spool import Stream
from gptstudio.secrets.masking import MASK_REFUSAL, holds_a_mask

_SAID = LONGEST_RESULT // 4
_PRINTED = LONGEST_RESULT // 2


class Toolbox:
    def __init__(self, context: CallContext) -> None:
        self._context = context
        tool, group = context.tool, list(next(context.tool_calls()).agents)
        peers = [link for link in group if link.target.is_chat] if tool.is_chat else []
        own = tool.linked(Directive.AGENTS)
        # Each tool, with the list of agents that it is one of.
        agents = {link.target: (link, each) for each, links in ((group, peers), (own, own)) for link in links}
        entries = [(link, list[Link]()) for link in tool.callable_tools() if link.target not in agents]
        entries += [entry for target, entry in agents.items() if target is not tool and is_callable(target.tool)]
        candidates = (Candidate(ref.alias or target.title, target.tool, bool(each)) for (ref, target), each in entries)
        self.offers = tuple(map(with_aliases, offers_for(candidates)))
        self.tools = [link.target for link, _ in entries]
        """The tool behind each offer."""
        self._by_name = {offer.name.lower(): entry for offer, entry in zip(self.offers, entries, strict=True)}

    def recognised(self, call: ToolCall) -> ToolCall:
        """The call without a dotted prefix before its tool's name, such as `functions.`, which some models add."""
        name = call.name.strip().rpartition(".")[2]
        return call._replace(name=name) if name.lower() in self._by_name else call

    async def run(self, calls: tuple[ToolCall, ...], results: dict[int, ToolResult]) -> None:
        """Make the calls at once, but those that use files or the chat in order. `results` fills as they end."""

        async def make(place: int, after: asyncio.Task[None] | None) -> None:
            if after:
                await asyncio.wait([after])
            result = await self._result(calls[place])
            results[place] = result._replace(text=self._context.secrets.mask(result.text))

        tasks: list[asyncio.Task[None]] = []
        last_in_order = None
        for place, wanted in enumerate(calls):
            is_ordered = self._keeps_order(wanted)
            tasks.append(asyncio.create_task(make(place, last_in_order if is_ordered else None)))
            last_in_order = tasks[-1] if is_ordered else last_in_order
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await uninterrupted(asyncio.gather(*tasks, return_exceptions=True))

    def _keeps_order(self, wanted: ToolCall) -> bool:
        link, _ = self._by_name.get(wanted.name.lower(), (None, None))
        return bool(link and (link.target.is_chat or link.target.tool.uses_files))

    async def _result(self, wanted: ToolCall) -> ToolResult:
        context = self._context
        link, agents = self._by_name.get(wanted.name.lower(), (None, []))
        shown = context.run.shown_input(wanted.arguments, link.target if link else None)
        context.output.note(f"→ {wanted.name} {' '.join(shown.split())[:200]}")
        target, work = (link.target, partial(self._run_tool, link, wanted)) if link else (wanted.name, self._refuse)
        call, text, error = await context.call(target, wanted.arguments, work=work, agents=agents)
        if not error:
            image = printed_image(text, context.secrets)
            return ToolResult(image or as_text(text, f"The result of {wanted.name}", context.output.warn))
        context.output.note(f"  {error}")
        # The cause may lie in a context tool or a filter, at any depth.
        deeper = "\n".join(filter(None, (spool.tail(_SAID, (Stream.STDERR,)) for spool in error.spools[:-1])))
        parts = [str(error), cut(deeper, _SAID), call.spool.tail(_PRINTED, (Stream.STDOUT, Stream.STDERR))]
        if (extra := call.spool.end - _PRINTED) > 0:
            parts.insert(2, f"[Cut here: the first {extra:,} bytes of its output were left out.]")
            context.output.warn(f"The model gets only the last {_PRINTED:,} bytes of the output of {wanted.name}.")
        return ToolResult("\n".join(filter(None, parts)), is_error=True)

    async def _run_tool(self, link: Link, wanted: ToolCall, callee: CallContext) -> None:
        """The call shows what the model wrote. The tool gets that, but for what `with` binds."""
        if (arguments := json_object(callee.input.strip() or "{}")) is None:
            raise CallError("its arguments are not a JSON object")
        only_talks = link.target.tool.body.kind is BodyKind.PROMPT or link.target.title == "sys.chat.finish"
        if callee.secrets.has_masked and holds_a_mask(arguments) and not (only_talks or wanted.may_hold_a_mask):
            raise CallError(MASK_REFUSAL)
        own_names = {alias.lower(): name for name, alias in parameter_aliases(schema_of(link.target.tool)).items()}
        arguments = {own_names.get(name.lower(), name): value for name, value in arguments.items()}
        bound = {} if link.reference.passes_input else arguments_of(bound_input(link, self._context.input))
        fixed = {name.lower() for name in bound}
        free = {name: value for name, value in arguments.items() if name.lower() not in fixed}
        callee.input = input_for(link.target.title, link.target.tool, free | bound)
        await callee.runner.run_tool(callee)

    async def _refuse(self, callee: CallContext) -> None:
        callee.output.attach(NO_SUCH_TOOL, {})
        raise CallError(f"there is no such tool, only: {', '.join(offer.name for offer in self.offers)}")
