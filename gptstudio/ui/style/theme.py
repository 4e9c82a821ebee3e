"""Light and dark colours, and the fonts."""

import re
from string import Template
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from gptstudio.config.general import CODE_SIZES, Appearance, Theme
from gptstudio.storage.folders import resource


class Colours(NamedTuple):
    window: str
    surface: str
    hover: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    button: str
    on_button: str
    selection: str
    current_line: str
    match: str
    error: str
    error_wash: str
    green: str
    amber: str
    blue: str
    purple: str
    teal: str


LIGHT = Colours(
    window="#f5f6f8",
    surface="#ffffff",
    hover="#e9ebef",
    border="#d8dbe2",
    text="#1e2330",
    muted="#5d6577",
    faint="#969dac",
    accent="#4b50dc",
    button="#4b50dc",
    on_button="#ffffff",
    selection="#dde1fb",
    current_line="#f4f5fb",
    match="#ffe79a",
    error="#c22b35",
    error_wash="#fbe6e7",
    green="#1a7a42",
    amber="#9a5a00",
    blue="#1f5fc4",
    purple="#8637bd",
    teal="#08747d",
)
DARK = Colours(
    window="#1f2128",
    surface="#17191e",
    hover="#2d303a",
    border="#363a46",
    text="#dfe2ea",
    muted="#9aa1b2",
    faint="#666d7e",
    accent="#929aff",
    button="#5358e0",
    on_button="#ffffff",
    selection="#32385e",
    current_line="#1f222b",
    match="#5e4c14",
    error="#ff858b",
    error_wash="#42252a",
    green="#72cf94",
    amber="#e8b463",
    blue="#78b0ff",
    purple="#cd9cf5",
    teal="#5ccad2",
)


def colours() -> Colours:
    """The colours in use. Widgets that paint with them hear of a change as a `StyleChange` event."""
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


def colour(name: str) -> QColor:
    return QColor(getattr(colours(), name))


def apply_appearance(appearance: Appearance) -> None:
    """Style the whole application."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system = DARK if app.styleHints().colorScheme() is Qt.ColorScheme.Dark else LIGHT
    theme, font = {Theme.LIGHT: LIGHT, Theme.DARK: DARK}.get(appearance.theme, system), code_font()
    if appearance.font:
        font.setFamilies([appearance.font])
    if appearance.size in CODE_SIZES:
        font.setPointSize(appearance.size)
    # A style sheet has no hint that the font is for code, so it gets the family that Qt has found for it.
    family = re.sub(r'["\\]', "", QFontInfo(font).family())
    sheet = Template(resource("style.qss").read_text("utf-8")).substitute(
        theme._asdict(),
        icons=resource("icons").as_posix(),
        code_font=f'"{family}"',
        code_size=f"{font.pointSizeF():g}pt",
    )
    if sheet == app.styleSheet():
        return
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.window), QColor(theme.window))
    for value, roles in (
        (theme.surface, [role.Base, role.AlternateBase, role.ToolTipBase]),
        (theme.text, [role.Text, role.WindowText, role.ButtonText, role.HighlightedText, role.ToolTipText]),
        (theme.selection, [role.Highlight]),
        (theme.accent, [role.Accent, role.Link, role.LinkVisited]),
        (theme.faint, [role.PlaceholderText]),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    app.setPalette(palette)
    app.setStyleSheet(sheet)


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setFamilies(["Cascadia Mono", "Consolas", "Menlo", *font.families(), "DejaVu Sans Mono"])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(max(QGuiApplication.font().pointSizeF(), 10))
    return font
