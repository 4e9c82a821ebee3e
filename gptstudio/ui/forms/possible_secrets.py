"""The question about values that may be secrets, before they go into a file to commit."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QWidget

from gptstudio.formats.problems import printable
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.widgets.basic import caption, tooltip

_WIDEST_LINE = 360


async def chosen_secrets(parent: QWidget, names: Mapping[str, str], file: str) -> set[str] | None:
    """Those values that the user keeps out of the file, or None to write nothing. `names` has each one's name."""
    if not names:
        return set()
    ticks = {value: _tick(f"{name}: {value}" if name else value) for value, name in names.items()}
    message = f"What is ticked counts as a secret, and stays out of {file}. The rest is written there as it is."
    dialog = FormDialog(parent, "Are These Secrets?", message, {}, *ticks.values())
    dialog.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Continue")
    chosen: set[str] = set()
    dialog.accepted.connect(lambda: chosen.update(value for value, tick in ticks.items() if tick.isChecked()))
    return None if await dialog.answers() is None else chosen


def _tick(text: str) -> QCheckBox:
    tick = QCheckBox()
    shown = tick.fontMetrics().elidedText(printable(text), Qt.TextElideMode.ElideRight, _WIDEST_LINE)
    tick.setText(caption(shown))
    tick.setToolTip(tooltip(text * (shown != text)))
    tick.setChecked(True)
    return tick
