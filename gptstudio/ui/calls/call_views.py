"""The ways to look at a call besides its output and its input, and which of them the user likes for each tool."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from gptstudio.config.settings import Setting, Settings
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.place import Place
from gptstudio.ui.results.page import Page

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_item import CallItem


_CHOICES = Setting("resultViews", dict[str, str], {})
_CHOICES_KEPT = 500


class CallPage(Page):
    has_reasoning_above = True

    def show_call(self, item: CallItem) -> None:
        """Show a call that the view suits. This is called again, with the same item, when any call has ended."""
        raise NotImplementedError

    def let_go(self) -> None:
        """The panel has moved on to another call. A page that holds much of the last one drops it."""


class CallView(NamedTuple):
    """A tab of the panel that shows the selected call."""

    title: str
    suits: "Callable[[CallItem], object]"
    """Whether the call gets this tab. It is asked ten times a second while a run goes on."""
    build: "Callable[[], CallPage]"
    """Each panel calls this once, when the tab is first chosen."""
    leads: "Callable[[CallItem], object]" = lambda _: False
    """Whether the call opens on this tab, unless the user has chosen another for its tool. The last that does wins."""
    is_large: bool = False
    """Whether the pane that shows it should take most of the editor's height."""


class CallAction(NamedTuple):
    """An entry in the menu of a call's row."""

    title: str
    suits: "Callable[[CallItem], object]"
    run: "Callable[[CallItem], object]"


class CallViews(QObject):
    changed = Signal()
    """A view has come to suit a call that has finished."""
    room_wanted = Signal()
    """A large view has come to the front."""
    place_requested = Signal(Place)
    """The user has followed a link to a line of a file."""

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self.added: list[CallView] = []
        self.actions: list[CallAction] = []

    def add(self, view: CallView) -> None:
        self.added.append(view)

    def actions_for(self, item: "CallItem") -> dict[str, Callable[[], object]]:
        return {each.title: partial(each.run, item) for each in self.actions if each.suits(item)}

    def choice(self, tool: str) -> str:
        """The title of the tab that was last chosen for a tool."""
        return self._settings.get(_CHOICES).get(tool, "")

    def remember(self, tool: str, title: str) -> None:
        if self.choice(tool) != title:
            others = [pair for pair in self._settings.get(_CHOICES).items() if pair[0] != tool]
            self._settings.set(_CHOICES, dict([*others, (tool, title)][-_CHOICES_KEPT:]))
