"""One call of a server's tool, resource or prompt."""

import asyncio
import json
from typing import Any

from mcp import Client, MCPError, UriTemplate, UrlElicitationRequiredError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from gptstudio.formats.json_values import as_text, dumps
from gptstudio.formats.shapes import SchemaError
from gptstudio.kinds.mcp.block import LINKS, PROMPT, SERVER_TOOL, TEMPLATE
from gptstudio.kinds.mcp.connecting import Connector
from gptstudio.kinds.mcp.errors import SERVER_ERRORS, explained
from gptstudio.kinds.mcp.results import Reply, items_of, text_of
from gptstudio.kinds.mcp.server import CURRENT_CALLER, Server, SilenceError
from gptstudio.kinds.mcp.streamable import SignInError
from gptstudio.library.server_tools import ServerTool, key_of
from gptstudio.runtime.call import CallContext, end_tasks
from gptstudio.runtime.outcome import AbortError, CallError
from gptstudio.runtime.variables import sendable

# A reply can break off while its HTTP connection lives on, so that connection's end cannot be waited for.
_HTTP_ENDING_SECONDS = 1
_MOST_FAULTS = 5


class ToolCall:
    def __init__(self, context: CallContext) -> None:
        assert isinstance(context.tool, ServerTool)
        self.output = context.output
        self.request = context.run.request
        self._context = context
        self._tool = context.tool
        self._input = dumps(context.arguments())

    def review(self) -> str | None:
        return self._input if self._tool.listed.needs_approval else None

    async def make(self) -> None:
        block = self._tool.block
        connector = Connector(self._context, self._context.run.listings[key_of(block.file.path, block.tool)].handle)
        server, reply = await self._reply(connector)
        text = await text_of(reply, self._context)
        if links := {each.uri: each.name for each in items_of(reply) if isinstance(each, types.ResourceLink)}:
            place = {"file": str(block.file.path), "block": block.title}
            self.output.attach(LINKS, place | {"links": [{"uri": uri, "name": name} for uri, name in links.items()]})
        if isinstance(reply, types.CallToolResult) and reply.is_error:
            raise CallError(text or "its server reports an error, and no more")
        self.output.give(text)
        if isinstance(reply, types.CallToolResult) and self._tool.listed.output_schema is not None:
            self._validate(server, reply, self._tool.listed.output_schema)

    async def answer(self, request: types.ElicitRequestParams) -> types.ElicitResult:
        """The question is this call's, and so ends when the call does."""
        from gptstudio.kinds.mcp.elicitation import elicit

        asking = asyncio.create_task(elicit(self._context, request))
        self._context.adopt(asking)
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        return types.ElicitResult(action="cancel") if asking.cancelled() else asking.result()

    async def _reply(self, connector: Connector) -> tuple[Server, Reply]:
        """A call is repeated only after the server has turned it away without acting on it."""
        block, is_new_session, has_visited = self._tool.block, False, False
        while True:
            server = await connector.connected()
            try:
                return server, await self._attempt(server)
            except SignInError as error:
                if not await connector.answer(server, error):
                    raise AbortError(server.account(block, str(error), self)) from None
            except SessionNotFoundError:
                await server.stop()
                if is_new_session:
                    raise CallError(server.account(block, "has forgotten the session", self)) from None
                is_new_session = True
            except SERVER_ERRORS as error:
                if has_visited or not await self._visits_pages_of(error):
                    raise CallError(f"its server {explained(error)}") from None
                has_visited = True

    async def _attempt(self, server: Server) -> Reply:
        assert server.client
        server.callers.append(self)
        calling = asyncio.create_task(self._request(server.client))
        try:
            with server.serving():
                async with server.patience():
                    await asyncio.wait([calling])
            return calling.result()
        except SilenceError as error:
            raise AbortError(server.account(self._tool.block, str(error), self)) from None
        except ConnectionClosedError:
            await server.ended(None if server.recipe.launch else _HTTP_ENDING_SECONDS)
            ending = "has broken off its reply" if server.is_alive else server.ending
            raise CallError(server.account(self._tool.block, ending, self)) from None
        finally:
            server.callers.remove(self)
            await end_tasks([calling])

    async def _request(self, client: Client) -> Reply:
        CURRENT_CALLER.set(self)
        listed, arguments = self._tool.listed, json.loads(sendable(self._input))
        if listed.kind == SERVER_TOOL:
            return await client.call_tool(listed.target, arguments, progress_callback=self._progress)
        if listed.kind == PROMPT:
            return await client.get_prompt(listed.target, {name: as_text(value) for name, value in arguments.items()})
        if listed.kind == TEMPLATE:
            values = {
                name: [*map(as_text, it)] if isinstance(it, list) else as_text(it) for name, it in arguments.items()
            }
            return await client.read_resource(UriTemplate.parse(listed.target).expand(values))
        return await client.read_resource(listed.target or as_text(arguments.get("uri", "")))

    async def _visits_pages_of(self, error: Exception) -> bool:
        """Whether the error names pages to visit first, and the user has been to them all."""
        if not (isinstance(error, MCPError) and error.code == types.URL_ELICITATION_REQUIRED):
            return False
        try:
            pages = UrlElicitationRequiredError.from_error(error.error).elicitations
        except (ValueError, AttributeError, TypeError):
            return False
        for page in pages:
            if (await self.answer(page)).action != "accept":
                return False
        return bool(pages)

    def _validate(self, server: Server, reply: types.CallToolResult, schema: dict[str, Any]) -> None:
        from gptstudio.formats.validation import faults_in

        try:
            is_given = "structured_content" in reply.model_fields_set
            faults = faults_in(schema, reply.structured_content) if is_given else ["it has no structuredContent"]
        except SchemaError as error:
            self.output.note(f"The result is not validated, since the tool's outputSchema is faulty: {error}")
            return
        if faults:
            causes = "; ".join(map(str, faults[:_MOST_FAULTS]))
            fault = f"a result of '{self._tool.title}' breaks its outputSchema: {causes}"
            server.report("mcp-bad-result", fault, about=self._tool.title, is_noted=False)
            if self._context.request.validates:
                raise CallError(f"the call was made, but {fault}. If the schema is wrong, --no-validate accepts it")
            self.output.note(f"Accepted, although {fault}")

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.output.report_progress(progress, total, message or "")
