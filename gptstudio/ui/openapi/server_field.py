"""Above an operation's form: its method and whole address, and the choice of its server."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QWidget

from gptstudio.formats.problems import FileError
from gptstudio.kinds.openapi.arguments import address_so_far
from gptstudio.kinds.openapi.document import ApiDocument
from gptstudio.kinds.openapi.operation import Operation
from gptstudio.kinds.openapi.servers import NoServerError, document_name, server_for
from gptstudio.library.environment_files import find_environment
from gptstudio.library.environments import FILE_NAME, server_fault
from gptstudio.library.files import registry_of
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.needs import Setup
from gptstudio.runtime.request import ANY_DOCUMENT, RunRequest
from gptstudio.runtime.variables import Variables
from gptstudio.secrets.masking import Secrets
from gptstudio.secrets.policy import secret_values
from gptstudio.ui.app.app import App
from gptstudio.ui.background import timer
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.model_input import SuggestingInput
from gptstudio.ui.widgets.basic import column, label

_LONGEST_ADDRESS = 400
_IDLE_MILLISECONDS = 400


class ServerField(QWidget):
    """With no environment, the registry remembers what is typed. In one, that lasts until the window closes."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self._app = app
        self._operation: Operation | None = None
        self._path, self._environment = Path(), ""
        self._typed: dict[tuple[Path, str], str] = {}
        self._address = label(role="muted", wraps=True)
        self._address.setAccessibleName("Request address")
        self._field = Field("Server", SuggestingInput("Server", self._listed))
        self._field.changed.connect(self._note_typing)
        self._idle = timer(self, self._show_address, _IDLE_MILLISECONDS)
        self.setLayout(column(self._address, self._field, spacing=10))
        app.runs.add_form_option(self._amended)
        app.runs.form_requested.connect(self._take)
        app.runs.form_changed.connect(self._show_address)
        for moment in (self._idle.timeout, app.runs.tool_started, app.quitting):
            moment.connect(self._remember)
        for changed in (app.selection.tool_changed, app.environments.changed, app.files.changed, app.documents.saved):
            changed.connect(lambda: self.follow())

    def follow(self) -> None:
        self._remember()
        current = self._app.selection.tool
        document = current and current.document
        placed = document.operations.get(current.tool.name) if current and isinstance(document, ApiDocument) else None
        self._operation = placed.operation if placed else None
        self.setVisible(bool(placed))
        if current and placed:
            self._path, self._environment = current.path, self._app.environments.name_for(current.path)
            root = registry_of(self._path)
            kept = self._app.backend.config.registry(root).servers.get(document_name(self._path, root), "")
            typed = self._typed.get((self._path, self._environment), "" if self._environment else kept)
            self._field.input.show_value(typed)
            self._show_address()

    @property
    def _server(self) -> str:
        return self._field.input.value().strip()

    def _listed(self) -> list[str]:
        servers = self._operation.all_servers if self._operation else []
        return [each.url for each in servers if each.url not in ("", "/")]

    def _amended(self, request: RunRequest) -> RunRequest:
        if not self._server:
            self._remember()  # Or the registry's choice would stay in force.
        return request._replace(servers={ANY_DOCUMENT: self._server}) if self._operation and self._server else request

    def _take(self, request: RunRequest) -> None:
        """A past run's server is not brought into another environment, whose keys would go there."""
        if self._operation and request.environment == self._environment and ANY_DOCUMENT in request.servers:
            self._field.set_value(request.servers[ANY_DOCUMENT])

    def _note_typing(self) -> None:
        self._typed[self._path, self._environment] = self._field.input.value()
        self._idle.start()
        self._app.runs.form_options_changed.emit()
        self._app.runs.form_changed.emit()

    def _remember(self) -> None:
        key, server = (self._path, self._environment), self._server
        if key in self._typed and not self._environment and not (server and server_fault(server)):
            root = registry_of(self._path)
            self._app.backend.config.registry(root).set_server(document_name(self._path, root), server)
            del self._typed[key]

    def _show_address(self) -> None:
        if not (self._operation and (request := self._app.runs.form_draft())):
            return
        server = ""
        with suppress(FileError, NoServerError):
            server = server_for(self._path, self._operation, self._setup(request))
        self._field.input.set_placeholder(server or self._hint(self._operation))
        fault = server_fault(self._server) if self._server and not self._idle.isActive() else ""
        self._field.flag(fault and f"This cannot be used: {fault}.")
        address = address_so_far(self._operation, server, arguments_of(request.input) | dict(request.arguments))
        secrets = Secrets([*request.secret_values, *secret_values(request.variables.items())])
        shown = secrets.mask(address)[:_LONGEST_ADDRESS].replace("/", "/\u200b").replace("&", "\u200b&")
        self._address.setText(f"{self._operation.method} {shown}")

    def _hint(self, operation: Operation) -> str:
        return "Not chosen yet" if "://" in operation.default_server else f"https://HOST{operation.default_server}"

    def _setup(self, request: RunRequest) -> Setup:
        """As a run would have it, but for the secrets, which would take the keyring."""
        services, root = self._app.backend.engine.services, registry_of(self._path)
        file = self._app.documents.find(root / FILE_NAME)
        environment = find_environment(root, self._environment, {file.path: file.text()} if file else {})
        plain = {name: value for name, value in environment.variables.items() if isinstance(value, str)}
        given = services.config.registry(root).plain_variables | plain | dict(request.variables)
        return Setup(request, services.config, environment, services.credentials, Variables({}, given))
