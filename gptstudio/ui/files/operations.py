"""Making, moving, duplicating and trashing files and folders."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError, cause_of
from gptstudio.guidance.moving import MovePlan, plan_copy, plan_move, users_of
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, absolute, file_for, is_file, is_folder, is_tool_file, registry_of
from gptstudio.library.index import IndexEntry, sections_of
from gptstudio.library.index_edits import register, unregister
from gptstudio.library.templates import reference_to
from gptstudio.library.tool_folders import attachments_of
from gptstudio.library.tool_ref import file_title
from gptstudio.library.walking import is_passed_over, walk
from gptstudio.storage.atomic import create_files
from gptstudio.storage.moving import copy_path, moved
from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.place import Place, file_labels
from gptstudio.ui.results.diff_view import confirm_changes
from gptstudio.ui.widgets.basic import counted, home_relative
from gptstudio.ui.widgets.dialogs import choose

_NAME = "Name"
_NAMED_USERS = 5
_SEPARATORS = ("/", os.sep)


class FileOperations:
    def __init__(self, app: App) -> None:
        self._app = app
        self._tasks = Tasks(app.window)

    async def new_file(self, folder: Path) -> None:
        async def make(path: Path) -> None:
            create_files({path: b""})
            self._show(path)

        about = f"In {home_relative(folder)}. A name such as lib/util.py makes its folder too."
        await self._ask("New file", about, make, partial(_new_file_path, folder))

    async def new_folder(self, folder: Path) -> None:
        async def make(path: Path) -> None:
            path.mkdir(parents=True)
            self._app.registries.rescan(path)

        await self._ask("New folder", f"In {home_relative(folder)}.", make, partial(_path_for, folder))

    async def move(self, source: Path) -> None:
        async def move(target: Path) -> None:
            if os.path.lexists(target) and target.name.casefold() != source.name.casefold():
                raise EditError(f"there is already something named {target.name} there")
            plan = await asyncio.to_thread(plan_move, source, target, app.registries.links())
            notes = f"To keep its references true, {counted(len(plan.changes), 'file')} will change."
            notes += _unread_note(plan)
            if not (plan.changes or plan.unread) or await confirm_changes(app.window, "Move", notes, plan.changes):
                app.files.apply_together(f"the move of {source.name}", plan.changes, plan.moves)
                app.window.say(f"{source.name} is now {os.path.relpath(target, source.parent)}.")

        app, about = self._app, "A new name, a path such as ../other/name, or a folder such as lib/. References follow."
        about += " Its saved variables and workspace stay with the old path." if is_file(source / INDEX_NAME) else ""
        await self._ask(f"Rename or move {source.name}", about, move, partial(_target_for, source), source.name)

    async def duplicate(self, source: Path) -> None:
        """The copy of a registered tool is registered beside it."""

        async def copy(target: Path) -> None:
            plan = await asyncio.to_thread(plan_copy, source, target)
            for original, made in plan.moves.items():
                await asyncio.to_thread(copy_path, original, made, is_passed_over)
            for change in plan.changes:
                self._app.files.apply(change.path, change.edits)
            index, file = registry_of(source) / INDEX_NAME, file_for(target)
            sections = [section for section, entry in self._entries(index) if entry.file == file_for(source)]
            if file and sections and file.is_relative_to(index.parent):
                key, reference = file_title(file), reference_to(file, index.parent)
                self._app.files.amend(index, lambda text: register(text, index, sections[0], key, reference))
            self._show(file or target)
            if plan.unread:
                self._app.window.warn(_unread_note(plan).strip())

        name = f"{source.name}-copy" if is_folder(source) else f"{source.stem}-copy{source.suffix}"
        about = "The copy is of what is saved."
        await self._ask(f"Duplicate {source.name}", about, copy, partial(_target_for, source), name)

    async def trash(self, path: Path) -> None:
        app, index = self._app, registry_of(path) / INDEX_NAME
        target = await asyncio.to_thread(_with_own_folder, path)
        users = await asyncio.to_thread(users_of, target, app.registries.links())
        attached = attachments_of(path)
        entries = [
            (section, each) for section, each in self._entries(index) if each.file and each.file.is_relative_to(target)
        ]
        notes = [home_relative(target)]
        notes += [f"Removed from {INDEX_NAME} too: {', '.join(entry.key for _, entry in entries)}"] if entries else []
        notes += [f"Its tests go with it: {', '.join(each.name for each in attached)}."] if attached else []
        if users:
            named = ", ".join(sorted(file_labels(users[:_NAMED_USERS]).values()))
            notes.append(
                f"It is still used by {counted(len(users), 'file')}: {named}{'…' * (len(users) > _NAMED_USERS)}"
            )
        question = f"Move the {'folder' if is_folder(target) else 'file'} {target.name} to the trash?"
        if not await choose(app.window, question, "\n".join(notes), "Move to Trash", destructive="Move to Trash"):
            return
        if not app.files.move_to_trash(target):
            app.window.warn(f"{home_relative(target)} could not be moved to the trash, and is still there.")
            return
        gone = [target, *filter(app.files.move_to_trash, attached)]
        for buffer in app.documents.files:
            if not buffer.is_modified and any(map(buffer.path.is_relative_to, gone)):
                app.documents.close(buffer)
        for section, entry in entries:
            app.files.amend(index, partial(unregister, path=index, section=section, key=entry.key))
        for root in [root for root in app.registries.collections if root.is_relative_to(target)]:
            app.registries.remove(root)
        app.registries.rescan(target)

    def follow_move(self, source: Path, target: Path) -> None:
        """A moved root stays in the tree, a place stays one to come back to, and a provider keeps its settings."""
        registries, moves = self._app.registries, {source: target}
        self._tasks.start(self._app.backend.config.providers.follow(moves))
        self._app.navigation.change_places(lambda place: place._replace(path=moved(place.path, moves)))
        for root in [root for root in registries.collections if root.is_relative_to(source)]:
            registries.remove(root)
            registries.add(moved(root, moves))
        registries.rescan(source, target)

    async def _ask(
        self,
        title: str,
        about: str,
        act: Callable[[Path], Awaitable[None]],
        path_for: Callable[[str], Path],
        name: str = "",
    ) -> None:
        """Ask for a name until `act` can do with it, or the user gives up."""
        fault = ""
        while True:
            dialog = FormDialog(self._app.window, title, about, {_NAME: {}})
            dialog.form.fields[_NAME].set_value(name)
            dialog.banner.say(fault, is_error=True)
            dialog.fit()
            if not (answers := await dialog.answers()):
                return None
            try:
                return await act(path_for(name := answers[_NAME].strip()))
            except (EditError, FileError) as error:
                fault = str(error)
            except OSError as error:
                fault = f"{name}: {cause_of(error)}"

    def _show(self, path: Path) -> None:
        self._app.registries.rescan(path)
        self._app.registries.folders_changed.emit(set(path.parents))
        if is_file(path):
            self._app.navigation.go(Place(path))

    def _entries(self, index: Path) -> list[tuple[str, IndexEntry]]:
        with suppress(FileError):
            sections = sections_of(self._app.files.text(index), index)
            return [(section.key, entry) for section in sections for entry in section.entries if entry.file]
        return []


def _unread_note(plan: MovePlan) -> str:
    if not plan.unread:
        return ""
    note = f"References may break in {counted(len(plan.unread), 'file')} that cannot be read:"
    return "\n".join(["", note, *map(str, plan.unread[:_NAMED_USERS])])


def _path_for(folder: Path, name: str) -> Path:
    if not name or not name.isprintable():
        raise EditError("type a name, on one line")
    if is_example(path := absolute(Path.home() / name[2:] if name.startswith("~/") else folder / name)):
        raise EditError("the installed examples stay as they are; choose another folder")
    return path


def _new_file_path(folder: Path, name: str) -> Path:
    if name.endswith(_SEPARATORS):
        raise EditError("type the file's name after its folder's")
    return _path_for(folder, name)


def _target_for(source: Path, name: str) -> Path:
    """What goes to a folder, as to `lib/`, keeps its name."""
    return _path_for(source.parent, name + source.name if name.endswith(_SEPARATORS) else name)


def _with_own_folder(path: Path) -> Path:
    """In a registry, a folder goes with the file that it stands for, unless it holds other tools."""
    folder, registry = path.parent, registry_of(path)
    is_for_folder = is_file(registry / INDEX_NAME) and folder != registry and file_for(folder) == path
    return folder if is_for_folder and all(each == path for each in filter(is_tool_file, walk(folder, []))) else path
