"""A file of the workspace, in the form that suits it."""

import asyncio
import codecs

from PySide6.QtWidgets import QStackedWidget

from gptstudio.formats.encoding import BinaryError, EncodingError, decode_characters
from gptstudio.formats.problems import FileError
from gptstudio.library.files import read_bytes
from gptstudio.results.reading import SIZE_LIMIT, Form, Reading, read, text_in
from gptstudio.results.slicing import in_slices
from gptstudio.results.tables import table_of_dataset
from gptstudio.results.workspace import Change, ChangedFile
from gptstudio.secrets.masking import Masker, Secrets
from gptstudio.ui.background import Tasks
from gptstudio.ui.results.forms import VIEWS
from gptstudio.ui.widgets.notices import Hint
from gptstudio.ui.widgets.plain_text import ReadOnlyText

_EXPECTED = {".csv": Form.TABLE, ".tsv": Form.TABLE, ".md": Form.MARKDOWN}
_BINARY = "No preview: this is a binary file."
_PIECE = 2**18
_LONGEST_TEXT = 2**16


class FilePreview(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._remark = Hint("file", "")
        self._text = ReadOnlyText("The file's text", "code")
        self._text.setLineWrapMode(ReadOnlyText.LineWrapMode.NoWrap)
        self.views = {form: view() for form, view in VIEWS.items()}
        for part in (self._remark, self._text, *self.views.values()):
            self.addWidget(part)

    def show_file(self, file: ChangedFile, secrets: Secrets) -> None:
        self.clear()
        if file.change is Change.DELETED:
            self._say("The run deleted this file.")
        else:
            self._tasks.start(self._show(file, secrets), replacing="show")

    def clear(self) -> None:
        self._tasks.cancel("show")
        self._text.clear()
        for view in self.views.values():
            view.show_reading(Reading())

    async def _show(self, file: ChangedFile, secrets: Secrets) -> None:
        try:
            data = await _masked(await asyncio.to_thread(read_bytes, file.path, SIZE_LIMIT), secrets)
        except FileError as error:
            self._say(f"No preview: {error.problem.cause}.")
            return
        reading = await read(data, _EXPECTED.get(file.path.suffix.lower()))
        if file.dataset_id and (table := await table_of_dataset(reading.tree)):
            reading = Reading(Form.TABLE, table)
        if reading.best:
            self.views[reading.best].show_reading(reading)
            self.setCurrentWidget(self.views[reading.best])
        else:
            self._show_text(data)

    def _show_text(self, data: bytes) -> None:
        try:
            text = decode_characters(data)[0]
        except EncodingError as error:
            is_binary = isinstance(error, BinaryError)
            self._say(_BINARY if is_binary else f"No preview: in line {error.line}, {error}.")
            return
        if not text or "\0" in text:
            self._say(_BINARY if text else "This file is empty.")
            return
        cut = f"\n\n… only the first {_LONGEST_TEXT:,} characters are shown" if len(text) > _LONGEST_TEXT else ""
        self._text.setPlainText(text[:_LONGEST_TEXT] + cut)
        self.setCurrentWidget(self._text)

    def _say(self, remark: str) -> None:
        self._remark.label.setText(remark)
        self.setCurrentWidget(self._remark)


async def _masked(data: bytes, secrets: Secrets) -> bytes:
    """Text is made UTF-8 first, since that is what the masker looks for."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = text_in(data).encode() or data
    masker, starts = Masker(secrets), in_slices(range(0, len(data), _PIECE))
    return b"".join([masker.feed(data[at : at + _PIECE]) async for at in starts]) + masker.feed(b"", final=True)
