"""What a server offers, as tools: its own, one for each resource and template, and one for each prompt."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from mcp import Client, InvalidUriTemplate, MCPError, UriTemplate, types
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.inbound import find_invalid_x_mcp_header
from mcp_types.methods import validate_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from gptstudio.kinds.mcp.block import ANY_RESOURCE, PROMPT, RESOURCE, SERVER_TOOL, TEMPLATE
from gptstudio.kinds.mcp.errors import explained, first_fault
from gptstudio.kinds.mcp.server import Server
from gptstudio.library.server_tools import ListedTool, Listing
from gptstudio.runtime.outcome import CallError

LISTS = {
    "tools/list": "tools",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}
"""Each method that lists, with the member of its result that holds the items."""
_MOST_ITEMS = 10_000
_MOST_PAGES = 1000

Page = TypeVar("Page", bound=types.PaginatedResult)


def usable_part(server: Server, method: str, revision: str, page: dict[str, Any]) -> dict[str, Any]:
    """A page without its faulty items, for any one of which the SDK would refuse the whole page."""
    key = LISTS[method]

    def is_usable(item: Any) -> bool:
        try:
            validate_server_result(method, revision, page | {key: [item]})
        except ValidationError as error:
            fault: str | None = first_fault(error, skipped=2)
        else:
            fault = _why_not_callable(item, revision) if key == "tools" else None
        if fault:
            name = item.get("name", "") if isinstance(item, dict) else ""
            server.report("mcp-left-out", f"'{name}' is left out of its {key}: {fault}")
        return not fault

    if not isinstance(items := page.get(key), list):
        return page
    validate_server_result(method, revision, page | {key: []})
    return page | {key: list(filter(is_usable, items))}


def _why_not_callable(tool: dict[str, Any], revision: str) -> str | None:
    execution = tool.get("execution")
    if isinstance(execution, dict) and execution.get("taskSupport") == "required":
        return "it runs only as a task, which GPT Studio does not support"
    return find_invalid_x_mcp_header(tool["inputSchema"]) if revision in MODERN_PROTOCOL_VERSIONS else None


async def listing_of(server: Server, client: Client) -> Listing:
    has = client.server_capabilities
    try:
        tools = await _all(server, "tools", client.list_tools, lambda page: page.tools)
    except MCPError as error:
        if error.code != types.METHOD_NOT_FOUND or has.tools:
            raise
        tools = []
    unique = {tool.name: tool for tool in reversed(tools)}
    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            server.report("mcp-left-out", f"{count} of its tools are named '{name}', and only the first is kept")
    titles = Counter(map(_title, unique.values()))
    listed = [_tool(unique[name], titles) for name in dict.fromkeys(tool.name for tool in tools)]
    if has.resources:
        resources = await _optional(server, "resources", client.list_resources, lambda page: page.resources)
        templates = await _optional(
            server, "templates", client.list_resource_templates, lambda page: page.resource_templates
        )
        listed += _told_apart([*map(_resource, resources), *_templates(server, templates)])
    if has.prompts:
        listed += map(_prompt, await _optional(server, "prompts", client.list_prompts, lambda page: page.prompts))
    return Listing(tuple(listed), client.instructions or "")


async def _all(
    server: Server, what: str, ask: Callable[..., Awaitable[Page]], items_of: Callable[[Page], Sequence[Any]]
) -> list[Any]:
    items: list[Any] = []
    cursors: list[str | None] = [None]
    while True:
        try:
            page = await ask(cursor=cursors[-1])
        except MCPError as error:
            if cursors[-1] != "" or error.code != types.INVALID_PARAMS:
                raise
            server.report("mcp-bad-list", f"its list of {what} ends on an empty cursor; the last page must have none")
            return items
        is_repeat = page.next_cursor is not None and page.next_cursor in cursors
        items += [each for each in items_of(page) if not (is_repeat and each in items)]
        if is_repeat:
            server.report("mcp-bad-list", f"its list of {what} repeats a cursor; the last page must have none")
        if is_repeat or page.next_cursor is None:
            return items
        if len(items) > _MOST_ITEMS or len(cursors) == _MOST_PAGES:
            limit = f"the limit of {_MOST_ITEMS:,} items or {_MOST_PAGES:,} pages"
            server.report("mcp-bad-list", f"its list of {what} is read only up to {limit}")
            return items
        cursors.append(page.next_cursor)


async def _optional(
    server: Server, what: str, ask: Callable[..., Awaitable[Page]], items_of: Callable[[Page], Sequence[Any]]
) -> list[Any]:
    """A list that the server's tools can do without."""
    try:
        return await _all(server, what, ask, items_of)
    except ConnectionClosedError:
        raise
    except (MCPError, ValidationError, CallError) as error:
        if not (isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND):
            server.report("mcp-bad-list", f"its {what} are not listed, since it {explained(error)}")
        return []


def _title(tool: types.Tool) -> str:
    return (tool.annotations and tool.annotations.title) or ""


def _tool(tool: types.Tool, titles: Mapping[str, int]) -> ListedTool:
    marks = tool.annotations.model_dump(by_alias=True) if tool.annotations else {}
    hints = {name: value for name, value in marks.items() if isinstance(value, bool)}
    is_harmless = hints.get("readOnlyHint") is True or hints.get("destructiveHint") is False  # Harm is presumed.
    # A model is offered only the ASCII letters and digits of a name.
    letters = "".join(filter(str.isalpha, title := _title(tool)))
    alias = title if letters and letters.isascii() and titles[title] == 1 else ""
    listed = ListedTool(SERVER_TOOL, tool.name, tool.description or "", tool.input_schema, alias, not is_harmless)
    return listed._replace(hints=hints, output_schema=tool.output_schema, target=tool.name)


def _reader(
    kind: str, name: str, description: str, target: str, properties: dict[str, Any], required: list[str]
) -> ListedTool:
    schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    listed = ListedTool(kind, name, description, schema, needs_approval=False)
    return listed._replace(hints={"readOnlyHint": True}, target=target, is_shared=False)


def _resource(resource: types.Resource) -> ListedTool:
    about = resource.description or resource.title or resource.uri
    return _reader(RESOURCE, f"resource:{resource.name}", about, resource.uri, {}, [])


def _templates(server: Server, templates: Sequence[types.ResourceTemplate]) -> Iterator[ListedTool]:
    for each in templates:
        try:
            template = UriTemplate.parse(each.uri_template)
        except InvalidUriTemplate as error:
            server.report("mcp-left-out", f"'{each.name}' is left out of its templates: {error}")
            continue
        properties = {
            variable.name: {"type": "array", "items": {"type": "string"}} if variable.explode else {"type": "string"}
            for variable in template.variables
        }
        required = [name for name in properties if name not in template.query_variable_names]
        about = each.description or each.title or each.uri_template
        yield _reader(TEMPLATE, f"resource:{each.name}", about, each.uri_template, properties, required)


def _told_apart(resources: list[ListedTool]) -> list[ListedTool]:
    """Only a resource's URI has to be unique, so those that share a name go by that."""
    about = "Reads any resource by its URI, such as one that a result links to"
    any_ = _reader(RESOURCE, ANY_RESOURCE, about, "", {"uri": {"type": "string"}}, ["uri"])
    unique = {each.target: each for each in resources}.values()
    names = Counter(each.name for each in (*unique, any_))
    return [*(each._replace(name=f"resource:{each.target}") if names[each.name] > 1 else each for each in unique), any_]


def _prompt(prompt: types.Prompt) -> ListedTool:
    arguments = prompt.arguments or []
    properties = {each.name: {"type": "string", "description": each.description or ""} for each in arguments}
    about, required = prompt.description or prompt.title or "", [each.name for each in arguments if each.required]
    return _reader(PROMPT, f"prompt:{prompt.name}", about, prompt.name, properties, required)
