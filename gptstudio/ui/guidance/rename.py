"""Renaming a tool asks for the name, shows each change, and then makes them all."""

import asyncio
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError
from gptstudio.guidance.links import Links
from gptstudio.guidance.rename import RenamePlan, check_renamable, plan_rename
from gptstudio.library.program import LoadedTool
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.results.diff_view import confirm_changes
from gptstudio.ui.widgets.basic import counted, sentence

_MOST_LEFTOVERS = 10


async def rename_tool(
    parent: QWidget, tool: LoadedTool, links: Callable[[], Links], files: FileEdits, say: Callable[[str], None]
) -> None:
    try:
        check_renamable(tool)
    except EditError as error:
        say(sentence(str(error)))
        return
    name, fault = tool.tool.name, ""
    while True:
        dialog = FormDialog(parent, f"Rename “{tool.title}”", "You see each change before it is made.", {"Name": {}})
        dialog.form.fields["Name"].set_value(name)
        dialog.banner.say(fault, is_error=True)
        if not (answers := await dialog.answers()):
            return
        try:
            plan = await asyncio.to_thread(plan_rename, links(), tool, name := answers["Name"])
            if await confirm_changes(parent, "Rename", _notes(plan), plan.changes):
                files.apply_together("the rename", plan.changes)
                say(f"Renamed in {counted(len(plan.changes), 'file')}.")
            return
        except (EditError, FileError) as error:
            fault = str(error)


def _notes(plan: RenamePlan) -> str:
    notes = [f"{counted(len(plan.changes), 'file')} will change."]
    if plan.leftovers:
        notes += ["These stay as they are, for you to reword:", *map(str, plan.leftovers[:_MOST_LEFTOVERS])]
    if more := plan.leftovers[_MOST_LEFTOVERS:]:
        notes.append(f"Find in Files shows the other {len(more):,}.")
    return "\n".join(notes)
