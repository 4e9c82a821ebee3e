"""The rows of the General page for the window's looks, and for the gptscript program."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtGui import QFont, QFontDatabase, QFontMetricsF
from PySide6.QtWidgets import QComboBox, QLayout

from gptstudio.config.config import Config
from gptstudio.config.general import APPEARANCE, CODE_SIZES, GPTSCRIPT_PROGRAM, Theme
from gptstudio.config.settings import Settings
from gptstudio.ui.forms.inputs import PathInput
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.widgets.basic import row, titled


def looks_row(settings: Settings) -> QLayout:
    themes = {theme.title(): theme for theme in Theme}
    families = {"Default": ""} | {name: name for name in filter(_is_monospace, QFontDatabase.families())}
    sizes = {"Default": 0} | {str(size): size for size in CODE_SIZES}
    looks = row(
        titled("Theme", _choice(settings, "theme", themes)),
        titled("Font for code and output", _choice(settings, "font", families)),
        titled("Size", _choice(settings, "size", sizes)),
        spacing=12,
    )
    looks.setStretch(1, 1)
    return looks


def program_field(config: Config) -> Field:
    about = "GPT Studio runs tools without it. A script that starts it by itself finds it in GPTSCRIPT_BIN."
    field = Field("The gptscript program", PathInput(Path.home, is_folder=False), about)
    field.input.set_value(config.settings.get(GPTSCRIPT_PROGRAM))
    field.input.set_placeholder("The one on PATH" if config.gptscript_program() else "None was found on PATH")
    field.changed.connect(lambda: config.settings.set(GPTSCRIPT_PROGRAM, field.input.value().strip()))
    return field


def _choice(settings: Settings, field: str, values: Mapping[str, Any]) -> QComboBox:
    box, current = QComboBox(), getattr(settings.get(APPEARANCE), field)
    box.addItems(list(values))
    box.setCurrentIndex(next((index for index, value in enumerate(values.values()) if value == current), 0))
    box.currentTextChanged.connect(
        lambda text: settings.set(APPEARANCE, replace(settings.get(APPEARANCE), **{field: values[text]}))
    )
    return box


def _is_monospace(family: str) -> bool:
    """Some fonts, such as Noto Sans Mono, do not declare it. Only likely ones are measured, since that loads them."""
    if QFontDatabase.isFixedPitch(family):
        return True
    return "mono" in family.lower() and len(set(map(QFontMetricsF(QFont(family)).horizontalAdvance, "iW"))) == 1
