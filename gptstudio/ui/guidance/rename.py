"""Renaming a tool asks for the name, shows each change, and then makes them all."""

import asyncio
from collections.abc import Callable, Iterator

from PySide6.QtWidgets import QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError
from gptstudio.guidance.links import Links
from gptstudio.guidance.rename import RenamePlan, plan_rename
from gptstudio.language.changes import FileChange
from gptstudio.language.parser import parse
from gptstudio.library.program import LoadedTool
from gptstudio.saved_runs import recordings_file, writing
from gptstudio.saved_runs.model import recordings_file_of, tests_file_of
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.results.diff_view import confirm_changes
from gptstudio.ui.widgets.basic import counted

_MOST_LEFTOVERS = 10


async def rename_tool(
    parent: QWidget, tool: LoadedTool, links: Callable[[], Links], files: FileEdits, say: Callable[[str], None]
) -> None:
    path, document, _ = tool.file
    if not (path.is_absolute() and not tool.file.is_remote and document.text and document.is_gpt):
        say("Only a tool of your own .gpt files can be renamed.")
        return
    name, fault = tool.tool.name, ""
    while True:
        dialog = FormDialog(parent, f"Rename “{tool.title}”", "You see each change before it is made.", {"Name": {}})
        dialog.form.fields["Name"].set_value(name)
        dialog.form.fields["Name"].input.begin_typing()
        dialog.banner.say(fault, is_error=True)
        if not (answers := await dialog.answers()):
            return
        try:
            plan = await asyncio.to_thread(plan_rename, links(), tool, name := answers["Name"])
            plan.changes.extend(_changes_in_tests(files, tool, name, plan))
            if await confirm_changes(parent, "Rename", _notes(plan), plan.changes):
                files.apply_together("the rename", plan.changes)
                say(f"Renamed in {counted(len(plan.changes), 'file')}.")
            return
        except (EditError, FileError) as error:
            fault = str(error)


def _changes_in_tests(files: FileEdits, tool: LoadedTool, name: str, plan: RenamePlan) -> Iterator[FileChange]:
    """The tests of a file that uses the tool may expect a call of it, unless that file has a namesake."""
    old = tool.tool.name
    users = [path for path, text, _ in plan.changes if parse(text).index_named(old) is None]
    renames = [(tests_file_of(path), writing.rename_tool) for path in dict.fromkeys([tool.file.path, *users])]
    for path, rename in (*renames, (recordings_file_of(tool.file.path), recordings_file.rename_tool)):
        text = files.text(path)
        if old and (edits := rename(text, path, old, " ".join(name.split()))):
            yield FileChange(path, text, edits)


def _notes(plan: RenamePlan) -> str:
    notes = [f"{counted(len(plan.changes), 'file')} will change."]
    if plan.leftovers:
        notes += ["These stay as they are, for you to reword:", *map(str, plan.leftovers[:_MOST_LEFTOVERS])]
    if more := plan.leftovers[_MOST_LEFTOVERS:]:
        notes.append(f"Find in Files shows the other {len(more):,}.")
    return "\n".join(notes)
