"""The side of the Provider pane that holds its settings and tries them."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from gptstudio.config.config import Config
from gptstudio.config.models import DEFAULT_MODEL, ModelServices, join_model, split_model
from gptstudio.config.providers import ProviderId
from gptstudio.formats.problems import FileError, cause_of
from gptstudio.language.directives import Directive
from gptstudio.language.provider_meta import NO_META, ProviderMeta
from gptstudio.providers.env_files import env_template, read_env, values_for
from gptstudio.providers.status import Status, read_status, record_trial
from gptstudio.providers.trials import State, list_models, validate
from gptstudio.runtime.engine import Action, restart_daemon
from gptstudio.runtime.outcome import Outcome
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.vault import NOT_KEPT
from gptstudio.ui.app.selection import CurrentTool
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.inputs import SteadyBox
from gptstudio.ui.provider.settings_form import SettingsForm
from gptstudio.ui.widgets.basic import STRETCH, button, column, counted, framed, label, row, scrolling, show_text
from gptstudio.ui.widgets.dialogs import choose_files, choose_new_file
from gptstudio.ui.widgets.links import LinkedText
from gptstudio.ui.widgets.notices import Banner

_VERDICTS = {
    State.VALID: "Valid: its validate tool accepts these settings.",
    State.STARTS: "It starts, but no validate tool has checked these settings.",
}


class ConfigureSide(QWidget):
    status_changed = Signal(Status)

    def __init__(self, config: Config, start: Callable[[Action], Run | None]) -> None:
        super().__init__()
        self._config = config
        self._start = start
        self._tasks = Tasks(self)
        self._provider = ProviderId(Path(), "", ())
        self._owner: object = None
        self._meta = NO_META
        self._shown_settings: object = None
        self._wants_focus = False
        self.about = LinkedText()
        self.form = SettingsForm()
        self.form.changed.connect(lambda values: self._tasks.start(self._save(self._provider, values)))
        self.notice = Banner()
        self.verdict = Banner(margins=(14, 6, 14, 8))
        self.validate_button = button("Validate", lambda: self._try(validate), role="primary")
        self.start_button = button("Start", lambda: self._try(restart_daemon))
        self.models_button = button("List models", lambda: self._try(list_models))
        self.import_button = button("Import .env…", lambda: self._tasks.start(self._import()))
        self.export_button = button("Export template…", lambda: self._tasks.start(self._export()))
        self._default = DefaultModelRow(config.models, lambda: self._try(list_models, for_default=True))
        self._files = framed(row(self.import_button, self.export_button, STRETCH))
        content = column(
            self.about, self.form, self.notice, self._files, self._default, STRETCH, margins=(14, 6, 14, 14), spacing=12
        )
        footer = row(self.start_button, self.models_button, STRETCH, self.validate_button, margins=(14, 8, 14, 8))
        self.setLayout(column(scrolling(content), self.verdict, framed(footer, "footer"), spacing=0))

    def show_provider(self, current: CurrentTool, meta: ProviderMeta | None) -> None:
        self._provider = ProviderId.of(current.path, current.document, current.tool)
        if self._owner != (current.path, current.tool.name):
            self._owner = (current.path, current.tool.name)
            self.form.hide()  # What it holds is another provider's, and must not be saved for this one.
            self.about.show_text("")
            self.notice.say("")
            self.verdict.say("")
        self.setEnabled(meta is not None)
        for part in (self.models_button, self._default):
            part.setVisible(current.tool.has(Directive.MODEL_PROVIDER))
        self._default.show_source(self._provider.source)
        if meta is not None:
            self._meta = meta
            about = [
                meta.texts.get("description") or " ".join(current.tool.description.split()),
                meta.texts.get("link"),
            ]
            self.about.show_text("\n".join(filter(None, about)))
            self._files.setVisible(bool(meta.variables))
            self._refresh()

    def focus_first_field(self) -> None:
        """The fields may still be waiting for the keyring, and then get the focus when they show."""
        self._wants_focus = self.form.isHidden() and self._tasks.is_running("status")
        if not self._wants_focus:
            next(iter(self.form.fields.values()), self.validate_button).setFocus()

    def _refresh(self) -> None:
        async def show() -> None:
            status = await read_status(self._config, self._provider, self._meta)
            self.form.show_configuration(status.configuration, self._owner)
            self.form.show()
            if self._wants_focus:
                self.focus_first_field()
            is_stale, self._shown_settings = self._shown_settings != _settings_of(status), _settings_of(status)
            if is_stale or not self.verdict.text:
                self.verdict.say(status.cause or _VERDICTS.get(status.state, ""), is_error=status.state is State.FAILED)
            self.status_changed.emit(status)

        self._tasks.start(show(), replacing="status")

    async def _save(self, provider: ProviderId, values: dict[str, str]) -> None:
        self.verdict.say("")
        if not await self._config.providers.update(provider, values=values):
            self.notice.say(NOT_KEPT)
        self._refresh()

    def _try(self, action: Action, *, for_default: bool = False) -> None:
        self._tasks.start(self._judge(action, self._provider, self._meta, for_default))

    async def _judge(self, action: Action, provider: ProviderId, meta: ProviderMeta, for_default: bool) -> None:
        before = await read_status(self._config, provider, meta)
        if provider != self._provider or not (run := self._start(action)):
            return
        self._shown_settings = _settings_of(before)
        self.verdict.say("Trying…")
        outcome = await asyncio.shield(run.finished)
        result = run.call.spool.tail(2**16, (Stream.STDOUT,))
        await record_trial(self._config, provider, before, action, outcome, result)
        if provider == self._provider and self._shown_settings == _settings_of(before):
            self._report(action, outcome, result)
            if for_default and outcome.is_success:
                self._default.offer(result.splitlines())
        self._refresh()

    def _report(self, action: Action, outcome: Outcome, result: str) -> None:
        if not outcome.is_success:
            self.verdict.say(outcome.message or "Stopped.", is_error=bool(outcome.message))
        elif action is list_models:
            names = result.splitlines()
            self.verdict.say(f"It offers {counted(len(names), 'model')}{':' if names else '.'} {', '.join(names)}")
        else:
            self.verdict.say(
                _VERDICTS[State(result)] if action is validate else "It is running. Its log is under Services."
            )

    async def _import(self) -> None:
        for path in await choose_files(self, "Import Settings", self._provider.path.parent, hidden_too=True):
            try:
                values = {name: value for name, value in read_env(path).items() if value}
            except FileError as error:
                self.notice.say(str(error.problem._replace(path=path.name)), is_error=True)
                return
            known = values_for(self.form.fields, values)
            passed = len(values) - len(known)
            others = f" Left out {passed} that this provider does not have." if passed > 0 else ""
            self.notice.say(f"Imported {counted(len(known), 'setting')}.{others}")
            self.form.fill(known)

    async def _export(self) -> None:
        if path := await choose_new_file(self, "Export a Template", self._provider.path.parent / "settings.env"):
            try:
                write_atomically(path, env_template(self._meta, self.form.values()).encode())
                self.notice.say(f"Wrote {path.name}, with secrets left blank.")
            except OSError as error:
                self.notice.say(f"{path.name}: not saved: {cause_of(error)}", is_error=True)


def _settings_of(status: Status) -> object:
    """A verdict holds for as long as this stays the same."""
    return status.configuration.fingerprint, bool(status.configuration.missing)


class DefaultModelRow(QWidget):
    """It makes one of the provider's models the default."""

    def __init__(self, models: ModelServices, ask_for_models: Callable[[], object]) -> None:
        super().__init__()
        self._models = models
        self._source = ""
        self._choice = SteadyBox()
        self._choice.setAccessibleName("Model to use as the default")
        self._choice.setPlaceholderText("Choose one of its models")
        self._choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._choice.activated.connect(lambda: self._use(self._choice.currentText()))
        self._choice.hide()
        self._state = label(role="muted", wraps=True)
        self.setLayout(column(row(button("Use as Default", ask_for_models), STRETCH), self._choice, self._state))
        models.settings.watch(DEFAULT_MODEL, self._show_state)

    def show_source(self, source: str) -> None:
        if source != self._source:
            self._source = source
            self._choice.hide()
        self._show_state()

    def offer(self, names: list[str]) -> None:
        """Take the provider's only model, or let the user choose."""
        self._choice.clear()
        self._choice.addItems(names)
        self._choice.setVisible(len(names) > 1)
        if len(names) == 1:
            self._use(names[0])
        elif names:
            self._choice.setFocus()

    def _use(self, name: str) -> None:
        self._models.set_default(join_model(name, self._source))

    def _show_state(self) -> None:
        model, source = split_model(self._models.default_model())
        show_text(self._state, f"Prompts with no Model line use its model {model}." if source == self._source else "")
