"""The steps of one call: input filters, credentials, context, the body, output filters."""

import json
from dataclasses import dataclass
from datetime import datetime

from gptstudio.language.body import BodyKind
from gptstudio.language.references import Binding
from gptstudio.library.program import Link, LoadedTool
from gptstudio.runtime.calls import OpenCall
from gptstudio.runtime.command import run_command
from gptstudio.runtime.credentials import Credential, CredentialStore, rfc3339
from gptstudio.runtime.daemons import Daemon, Daemons, Recipe
from gptstudio.runtime.dependencies import prepare
from gptstudio.runtime.environment import Environment
from gptstudio.runtime.events import Role
from gptstudio.runtime.http_tool import call_http
from gptstudio.runtime.inputs import arguments_of, bound_input, bound_value, to_json, to_text
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.scope import Scope
from gptstudio.storage.vault import NOT_KEPT

_EXPIRATION = "GPTSCRIPT_CREDENTIAL_EXPIRATION"
_UNSUPPORTED = {
    BodyKind.PROMPT: "is a prompt for a language model, and running those is not supported",
    BodyKind.MCP: "stands for an MCP server, and running those is not supported",
    BodyKind.OPENAPI: "is an OpenAPI definition, and running those is not supported",
}


def check_supported(tool: LoadedTool) -> None:
    body = tool.tool.body
    if why := _UNSUPPORTED.get(body.kind):
        raise NotStartedError(str(tool.problem(f"'{tool.title}' {why}", body.span.start)))


@dataclass
class Steps:
    scope: Scope
    credentials: CredentialStore
    daemons: Daemons

    async def call(self, tool: LoadedTool, input_: str, environment: Environment, call: OpenCall) -> None:
        """Run a tool, whose result goes to `call`."""
        check_supported(tool)
        for link in tool.input_filters():
            given = {**arguments_of(input_), "input": input_}
            input_ = await self._filter(Role.INPUT_FILTER, link, given, input_, environment, call)
        environment = await self.with_credentials(tool, input_, environment, call)
        # A bundle has no body that could use a context.
        links = [] if tool.tool.body.kind is BodyKind.BUNDLE else tool.context()
        context = await self._context(links, input_, environment, call)
        if not (filters := tool.output_filters()):
            await self._body(tool, input_, context, environment, call)
            return
        with call.child(Role.BODY, tool.title, input_) as body:
            await self._body(tool, input_, context, environment, body)
        output = body.result
        for link in filters:
            given = {"output": output, "chat": False, "continuation": False}
            output = await self._filter(Role.OUTPUT_FILTER, link, given, input_, environment, call)
        call.give(output)

    async def start_daemon(
        self, tool: LoadedTool, environment: Environment, call: OpenCall, *, afresh: bool = False
    ) -> Daemon:
        prepared = await prepare(tool, environment.variables(), call, self.scope)
        recipe = Recipe(tool, environment.for_body(tool, ""), prepared, self.scope.request)
        return await self.daemons.ensure(recipe, call.secrets, afresh=afresh)

    async def _body(
        self, tool: LoadedTool, input_: str, context: str, environment: Environment, call: OpenCall
    ) -> None:
        check_supported(tool)
        variables = environment.for_body(tool, input_, context)
        match tool.tool.body.kind:
            case BodyKind.ECHO:
                call.give(tool.tool.body.fixed_text)
            case BodyKind.COMMAND:
                prepared = await prepare(tool, environment.variables(), call, self.scope)
                await run_command(tool, variables, prepared, call, self.scope)
            case BodyKind.DAEMON:
                await call_http(tool, variables, await self.start_daemon(tool, environment, call), call)
            case BodyKind.HTTP:
                await call_http(tool, variables, await self._addressed_daemon(tool, input_, environment, call), call)
            case BodyKind.CALL:
                await self._call_another(tool, input_, context, environment, call)
            case BodyKind.BUILTIN:
                from gptstudio.runtime.builtins import run_builtin

                await run_builtin(tool.tool.name, input_, environment.variables(), call, self.scope)
            case BodyKind.BUNDLE:
                await self._bundle(tool, input_, environment, call)

    async def _addressed_daemon(
        self, tool: LoadedTool, input_: str, environment: Environment, call: OpenCall
    ) -> Daemon | None:
        if not (name := tool.daemon_name()):
            return None
        if not (daemon := tool.daemon()):
            cause = f"no daemon named '{name}' is among this tool's references; add 'Tools: {name}'"
            raise NotStartedError(str(tool.problem(cause, tool.tool.body.span.start)))
        return await self.start_daemon(daemon, await self.with_credentials(daemon, input_, environment, call), call)

    async def _call_another(
        self, tool: LoadedTool, input_: str, context: str, environment: Environment, call: OpenCall
    ) -> None:
        body = tool.tool.body
        if not (called := tool.called()):
            cause = f"'#!sys.call {body.command}' names none of this tool's references; add it under 'Tools:'"
            raise NotStartedError(str(tool.problem(cause, body.span.start)))
        target, words = called
        input_ = to_json({**arguments_of(input_), "TOOL_CALL_ARGS": words, "TOOL_CALL_BODY": body.script})
        with call.child(Role.CALLED, target.title, input_, gives_result=True) as child:
            await self._body(target, input_, context, environment, child)

    async def _bundle(self, tool: LoadedTool, input_: str, environment: Environment, call: OpenCall) -> None:
        if agent := tool.handover():
            with call.child(Role.CALLED, agent.title, input_, gives_result=True) as child:
                await self.call(agent, input_, environment, child)
        elif call.call.parent is None or (call.call.role is Role.BODY and call.call.parent.parent is None):
            links = [link for link in tool.shared_context() if link.target is not tool]
            if names := [link.reference.alias or link.target.title for link in tool.shared_tools()]:
                call.note(f"'{tool.title}' has no body. It shares these tools: {', '.join(names)}")
            elif not links:
                call.note(f"'{tool.title}' has no body, and shares no context and no tools.")
            call.give(await self._context(links, input_, environment, call))

    async def _context(self, links: list[Link], input_: str, environment: Environment, call: OpenCall) -> str:
        results = [
            await self._result(Role.CONTEXT, link.target, bound_input(link, input_), environment, call)
            for link in links
        ]
        return "\n".join(results)

    async def _filter(
        self,
        role: Role,
        link: Link,
        given: dict[str, object],
        input_: str,
        environment: Environment,
        call: OpenCall,
    ) -> str:
        filter_input = to_json(arguments_of(bound_input(link, input_)) | given)
        return await self._result(role, link.target, filter_input, environment, call)

    async def _result(self, role: Role, tool: LoadedTool, input_: str, environment: Environment, call: OpenCall) -> str:
        with call.child(role, tool.title, input_) as child:
            await self.call(tool, input_, environment, child)
        return child.result

    async def with_credentials(
        self, tool: LoadedTool, input_: str, environment: Environment, call: OpenCall
    ) -> Environment:
        for link in tool.credentials():
            credential = await self._credential(link, input_, environment, call)
            call.secrets.add(credential.secrets)
            environment = environment.giving(credential.env)
            if expiry := credential.expires_at:
                known = environment.given.get(_EXPIRATION)
                earliest = min(expiry, datetime.fromisoformat(known)) if known else expiry
                environment = environment.giving({_EXPIRATION: rfc3339(earliest)})
        return environment

    async def _credential(self, link: Link, input_: str, environment: Environment, call: OpenCall) -> Credential:
        reference = link.reference
        name = reference.alias or reference.target
        if (override := self.scope.request.credential_overrides.get(name)) is not None:
            return Credential(override)
        if not (reference.alias or reference.source.startswith("github.com/")):
            return await self._ask_credential_tool(link, input_, environment, call)
        async with self.credentials.turn(name):
            kept = await self.credentials.get(name)
            check = to_text(bound_value(Binding(reference.check or "", None), input_) or "")
            if kept and kept.check_param == check:
                if not kept.has_expired:
                    return kept
                call.secrets.add(kept.secrets)
                environment = environment.giving({"GPTSCRIPT_EXISTING_CREDENTIAL": json.dumps(kept.to_json())})
            credential = await self._ask_credential_tool(link, input_, environment, call)
            is_worth_keeping = any(credential.env.values()) and not credential.is_ephemeral
            if is_worth_keeping and not await self.credentials.put(name, credential):
                call.note(NOT_KEPT)
            return credential

    async def _ask_credential_tool(
        self, link: Link, input_: str, environment: Environment, call: OpenCall
    ) -> Credential:
        input_ = bound_input(link, input_, is_credential=True)
        with call.child(Role.CREDENTIAL, link.target.title, input_) as child:
            return await self.call_for_credential(link.target, input_, environment, child)

    async def call_for_credential(
        self, tool: LoadedTool, input_: str, environment: Environment, call: OpenCall
    ) -> Credential:
        call.withhold()
        await self.call(tool, input_, environment, call)
        try:
            credential = Credential.from_output(call.result)
        except ValueError as error:
            call.secrets.add(call.result.split())
            raise CallError(str(error)) from None
        call.secrets.add(credential.secrets)
        call.note(f"'{tool.title}' set {', '.join(credential.env) or 'no variables'}.")
        return credential
