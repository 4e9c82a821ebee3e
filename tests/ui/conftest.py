import pytest
from PySide6.QtWidgets import QApplication

from tests.support.driver import Driver


@pytest.fixture
def launch(qtbot, wait, write):
    """Open the real window. A dialog that is still open at the end fails the test."""
    drivers = []

    def launch():
        drivers.append(Driver(qtbot, wait, write))
        return drivers[-1]

    yield launch
    left_open = QApplication.activeModalWidget()
    for driver in drivers:
        driver.dispose()
    assert left_open is None


@pytest.fixture
def app(launch):
    return launch()
