"""Finding out why a run did what it did: the inspector, breakpoints, and runs side by side."""

from functools import cache, partial
from typing import TYPE_CHECKING

from gptstudio.language.body import BodyKind
from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_views import CallAction, CallView
from gptstudio.ui.debugger.breakpoints import Breakpoints
from gptstudio.ui.debugger.pauses import Pauses
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_item import CallItem
    from gptstudio.ui.calls.call_views import CallPage
    from gptstudio.ui.debugger.comparer import Comparer
    from gptstudio.ui.debugger.comparison_pane import ComparisonPane
    from gptstudio.ui.debugger.pause_pane import PausePane
    from gptstudio.ui.debugger.requests import Requests


def contribute(app: App) -> None:
    _add_inspecting(app)
    _add_pausing(app)
    _add_comparing(app)


def _is_on_prompt(app: App) -> bool:
    return bool((current := app.selection.tool) and current.tool.body.kind is BodyKind.PROMPT)


def _add_inspecting(app: App) -> None:
    @cache
    def requests() -> "Requests":
        from gptstudio.ui.debugger.requests import Requests

        return Requests(app)

    def build_inspector() -> "CallPage":
        from gptstudio.ui.debugger.inspector import Inspector

        return Inspector(requests())

    def is_request(item: "CallItem") -> bool:
        return item.call.is_preview or item.requests[:1] == [item]

    views = app.call_views
    views.add(
        CallView(
            "Inspector",
            lambda item: item.requests or item.call.is_preview,
            build_inspector,
            leads=lambda item: item.outcome and is_request(item),
            is_large=True,
        )
    )
    views.actions.append(
        CallAction(
            "Run Again from Here", lambda item: requests().can_repeat(item), lambda item: requests().repeat(item)
        )
    )
    app.commands.add(
        Command(
            "Preview Request",
            lambda: requests().preview(),
            (Menu.DEBUG, 310),
            keys=("Ctrl+Shift+I",),
            icon="eye",
            when=lambda: _is_on_prompt(app),
            repeats=False,
        )
    )


def _add_pausing(app: App) -> None:
    def build() -> "PausePane":
        from gptstudio.ui.debugger.pause_pane import PausePane

        return PausePane(pauses, keys=(resume.key_text, step.key_text))

    def follow() -> None:
        pane.stays_in_front = pauses.is_active
        pane.offer(pauses.is_active)  # First, so that the focus goes back to the form and is not lost.
        pane.content().refresh()
        if pauses.waiting:
            pane.reveal()
        app.commands.refresh()

    def go_on(steps: bool) -> None:
        pane.content().go_on(steps=steps)

    def toggle() -> None:
        if buffer := app.documents.current:
            breakpoints.toggle(buffer, buffer.line)

    breakpoints = Breakpoints(app.documents, app.window.say)
    breakpoints.changed.connect(app.gutter_marks.changed)
    breakpoints.changed.connect(app.commands.refresh)
    app.gutter_marks.add(
        breakpoints.marks, "Click to set or remove a breakpoint: runs pause before this tool is called."
    )
    app.gutter_marks.clicked.connect(breakpoints.toggle)
    pauses = Pauses(breakpoints)
    pauses.changed.connect(follow)
    app.runs.add_debugger(pauses.watching)
    pane = app.window.add_pane(Area.RIGHT, "Paused", build, is_offered=False)
    resume = Command("Continue", partial(go_on, False), (Menu.DEBUG, 210), keys=("F8",), when=lambda: pauses.is_active)
    step = Command(
        "Step to the Next Call",
        partial(go_on, True),
        (Menu.DEBUG, 220),
        keys=("F10",),
        icon="step",
        when=lambda: pauses.waiting,
    )
    app.commands.add(
        Command(
            "Toggle Breakpoint",
            toggle,
            (Menu.DEBUG, 110),
            keys=("F9",),
            icon="breakpoint",
            tint="error",
            when=lambda: app.selection.tool,
        ),
        Command(
            "Pause Before Every Call That a Model Makes",
            breakpoints.toggle_for_models,
            (Menu.DEBUG, 120),
            keys=("Shift+F9",),
            is_on=lambda: breakpoints.stops_models,
        ),
        Command("Remove All Breakpoints", breakpoints.clear, (Menu.DEBUG, 130), when=breakpoints.has_any),
        resume,
        step,
    )


def _add_comparing(app: App) -> None:
    def build() -> "ComparisonPane":
        from gptstudio.ui.debugger.comparison_pane import ComparisonPane

        content = ComparisonPane()
        content.close_requested.connect(lambda: pane.offer(False))
        return content

    @cache
    def comparer() -> "Comparer":
        from gptstudio.ui.debugger.comparer import Comparer

        return Comparer(app, pane)

    pane = app.window.add_pane(Area.BOTTOM, "Compare", build, is_offered=False)
    pane.revealed.connect(app.window.make_room_below)
    app.runs.comparison_requested.connect(lambda runs: comparer().show(runs))
    app.commands.add(
        Command(
            "Run on Several Models…",
            lambda: comparer().run_on_models(),
            (Menu.DEBUG, 320),
            when=lambda: _is_on_prompt(app),
        ),
    )
