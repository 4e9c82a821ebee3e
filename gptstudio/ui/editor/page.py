"""A page is one tab of the editor, and the questions that saving and closing it may raise."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame

from gptstudio.formats.edits import text_diff
from gptstudio.formats.encoding import EncodingError, SavedText, decode
from gptstudio.formats.problems import FileError, Problem, cause_of
from gptstudio.library.examples import is_example, own_copy
from gptstudio.library.files import API_SIZE_LIMIT, NotUnicodeError, is_gone, read_bytes
from gptstudio.library.remotes import fetched_folder
from gptstudio.ui.app.buffer import fit_for_editing, read_for_editing
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.background import Tasks
from gptstudio.ui.editor.views import TextView
from gptstudio.ui.results.diff_view import DiffView
from gptstudio.ui.widgets.basic import column, home_relative, styled
from gptstudio.ui.widgets.dialogs import choose, choose_new_file, inform
from gptstudio.ui.widgets.notices import Banner

_GONE = "This file is no longer on disk. Saving writes it again."
_CHANGED = "This file has changed on disk, and you have unsaved changes."


class EditorPage(QFrame):
    def __init__(self, view: TextView, documents: OpenDocuments) -> None:
        super().__init__()
        self.view = view
        self.buffer = buffer = view.buffer
        self._documents = documents
        self._tasks = Tasks(self)
        self._is_gone = False
        self.banner = Banner(margins=(8, 8, 8, 4))
        styled(self, "page").setLayout(column(self.banner, view, spacing=0))
        self.setFocusProxy(view)
        buffer.state_changed.connect(self._explain_example)
        buffer.notice_changed.connect(self._show_notice)
        buffer.touched_on_disk.connect(self._follow_disk)
        self._show_notice()
        if buffer.read_error:
            self._refuse(buffer.read_error)

    async def save(self, *, elsewhere: bool = False) -> bool:
        """Save, asking what has to be asked. The result is whether the text is now on disk."""
        if self.buffer.is_read_only:
            return False
        buffer, before = self.buffer, self.buffer.path
        if buffer.is_on_disk and not (buffer.is_modified or elsewhere or is_gone(before)):
            return True
        if not (path := await self._destination(elsewhere=elsewhere or not buffer.is_on_disk)):
            return False
        if (other := self._documents.find(path)) and other is not buffer and other.is_modified:
            self.banner.say(f"{path.name}: not saved: another tab has unsaved changes to that file.", is_error=True)
            return False
        try:
            target = own_copy(path) if is_example(path) else path
            if is_gone(target.parent):
                target.parent.mkdir(parents=True)
            buffer.save(target)
        except (OSError, EncodingError) as error:
            cause = cause_of(error) if isinstance(error, OSError) else error
            problem = Problem(path.name, f"not saved: {cause}. Your text is still here.")
            self.banner.say(str(problem), is_error=True)
            return False
        self._is_gone = False
        self.banner.say("" if target == path else f"Saved in your own copy: {home_relative(target)}")
        self._documents.note_save(buffer, before)
        return True

    def _show_notice(self) -> None:
        text, is_error = self.buffer.notice
        if text:
            self.banner.say(text, is_error=is_error)

    def _follow_disk(self) -> None:
        """Follow a change on disk, or if there is unsaved work, offer the choices."""
        buffer = self.buffer
        if buffer.is_builtin or buffer.is_image or not buffer.is_on_disk:
            return
        was_gone, self._is_gone = self._is_gone, is_gone(buffer.path)
        if self._is_gone:
            if not (was_gone and self.banner.text):  # Said again, it would hide why saving has failed.
                self.banner.say(_GONE, is_error=True)
        elif not buffer.has_changed_on_disk():
            if self.banner.text in (_GONE, _CHANGED):
                self.banner.say("")
        elif not buffer.is_modified:
            self._take_from_disk(keeps_text=False)
        elif self.banner.text != _CHANGED:
            buffer.mark_unsaved()
            keep, reload = (partial(self._take_from_disk, keeps_text=keeps) for keeps in (True, False))
            actions: dict[str, Callable[[], object]] = {
                "Keep Mine": keep,
                "Reload": reload,
                "Compare": lambda: self._tasks.start(self._compare()),
            }
            self.banner.say(_CHANGED, is_error=True, actions=actions)

    def _take_from_disk(self, *, keeps_text: bool) -> None:
        if saved := self._read_disk():
            self.banner.say("")
            if not keeps_text:
                self.buffer.set_text(saved.text)
            self.buffer.rebase(saved)

    async def _compare(self) -> None:
        if saved := self._read_disk():
            view = DiffView(text_diff(saved.text, self.buffer.text(), "on disk", "yours"))
            await inform(self, f"{self.buffer.path.name}: on disk, and yours", column(view), size=QSize(760, 500))

    def _read_disk(self) -> SavedText | None:
        try:
            return read_for_editing(self.buffer.path)
        except FileError as error:
            self._refuse(error)
            return None

    def _refuse(self, error: FileError) -> None:
        offer = {"Choose Encoding…": lambda: self._tasks.start(self._convert())}
        problem = error.problem._replace(path=self.buffer.path.name)
        self.banner.say(str(problem), is_error=True, actions=offer if isinstance(error, NotUnicodeError) else {})

    async def _convert(self) -> None:
        from gptstudio.ui.editor.encodings import choose_encoding

        path = self.buffer.path
        try:
            data = read_bytes(path, API_SIZE_LIMIT)
            if (text := await choose_encoding(self, path.name, data)) is None:
                return
            self.buffer.take_converted(fit_for_editing(decode(text.encode()), path), data)
        except FileError as error:
            self._refuse(error)
        else:
            self.buffer.go_to(1)
            self.banner.say("Saving writes this file as UTF-8.")
            self.setFocus()

    async def may_close(self) -> bool:
        if not self.buffer.is_modified:
            return True
        question = f"Save the changes to {self.buffer.path.name}?"
        answer = await choose(self, question, "They are lost if you do not.", "Save", "Discard", destructive="Discard")
        return await self.save() if answer == "Save" else answer is not None

    async def _destination(self, *, elsewhere: bool) -> Path | None:
        path = self.buffer.path
        if elsewhere:
            is_borrowed = is_example(path) or path.is_relative_to(fetched_folder())
            return await choose_new_file(self, "Save As", Path.home() / path.name if is_borrowed else path)
        if self.buffer.has_changed_on_disk() and not is_example(path):
            detail = "Saving replaces what another program wrote there."
            answer = await choose(
                self, f"{path.name} has changed on disk.", detail, "Save As…", "Overwrite", destructive="Overwrite"
            )
            if answer != "Overwrite":
                return await self._destination(elsewhere=True) if answer else None
        return path

    def _explain_example(self) -> None:
        if is_example(self.buffer.path):
            text = "This is an example. Saving makes a copy of your own; the original stays as it is."
            self.banner.say(text if self.buffer.is_modified else "")
