"""The body of a declared credential. GPT Studio asks for it, unless Obot is there to run its own helper."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from gptstudio.config.credential import EXISTING_CREDENTIAL, Credential
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import FileError
from gptstudio.language.declared_credential import Declaration, DeclaredField, OAuthInfo, read_declaration
from gptstudio.language.dependencies import Dependency
from gptstudio.library.linker import follow
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.validation import run_validation
from gptstudio.runtime.events import Role
from gptstudio.runtime.loading import load
from gptstudio.runtime.outcome import AbortError, CallError, NotStartedError
from gptstudio.runtime.questions.user import ALTERNATIVE, Field, NobodyToAskError, Question

if TYPE_CHECKING:
    from gptstudio.runtime.credentials.oauth import Token


def declaration_of(tool: LoadedTool) -> Declaration:
    try:
        return read_declaration(tool.tool.body)
    except JsonError as error:
        raise NotStartedError(str(tool.problem(str(error), error.offset))) from None


def is_left_to_obot(declaration: Declaration, variables: Mapping[str, str]) -> bool:
    """Whether Obot's gateway signs in to the credential's service."""
    if not declaration.oauth:
        return False
    service = declaration.oauth.integration.upper().replace("-", "_")
    return any(variables.get(f"GPTSCRIPT_OAUTH_{service}_{step}_URL") for step in ("AUTH", "REFRESH", "TOKEN"))


def sensitive_values(tool: LoadedTool, credential: Credential) -> list[str]:
    """The values that the tool declares sensitive, whatever their names say."""
    return [credential.env.get(field.variable, "") for field in declaration_of(tool).fields if field.is_sensitive]


async def load_referenced(context: CallContext, dependency: Dependency) -> LoadedTool:
    """A tool that the declaration names. It is fetched only now that it is needed."""
    try:
        return await load(context, lambda resolver: follow(resolver, context.tool, dependency))
    except FileError as error:
        raise NotStartedError(str(error)) from None


class DeclaredCredential:
    """Gets the credential that the tool of one call declares."""

    def __init__(self, context: CallContext, declaration: Declaration) -> None:
        self._context = context
        self._declaration = declaration
        self._check_param = declaration.oauth.check_param if declaration.oauth else ""

    async def get(self) -> Credential:
        """The expired credential refreshed, else one from the environment, else one from the user."""
        is_locked = self._context.run.services.config.vault.is_locked
        problem = "The system keyring is locked, so what it holds cannot be read." if is_locked else ""
        try:
            if refreshed := await self._refreshed():
                return refreshed
        except CallError as error:
            problem = f"The sign-in has expired, and could not be renewed: {error}"
        if values := self._declaration.values_in(self._context.variables.all()):
            self._context.output.note(f"{', '.join(values)}: taken from the environment, and not stored.")
            return await self._validated(Credential(values, is_ephemeral=True))
        return await self._from_user(problem)

    async def _from_user(self, problem: str) -> Credential:
        """The form comes back, with the reason and what was typed, until the values pass or the user gives up."""
        oauth, typed = self._declaration.oauth, dict[str, str]()
        while True:
            answer = await self._ask(typed, problem)
            try:
                if answer is ALTERNATIVE and oauth:
                    if credential := await self._signed_in(oauth):
                        return await self._validated(credential)
                    problem = ""
                    continue
                typed = {field.variable: answer.get(field.name, "").strip() for field in self._declaration.fields}
                if missing := [name for name in self._declaration.required if not typed[name]]:
                    raise CallError(f"{', '.join(missing)} must have a value")
                values = {name: value for name, value in typed.items() if value}
                return await self._validated(Credential(values, check_param=self._check_param))
            except AbortError:
                raise
            except CallError as error:
                problem = str(error)

    async def _ask(self, typed: Mapping[str, str], problem: str) -> Mapping[str, str]:
        context, declaration = self._context, self._declaration
        question = Question(
            context.tool.title,
            declaration.message,
            tuple(_form_field(field, typed.get(field.variable, "")) for field in declaration.fields),
            title=self._title(),
            problem=context.secrets.mask(problem),
            alternative="Sign In" if declaration.oauth else "",
        )
        try:
            return await context.user.answer(question)
        except NobodyToAskError:
            names = declaration.required or [field.variable for field in declaration.fields]
            remedy = "set that in the environment, or store it with 'gptstudio credential set' or in the window"
            cause = f"it needs {', '.join(names)}, and there is nobody to ask; {remedy}"
            raise CallError("\n".join(filter(None, [cause, problem]))) from None
        except CallError as error:
            raise CallError(problem or error.outcome) from None

    def _title(self) -> str:
        """A declared credential usually has a terse name, below a bundle that has the name for people."""
        tool = self._context.tool
        first = tool.file.document.tools[0]
        return first.name if first.name and first.type == "credential" else tool.title

    async def _validated(self, credential: Credential) -> Credential:
        context = self._context
        validation = next((each for each in context.tool.dependencies if each.directive is None), None)
        context.secrets.add([*credential.secrets, *sensitive_values(context.tool, credential)])
        # A validation tool may use this very credential, and then gets the values that it is to judge.
        asking = [call for call in context.tool_calls() if call.output.is_secret and call.tool.ref == context.tool.ref]
        if validation and len(asking) == 1:
            tool = await load_referenced(context, validation)
            await run_validation(context, tool, context.variables.giving(credential.env), Role.SET_UP)
        return credential

    async def _signed_in(self, oauth: OAuthInfo) -> Credential | None:
        from gptstudio.runtime.credentials.sign_in import sign_in

        token = await sign_in(self._context, oauth.integration, oauth.scopes)
        return token and self._holding(oauth, token)

    async def _refreshed(self) -> Credential | None:
        oauth, expired = self._declaration.oauth, Credential()
        with suppress(ValueError):
            expired = Credential.from_output(self._context.variables.given.get(EXISTING_CREDENTIAL, ""))
        if not (oauth and expired.refresh_token and oauth.variable in expired.env):
            return None
        from gptstudio.runtime.credentials.sign_in import refresh

        # This one is not validated: the service may have withdrawn the old refresh token, so the new must be kept.
        return self._holding(oauth, await refresh(self._context, oauth.integration, expired.refresh_token))

    def _holding(self, oauth: OAuthInfo, token: "Token") -> Credential:
        return Credential({oauth.variable: token.access}, token.expires_at, token.refresh, self._check_param)


def _form_field(field: DeclaredField, value: str) -> Field:
    return Field(field.name, field.description, field.is_sensitive, field.options, value, not field.is_optional)
