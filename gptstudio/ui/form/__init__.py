"""The current tool's form, and the commands that run it or copy it."""

import json
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication

from gptstudio.library.tool_ref import title_of
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.widgets.notices import Hint

if TYPE_CHECKING:
    from gptstudio.runtime.request import RunRequest
    from gptstudio.ui.form.pane import FormPane

_NO_FILE = "Pick a tool in the tree, and its form appears here."
_NO_TOOL = "There is no tool in this file. A tool starts with a line such as “Name: greet”."
_NO_USER = "No tool uses this file. Pick one in the tree, and its form appears here."


def contribute(app: App) -> None:
    def show_tool() -> None:
        pane.content().show_tool(app.selection.tool)
        pane.show_hint(not app.selection.tool)
        app.runs.form_changed.emit()

    def explain() -> None:
        buffer = app.documents.current
        hint.label.setText(_NO_FILE if not buffer else _NO_TOOL if buffer.is_tool_source else _NO_USER)

    def focus() -> None:
        pane.reveal()
        pane.content().focus_first_field()

    def fill(request: "RunRequest") -> None:
        pane.content().fill(request)
        app.runs.form_changed.emit()
        focus()

    def read(needs_input: bool) -> "RunRequest | None":
        """The form says why it cannot be run, so it must then be seen, and only then can a field take the focus."""
        if (request := pane.content().request(needs_input=needs_input)) or not app.selection.tool:
            return request
        pane.reveal()
        return pane.content().request(needs_input=needs_input)

    def draft() -> "RunRequest | None":
        return form.draft(form.current) if (form := pane.if_built) and form.current else None

    def run(*, refresh: bool = False) -> None:
        if request := app.runs.form_request():
            app.runs.run_tool(request._replace(refresh=refresh), is_from_form=True)

    def has_tool() -> bool:
        return bool(app.selection.tool)

    hint = Hint("run", _NO_FILE)
    pane = app.window.add_pane(Area.RIGHT, "Run", partial(_build, app), hint=hint)
    pane.setMinimumWidth(290)
    app.selection.tool_changed.connect(show_tool)
    app.documents.current_changed.connect(explain)
    app.runs.add_form(read, draft)
    app.runs.form_requested.connect(fill)
    app.commands.add(
        Command("Form", focus, (Menu.VIEW, 230), keys=("Ctrl+E",), when=has_tool, intent=Intent.FOCUS_FORM),
        Command(
            "Run",
            run,
            (Menu.RUN, 110),
            keys=("Ctrl+Return", "Ctrl+Enter"),
            icon="run",
            tint="green",
            when=lambda: app.documents.current,
            toolbar=210,
            repeats=False,
            intent=Intent.RUN,
        ),
        Command(
            "Refresh Remote Tools and Run",
            partial(run, refresh=True),
            (Menu.RUN, 130),
            icon="restart",
            when=has_tool,
        ),
        Command("Copy as Command", partial(_copy_command, app), (Menu.SHARE, 110), icon="copy", when=has_tool),
        Command("Copy JSON Schema", partial(_copy_schema, app), (Menu.SHARE, 120), when=has_tool),
    )


def _build(app: App) -> "FormPane":
    from gptstudio.ui.form.pane import FormPane

    above = [build() for build in app.above_form]
    form = FormPane(app.backend.history, app.backend.config.models, app.environments, above)
    for build in app.beside_run:
        form.add_beside_run(build())
    for option in (form.options, form.model):
        option.changed.connect(app.runs.form_options_changed)
    for edited in (form.form.changed, form.options.changed, form.presets.chosen):
        edited.connect(lambda: app.runs.form_changed.emit())
    form.run_requested.connect(partial(app.commands.trigger, Intent.RUN))
    form.copy_requested.connect(partial(_copy_command, app))
    form.line_requested.connect(app.navigation.go_to_line)
    app.documents.moved.connect(form.memory.move)
    for changed in (app.registries.scanned, app.documents.saved, app.files.changed):
        changed.connect(lambda: form.presets.refresh())
    return form


def _copy_command(app: App) -> None:
    from gptstudio.runtime.command_line import command_line
    from gptstudio.runtime.input_secrets import request_secrets

    if request := app.runs.form_request():
        QGuiApplication.clipboard().setText(command_line(request))
        notes = ["Copied the command."]
        notes += ["It reads secrets from your shell's variables."] if request_secrets(request) else []
        notes += ["It runs the file as saved, so save first."] if app.documents.has_unsaved() else []
        app.window.say(" ".join(notes))


def _copy_schema(app: App) -> None:
    from gptstudio.agent.offers import Candidate, offers_for
    from gptstudio.config.models import Api

    if current := app.selection.tool:
        (offer,) = offers_for([Candidate(title_of(current.definition, current.path), current.definition)])
        QGuiApplication.clipboard().setText(json.dumps(offer.to_json(Api.ANTHROPIC), indent=2, ensure_ascii=False))
        app.window.say(f"Copied the schema of {offer.name}.")
