"""What would trip a client or a model, in a server that is connected."""

from collections.abc import Iterator, Mapping

from mcp.shared.tool_name_validation import validate_tool_name

from gptstudio.formats.schema_faults import faults_of_schema
from gptstudio.kinds.mcp.block import SERVER_TOOL
from gptstudio.library.resolver import listed
from gptstudio.library.server_tools import Listing


def faults_of(listing: Listing, reported: Mapping[tuple[str, str], str]) -> Iterator[tuple[str, str]]:
    """Each with its code. `reported` is what the server has been seen to do."""
    yield from ((code, fault) for (code, _), fault in reported.items())
    tools = [each for each in listing.tools if each.kind == SERVER_TOOL]
    for tool in tools:
        # Unlike its input, a tool's output need not be an object.
        output = {key: value for key, value in (tool.output_schema or {}).items() if key != "type"}
        for name, schema in (("inputSchema", tool.schema), ("outputSchema", output)):
            for fault in faults_of_schema(schema)[:1] if schema else ():
                yield "mcp-bad-schema", f"the {name} of '{tool.name}' is invalid: {fault}"
    # A server often has one of these in every tool, so each is said once.
    if names := [f"'{each.name}'" for each in tools if not validate_tool_name(each.name).is_valid]:
        yield (
            "mcp-bad-name",
            f"clients may refuse a name that is not 1 to 128 of A-Z, a-z, 0-9 and _.-: {listed(names)}",
        )
    if names := [each.name for each in tools if not each.description.strip()]:
        yield "mcp-no-description", f"no description tells a model when to call: {listed(names)}"
    if names := [each.name for each in tools if each.hints.keys().isdisjoint(("readOnlyHint", "destructiveHint"))]:
        yield "mcp-no-hints", f"with no readOnlyHint or destructiveHint, clients presume harm in: {listed(names)}"
