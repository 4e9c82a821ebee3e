"""Labels for names. Qt cuts off a word that is wider than its label, so a long one is given places to break."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from gptstudio.ui.widgets.basic import label

_LONG_WORD = re.compile(r"\S{12,}")
_PART = re.compile(r".{1,15}?(?:(?<=[_./-])|(?<=[a-z0-9])(?=[A-Z])|$)|.{1,15}")
_BREAK = "\N{ZERO WIDTH SPACE}"


def name_label(text: str = "", role: str = "") -> QLabel:
    show_name(widget := label(role=role, wraps=True), text)
    return widget


def show_name(widget: QLabel, text: str) -> None:
    widget.setText(broken := _LONG_WORD.sub(lambda word: _BREAK.join(_PART.findall(word[0])), text))
    flags = Qt.TextInteractionFlag  # A copy would hold the invisible places to break the line.
    widget.setTextInteractionFlags(flags.TextSelectableByMouse if broken == text else flags.NoTextInteraction)
