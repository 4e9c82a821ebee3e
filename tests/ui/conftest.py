import json

import pytest
from PySide6.QtWidgets import QApplication

from gptstudio.storage.folders import config_folder
from tests.support import inside
from tests.support.driver import Driver


@pytest.fixture
def launch(qtbot, wait, write):
    """Open the real window. A dialog that is still open at the end fails the test."""
    drivers = []

    def launch(*paths, waits=True):
        drivers.append(app := Driver(qtbot, wait, write, *paths))
        if waits:
            app.until(lambda: inside.is_fully_built(app.window))
            app.wait_for_tree()
        return app

    yield launch
    left_open = QApplication.activeModalWidget()
    for driver in drivers:
        driver.quit()
    assert left_open is None


@pytest.fixture
def app(launch, settings_file):
    """With nothing open. A first launch also has the examples, which take as long to read as the window to build."""
    settings_file.write_text(json.dumps({"version": 1, "open": []}))
    return launch()


@pytest.fixture
def settings_file(home):
    (folder := config_folder()).mkdir(parents=True, exist_ok=True)
    return folder / "settings.json"
