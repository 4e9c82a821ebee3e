"""A server's request for input, as a question to the user."""

from collections.abc import Mapping
from typing import Any

from mcp import types

from gptstudio.formats.problems import printable
from gptstudio.formats.shapes import Choice, Shape
from gptstudio.formats.validation import faults_in
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, Question, UnansweredError
from gptstudio.secrets.policy import names_a_secret

_BOOLEANS = [Choice(True, "yes"), Choice(False, "no")]
_OPENS = Field("Open it in your browser", options=("no", "yes"), value="no")
_IS_DONE = Field("Done", options=("yes", "no"), value="yes")


async def elicit(context: CallContext, request: types.ElicitRequestParams) -> types.ElicitResult:
    try:
        if isinstance(request, types.ElicitRequestURLParams):
            return types.ElicitResult(action="accept" if await _visits(context, request) else "decline")
        return types.ElicitResult(
            action="accept", content=await _filled(context, request.message, request.requested_schema)
        )
    except UnansweredError:
        return types.ElicitResult(action="decline")
    except CallError as error:
        context.output.note(str(error))
        return types.ElicitResult(action="cancel")


async def _visits(context: CallContext, request: types.ElicitRequestURLParams) -> bool:
    """The user sees the whole address, and nothing opens or fetches it until they agree."""
    title, address = context.tool.title, printable(request.url)
    if not request.url.lower().startswith(("https://", "http://")):
        raise CallError(f"The server wants you to open {address}, which is no web page.")
    message = f"{context.secrets.mask(request.message)}\n\nThe server wants you to go to:\n{address}"
    if (await context.user.answer(Question(title, message, (_OPENS,)))).get(_OPENS.name) != "yes":
        return False
    question = Question(title, "Finish in your browser, then go on here.", (_IS_DONE,), title, link=request.url)
    return (await context.user.answer(question)).get(_IS_DONE.name) == "yes"


async def _filled(context: CallContext, message: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Ask until the answer fits the schema."""
    whole = Shape(dict(schema))
    wanted = [_Wanted(name, whole) for name in whole.properties]
    labels = [each.label for each in wanted]
    fields = [each.field(each.label if labels.count(each.label) == 1 else each.name) for each in wanted]
    question = Question(context.tool.title, context.secrets.mask(message), tuple(fields))
    while True:
        answer = await context.user.answer(question)
        texts = [answer.get(field.name, "") for field in fields]
        context.secrets.add(text for field, text in zip(fields, texts, strict=True) if field.sensitive)
        content = {each.name: each.value(text) for each, text in zip(wanted, texts, strict=True) if text}
        if not (faults := faults_in(dict(schema), content)):
            return content
        typed = tuple(field._replace(value=text) for field, text in zip(fields, texts, strict=True))
        question = question._replace(fields=typed, problem="\n".join(map(str, faults)))


class _Wanted:
    """One property of the request. The protocol allows only text, numbers, booleans, and one or several choices."""

    def __init__(self, name: str, whole: Shape) -> None:
        self.name = name
        self._shape = shape = whole.member(name)
        self.label = shape.get("title", "") or name
        self._is_required = name in whole.required
        self._is_list = shape.type == "array"
        choices = _BOOLEANS if shape.type == "boolean" else (shape.item if self._is_list else shape).choices
        self._choices = {title: value for value, title in choices}

    def field(self, label: str) -> Field:
        description, default = self._shape.get("description", ""), self._shape.keywords.get("default")
        if self._is_list:
            description = f"{description} (any of {', '.join(self._choices)}, with commas between them)".strip()
        defaults = default if isinstance(default, list) else [] if default is None else [default]
        labels = {value: label for label, value in self._choices.items()}
        value = ", ".join(labels.get(each, str(each)) for each in defaults)
        options = () if self._is_list else tuple(self._choices)
        if options and not value:  # Or the first choice, such as "yes", would be an answer that nobody gave.
            options = ("", *options)
        return Field(label, description, names_a_secret(self.name), options, value, self._is_required)

    def value(self, text: str) -> Any:
        """What the user's text stands for. Text that stands for nothing stays, to be refused by the schema."""
        if self._is_list:
            return [self._choices.get(part, part) for part in filter(None, map(str.strip, text.split(",")))]
        return self._choices.get(text, self._shape.converted(text))
