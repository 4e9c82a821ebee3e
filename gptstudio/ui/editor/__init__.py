"""The editor: a tab for each open document, and the commands that act on text."""

from functools import partial

from PySide6.QtWidgets import QMenu

from gptstudio.library.files import FOLDER_DEFAULTS
from gptstudio.ui.app.app import App
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.editor.area import EditorArea
from gptstudio.ui.editor.text_commands import add_text_commands
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.desktop import reveal
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.widgets.basic import label


def contribute(app: App) -> None:
    window, documents = app.window, app.documents
    pane = window.add_pane(Area.CENTRE, "Editor", partial(EditorArea, documents, app.gutter_marks, app.files))
    area = pane.content()
    window.statusBar().addPermanentWidget(status := label())

    def follow() -> None:
        if buffer := documents.current:
            pane.reveal()
        name = documents.name_of(buffer, least_parts=1 + (buffer.path.name in FOLDER_DEFAULTS)) if buffer else ""
        window.show_title(name, is_modified=bool(buffer and buffer.is_modified))
        status.setText(_status_of(buffer) if buffer and not buffer.is_image else "")

    async def may_quit() -> bool:
        if is_settled := await area.tabs.may_close_all():
            app.drafts.discard()
        return is_settled

    def extend_menu(menu: QMenu, buffer: Buffer) -> None:
        menu.addAction("Show in the Second View", partial(area.show_beside, buffer))
        if not buffer.is_builtin:
            menu.addAction("Show in File Manager", partial(reveal, buffer.path, window, window.warn))

    documents.changed.connect(follow)
    app.files.retraced.connect(window.say)
    app.files.failed.connect(window.warn)
    area.tabs.menu_opening.connect(extend_menu)
    window.ask_before_closing(may_quit, when=lambda: any(buffer.is_modified for buffer in documents.buffers))
    app.started.connect(partial(_assist_views, app, area))
    _add_file_commands(app, area)
    _add_outside_commands(app, area)
    _add_view_commands(app, area)
    add_text_commands(app, area)


def _status_of(buffer: Buffer) -> str:
    saved, column = buffer.saved, buffer.cursor.positionInBlock() + 1
    endings = "Mixed line endings" if saved.endings else "CRLF" if saved.newline == "\r\n" else "LF"
    return f"Line {buffer.line}, column {column}     {saved.encoding.label}     {endings}"


def _add_file_commands(app: App, area: EditorArea) -> None:
    def current() -> list[Buffer]:
        return [documents.current] if documents.current else []

    def unsaved() -> list[Buffer]:
        return [buffer for buffer in documents.buffers if buffer.is_modified]

    async def save(*, elsewhere: bool = False) -> None:
        await tabs.save(current(), elsewhere=elsewhere)

    documents, tabs, can_edit = app.documents, area.tabs, app.documents.can_edit
    save_as, reopen = partial(save, elsewhere=True), app.navigation.reopen
    app.commands.add(
        Command("Save", save, (Menu.FILE, 310), keys=("Ctrl+S",), icon="save", when=can_edit, toolbar=140),
        Command("Save As…", save_as, (Menu.FILE, 320), keys=("Ctrl+Shift+S",), when=can_edit),
        Command("Save All", lambda: tabs.save(unsaved()), (Menu.FILE, 325), ("Ctrl+Alt+S",), when=unsaved),
        Command("Close", lambda: tabs.close_files(current()), (Menu.FILE, 330), ("Ctrl+W",), when=current),
        Command("Reopen Closed File", reopen, (Menu.GO, 350), ("Ctrl+Shift+W",), when=lambda: documents.reopenable),
    )


def _add_outside_commands(app: App, area: EditorArea) -> None:
    async def edit() -> None:
        from gptstudio.ui.editor.outside import open_in_editor

        if buffer := app.documents.current:
            await open_in_editor(app, area.tabs, buffer)

    async def open_shell() -> None:
        from gptstudio.ui.editor.outside import open_terminal

        if buffer := app.documents.current:
            await open_terminal(app, buffer)

    def has_file() -> bool:
        return bool(app.documents.current and not app.documents.current.is_builtin)

    app.commands.add(
        Command("Open in External Editor", edit, (Menu.THIS_FILE, 110), when=has_file),
        Command("Open Terminal Here", open_shell, (Menu.THIS_FILE, 120), when=has_file),
    )


def _add_view_commands(app: App, area: EditorArea) -> None:
    def is_split() -> bool:
        return bool(area.side)

    def focus() -> None:
        """Pressed again, the key goes to the other view."""
        if area.isAncestorOf(app.window.focusWidget() or app.window):
            area.switch_sides()
        app.window.focus_area(Area.CENTRE)

    def keep_split() -> None:
        app.session.keep_beside(area.side.view.buffer.path if area.side else None)

    def restore_split() -> None:
        if (file := app.session.beside) and (buffer := app.documents.find(file)):
            area.show_beside(buffer)

    has_tabs, split = area.tabs.count, area.toggle_split
    onwards, back = partial(area.tabs.step, 1), partial(area.tabs.step, -1)
    app.commands.add(
        Command("Editor", focus, (Menu.VIEW, 220), keys=("Ctrl+2",)),
        Command("Split the Editor", split, (Menu.VIEW, 410), ("Ctrl+\\",), when=has_tabs, is_on=is_split),
        Command("Next File", onwards, (Menu.GO, 330), ("Ctrl+PgDown", "Ctrl+Tab"), when=has_tabs),
        Command("Previous File", back, (Menu.GO, 340), ("Ctrl+PgUp", "Ctrl+Shift+Tab"), when=has_tabs),
    )
    area.split_changed.connect(app.commands.refresh)
    area.split_changed.connect(keep_split)
    app.documents.moved.connect(lambda: keep_split())
    app.started.connect(restore_split)


def _assist_views(app: App, area: EditorArea) -> None:
    from gptstudio.ui.editor.assistant import EditorAssistant
    from gptstudio.ui.editor.views import TextView

    def assist(view: TextView) -> None:
        assistant = EditorAssistant(
            view.edit, app.registries.links, lambda: app.backend.config.models.listed(), app.documents.texts, app.python
        )
        assistant.definition_requested.connect(partial(app.commands.trigger, Intent.GO_TO_DEFINITION))
        view.edit.paste_filter = lambda text: any(take(view.edit.buffer, text) for take in app.paste_filters)
        view.edit.run_requested.connect(partial(app.commands.trigger, Intent.RUN))

    area.view_added.connect(assist)
    for view in area.findChildren(TextView):
        assist(view)
