"""Markdown as formatted text. HTML in it stays text, and an image that it does not hold itself becomes a link."""

import html
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QFontInfo, QGuiApplication, QImage, QTextDocument
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from gptstudio.results.images import image_of_text
from gptstudio.results.reading import Reading
from gptstudio.ui.results.image import decoded
from gptstudio.ui.results.page import Page
from gptstudio.ui.style.theme import code_font, colours
from gptstudio.ui.widgets.basic import column, icon_button, styled, tooltip
from gptstudio.ui.widgets.find_bar import TextFindBar

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LENGTH_LIMIT = 60_000
BLOCK_LIMIT = 2500
"""The text is set in one go, so one with more characters, or more lines and cells, is cut."""
_CUT = "<hr><p><i>Only the first {:,} characters are shown.</i></p>"
_WEB = ("http", "https", "mailto")
_LARGEST_IMAGE = 640
# In Qt's rich text only a table's cell can have padding, and one with a style of its own loses its borders.
_BOXES = {
    "<table>": '<table class="grid" cellspacing="0">',
    "<th>": '<th align="left">',
    'style="text-align:': 'align="',
    "<pre>": '<table class="box" width="100%" cellspacing="0"><tr><td class="code"><pre>',
    "\n</code></pre>": "</code></pre>",
    "</pre>": "</pre></td></tr></table>",
}
_STYLE = """
    a {{ color: {accent}; text-decoration: none; }}
    p, ul, ol {{ margin-top: 0; margin-bottom: 8px; }}
    table {{ margin-top: 8px; margin-bottom: 8px; }}
    li {{ margin-bottom: 2px; }}
    h1, h2, h3, h4, h5, h6 {{ margin-top: 12px; margin-bottom: 6px; font-weight: 600; }}
    h1 {{ font-size: x-large; }} h2 {{ font-size: large; }} h3, h4, h5, h6 {{ font-size: medium; }}
    code {{ font-family: '{code_font}'; background-color: {hover}; }}
    pre {{ margin: 0; white-space: pre-wrap; }}
    blockquote {{ color: {muted}; margin-left: 18px; }}
    table.grid {{ border-collapse: collapse; }}
    th {{ font-weight: 600; }}
    th, td {{ padding: 4px 10px; border-bottom: 1px solid {border}; }}
    td.code {{ padding: 8px; border-bottom: none; background-color: {hover}; }}
"""


class _Document(QTextDocument):
    pictures: Path | None = None

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """There is always an image. Given none, Qt would go on to read the name as a file's."""
        if self.pictures:
            return _fitted(self.pictures / QUrl(name).fileName(), round(self.textWidth() - 2 * self.documentMargin()))
        found = image_of_text(QUrl(name).toString(QUrl.ComponentFormattingOption.FullyEncoded))
        if not (found and (picture := decoded(found, _LARGEST_IMAGE).picture)):
            picture = QImage(1, 1, QImage.Format.Format_ARGB32)
            picture.fill(Qt.GlobalColor.transparent)
        self.addResource(kind, name, picture)
        return picture


class MarkdownView(QTextBrowser):
    link_clicked = Signal(str)
    """The user has clicked a link that does not lead to the web. One that does is opened in the browser."""

    def __init__(self, name: str = "Markdown", *, fits_text: bool = False, pictures: Path | None = None) -> None:
        """With `fits_text` the view is as high as its text and has no ground of its own, like a label.

        `pictures` is the folder of the images in a text of our own.
        """
        super().__init__()
        self._html = ""
        self._fits_text = fits_text
        styled(self, "prose" if fits_text else "result").setAccessibleName(name)
        self._document = _Document(self)
        self._document.pictures = pictures
        self.setDocument(self._document)
        self.document().setUndoRedoEnabled(False)
        self.document().setDocumentMargin(0 if fits_text else 12)
        self.document().setIndentWidth(22)
        self.setOpenLinks(False)
        self.anchorClicked.connect(self._follow)
        self.highlighted.connect(lambda address: self.setToolTip(tooltip(address.toString())))
        if fits_text:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def show_markdown(self, text: str, *, keeps_breaks: bool = True) -> None:
        """A model means each of its line breaks. The writer of a wrapped document does not."""
        shown = _start_of(text)
        markup = _renderer(keeps_breaks).render(shown, {"pictures": self._document.pictures}) if text else ""
        for plain, boxed in _BOXES.items():
            markup = markup.replace(plain, boxed)
        markup += _CUT.format(len(shown)) if len(shown) < len(text) else ""
        if markup != self._html:
            self._html = markup
            self._set()

    def sizeHint(self) -> QSize:
        hint = super().sizeHint()
        return QSize(hint.width(), round(self.document().size().height()) + 1) if self._fits_text else hint

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height()) if self._fits_text else super().minimumSizeHint()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange and self._html:
            self._set()

    def _follow(self, address: QUrl) -> None:
        if address.scheme() in _WEB:
            QDesktopServices.openUrl(address)
        else:
            self.link_clicked.emit(address.toString())

    def _set(self) -> None:
        family = QFontInfo(code_font()).family().replace("'", "")
        self.document().setDefaultStyleSheet(_STYLE.format(code_font=family, **colours()._asdict()))
        self.setHtml(self._html)


def _start_of(text: str) -> str:
    excess = next(islice(re.finditer(r"[|\n]", text[:LENGTH_LIMIT]), BLOCK_LIMIT, None), None)
    return text[: excess.start() if excess else LENGTH_LIMIT]


@cache
def _renderer(keeps_breaks: bool) -> "MarkdownIt":
    """Qt's own reader of Markdown garbles a table that follows a block of code."""
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("js-default", {"breaks": keeps_breaks, "maxNesting": 20})
    renderer.add_render_rule("image", _image)
    return renderer


def _image(_renderer: object, tokens: "Sequence[Token]", at: int, _options: object, view: dict[str, object]) -> str:
    address, words = html.escape(str(tokens[at].attrs["src"])), html.escape(tokens[at].content or "image")
    is_at_hand = view["pictures"] or address.startswith("data:")
    return f'<img src="{address}">' if is_at_hand else f'<a href="{address}">[{words}]</a>'


@lru_cache(8)
def _fitted(file: Path, width: int) -> QImage:
    """Qt would shrink it without smoothing."""
    picture = QImage(file)
    if 0 < width < picture.width():
        ratio = max(screen.devicePixelRatio() for screen in QGuiApplication.screens())
        picture = picture.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
    return picture


class MarkdownPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self._view = MarkdownView("The formatted text")
        self.find_bar = find_bar = TextFindBar(self._view)
        self.tools = [
            icon_button("search", "Find in the text", find_bar.begin),
            icon_button("copy", "Copy it as Markdown", lambda: self.copy_text([self._text])),
            icon_button("save", "Save it as Markdown", self._save),
        ]
        self.setLayout(column(self.banner, self._view, find_bar, spacing=0))
        self.setFocusProxy(self._view)

    def show_reading(self, reading: Reading) -> None:
        if (text := reading.markdown) is not self._text:
            self._text = text
            self._view.show_markdown(text)

    def _save(self) -> None:
        self.save_as("Save as Markdown", "result.md", [self._text.encode()])
