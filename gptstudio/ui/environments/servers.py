"""The table of one environment's servers."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gptstudio.library.environments import server_fault
from gptstudio.ui.widgets.basic import column, discard, framed, icon_button, label, line_edit, row


class ServerTable(QWidget):
    """It takes no room while it has no row."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[QWidget, tuple[QLineEdit, QLineEdit]] = {}
        self._layout = column(spacing=4)
        self.setLayout(column(label("Servers", "name"), self._layout))

    @property
    def servers(self) -> dict[str, str]:
        return dict(self._filled())

    @property
    def fault(self) -> str:
        documents = [document for document, _ in self._filled()]
        for document, server in self._filled():
            if not document:
                return "A server needs its document: a path from the registry's root, or an address."
            if documents.count(document) > 1:
                return f"{document} has two servers."
            if fault := server_fault(server):
                return f"For {document}, {fault}."
        return ""

    def show_servers(self, servers: Mapping[str, str]) -> None:
        while self._rows:
            discard(self._rows.popitem()[0])
        self.hide()
        for document, server in servers.items():
            self._append(document, server)

    def add_blank(self) -> None:
        self._append("", "").setFocus()

    def _filled(self) -> list[tuple[str, str]]:
        pairs = ((document.text().strip(), server.text().strip()) for document, server in self._rows.values())
        return [pair for pair in pairs if any(pair)]

    def _append(self, document: str, server: str) -> QLineEdit:
        named = line_edit("Server's document", "openapi.yaml", document)
        fields = named, line_edit("Server's URL", "https://…", server)
        line = row(*fields, icon_button("close", "Remove this server", lambda: self._remove(added)), spacing=4)
        for index, field in enumerate(fields):
            field.setCursorPosition(0)
            field.textEdited.connect(self.changed)
            line.setStretch(index, (12, 19)[index])
        self._rows[added := framed(line)] = fields
        self._layout.addWidget(added)
        added.show()
        self.show()
        return named

    def _remove(self, gone: QWidget) -> None:
        del self._rows[gone]
        self.setVisible(bool(self._rows))
        self.changed.emit()
        discard(gone)
