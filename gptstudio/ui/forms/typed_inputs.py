"""Inputs for the values that are not free text."""

import re
from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QDate, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QCheckBox, QMenu, QSizePolicy, QToolButton, QWidgetAction

from gptstudio.formats.json_values import dumps, loads
from gptstudio.formats.shapes import Choice
from gptstudio.ui.forms.inputs import ChoiceBox, Input, LineInput, TextInput
from gptstudio.ui.style import theme
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import ElidedLabel, caption, column, framed, icon_button

_ISO = Qt.DateFormat.ISODate
_LONGEST_CAPTION = 40
_NOT_FOR_QT = r"[\u2028\u2029\ufdd0\ufdd1\ud800-\udfff]"
"""The characters that a text box would take for the end of a line, or lose."""


class Switch(QCheckBox):
    """A check box that is drawn as a switch, with no caption."""

    def __init__(self) -> None:
        super().__init__()
        self.is_faint = False
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(36, 22)

    def hitButton(self, point: QPoint) -> bool:  # noqa: N802
        return self.rect().contains(point)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, track = theme.colours(), QRectF(self.rect()).adjusted(1, 2, -1, -2)
        fill = colours.border if self.is_faint else colours.button if self.isChecked() else colours.faint
        radius = track.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.text if self.hasFocus() else fill))
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(track, radius, radius)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.faint if self.is_faint else colours.on_button))
            knob = track.center()
            knob.setX(track.right() - radius if self.isChecked() else track.left() + radius)
            painter.drawEllipse(knob, radius - 3, radius - 3)


class SwitchInput(Input):
    """True, false, or blank. While it is blank, the switch is faint and stands as the default would."""

    def __init__(self, name: str, *, default: bool) -> None:
        self._switch = Switch()
        self._clear = icon_button("close", f"Leave {name} out", lambda: self._choose(""))
        super().__init__(self._switch, self._clear)
        self._default = default
        self._value = self._placeholder = ""
        self._word = ElidedLabel()
        self._row.setSpacing(6)
        self._row.insertWidget(1, self._word, 1)
        self.setMinimumHeight(28)
        self._switch.clicked.connect(lambda is_on: self._choose(dumps(is_on)))
        self._show()

    def value(self) -> str:
        return self._value

    def set_value(self, value: str) -> None:
        if value != self._value:
            self._value = value
            self._show()
            self.changed.emit()

    def set_placeholder(self, text: str) -> None:
        self._placeholder = text
        self._show()

    def _choose(self, value: str) -> None:
        self._switch.setFocus()
        self.set_value(value)

    def _show(self) -> None:
        self._switch.is_faint = not self._value
        self._switch.setChecked(self._value == "true" if self._value else self._default)
        self._switch.update()
        self._word.setText(self._value or self._placeholder)
        self._clear.setVisible(bool(self._value))


class DateInput(LineInput):
    """A date is typed, or picked from a calendar. With a time, picking keeps the time that is there."""

    def __init__(self, name: str, *, has_time: bool) -> None:
        self._button = icon_button("calendar", f"Pick {name} from a calendar", self._open_calendar)
        super().__init__(self._button)
        self._has_time = has_time

    def _open_calendar(self) -> None:
        def pick(date: QDate) -> None:
            self._pick(date.toString(_ISO))
            popup.close()

        popup, calendar = QMenu(self), QCalendarWidget()
        popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setAccessibleName("Calendar")
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        calendar.setSelectedDate(QDate.fromString(self.value()[:10], _ISO))
        for weekend in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):  # Qt would paint them the red of a fault.
            calendar.setWeekdayTextFormat(weekend, QTextCharFormat())
        for name, picture in (("qt_calendar_prevmonth", "left"), ("qt_calendar_nextmonth", "right")):
            if arrow := calendar.findChild(QToolButton, name):  # Qt's own are black in any theme.
                arrow.setIcon(icon(picture, "text"))
        calendar.clicked.connect(pick)
        calendar.activated.connect(pick)
        action = QWidgetAction(popup)
        action.setDefaultWidget(calendar)
        popup.addAction(action)
        popup.popup(self.mapToGlobal(self.rect().bottomLeft()))
        calendar.setFocus()

    def _pick(self, date: str) -> None:
        if not self._has_time:
            self.set_value(date)
        elif time := re.search(r"[Tt ](\d\d:.*)", self.value()):
            self.set_value(f"{date}T{time[1]}")
        else:
            zone = datetime.now().astimezone().isoformat(timespec="seconds")[19:]
            self.set_value(f"{date}T00:00:00{zone}")


class ListedInput(Input):
    """One of a schema's choices, each under its title. Its text is the choice's JSON, so that "" can be one."""

    holds_json = True

    def __init__(self, choices: Sequence[Choice], *, may_be_blank: bool) -> None:
        self._box = ChoiceBox([""] * may_be_blank + [choice.title for choice in choices])
        super().__init__(self._box)
        self._box.currentIndexChanged.connect(self.changed)
        self._values = [""] * may_be_blank + [dumps(choice.value) for choice in choices]

    def value(self) -> str:
        return self._values[self._box.currentIndex()]

    def set_value(self, value: str) -> None:
        self._box.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def set_placeholder(self, text: str) -> None:
        self._box.set_hint(text)


class TicksInput(Input):
    """Some of a few choices. Its text is their JSON list, in the order in which they were ticked."""

    holds_json = True

    def __init__(self, choices: Sequence[Choice]) -> None:
        self._boxes = {dumps(choice.value): QCheckBox(caption(choice.title[:_LONGEST_CAPTION])) for choice in choices}
        super().__init__(framed(column(*self._boxes.values(), margins=(0, 2, 0, 2))))
        self._ticked: list[str] = []
        self.setFocusProxy(next(iter(self._boxes.values())))
        for box in self._boxes.values():
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.clicked.connect(self._follow)

    def value(self) -> str:
        return f"[{','.join(self._ticked)}]" if self._ticked else ""

    def set_value(self, value: str) -> None:
        self._ticked = [dumps(item) for item in loads(value or "[]")]
        for text, box in self._boxes.items():
            box.setChecked(text in self._ticked)
        self.changed.emit()

    def set_placeholder(self, text: str) -> None:
        """Boxes have no room for one."""

    def _follow(self) -> None:
        self._ticked = [text for text in dict.fromkeys([*self._ticked, *self._boxes]) if self._boxes[text].isChecked()]
        self.changed.emit()


class JsonInput(TextInput):
    """Any value at all, as JSON."""

    holds_json = True

    def __init__(self, least_lines: int = 1, most_lines: int = 16) -> None:
        super().__init__(least_lines=least_lines, most_lines=most_lines)
        self.editor.setProperty("isCode", True)

    def set_value(self, value: str) -> None:
        super().set_value(re.sub(_NOT_FOR_QT, lambda found: f"\\u{ord(found[0]):04x}", value))
