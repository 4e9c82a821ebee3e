"""The dialogs in which the user approves a call, answers a question, or gives what history has not kept."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from gptstudio.history.requests import PastRequest
from gptstudio.runtime.questions.user import ALTERNATIVE, Approval, Consent, Question
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.forms.builder import SUGGESTIONS
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.inputs import GrowingText
from gptstudio.ui.results.diff_view import DiffView
from gptstudio.ui.widgets.basic import STRETCH, button, column, framed, row, styled
from gptstudio.ui.widgets.dialogs import shown
from gptstudio.ui.widgets.focus import Dialog
from gptstudio.ui.widgets.links import LinkedText
from gptstudio.ui.widgets.names import name_label

_ALTERNATIVE_CHOSEN = 2
"""A result of the dialog, beside Qt's Rejected and Accepted."""

_LONGEST_PROBLEM = 200
_LONGEST_WORD = 45


class ApprovalDialog(Dialog):
    def __init__(self, parent: QWidget, approval: Approval) -> None:
        super().__init__(parent)
        self.setWindowTitle("Approve a Call")
        self._consent = Consent.DENIED
        self.detail = DiffView(approval.detail)
        deny, always, for_run, once = (
            button(consent.value, partial(self._decide, consent), role="primary" if consent is Consent.ONCE else "")
            for consent in (Consent.DENIED, Consent.ALWAYS, Consent.FOR_THIS_RUN, Consent.ONCE)
        )
        for_run.setToolTip(f"Allow every call of {approval.tool} until this run ends")
        always.setToolTip("For this registry, until you take it back under Settings, Registries")
        title = name_label(f"“{approval.asker}” wants to call {approval.tool}", "title")
        self.setLayout(column(title, self.detail, row(deny, STRETCH, always, for_run, once), margins=18, spacing=12))
        always.setVisible(approval.can_remember)
        self.resize(680, min(190 + approval.detail.count("\n") * self.detail.fontMetrics().height(), 560))
        self.detail.setFocus()  # The user may be typing elsewhere, and a stray key must not decide.

    async def consent(self) -> Consent:
        return await shown(self, lambda: self._consent)

    def _decide(self, consent: Consent) -> None:
        self._consent = consent
        self.accept()


class QuestionDialog(FormDialog):
    def __init__(self, parent: QWidget, question: Question) -> None:
        properties = {
            field.name: {
                "description": field.description,
                "writeOnly": field.sensitive,
                "enum": field.options,
                SUGGESTIONS: field.suggestions,
                "enumNames": [option or "No answer" for option in field.options],
            }
            for field in question.fields
        }
        title = question.title or f"A question from “{question.asker}”"
        super().__init__(
            parent, title, _own_message(question) if question.title else _whole(question.message), properties
        )
        self._question = question
        self.banner.say(_in_brief(question.problem), is_error=True)
        for field in question.fields:
            self.form.fields[field.name].set_value(field.value or None)
        if question.alternative:
            other = button(f"{question.alternative}…", lambda: self.done(_ALTERNATIVE_CHOSEN))
            self.buttons.addButton(other, QDialogButtonBox.ButtonRole.ResetRole)  # That role stands apart from OK.
        self.fit()

    async def reply(self) -> Mapping[str, str] | None:
        """Wait for the answers, which are None if the user cancels."""
        if self._question.link:
            QDesktopServices.openUrl(QUrl(self._question.link))
        return await shown(self, self._read)

    def accept(self) -> None:
        values, fields = self.values(), self.form.fields
        blank = [each.name for each in self._question.fields if each.is_required and not values[each.name].strip()]
        for name, field in fields.items():
            field.flag("This is required." if name in blank else "")
        if blank:
            self.fit()
            fields[blank[0]].setFocus()
        else:
            super().accept()

    def _read(self) -> Mapping[str, str] | None:
        if self.result() == _ALTERNATIVE_CHOSEN:
            return ALTERNATIVE
        return self.values() if self.result() else None


def _whole(message: str) -> str | QWidget:
    """A label cuts off a word that is wider than itself, and the user must see all of an address."""
    if all(len(word) <= _LONGEST_WORD for word in message.split()):
        return message
    box = GrowingText(most_lines=16)
    box.setReadOnly(True)
    box.setAccessibleName("Message")
    box.setPlainText(message)
    return box


def _own_message(question: Question) -> QWidget:
    """A form of our own often says where to get a key, so the addresses in its message can be clicked."""
    layout = column(styled(LinkedText(question.message), ""), spacing=10)
    if link := question.link:
        again = button("Open the Browser Again", lambda: QDesktopServices.openUrl(QUrl(link)))
        copy = button("Copy the Link", lambda: QGuiApplication.clipboard().setText(link))
        layout.addLayout(row(again, copy, STRETCH, margins=(0, 0, 0, 8)))
    return framed(layout)


def _in_brief(problem: str) -> str:
    """The first lines of a problem. A validation tool's whole log would push the fields out of view."""
    first, _, rest = problem.partition("\n")
    room = max(_LONGEST_PROBLEM - len(first), 0)
    if len(rest) <= room:
        return problem
    return "\n".join(filter(None, [first, rest[:room].rpartition("\n")[0], "The console has the rest."]))


async def completed_by_user(window: QWidget, past: PastRequest) -> RunRequest | None:
    """The result is None if the user cancels."""
    if not past.gaps:
        return past.request
    labels = {f"{gap.name} ({gap.kind})" if gap.name else "Input": gap for gap in past.gaps}
    properties = {label: {"writeOnly": True} for label in labels}
    why = "History keeps no secret, and no very long value. Enter these again, or leave them out."
    answers = await FormDialog(window, "Run Again", why, properties).answers()
    return None if answers is None else past.completed({gap: answers[label] for label, gap in labels.items()})
