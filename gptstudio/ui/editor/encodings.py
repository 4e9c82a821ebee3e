"""The dialog in which the user picks a file's encoding, by how its text then reads."""

import asyncio
import re
from contextlib import suppress
from itertools import islice

from PySide6.QtWidgets import QListWidget, QWidget

from gptstudio.ui.widgets.basic import column, label, row
from gptstudio.ui.widgets.dialogs import inform
from gptstudio.ui.widgets.plain_text import ReadOnlyText

_CODECS = {
    "Western (Windows-1252)": "cp1252",
    "Western (ISO-8859-15)": "iso8859-15",
    "Western (Mac Roman)": "mac-roman",
    "Western (DOS 850)": "cp850",
    "Central European (Windows-1250)": "cp1250",
    "Central European (ISO-8859-2)": "iso8859-2",
    "Cyrillic (Windows-1251)": "cp1251",
    "Cyrillic (KOI8-R)": "koi8-r",
    "Cyrillic (DOS 866)": "cp866",
    "Greek (Windows-1253)": "cp1253",
    "Turkish (Windows-1254)": "cp1254",
    "Hebrew (Windows-1255)": "cp1255",
    "Arabic (Windows-1256)": "cp1256",
    "Baltic (Windows-1257)": "cp1257",
    "Vietnamese (Windows-1258)": "cp1258",
    "Thai (Windows-874)": "cp874",
    "Japanese (Shift JIS)": "cp932",
    "Japanese (EUC-JP)": "euc-jp",
    "Chinese, simplified (GB18030)": "gb18030",
    "Chinese, traditional (Big5)": "cp950",
    "Korean (EUC-KR)": "cp949",
    "UTF-16 LE": "utf-16-le",
    "UTF-16 BE": "utf-16-be",
}
_WITH_STRAY_BYTES = "UTF-8, with \ufffd for each stray byte"
_TELLING = re.compile(r"[^\x01-\x7f][^\n]{0,200}")
_PREVIEW_LINES = 50


async def choose_encoding(parent: QWidget, name: str, data: bytes) -> str | None:
    """The text of the bytes, or None for Cancel."""
    previews = await asyncio.to_thread(_previews, data)
    choices, preview = QListWidget(), ReadOnlyText("Preview", "code")
    choices.setAccessibleName("Encoding")
    choices.addItems(list(previews))
    choices.setFixedWidth(choices.sizeHintForColumn(0) + 32)
    choices.currentTextChanged.connect(lambda encoding: preview.setPlainText(previews[encoding]))
    choices.setCurrentRow(1)  # The first loses bytes, so it is not the default.
    preview.setMinimumSize(420, 320)
    about = label("Pick the encoding in which these lines read right. The file is not changed until you save it.")
    if await inform(parent, f"Encoding of {name}", column(about, row(choices, preview), spacing=10), "Open"):
        return _decoded(data, choices.currentItem().text())
    return None


def _previews(data: bytes) -> dict[str, str]:
    """For each encoding that the bytes are valid in, the first lines that are not plain ASCII."""
    previews = {}
    for encoding in (_WITH_STRAY_BYTES, *_CODECS):
        with suppress(UnicodeDecodeError):
            text = _decoded(data, encoding)
            found = islice(_TELLING.finditer(text), _PREVIEW_LINES)
            lines = (text[max(each.start() - 60, 0) : each.end()].rpartition("\n")[2].strip() for each in found)
            previews[encoding] = "\n".join(lines) or text[:2000]
    return previews


def _decoded(data: bytes, encoding: str) -> str:
    return data.decode(_CODECS[encoding]) if encoding in _CODECS else data.decode(errors="replace")
