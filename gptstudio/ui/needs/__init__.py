"""What the current tool lacks, above its form, which tools of the tree are ready, and preparing them all."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.shell.commands import Command, Menu

if TYPE_CHECKING:
    from gptstudio.ui.needs.ready_tools import ReadyTools
    from gptstudio.ui.needs.surveyor import Surveyor

_PREPARE = "Prepare All Tools"


def contribute(app: App) -> None:
    @cache
    def surveyor() -> "Surveyor":
        from gptstudio.ui.needs.surveyor import Surveyor

        return Surveyor(app)

    @cache
    def ready_tools() -> "ReadyTools":
        from gptstudio.ui.needs.ready_tools import ReadyTools

        return ReadyTools(surveyor(), app.registries, app.documents, app.tree_rows)

    def build_list() -> QWidget:
        from gptstudio.ui.needs.current import CurrentNeeds

        return CurrentNeeds(app, surveyor()).view

    def prepare(root: Path | None) -> None:
        from gptstudio.needs.preparing import preparing

        if root:
            request, action = preparing(root)
            environment = app.environments.name_for(Path(request.tool.source))
            app.runs.start(request._replace(environment=environment), action, made_up=request.unsaved)
            app.runs.tool_started.emit()

    def extend_menu(menu: QMenu, row: TreeRow) -> None:
        if row.root:
            menu.addAction(_PREPARE, lambda: prepare(row.root))

    app.commands.add(
        Command(_PREPARE, lambda: prepare(app.selection.root), (Menu.RUN, 415), when=lambda: app.selection.root)
    )
    app.tree_rows.add_to_menu(205, extend_menu)
    app.above_form.append(build_list)
    app.tree_rows.ready_only_toggled.connect(lambda is_on: ready_tools().follow(is_on))
