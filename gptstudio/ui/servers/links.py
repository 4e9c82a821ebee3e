"""The resources that a call's result links to. Choosing one reads it."""

from pathlib import Path
from typing import Any

from gptstudio.kinds.mcp.block import ANY_RESOURCE, LINKS, RESOURCE
from gptstudio.kinds.mcp.server import Server
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.style.icons import kind_icon
from gptstudio.ui.widgets.basic import column
from gptstudio.ui.widgets.choice_list import Choice, ChoiceList


class LinksPage(CallPage):
    def __init__(self, app: App) -> None:
        super().__init__()
        self._app = app
        self._details: dict[str, Any] = {}
        self._list = ChoiceList("Links", self._read)
        self.setLayout(column(self._list))
        self.setFocusProxy(self._list)

    def show_call(self, item: CallItem) -> None:
        if (details := item.call.details[LINKS]) is not self._details:
            self._details, picture = details, kind_icon(RESOURCE)
            self._list.show_choices(
                [Choice(each["uri"], picture, each["name"], each["uri"], "Read it") for each in details["links"]]
            )

    def _read(self, uri: str) -> None:
        """A link may mean something only to the very server that gave it, so this is run as that was started."""
        path, block = Path(self._details["file"]), self._details["block"]
        tool = ToolRef(str(path), f"{block}/{ANY_RESOURCE}")
        request = RunRequest(tool, path.parent, environment=self._app.environments.name_for(path))
        for server in self._app.backend.engine.services.supervisor.all(Server):
            if (server.recipe.tool.file.path, server.recipe.tool.title) == (path, block):
                request = server.recipe.request
        self._app.runs.run_tool(request._replace(tool=tool, input="", arguments={"uri": uri}, refresh=False))
