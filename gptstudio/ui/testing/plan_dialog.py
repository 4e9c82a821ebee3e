"""The dialog that asks how to run tests: what `gptstudio test` takes as options."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from gptstudio.formats.edits import EditError
from gptstudio.saved_runs.running import JOB_LIMIT, REPEAT_LIMIT, Plan, read_count
from gptstudio.saved_runs.verdicts import Replies
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.model_input import ModelInput, ModelList
from gptstudio.ui.widgets.basic import column, framed, label

_REPLIES = {
    "Replay recordings": Replies.REPLAYED,
    "Ask the models": Replies.LIVE,
    "Ask the models, and record their replies": Replies.RECORDED,
}
_PROPERTIES = {
    "Replies": {
        "enum": list(_REPLIES),
        "description": "Models named below are always asked, and so is that of a test with no recording.",
    },
    "Runs of each test": {"type": "integer", "description": "More than one gives a pass rate."},
    "Tests at a time": {"type": "integer"},
}


class PlanDialog(FormDialog):
    def __init__(self, parent: QWidget, where: str, last: Plan, listed: Callable[[], list[str]]) -> None:
        self._models = ModelList(last.models, listed, "As the files say")
        models = QWidget()
        about = label("These are asked in place of the files' own, and compared in a table.", "muted", wraps=True)
        models.setLayout(column(label("Models", "name"), self._models, about, spacing=4))
        self._judge = ModelInput("Model for judges", listed)
        self._judge.set_placeholder("The default model")
        self._judge.set_value(last.judge_model)
        self._judge.box.setAccessibleName("Model for judges")
        judge = framed(column(label("Model for judges", "name"), self._judge, spacing=4))
        super().__init__(parent, "Run Tests", f"This runs the tests of {where}.", _PROPERTIES, models, judge)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Run")
        self._replies, self._repeat, self._jobs = self.form.fields.values()
        self._replies.set_value(next(title for title, replies in _REPLIES.items() if replies is last.replies))
        self._repeat.set_value(str(last.repeat))
        self._jobs.set_value(str(last.jobs))
        self._models.grew.connect(self.fit)

    def plan(self) -> Plan:
        """Raises `EditError` for values that cannot be."""
        try:
            repeat = read_count(self._repeat.input.value(), REPEAT_LIMIT, "the runs of each test")
            jobs = read_count(self._jobs.input.value(), JOB_LIMIT, "the tests at a time")
        except ValueError as error:
            raise EditError(str(error)) from None
        models = tuple(dict.fromkeys(self._models.values()))
        if (plan := Plan(_REPLIES[self._replies.value or ""], models, repeat, jobs)).conflict:
            raise EditError(plan.conflict)
        return plan._replace(judge_model=self._judge.value())
