"""A server's request for input, as a question to the user."""

from collections.abc import Mapping
from typing import Any

from gptstudio.formats.shapes import Choice, Shape
from gptstudio.formats.validation import faults_in
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, Question, UnansweredError
from gptstudio.secrets.policy import names_a_secret

_BOOLEANS = [Choice(True, "yes"), Choice(False, "no")]


async def elicit(context: CallContext, message: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Ask until the answer fits the schema. The reply has the protocol's `action`, and perhaps its `content`."""
    whole = Shape(dict(schema))
    wanted = [_Wanted(name, whole) for name in whole.properties]
    labels = [each.label for each in wanted]
    fields = [each.field(each.label if labels.count(each.label) == 1 else each.name) for each in wanted]
    question = Question(context.tool.title, context.secrets.mask(message), tuple(fields))
    while True:
        try:
            answer = await context.user.answer(question)
        except UnansweredError:
            return {"action": "decline"}
        except CallError as error:
            context.output.note(str(error))
            return {"action": "cancel"}
        texts = [answer.get(field.name, "") for field in fields]
        context.secrets.add(text for field, text in zip(fields, texts, strict=True) if field.sensitive)
        content = {each.name: each.value(text) for each, text in zip(wanted, texts, strict=True) if text}
        if not (faults := faults_in(dict(schema), content)):
            return {"action": "accept", "content": content}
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
