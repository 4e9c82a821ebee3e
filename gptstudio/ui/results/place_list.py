"""A list of places in files, such as problems or usages. Choosing a row goes there."""

from typing import NamedTuple

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from gptstudio.ui.place import Place
from gptstudio.ui.widgets.basic import home_relative
from gptstudio.ui.widgets.choice_list import Choice, ChoiceList


class PlaceRow(NamedTuple):
    picture: QIcon
    text: str
    place: Place
    detail: str = ""
    button: QWidget | None = None

    def as_choice(self) -> Choice[Place]:
        path, line = self.place.path, self.place.line
        where = "/".join(path.parts[-2:]) + (f":{line}" if line else "")
        return Choice(self.place, self.picture, self.text, where, self.detail, home_relative(path), self.button)


class PlaceList(ChoiceList[Place]):
    def show_rows(self, rows: list[PlaceRow]) -> None:
        self.show_choices([row.as_choice() for row in rows])
