"""The shield by Run, and the line above the form that says what is allowed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from gptstudio.config.sandbox import HOST, READ, WRITE, Allowance, SandboxSettings
from gptstudio.formats.edits import EditError
from gptstudio.library.allowances import wanted_by
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.sandbox.switch import Switch
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import caption, column, home_relative, label, sentence, show_text, tooltip
from gptstudio.ui.widgets.dialogs import choose_folder


def in_words(allowance: Allowance) -> str:
    is_path = allowance.kind != HOST
    return str(allowance._replace(target=home_relative(Path(allowance.target))) if is_path else allowance)


def _summary(switch: Switch) -> str:
    if not (switch.current and switch.is_on):
        return "The sandbox is off: tools run with your files, keys and network."
    if allowed := ", ".join(map(in_words, sorted(switch.current.allowances))):
        return f"In the sandbox, where it may also {allowed}."
    return "In the sandbox: it reads its own folder, writes its workspace, and has no network."


class Summary(QWidget):
    def __init__(self, switch: Switch) -> None:
        super().__init__()
        self._switch = switch
        self._words = label(role="muted", wraps=True)
        self.setLayout(column(self._words))
        switch.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        show_text(self._words, _summary(self._switch))
        if self.parentWidget() or not self._switch.is_on:  # With no parent, showing would make it a window.
            self.setVisible(self._switch.is_on)


class Shield(QToolButton):
    def __init__(self, switch: Switch) -> None:
        super().__init__()
        self._switch = switch
        self._tasks = Tasks(self)
        self._menu = QMenu(self)
        self.setAccessibleName("Sandbox")
        self.clicked.connect(self._offer)
        switch.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.setIcon(icon("shield", "green") if self._switch.is_on else icon("shield-off"))
        self.setEnabled(bool(self._switch.current))
        self.setToolTip(tooltip(summary := _summary(self._switch)))
        self.setAccessibleDescription(summary)

    def _offer(self) -> None:
        if not (settings := self._switch.current):
            return
        self._menu.clear()
        self._add_tick(f"Use the Sandbox for {settings.place.name}", settings.is_on, self._switch.toggle)
        if settings.is_on:
            self._menu.addSeparator()
            allowed = settings.allowances
            for each in sorted(allowed | wanted_by(settings.place)):
                title = sentence(in_words(each)) + ("" if each in allowed else " (the registry asks for this)")
                self._add_tick(title, each in allowed, partial(settings.set_allowances, allowed ^ {each}))
            self._menu.addSeparator()
            self._menu.addAction("Allow a Host…", lambda: self._tasks.start(self._allow_host(settings)))
            for kind, title in ((READ, "Allow Reading a Folder"), (WRITE, "Allow Writing a Folder")):
                self._menu.addAction(f"{title}…", partial(self._start_choosing, settings, kind, title))
        self._menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _add_tick(self, title: str, is_ticked: bool, act: Callable[[], None]) -> None:
        action = self._menu.addAction(caption(title), lambda: act())
        action.setCheckable(True)
        action.setChecked(is_ticked)

    async def _allow_host(self, settings: SandboxSettings) -> None:
        def allow(values: dict[str, str]) -> None:
            try:
                wanted = Allowance.of(HOST, values["Host"].strip(), settings.place)
            except ValueError as error:
                raise EditError(str(error)) from None
            settings.set_allowances(settings.allowances | {wanted})

        fields = {"Host": {"description": "Such as api.example.com, *.example.com or localhost:8080"}}
        warning = "A tool can send an allowed host anything that it can read."
        await FormDialog(self.window(), "Allow a Host", warning, fields).until_done(allow)

    def _start_choosing(self, settings: SandboxSettings, kind: str, title: str) -> None:
        async def choose() -> None:
            if folder := await choose_folder(self.window(), title, Path.home()):
                settings.set_allowances(settings.allowances | {Allowance(kind, str(folder))})

        self._tasks.start(choose())
