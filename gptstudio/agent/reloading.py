"""Letting a chat that is under way follow the edits to its files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from gptstudio.agent.prompt import Prompt
from gptstudio.formats.problems import FileError
from gptstudio.library.program import LoadedTool, reached
from gptstudio.runtime.credentials.gathering import with_credentials
from gptstudio.runtime.loading import load
from gptstudio.runtime.outcome import CallError

_REMEDY = "The message was not sent. Fix that and retry, or start a new chat."


async def reload(prompt: Prompt, unsaved: Mapping[Path, str] | None) -> list[str]:
    """Take the prompt and all that it uses as they are now. The result names the files that have changed."""
    context, old = prompt.context, prompt.tool
    if unsaved is not None:
        context.scope.request = context.request._replace(unsaved=unsaved)
    request = context.request
    try:
        # From the top, since an agent's peers are named by its caller.
        top = await load(context, lambda resolver: resolver.find(request.tool, request.folder))
    except FileError as error:
        raise CallError(f"{error}\n{_REMEDY}") from None
    tools = {each.identity: each for each in _program([top])}
    if not ((new := top if context.is_top and top.is_chat else tools.get(old.identity)) and new.is_chat):
        raise CallError(f"'{old.title}' is no longer a chat in this program. {_REMEDY}")
    peers = [link._replace(target=tools.get(link.target.identity, link.target)) for link in context.agents]
    before = _texts([old, *(link.target for link in context.agents)])
    after = _texts([new, *(link.target for link in peers)])
    if not (changed := [path.name for path, text in after.items() if before.get(path, text) != text]):
        return []
    if context.needs_credentials and _credentials(new) != _credentials(old):
        context.variables = await with_credentials(context, new, context.input, context.variables)
    context.replace_tool(new)
    context.agents = peers
    prompt.read_tool()
    return changed


def _program(tools: Iterable[LoadedTool]) -> list[LoadedTool]:
    return reached(tools, lambda tool: (link.target for link in tool.linked(*tool.links)))


def _texts(tools: Iterable[LoadedTool]) -> dict[Path, str]:
    return {each.file.path: each.file.document.text for each in _program(tools)}


def _credentials(tool: LoadedTool) -> list[object]:
    return [(link.target.identity, link.reference.alias, link.reference.bindings) for link in tool.credentials()]
