"""The little HTML that the inspector and a comparison are written in, and its view. Every text passes `escaped`."""

import html
from collections.abc import Iterable

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFontInfo
from PySide6.QtWidgets import QTextBrowser

from gptstudio.formats.json_values import dumps, loads
from gptstudio.ui.style.theme import code_font, colour, colours
from gptstudio.ui.widgets.basic import styled


def style_sheet() -> str:
    theme = colours()

    def wash(name: str) -> str:
        tint = colour(name)
        return f"rgba({tint.red()}, {tint.green()}, {tint.blue()}, 22%)"

    return f"""
        td {{ padding: 3px 8px 3px 0; }}
        p {{ margin: 0; white-space: pre-wrap; }}
        a {{ text-decoration: none; }}
        .ruled {{ border-top: 1px solid {theme.border}; }}
        .heading {{ font-weight: 600; }}
        .code {{ font-family: '{QFontInfo(code_font()).family()}'; }}
        .muted {{ color: {theme.muted}; }}
        .error {{ color: {theme.error}; }}
        .warning {{ color: {theme.amber}; }}
        .first {{ background-color: {wash("error")}; }}
        .other {{ background-color: {wash("green")}; }}
    """


def escaped(text: str) -> str:
    return html.escape(text).replace("\r\n", "\n").replace("\n", "<br>")


def span(text: str, style: str) -> str:
    return f"<span class='{style}'>{escaped(text)}</span>"


def link(text: str, target: str) -> str:
    return f"<a href='{html.escape(target)}'>{escaped(text)}</a>"


def cell(markup: str, style: str = "", *, width: str = "", columns: int = 1) -> str:
    sized = f" width='{width}'" if width else ""
    return f"<td class='{style}' colspan='{columns}'{sized}><p>{markup}</p></td>"


def table(rows: Iterable[Iterable[str]]) -> str:
    lines = "".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f"<table width='100%' cellspacing='0' style='border-collapse: collapse'>{lines}</table>"


def indented(text: str) -> str:
    """A JSON object is laid out for reading, and any other text stays as it is."""
    try:
        return dumps(loads(text), "  ") if text[:1] == "{" else text
    except ValueError:
        return text


class MarkupView(QTextBrowser):
    def __init__(self, name: str) -> None:
        self._markup = ""
        super().__init__()
        styled(self, "result").setAccessibleName(name)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(10)

    def show_markup(self, markup: str, *, keeps_place: bool = False) -> None:
        if markup != self._markup:
            self._markup = markup
            self._fill(keeps_place=keeps_place)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange and self._markup:
            self._fill(keeps_place=True)

    def _fill(self, *, keeps_place: bool) -> None:
        place = self.verticalScrollBar().value()
        self.document().setDefaultStyleSheet(style_sheet())
        self.setHtml(self._markup)
        self.verticalScrollBar().setValue(place if keeps_place else 0)
