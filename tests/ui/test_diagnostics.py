import platform

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QApplication

from gptstudio import __version__


def test_diagnostics_give_versions_and_paths_and_no_secret(launch, home, settings_file, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-environment")
    settings_file.write_text(f'{{"version": 1, "gptscriptProgram": "{home}/bin/gptscript"}}')
    app = launch()
    app.settings("Models")
    app.fill("Key", "key-of-the-keyring")
    app.close_settings()
    app.menu("Help", "Copy Diagnostics")
    app.until(lambda: "bug report" in app.window.statusBar().currentMessage())
    facts = dict(line.split(": ", 1) for line in QApplication.clipboard().text().splitlines())
    assert facts.pop("Qt").startswith(qVersion())
    assert facts == {
        "GPT Studio": __version__,
        "Python": platform.python_version(),
        "System": platform.platform(),
        "Platform plug-in": QApplication.platformName(),
        "Keyring": "tests.support.keyrings.MemoryKeyring",
        "gptscript": "~/bin/gptscript",
        "Settings": "~/.config/gptstudio/settings.json",
        "History": "~/.local/share/gptstudio/history.sqlite3",
        "Cache": "~/.cache/gptstudio",
        "Error log": "~/.local/state/gptstudio/errors.log",
        "Log of --debug": "~/.local/state/gptstudio/debug.log",
    }
