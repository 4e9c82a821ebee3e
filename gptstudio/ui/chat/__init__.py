"""A run that holds a chat gets a tab that looks like one."""

from typing import TYPE_CHECKING

from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_views import CallView

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_item import CallItem
    from gptstudio.ui.calls.call_views import CallPage


def contribute(app: App) -> None:
    app.call_views.add(CallView("Chat", _is_chat, lambda: _build(app), _is_chat, is_large=True))


def _is_chat(item: "CallItem") -> bool:
    from gptstudio.runtime.events import CHAT

    if CHAT not in item.call.details:
        return False
    from gptstudio.agent.chat_marks import marks_of

    # Where history has dropped the start of a long chat, its marks no longer fit its text.
    return all(mark.offset <= item.call.spool.end for mark in marks_of(item.call))


def _build(app: App) -> "CallPage":
    from gptstudio.ui.chat.page import ChatPage

    return ChatPage(app.runs.chats, lambda: app.backend.config.models.listed())
