"""Opening an OpenAPI document by its address. Fetching it is a run, so the console shows how that goes."""

from gptstudio.formats.edits import EditError
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.app.app import App
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.widgets.basic import counted

_MESSAGE = "Its OpenAPI document is fetched, and each operation becomes a tool."
_FIELDS = {"Address": {"description": "Such as http://localhost:8000/openapi.json"}}


async def open_api(app: App) -> None:
    def fetch(answers: dict[str, str]) -> None:
        if not (address := answers["Address"].strip()).startswith(("http://", "https://")):
            raise EditError("an address starts with http:// or https://")
        app.runs.start(RunRequest(ToolRef(address), app.selection.folder, refresh=True, wants_api=True), show)
        app.runs.tool_started.emit()

    async def show(context: CallContext, first: LoadedTool) -> None:
        path, document, address = first.file
        context.output.note(f"It has {counted(len(document.names), 'operation')}.")
        app.navigation.open([path])
        app.registries.rescan(path)
        if buffer := app.documents.find(path):
            buffer.say(f"This is a copy of {address}. Opening that address again replaces it.")

    await FormDialog(app.window, "Open an API", _MESSAGE, _FIELDS).until_done(fetch)
