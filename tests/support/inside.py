"""All that the tests know of the window's inner parts: how it starts and ends, and what its painted views hold."""

import asyncio
import traceback
from typing import NamedTuple

import shiboken6
from PySide6.QtCore import QMetaObject, QObject, QTimer
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.ui.app import unexpected
from gptstudio.ui.app.app import App
from gptstudio.ui.app.startup import application, collect_from_here
from gptstudio.ui.app.tree_rows import AddedRow
from gptstudio.ui.background import Tasks, collect_garbage_on_this_thread, install_loop
from gptstudio.ui.calls.scroller import MARGIN
from gptstudio.ui.calls.transcript import Position
from gptstudio.ui.place import Place
from gptstudio.ui.style import theme

__all__ = ["AddedRow", "Place", "application", "collect_from_here", "collect_garbage_on_this_thread", "install_loop"]


def log_whole_tracebacks():
    """The error log leaves out messages, which may hold secrets."""
    unexpected.describe = lambda error: "".join(traceback.format_exception(error))


def start_window(*paths):
    """As a launch does, up to the first turn of the event loop."""
    app = App()
    app.window.resize(1280, 820)  # The offscreen platform's screen is small.
    app.window.show()
    app.restore()
    app.navigation.open(list(paths))
    return app.window


async def shut_down(window):
    await window.findChild(App).shut_down()


def passing_tasks():
    """All tasks but those that hold the SDKs' port, which last as long as the window."""
    lasting = ("SdkPort._accept", "IocpProactor.accept.<locals>.accept_coro")
    tasks = asyncio.all_tasks(asyncio.get_event_loop())
    return {task for task in tasks if getattr(task.get_coro(), "__qualname__", "") not in lasting}


def hold_back_what_follows_the_first_paint(monkeypatch):
    monkeypatch.setattr(QTimer, "singleShot", lambda *_: None)


def is_fully_built(window):
    return "backend" in vars(window.findChild(App))


def unwatched_wrappers():
    """The types of the objects that Qt may delete while PySide, which is never told, keeps their wrappers.

    A QObject tells of its end, and a QMetaObject lasts as long as its class.
    """
    wrappers = (each for each in shiboken6.getAllValidWrappers() if not isinstance(each, QObject | QMetaObject))
    of_qt = (each for each in wrappers if not (shiboken6.createdByPython(each) or shiboken6.ownedByPython(each)))
    return {type(each).__name__ for each in of_qt}


def doubly_owned():
    """The objects that Python would delete with their wrappers, although they belong to a parent in Qt."""
    of_python = filter(shiboken6.ownedByPython, shiboken6.getAllValidWrappers())
    return [each for each in of_python if _parent_in_qt(each)]


def _parent_in_qt(wrapper):
    if isinstance(wrapper, QTreeWidgetItem):
        return wrapper.treeWidget() or wrapper.parent()
    return isinstance(wrapper, QObject) and QObject.parent(wrapper)


def start_in_background(window, coroutine):
    Tasks(window).start(coroutine)


def colours():
    """The theme's, by name."""
    return theme.colours()._asdict()


def badge_of(row):
    """The word that is painted at the end of a row of the tree."""
    badge = row.treeWidget().itemDelegate().of(row)
    return badge and badge.text


def is_from_history(row):
    return hasattr(row, "summary")


def arguments_of(row):
    """What is painted beside the name of a run or a call."""
    return row.arguments


def entry_key_of(row):
    return row.node.entry and row.node.entry[2]


def current_buffer(window):
    return window.findChild(App).documents.current


def tree_rows_of(window):
    return window.findChild(App).tree_rows


def content_of(row):
    """What a row of the tree is drawn from. It is the same object until the row is made anew."""
    return row.node


class PaintedLine(NamedTuple):
    number: int
    text: str
    stream: str
    left: int
    top: int
    width: float
    rows_above: int
    """How many of the rows that it wraps into are scrolled out of view."""


def lines_in_view(output):
    return [
        PaintedLine(
            number,
            (line := output.transcript.line(number)).text,
            line.pens[0][1].stream.name.lower() if line.pens else "",
            MARGIN,
            top,
            output.layout_of(number).lineAt(0).naturalTextWidth(),
            output.top.row if number == output.top.line else 0,
        )
        for number, top in output.visible_lines()
    ]


def whole_text(output):
    return "".join(output.transcript.text(Position(0), Position(output.transcript.end)))


def line_count(output):
    return output.transcript.end


def is_catching_up(output):
    return output.transcript.is_behind


def json_form():
    from gptstudio.ui.forms.json_form import JsonForm  # The benchmark of a launch imports this module too.

    return JsonForm()
