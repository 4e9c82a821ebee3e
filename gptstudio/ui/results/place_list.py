"""A list of places in files, such as problems or usages. Choosing a row goes there."""

from typing import NamedTuple

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from gptstudio.ui.place import Place, file_labels
from gptstudio.ui.widgets.basic import home_relative
from gptstudio.ui.widgets.choice_list import Choice, ChoiceList


class PlaceRow(NamedTuple):
    picture: QIcon
    text: str
    place: Place
    detail: str = ""
    button: QWidget | None = None


def as_choices(rows: list[PlaceRow]) -> list[Choice[Place]]:
    def choice_of(row: PlaceRow) -> Choice[Place]:
        path, line = row.place.path, row.place.line
        where = labels[path] + (f":{line}" if line else "")
        return Choice(row.place, row.picture, row.text, where, row.detail, home_relative(path), row.button)

    labels = file_labels(row.place.path for row in rows)
    return list(map(choice_of, rows))


class PlaceList(ChoiceList[Place]):
    def show_rows(self, rows: list[PlaceRow]) -> None:
        self.show_choices(as_choices(rows))
