"""Taking up a past run: running it again, or putting its input in the form."""

from PySide6.QtCore import QObject

from gptstudio.formats.problems import FileError
from gptstudio.history.requests import PastRequest
from gptstudio.kinds import SOURCES
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.library.server_tools import NotConnectedError
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.navigation import Navigation
from gptstudio.ui.app.runs import RunController
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.questions import completed_by_user
from gptstudio.ui.place import Place
from gptstudio.ui.shell.window import MainWindow


class RunRepeater(QObject):
    def __init__(
        self,
        window: MainWindow,
        runs: RunController,
        documents: OpenDocuments,
        navigation: Navigation,
        selection: Selection,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._runs = runs
        self._documents = documents
        self._navigation = navigation
        self._selection = selection
        self._tasks = Tasks(self)

    def run_again(self, past: PastRequest) -> None:
        """The tool runs with the text of now. What history has not kept is asked for."""

        async def run() -> None:
            if request := await completed_by_user(self._window, past):
                self._runs.run_tool(request)

        self._tasks.start(run())

    def open_in_form(self, request: RunRequest) -> None:
        try:
            texts, listings = self._documents.texts(), self._selection.listings
            resolver = Resolver(SOURCES, texts, is_usable=lambda _: False, listings=listings)
            found = resolver.find(request.tool, request.folder, even_if_faulty=True)
        except NotConnectedError as error:
            self._go_to(error.block)
            self._window.say(f"Connect to “{error.block.title}” first, since its server has the form.")
            return
        except (FileError, NotFetchedError):
            self._window.say(f"“{request.tool.title}” is no longer there, or is not a file on this machine.")
            return
        self._go_to(found)
        self._runs.form_requested.emit(request)

    def _go_to(self, found: LoadedTool) -> None:
        path, document = found.file.path, found.file.document
        if path.is_absolute():
            self._navigation.open([path])
        number = document.index_named((found.block or found).tool.name) or 0
        self._navigation.go(Place(path, number, member=found.tool.name if found.block else ""))
