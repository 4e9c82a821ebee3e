"""Asking the user how to sign in to an API, and for what that takes."""

from collections.abc import Awaitable, Callable, Container, Mapping
from functools import partial

from gptstudio.config.credential import Credential
from gptstudio.formats.problems import cut
from gptstudio.kinds.openapi.keys import Keys
from gptstudio.kinds.openapi.oauth import Tokens
from gptstudio.kinds.openapi.operation import Scheme
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError, RefusedHostError
from gptstudio.runtime.questions.user import ALTERNATIVE, Field, NobodyToAskError, Question

_WAY = "Sign in with"
_LONGEST_HELP = 300

Answers = list[Credential] | None
"""A credential for each variable, or None if the user wants another way."""


class KeyQuestions:
    def __init__(
        self, context: CallContext, title: str, keys: Keys, known: Container[str], stale: Mapping[str, Credential]
    ) -> None:
        """`stale` has the tokens that have expired or lack a scope, by their schemes' keys."""
        self._context = context
        self._title = title
        self._keys = keys
        self._known = known
        self._stale = stale
        self._ways: dict[str, Callable[[], Awaitable[Answers]]] = {}
        for choice in keys.choices:
            name = " and ".join(scheme.key for scheme in choice)
            flows = next((scheme.flows for scheme in choice if scheme.flows), None)
            if flows and (flows.authorization_url or flows.discovery_url):
                self._ways.setdefault(f"{name}: Sign In", partial(self._with_token, choice, Tokens.signed_in))
            if flows and (flows.client_token_url or flows.discovery_url):
                self._ways.setdefault(f"{name}: client credentials", partial(self._with_token, choice, self._of_client))
            self._ways.setdefault(f"{name}: an access token" if flows else name, partial(self._typed, choice))

    async def answers(self, problem: str) -> list[Credential]:
        """The first way is asked for at once, unless it is OAuth, which is several."""
        begins_with_choice = problem or (len(self._ways) > 1 and any(each.flows for each in self._keys.choices[0]))
        way = "" if begins_with_choice else next(iter(self._ways))
        try:
            while (answers := await self._ways[way or await self._chosen(problem)]()) is None:
                way = problem = ""
        except NobodyToAskError:
            remedy = "set that in the environment, or run the operation once in the window"
            cause = f"'{self._title}' needs {self._keys.in_words(self._known)}, and there is nobody to ask; {remedy}"
            raise CallError("\n".join(filter(None, [cause, problem]))) from None
        return answers

    async def _chosen(self, problem: str) -> str:
        field = Field(_WAY, options=tuple(self._ways), value=next(iter(self._ways)), is_required=True)
        return (await self._ask((field,), problem=problem))[_WAY]

    async def _typed(self, choice: list[Scheme]) -> Answers:
        fields = tuple(
            Field(slot.variable, f"{slot.description}. {_help(scheme)}".strip(), slot.is_sensitive, is_required=True)
            for scheme in choice
            for slot in self._keys.slots([scheme])
            if slot.variable not in self._known
        )
        if not fields:
            return []
        if (answer := await self._ask(fields, has_others=len(self._ways) > 1)) is ALTERNATIVE:
            return None
        users = (self._keys.origin,)
        return [Credential({each.name: answer.get(each.name, "").strip()}, users=users) for each in fields]

    async def _with_token(self, choice: list[Scheme], get: Callable[[Tokens], Awaitable[Credential]]) -> Answers:
        scheme = next(each for each in choice if each.flows)
        if (others := await self._typed([each for each in choice if each is not scheme])) is None:
            return None
        return [*others, await get(Tokens(self._context, self._keys, scheme, self._stale.get(scheme.key)))]

    async def _of_client(self, tokens: Tokens) -> Credential:
        fields: tuple[Field, ...] = (
            Field("Client ID", is_required=True),
            Field("Client secret", sensitive=True, is_required=True),
            Field("Token address", value=await tokens.token_url(), is_required=True),
        )
        problem = ""
        while True:
            answer = await self._ask(fields, problem=problem)
            fields = tuple(each._replace(value=answer.get(each.name, "").strip()) for each in fields)
            try:
                return await tokens.of_typed_client(*(each.value for each in fields))
            except RefusedHostError:
                raise
            except CallError as error:
                problem = self._context.secrets.mask(str(error))

    async def _ask(
        self,
        fields: tuple[Field, ...],
        *,
        problem: str = "",
        has_others: bool = False,
    ) -> Mapping[str, str]:
        within = f", for the environment '{name}' alone" if (name := self._context.run.environment.name) else ""
        message = f"{self._keys.origin} answers only those who sign in."
        message += f" It takes {', or '.join(self._ways)}." if has_others else ""
        message += f" What you give is kept in the system keyring{within}."
        question = Question(self._title, message, fields, self._keys.host, problem, "Another Way" if has_others else "")
        return await self._context.user.answer(question)


def _help(scheme: Scheme) -> str:
    """What the document says of a key, which is often where a prefix such as "token " is told of."""
    return cut(" ".join(scheme.description.split()), _LONGEST_HELP)
