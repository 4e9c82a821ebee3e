"""The current tool's form, and the buttons that run it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gptstudio.config.models import DEFAULT_MODEL, ModelServices
from gptstudio.formats.json_values import ValueFault
from gptstudio.formats.problems import Problem
from gptstudio.formats.shapes import Shape
from gptstudio.history.store import History
from gptstudio.language.body import BodyKind
from gptstudio.language.dependencies import written_model
from gptstudio.language.document import Tool
from gptstudio.language.metadata import metadata_start
from gptstudio.language.schema import INPUT_SCHEMA, schema_fault
from gptstudio.library.outline import kind_of
from gptstudio.library.tool_ref import title_of
from gptstudio.runtime.accepting import Rules
from gptstudio.runtime.inputs import input_and_arguments
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.policy import secrets_in
from gptstudio.ui.app.environments import ChosenEnvironments
from gptstudio.ui.app.selection import CurrentTool
from gptstudio.ui.background import Tasks
from gptstudio.ui.form.memory import FormMemory, FormState, default_folder
from gptstudio.ui.form.options import OptionsFoldout
from gptstudio.ui.form.presets import PresetBox
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.inputs import TextInput
from gptstudio.ui.forms.json_form import JsonForm
from gptstudio.ui.forms.model_input import ModelInput
from gptstudio.ui.style.icons import icon, kind_icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, framed, label, row, scrolling, show_text, tooltip
from gptstudio.ui.widgets.names import name_label, show_name
from gptstudio.ui.widgets.notices import Banner, Picture

_OPERATION_DESCRIPTION = 160


class FormPane(QWidget):
    run_requested = Signal()
    copy_requested = Signal()
    line_requested = Signal(int)

    def __init__(
        self, history: History, models: ModelServices, environments: ChosenEnvironments, above: list[QWidget]
    ) -> None:
        super().__init__()
        self._history = history
        self._models = models
        self._environments = environments
        self._tasks = Tasks(self)
        self.current: CurrentTool | None = None
        self.memory = FormMemory()
        self._typed = FormState()
        self._overruled: list[ValueFault] = []
        """The faults that the user has chosen to send all the same."""
        self._picture = Picture(size=18)
        self.title = name_label(role="title")
        self.description = label(role="muted", wraps=True)
        self.banner = Banner()
        self.presets = PresetBox()
        self.presets.chosen.connect(self.fill)
        self.options = OptionsFoldout()
        self.form = JsonForm(self.options.working_folder)
        self.free_input = Field(
            "Input", TextInput(least_lines=3), "This tool has no parameters. It gets this text as its input."
        )
        self.free_input.input.set_placeholder("Optional")
        self.model = Field("Model for this run", ModelInput("Model for this run", models.listed))
        models.settings.watch(DEFAULT_MODEL, self._show_usual_model)
        environments.changed.connect(self._show_usual_model)
        self.run_button = button("Run", self.run_requested.emit, icon("run", "on_button"), "primary")
        self.copy_button = button("Copy as Command", self.copy_requested.emit, icon("copy"), "quiet")
        title = row(self._picture, self.title, self.form.switch, spacing=8)
        title.setStretch(1, 1)
        fields = column(
            column(title, self.description),
            self.banner,
            *above,
            self.presets,
            self.form,
            self.free_input,
            self.model,
            self.options,
            STRETCH,
            margins=(14, 10, 14, 10),
            spacing=10,
        )
        self._fields = scrolling(within := column())
        self.setLayout(whole := column(self._fields, spacing=0))
        within.addLayout(fields)  # Only now: Qt restyles every field each time that a widget around it gains a parent.
        self._objection = Banner(margins=6)
        self.form.changed.connect(self._objection.hide)
        self._buttons = row(self.copy_button, STRETCH, self.run_button, margins=(6, 6, 14, 6))
        footer = framed(self._buttons, "footer")
        whole.addWidget(self._objection)
        whole.addWidget(footer)
        history.after_removal.append(self._recall_soon)
        self._recall_soon()

    def add_beside_run(self, widget: QWidget) -> None:
        self._buttons.insertWidget(self._buttons.indexOf(self.run_button), widget)

    def show_tool(self, current: CurrentTool | None) -> None:
        previous, self.current = self.current, current
        if current and not current.is_same_as(previous):
            self._remember(self._typed)
            self._show(current)

    def fill(self, request: RunRequest) -> None:
        if self.current:
            self._remember(self._typed)
            self._typed.take(request, default_folder(self.current.path))
            self._show_typed(self.current)

    def focus_first_field(self) -> None:
        if self.current:
            (self.free_input if self.form.isHidden() else self.form).setFocus()

    def request(self, *, needs_input: bool) -> RunRequest | None:
        """What the form asks for. None, with the reason shown, if it cannot be run as it is."""
        if not self.current:
            return None
        self._show_problem(self.current)
        try:
            timeout = self.options.timeout()
            if fault := self.options.variables.fault:
                raise ValueError(fault)
        except ValueError as error:
            self.options.heading.setChecked(True)
            self.banner.say(str(error), is_error=True)
            return None
        if needs_input and not (self.form.isHidden() or self._passes()):
            return None
        is_overruled = bool(self._overruled and self.form.faults())
        return self.draft(self.current)._replace(timeout=timeout, validates=not is_overruled)

    def draft(self, current: CurrentTool) -> RunRequest:
        """What the form holds, unchecked and without its time limit."""
        variables = self.options.options.variables
        shape, values = Shape(self._typed.schema), self.form.values()
        if self.form.isHidden():
            input_, arguments = self.free_input.input.value(), dict[str, object]()
        else:
            input_, arguments = input_and_arguments(shape, values)
        return RunRequest(
            current.ref,
            self.options.working_folder(),
            input_,
            arguments,
            {name: value for name, value, _ in variables},
            frozenset(name for name, _, is_secret in variables if is_secret),
            model="" if self.model.isHidden() else self.model.input.value(),
            secret_values=frozenset(secrets_in(shape, values)),
        )

    def _passes(self) -> bool:
        """The schema of an API or a server may be stricter than it is, so the user may overrule that."""
        faults = self.form.faults_shown()
        if all(fault in self._overruled for fault in faults):
            return True
        if self.form.rules and self.form.rules.may_be_waived and not self.form.unreadable():
            self._objection.say("This breaks the schema.", actions={"Run Anyway": partial(self._overrule, faults)})
        return False

    def _overrule(self, faults: list[ValueFault]) -> None:
        self._overruled = faults
        self._objection.hide()
        self.run_requested.emit()

    def _recall_soon(self) -> None:
        self._tasks.start(self._recall(), replacing="recall")

    async def _recall(self) -> None:
        """Take up the last run of each tool from history."""
        requests = [past.for_form() for past in await self._history.forms()]
        self._remember(self._typed)
        was_blank = self._typed.is_blank
        self.memory.recall(requests)
        if self.current and was_blank and not self.memory.of(self.current).is_blank:
            self._show_typed(self.current)

    def _remember(self, typed: FormState) -> None:
        typed.values = self.form.data()
        typed.free_input, typed.options = self.free_input.input.value(), self.options.options
        typed.model = self.model.input.value()

    def _show(self, current: CurrentTool) -> None:
        tool, typed = current.definition if current.member else current.tool, self.memory.of(current)
        is_another, self._typed = typed is not self._typed, typed
        if is_another:
            self.form.clear()
            self._overruled = []
            self._objection.hide()
            self._fields.verticalScrollBar().setValue(0)
        self._picture.show_icon(kind_icon(BodyKind.BUILTIN if current.is_builtin else kind_of(tool)))
        show_name(self.title, title_of(tool, current.path))
        self._show_description(tool)
        self._show_problem(current)
        takes_arguments = bool(tool.parameters or (tool.schema and Shape(typed.schema).is_open))
        self.form.setVisible(takes_arguments)
        self.form.switch.setVisible(takes_arguments)
        self.free_input.setVisible(
            not (tool.parameters or tool.body.is_block or current.member) and current.document.is_gpt
        )
        self.model.setVisible(tool.body.kind is BodyKind.PROMPT and not current.is_builtin)
        self._show_usual_model()
        self.presets.show_tool(
            current.path, current.ref.name or "", is_first=current.number == 0 and not current.member
        )
        if is_another:
            self._show_typed(current)
            about = "Your home folder" if current.is_builtin else "The file's own folder"
            self.options.set_default_folder(default_folder(current.path), about)
        else:
            self._show_values(current)

    def _show_description(self, tool: Tool) -> None:
        """That of an operation is often a page of the API's manual, which would push the fields out of sight."""
        whole = " ".join(tool.description.split())
        is_cut = tool.route and len(whole) > _OPERATION_DESCRIPTION
        shown = f"{whole[:_OPERATION_DESCRIPTION].rstrip()}…" if is_cut else whole
        show_text(self.description, shown)
        self.description.setToolTip(tooltip(tool.description) if is_cut else "")

    def _show_values(self, current: CurrentTool) -> None:
        rules = None if schema_fault(current.definition) else Rules.of(current.definition)
        self.form.show_schema(self._typed.schema, self._typed.values, rules)

    def _show_typed(self, current: CurrentTool) -> None:
        self._show_values(current)
        self.free_input.input.set_value(self._typed.free_input)
        self.model.input.set_value(self._typed.model)
        self.options.show_options(self._typed.options)

    def _show_usual_model(self) -> None:
        if self.current and not self.model.isHidden():
            written = written_model(self.current.document, self.current.tool)
            usual = written or self._environments.model_for(self.current.path) or self._models.default_model()
            self.model.input.set_placeholder(usual)

    def _show_problem(self, current: CurrentTool) -> None:
        if fault := current.document.fault_in(current.tool) or next(iter(current.document.file_faults), None):
            problem = current.document.problem(current.path.name, fault)
        elif error := schema_fault(current.tool):
            line = current.document.line_of(metadata_start(current.document, current.tool, INPUT_SCHEMA) + error.offset)
            problem = Problem(current.path.name, f"the {INPUT_SCHEMA} cannot be read: {error}", line)
        else:
            self.banner.say("")
            return
        self.banner.say(str(problem), is_error=True, actions={"Show": lambda: self.line_requested.emit(problem.line)})
