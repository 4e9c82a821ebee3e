"""Settings of the whole app."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from gptstudio.runtime.engine import Engine
from gptstudio.storage.settings import GPTSCRIPT_PROGRAM
from gptstudio.ui.form.inputs import PathInput
from gptstudio.ui.form.schema_form import Field
from gptstudio.ui.provider.logo import REMOTE_ICONS
from gptstudio.ui.widgets.basic import STRETCH, column, label


class GeneralPage(QWidget):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        about = "Only tools that use gptscript's SDK need it. They find it in GPTSCRIPT_BIN."
        self.program = Field("The gptscript program", PathInput(Path.home, is_folder=False), about)
        self.program.input.set_value(engine.settings.get(GPTSCRIPT_PROGRAM))
        self.program.input.set_placeholder(
            "The one on PATH" if engine.gptscript_program() else "None was found on PATH"
        )
        self.program.changed.connect(lambda: engine.settings.set(GPTSCRIPT_PROGRAM, self.program.input.value().strip()))
        self.remote_icons = QCheckBox("Load providers' icons from the web")
        self.remote_icons.setChecked(engine.settings.get(REMOTE_ICONS))
        self.remote_icons.toggled.connect(lambda is_on: engine.settings.set(REMOTE_ICONS, is_on))
        self.setLayout(
            column(label("General", "title"), self.program, self.remote_icons, STRETCH, margins=18, spacing=14)
        )
