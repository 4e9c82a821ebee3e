"""Things that the user of the window does in several steps."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableView

from tests.support.widgets import cells_of


def say(app, text):
    app.until(app.button("Send").isEnabled)
    assert app.field("Message").hasFocus()
    app.type(f"{text}\n")


def begin_saving(app, **values):
    for name, value in values.items():
        app.fill(name, value)
    app.run()
    app.click("Save this run as a test")
    return app.dialog()


def results(app, *titles):
    """The rows that the Tests pane shows, with the cells of those columns."""
    model = (grid := app.find("Tests", QTableView)).model()
    headings = [model.headerData(at, Qt.Orientation.Horizontal).rstrip(" ↑↓") for at in range(model.columnCount())]
    assert not any(grid.isColumnHidden(headings.index(title)) for title in titles)
    return [[row[headings.index(title)] for title in titles] for row in cells_of(grid)]


def run_tests(app):
    app.press("Ctrl+T")
    app.turn()
    app.until(app.command("Run", "Run Tests").isEnabled)
    return app.front_pane("Tests")
