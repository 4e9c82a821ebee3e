"""The widget behind a tab of a call."""

from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.results.page import Page


class CallPage(Page):
    has_reasoning_above = True

    def show_call(self, item: CallItem) -> None:
        """Show a call that the view suits. This is called again, with the same item, when any call has ended."""
        raise NotImplementedError

    def let_go(self) -> None:
        """The panel has moved on to another call. A page that holds much of the last one drops it."""
