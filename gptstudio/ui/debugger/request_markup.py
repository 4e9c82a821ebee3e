"""A request to a model and its reply, written out for reading."""

import json
from collections.abc import Container, Iterator
from urllib.parse import quote

from gptstudio.agent.inspection import RECEIVED, REPLY, REQUEST, SENT
from gptstudio.agent.offers import tokens_in
from gptstudio.runtime.models import Json
from gptstudio.ui.calls.call_item import CallItem, duration_text
from gptstudio.ui.debugger.markup import cell, escaped, link, span, table
from gptstudio.ui.widgets.basic import counted

TOOL_LINK, MORE_LINK = "tool", "more"
LONGEST_TEXT = 200_000
LONGEST_JSON = 500_000
_FOLDED_SIZE, _FOLDED_LINES = 1000, 12
_NOT_KEPT = (
    "Nothing is known of this request. It was made for a credential, history had no room for it, "
    "or it is from before history kept requests."
)

_Row = tuple[str, ...]
Unfolded = Container[str]
"""The links to the rest of long texts that the user has followed."""


def messages(item: CallItem, unfolded: Unfolded) -> str:
    if not (request := item.call.details.get(REQUEST)):
        return _remark(_NOT_KEPT)
    rows = [(cell(span(" · ".join(_facts(item)), "muted"), columns=2),), _heading("System message")]
    rows += [_row(_origin(part), _text(part["text"], unfolded, "It gave nothing.")) for part in request["system"]]
    rows += [_heading("Turns")] * bool(request["turns"])
    rows += [row for turn in request["turns"] for row in _turn(turn, unfolded)]
    return table([*rows, *_reply(item, unfolded)])


def tools(item: CallItem, unfolded: Unfolded) -> str:
    if not (request := item.call.details.get(REQUEST)):
        return _remark(_NOT_KEPT)
    called = {call["name"].rpartition(".")[2].lower() for call in item.call.details.get(REPLY, {}).get("calls", ())}
    rows: list[_Row] = []
    costs = list(map(tokens_in, request["tools"]))
    if costs[1:]:
        whole = f"These {len(costs):,} tools add about {sum(costs):,} tokens to each request."
        rows.append((cell(span(whole, "muted"), columns=2),))
    for tool, cost in zip(request["tools"], costs, strict=True):
        title = tool["from"]["title"]
        notes = f" ({title})" * (title != tool["name"]) + "\ncalled in the reply" * (tool["name"].lower() in called)
        name = _linked(tool["name"], tool["from"]) + span(f"{notes}\nabout {counted(cost, 'token')}", "muted")
        lack = span("It has no description, so the model has only its name to go by.", "warning")
        schema = _text(json.dumps(tool["schema"], ensure_ascii=False), unfolded)
        about = f"{_text(tool['description'], unfolded) or lack}<br><span class='code muted'>{schema}</span>"
        rows.append(_row(name, about, "ruled" if rows else ""))
    return table(rows) if rows else _remark("The model was offered no tools.")


def raw_text(item: CallItem, kind: str) -> str:
    details = item.call.details
    return json.dumps(details[kind]["body"], indent=2, ensure_ascii=False) if kind in details else ""


def raw(item: CallItem, kind: str) -> str:
    if not (text := raw_text(item, kind)):
        return _remark(_why_none(item, kind))
    path = span(f"POST …/{item.call.details[SENT]['path'].lstrip('/')}", "muted") if kind == SENT else ""
    lines = "".join(f"<p class='code'>{escaped(line)}</p>" for line in text[:LONGEST_JSON].split("\n"))
    return f"<p>{path}</p>" * bool(path) + lines + f"<p>{_rest_of(text, LONGEST_JSON)}</p>"


def _why_none(item: CallItem, kind: str) -> str:
    if REQUEST not in item.call.details:
        return _NOT_KEPT
    if item.call.is_preview:
        return "This is a preview. No model was asked."
    if not item.outcome:
        return "Waiting for the reply…"
    return "Nothing came from a service." if kind == RECEIVED else "Nothing was sent to a service."


def _facts(item: CallItem) -> Iterator[str]:
    request, reply = item.call.details[REQUEST], item.call.details.get(REPLY, {})
    yield f"{request['model']} at {request['service']}"
    yield from (f"{name} {json.dumps(value)}" for name, value in request["settings"].items())
    if item.call.is_preview:
        yield "a preview: no model was asked"
    elif item.outcome:
        yield from [item.amount] * bool(item.tokens)
        if (seconds := reply.get("firstTokenSeconds")) is not None:
            yield f"first token after {duration_text(seconds)}"
        yield f"{item.duration} in all"


def _origin(part: Json) -> str:
    if not part["from"]:
        return span("GPT Studio", "muted")
    return span(f"{part['kind'].capitalize()} ", "muted") + _linked(part["from"]["title"], part["from"])


def _turn(turn: Json, unfolded: Unfolded) -> Iterator[_Row]:
    if turn["text"]:
        yield _row(span("Model" if "calls" in turn else "User", "muted"), _text(turn["text"], unfolded))
    for call in turn.get("calls", ()):
        yield _call(call, unfolded)
        title = span("It failed", "error") if call["isError"] else span("Its result", "muted")
        yield _row(title, _text(call["result"], unfolded, "Nothing."))


def _reply(item: CallItem, unfolded: Unfolded) -> Iterator[_Row]:
    if item.call.is_preview:
        return
    yield _heading("Reply")
    if reply := item.call.details.get(REPLY):
        for title, text in (("Reasoning", reply["reasoning"]), ("Model", reply["text"])):
            if text:
                yield _row(span(title, "muted"), _text(text, unfolded))
        yield from (_call(call, unfolded) for call in reply["calls"])
        reason = f"{reply['stopReason']} ({reply['stop']})" if reply["stopReason"] else reply["stop"]
        yield _row(span("Stop reason", "muted"), _text(reason, unfolded))
    if not item.outcome:
        yield (cell(span("Waiting for the reply…", "muted"), columns=2),)
    elif not item.outcome.is_success:
        yield _row(span(str(item.outcome).capitalize(), "error"), _text(item.outcome.message, unfolded))


def _call(call: Json, unfolded: Unfolded) -> _Row:
    words = _text(f"{call['name']} {call['arguments']}", unfolded)
    return _row(span("Model calls", "muted"), f"<span class='code'>{words}</span>")


def _linked(text: str, tool: Json) -> str:
    """The link's address is the tool's source and name, as JSON."""
    return link(text, f"{TOOL_LINK}:" + quote(json.dumps([tool["source"], tool["name"] or ""]), safe=""))


def _text(text: str, unfolded: Unfolded, if_empty: str = "") -> str:
    """A long text shows its beginning, since Qt takes seconds to lay out a whole conversation."""
    text = text.rstrip()
    beginning = "\n".join(text[:_FOLDED_SIZE].split("\n")[:_FOLDED_LINES])
    if beginning == text:
        return escaped(text) or (if_empty and span(if_empty, "muted"))
    if (address := f"{MORE_LINK}:{hash(text)}") not in unfolded:
        return escaped(f"{beginning}…\n") + link(f"Show all {len(text):,} characters", address)
    return escaped(text[:LONGEST_TEXT]) + _rest_of(text, LONGEST_TEXT)


def _rest_of(text: str, shown: int) -> str:
    more = f"\n{counted(len(text) - shown, 'character')} more. Copy the JSON for all of it."
    return span(more, "muted") if len(text) > shown else ""


def _heading(text: str) -> _Row:
    return (cell(span(text, "heading"), "ruled", columns=2),)


def _row(title: str, content: str, style: str = "") -> _Row:
    return cell(title, style, width="24%"), cell(content, style, width="76%")


def _remark(text: str) -> str:
    return f"<p>{span(text, 'muted')}</p>"
