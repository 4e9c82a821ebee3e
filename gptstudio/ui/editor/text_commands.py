"""The commands that act on the text, or on the lines at the cursor."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from gptstudio.ui.app.app import App
from gptstudio.ui.editor.area import EditorArea
from gptstudio.ui.shell.commands import Command, Intent, Menu

if TYPE_CHECKING:
    from gptstudio.ui.editor.code_edit import CodeEdit

_Keys = QKeySequence.StandardKey


def add_text_commands(app: App, area: EditorArea) -> None:
    def edit(method: str) -> None:
        """Act on the text that has the focus, or else on the editor."""
        for widget in (QApplication.focusWidget(), area.view and area.view.edit):
            if action := getattr(widget, method, None):
                action()
                return

    def find(*, replacing: bool = False) -> None:
        if (view := area.view) and not view.buffer.is_image:
            view.show_text()
            view.search.open(replacing=replacing)

    def complete() -> None:
        from gptstudio.ui.editor.assistant import EditorAssistant

        if (view := area.view) and (assistant := view.findChild(EditorAssistant)):
            view.setFocus()
            assistant.offer()

    can_edit, replace = app.documents.can_edit, partial(find, replacing=True)
    app.commands.add(
        Command("Undo", partial(edit, "undo"), (Menu.EDIT, 110), keys=(_Keys.Undo,)),
        Command("Redo", partial(edit, "redo"), (Menu.EDIT, 120), keys=(_Keys.Redo,)),
        Command("Cut", partial(edit, "cut"), (Menu.EDIT, 210), keys=(_Keys.Cut,)),
        Command("Copy", partial(edit, "copy"), (Menu.EDIT, 220), keys=(_Keys.Copy,)),
        Command("Paste", partial(edit, "paste"), (Menu.EDIT, 230), keys=(_Keys.Paste,)),
        Command("Select All", partial(edit, "selectAll"), (Menu.EDIT, 240), keys=(_Keys.SelectAll,)),
        Command("Find…", find, (Menu.EDIT, 310), keys=("Ctrl+F",), icon="search", intent=Intent.FIND),
        Command("Replace…", replace, (Menu.EDIT, 320), keys=("Ctrl+R", "Ctrl+H"), when=can_edit),
        Command("Complete", complete, (Menu.EDIT, 410), keys=("Ctrl+Space",), when=can_edit),
    )
    _add_line_commands(app, area)


def _add_line_commands(app: App, area: EditorArea) -> None:
    def add(
        title: str, act: Callable[["CodeEdit"], object], menu: tuple[Menu, int], *keys: str, edits: bool = True
    ) -> None:
        def run() -> None:
            if view := area.view:
                view.setFocus()
                act(view.edit)

        when = app.documents.can_edit if edits else app.documents.has_text
        app.commands.add(Command(title, run, menu, keys=keys, when=when))

    def toggle_comment(edit: "CodeEdit") -> None:
        if not edit.toggle_comment():
            app.window.say("There are no comments in this kind of text: every line of it counts.")

    add("Toggle Comment", toggle_comment, (Menu.LINES, 110), "Ctrl+/")
    add("Move Line Up", lambda edit: edit.move_lines(upwards=True), (Menu.LINES, 120), "Alt+Up")
    add("Move Line Down", lambda edit: edit.move_lines(upwards=False), (Menu.LINES, 130), "Alt+Down")
    add("Duplicate Line", lambda edit: edit.duplicate_lines(), (Menu.LINES, 140), "Ctrl+Shift+D")
    add("Go to Matching Bracket", lambda edit: edit.go_to_bracket(), (Menu.GO, 230), "Ctrl+Shift+B", edits=False)
    add("Fold or Unfold", lambda edit: edit.toggle_fold(), (Menu.LINES, 230), "Ctrl+Shift+[", "Ctrl+{", edits=False)
    add(
        "Fold or Unfold All", lambda edit: edit.toggle_folds(), (Menu.LINES, 240), "Ctrl+Shift+]", "Ctrl+}", edits=False
    )
