"""The daemons and MCP servers that runs have started, and our own HTTP servers, with their logs."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QTreeWidgetItem

from gptstudio.kinds.mcp.messages import Traffic
from gptstudio.kinds.mcp.server import Server
from gptstudio.mcp_server.child import HttpChild
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.supervisor import ProcessState, Service
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.panel import OutputPanel
from gptstudio.ui.calls.transcript import Transcript
from gptstudio.ui.services.messages import MessagesPage
from gptstudio.ui.services.raw_request import RawRequests
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    framed,
    home_relative,
    icon_button,
    row,
    splitter,
    tooltip,
)
from gptstudio.ui.widgets.notices import Hint
from gptstudio.ui.widgets.tree import Tree
from gptstudio.ui.widgets.view_switch import ViewSwitch

_LOG, _MESSAGES, _HTTP = "Log", "Messages", "HTTP"
_WIDE = 640
_SERVE = "Serve over HTTP…"
_PICTURES = {
    ProcessState.STARTING: ("clock", "amber"),
    ProcessState.RUNNING: ("running", "green"),
    ProcessState.STOPPED: ("stopped", "muted"),
    ProcessState.FAILED: ("failure", "error"),
}


def _traffic_of(service: Service) -> dict[str, Traffic]:
    """The views that a service has beside its log."""
    if not isinstance(service, Server):
        return {}
    return {_MESSAGES: service.messages} | ({_HTTP: service.requests} if service.recipe.settings.url else {})


class ServiceItem(QTreeWidgetItem):
    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self.transcript = Transcript(service.log)
        self.shown: list[str] = []
        self.about = ""

    def refresh(self) -> bool:
        """Show the service as it is now, and say whether that was news."""
        service = self.service
        texts = [service.title, service.state.value, str(service.port) if service.port and service.is_alive else ""]
        if self.shown == texts:
            return False
        self.shown, self.about = texts, service.about if service.is_alive else ""
        for place, text in enumerate(texts):
            self.setText(place, text)
        self.setIcon(0, icon(*_PICTURES[service.state]))
        self.setToolTip(0, tooltip(f"{service.kind} of {home_relative(service.file)}"))
        return True


class ServicesPane(QStackedWidget):
    changed = Signal()
    restart_requested = Signal(object)
    serving_requested = Signal()
    configuration_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._items: dict[Service, ServiceItem] = {}
        self.list = Tree("Services", ["Service", "State", "Port"], is_flat=True)
        self.list.stretch(0)
        self.list.currentItemChanged.connect(self._show_current)
        self._view = _LOG
        self._switch = ViewSwitch()
        self._switch.clicked.connect(self._choose_view)
        self._messages = MessagesPage()
        self._summary = ElidedLabel()
        self._summary.setContentsMargins(6, 0, 6, 0)
        self.restart_button = icon_button("restart", "Restart", self._restart)
        self.stop_button = icon_button("stop", "Stop", self._stop)
        self._send_button = icon_button("sent", "Send…", lambda: self._tasks.start(self._send()))
        self._send_button.setToolTip("Send a request of your own")
        self._raw_requests = RawRequests(self)
        self._copy_button = button("Copy Configuration", self._copy, icon("copy"), "quiet")
        self._copy_button.setToolTip("Copy the JSON for one client, with the token")
        buttons = self._send_button, self._copy_button, self.restart_button, self.stop_button
        self.panel = OutputPanel(self._switch, self._summary, *buttons)
        self.panel.view.placeholder = "Nothing logged yet."
        hint = "Run a tool that uses a daemon or an MCP server, and its log appears here."
        self.addWidget(Hint("daemon", hint, button(_SERVE, self.serving_requested.emit)))
        serve = button(_SERVE, self.serving_requested.emit, icon("plug"), "quiet")
        listing = framed(column(self.list, row(serve, STRETCH, margins=4), spacing=0))
        listing.setMinimumWidth(120)
        self.addWidget(splitter(Qt.Orientation.Horizontal, {listing: 240, self.panel: 520}))
        self.setFocusProxy(self.list)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A narrow list is for the names. A row's icon shows its state too."""
        self.list.setColumnHidden(1, self.width() < _WIDE)

    @property
    def alive(self) -> int:
        return sum(service.is_alive for service in self._items)

    @property
    def current(self) -> ServiceItem | None:
        item = self.list.currentItem()
        return item if isinstance(item, ServiceItem) else None

    def hear(self, service: Service) -> None:
        """Follow a service whose state has changed, or whose log or messages have grown."""
        if service not in self._items:
            self._items[service] = ServiceItem(service)
            self.list.addTopLevelItem(self._items[service])
            self.list.setCurrentItem(self._items[service])
            self.setCurrentIndex(1)
            self.list.setColumnHidden(2, not any(each.port for each in self._items))
        if self._items[service].refresh():
            self._drop_replaced(service)
            self._show_current()
            self.changed.emit()
        if service.log is self.panel.view.transcript.spool:
            self.panel.view.note_growth()
            if traffic := _traffic_of(service).get(self._view):
                self._messages.show_messages(traffic)

    def _drop_replaced(self, service: Service) -> None:
        """Each edit of a block makes another server, which takes the row of the last."""
        if isinstance(service, Server) and service.is_alive:
            for old in [each for each in self._items if isinstance(each, Server) and not each.is_alive]:
                if old.recipe.tool.ref.key == service.recipe.tool.ref.key:
                    self.list.takeTopLevelItem(self.list.indexOfTopLevelItem(self._items.pop(old)))

    def _choose_view(self, title: str) -> None:
        self._view = title
        self._show_current()

    def _show_current(self) -> None:
        if item := self.current:
            service = item.service
            self.panel.show_transcript(item.transcript)
            views = _traffic_of(service)
            self._switch.setVisible(bool(views))
            self._switch.show_titles([_LOG, *views], self._view if self._view in views else _LOG)
            self._send_button.setVisible(self._view in views)
            self._send_button.setEnabled(service.state is ProcessState.RUNNING)
            if self._view in views:
                self._messages.show_messages(views[self._view])
                self.panel.show_page(self._messages)
            else:
                self.panel.show_page(None)
            self._copy_button.setVisible(isinstance(service, HttpChild))
            self._copy_button.setEnabled(service.state is ProcessState.RUNNING)
            self._summary.setText(item.about)
            self.stop_button.setEnabled(service.is_alive)
            has_failed = service.state is ProcessState.FAILED
            self.panel.view.set_tinting_errors(has_failed)
            self.panel.banner.say(f"It {service.ending}" if has_failed else "", is_error=True)

    async def _send(self) -> None:
        from gptstudio.kinds.mcp.asking import send_raw

        server = self.current and self.current.service
        if isinstance(server, Server) and (request := await self._raw_requests.ask()):
            self._choose_view(_MESSAGES)
            try:
                await send_raw(server, *request)
            except CallError as error:
                self.panel.banner.say(server.secrets.mask(f"It {error}"), is_error=True)

    def _copy(self) -> None:
        if item := self.current:
            self.configuration_requested.emit(item.service)

    def _restart(self) -> None:
        if item := self.current:
            self.restart_requested.emit(item.service)

    def _stop(self) -> None:
        if item := self.current:
            self._tasks.start(item.service.stop())
