"""Making a past run's request again, for which the user gives what history has not kept."""

from PySide6.QtWidgets import QWidget

from gptstudio.history.requests import PastRequest
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.forms.dialog import FormDialog


async def completed_by_user(window: QWidget, past: PastRequest) -> RunRequest | None:
    """The result is None if the user cancels."""
    if not past.gaps:
        return past.request
    labels = {f"{gap.name} ({gap.kind})" if gap.name else "Input": gap for gap in past.gaps}
    properties = {label: {"writeOnly": True} for label in labels}
    why = "History keeps no secret, and no very long value. Enter these again, or leave them out."
    answers = await FormDialog(window, "Run Again", why, properties).answers()
    return None if answers is None else past.completed({gap: answers[label] for label, gap in labels.items()})
