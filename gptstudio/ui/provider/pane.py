"""The Provider pane: who the provider is and how it stands, above its two sides."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from gptstudio.config.config import Config
from gptstudio.formats.edits import EditError
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import Problem
from gptstudio.language.provider_meta import NO_META, ProviderMeta, meta_fault, read_meta
from gptstudio.library.outline import Icons
from gptstudio.library.tool_ref import title_of
from gptstudio.providers.editing import add_meta
from gptstudio.providers.status import Status
from gptstudio.runtime.engine import Action
from gptstudio.runtime.run import Run
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.logos import Logos, LogoSource
from gptstudio.ui.app.selection import CurrentTool
from gptstudio.ui.provider.badges import TINTS
from gptstudio.ui.provider.configure import ConfigureSide
from gptstudio.ui.provider.describe import DescribeSide
from gptstudio.ui.style.icons import icon
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import ElidedLabel, column, label, row, styled
from gptstudio.ui.widgets.notices import Banner


class ProviderPane(QWidget):
    line_requested = Signal(int)

    def __init__(
        self, config: Config, logos: Logos, documents: OpenDocuments, start: Callable[[Action], Run | None]
    ) -> None:
        super().__init__()
        self._documents = documents
        self.logo = _Logo(logos)
        self.title = ElidedLabel("title")
        self.state = label()
        self.banner = Banner(margins=(14, 0, 14, 8))
        self.configure = ConfigureSide(config, start)
        self.configure.status_changed.connect(self._show_status)
        self.describe = DescribeSide(documents)
        self.sides = styled(QTabWidget(), "sides")
        self.sides.tabBar().setAccessibleName("Sides of the provider")
        self.sides.addTab(self.configure, "Configure")
        self.sides.addTab(self.describe, "Describe")
        heading = row(self.logo, column(self.title, self.state, spacing=0), margins=(14, 10, 14, 8), spacing=10)
        heading.setStretch(1, 1)
        layout = column(heading, self.banner, self.sides, spacing=0)
        layout.setStretchFactor(self.sides, 1)
        self.setLayout(layout)

    def show_tool(self, current: CurrentTool) -> None:
        self.title.setText(title_of(current.tool, current.path))
        meta = self._read(current)
        if meta is not None:
            self.logo.show_icon(LogoSource(current.path, current.number, Icons.among(meta.texts)))
        self.describe.show_provider(current, meta)
        self.configure.show_provider(current, meta)

    def focus_first_field(self) -> None:
        if self.sides.currentWidget() is self.describe:
            self.describe.name.setFocus()
        else:
            self.configure.focus_first_field()

    def _read(self, current: CurrentTool) -> ProviderMeta | None:
        try:
            meta = read_meta(current.document, current.tool)
        except JsonError as error:
            problem = Problem(current.path.name, meta_fault(error), current.document.line_of(error.offset))
            self.banner.say(
                str(problem), is_error=True, actions={"Show": lambda: self.line_requested.emit(problem.line)}
            )
            self.state.setText("")
            return None
        if meta is NO_META:
            self.banner.say("It lists no settings.", actions={"Add provider metadata": self._add_meta})
        else:
            self.banner.say("")
        return meta

    def _add_meta(self) -> None:
        try:
            self._documents.change_tool(add_meta)
            self.sides.setCurrentWidget(self.describe)
        except EditError as error:
            self.banner.say(str(error), is_error=True)

    def _show_status(self, status: Status) -> None:
        styled(self.state, TINTS[status.state]).setText(status.state.value.capitalize())


class _Logo(QWidget):
    """A provider's icon, or a placeholder."""

    def __init__(self, logos: Logos) -> None:
        super().__init__()
        self._logos = logos
        self._source: LogoSource | None = None
        self.setFixedSize(36, 36)
        logos.changed.connect(self._refresh)

    def show_icon(self, source: LogoSource) -> None:
        if source != self._source:
            self._source = source
            self._refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._source and (own := self._logos.icon(self._source)):
                own.paint(painter, self.rect().adjusted(2, 2, -2, -2))
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour("border"))
            painter.setBrush(colour("surface"))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            icon("plug", "faint").paint(painter, self.rect().adjusted(9, 9, -9, -9))

    def _refresh(self) -> None:
        is_withheld = self._source and self._logos.is_withheld(self._source)
        self.setToolTip("Icons from the web are off. Settings turns them on." if is_withheld else "")
        self.update()
