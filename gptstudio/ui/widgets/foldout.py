"""A heading that shows or hides what is below it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QToolButton, QWidget

from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, column, framed, row, styled


class Foldout(QWidget):
    def __init__(self, title: str, content: QLayout, summary: QWidget | None = None) -> None:
        """A summary follows the heading while the content is hidden."""
        super().__init__()
        self._summary = summary
        self._content = framed(content)
        self.heading = styled(QToolButton(), "fold")
        self.heading.setText(title)
        self.heading.setCheckable(True)
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.toggled.connect(self._unfold)
        line = row(self.heading, summary or STRETCH)
        line.setAlignment(self.heading, Qt.AlignmentFlag.AlignLeft)
        self.setLayout(column(line, self._content))
        self._unfold(False)

    def _unfold(self, is_open: bool) -> None:
        self.heading.setIcon(icon("down" if is_open else "right"))
        self._content.setVisible(is_open)
        if self._summary:
            self._summary.setVisible(not is_open)
